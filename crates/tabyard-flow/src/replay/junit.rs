//! Results as JUnit's XML, which CI services show.

use std::time::Duration;

use tabyard_core::internal::escape_html;

/// One test case for each name, time and verdict. A failure's first line is its message.
pub fn junit(cases: &[(String, Duration, Result<String, String>)]) -> String {
    let case = |(name, time, verdict): &(String, Duration, Result<String, String>)| {
        let inner = match verdict {
            Ok(words) => format!("<system-out>{}</system-out>", text(words)),
            Err(words) => format!(
                "<failure message=\"{}\">{}</failure>",
                text(words.lines().next().unwrap_or_default()),
                text(words)
            ),
        };
        format!(
            "    <testcase classname=\"tabyard\" name=\"{}\" time=\"{:.3}\">{inner}</testcase>\n",
            text(name),
            time.as_secs_f64()
        )
    };
    let failures = cases.iter().filter(|(.., verdict)| verdict.is_err()).count();
    let time = cases.iter().map(|(_, time, _)| *time).sum::<Duration>().as_secs_f64();
    let counts = format!("tests=\"{}\" failures=\"{failures}\" time=\"{time:.3}\"", cases.len());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"tabyard\" {counts}>\n{}  </testsuite>\n</testsuites>\n",
        String::from_iter(cases.iter().map(case))
    )
}

/// XML has no way to write most control characters.
fn text(words: &str) -> String {
    let is_forbidden =
        |it: char| (it.is_control() && !matches!(it, '\n' | '\t')) || matches!(it, '\u{fffe}' | '\u{ffff}');
    escape_html(&words.replace(is_forbidden, "\u{fffd}")).replace('>', "&gt;")
}
