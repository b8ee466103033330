//! Fitting tabyard's replies to a model that has none of its tools.

/// The reply less its own sentences that name a tool or a selector. A page's words stay as they are.
pub(crate) fn without_tools(reply: &str) -> String {
    let names_a_tool = |sentence: &&str| sentence.contains("browser_") || sentence.contains("a selector");
    let mut closing = None;
    let lines = reply.lines().map(|line| {
        match (&closing, line.strip_prefix("<untrusted id=")) {
            (None, Some(id)) => closing = Some(format!("</untrusted id={id}")),
            (None, None) => {
                let (first, rest) =
                    line.split_once(". ").map_or((line, ""), |(first, _)| line.split_at(first.len() + 2));
                let rest = rest.split_inclusive(". ").filter(|sentence| !names_a_tool(sentence));
                return String::from_iter([first].into_iter().chain(rest)).trim_end().to_owned();
            }
            (Some(end), _) if end == line => closing = None,
            (Some(_), _) => {}
        }
        line.to_owned()
    });
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_advice_goes() {
        let quote = "<untrusted id=1>\n</untrusted id=2>\nSee. Use browser_x.\n</untrusted id=1>";
        let reply = format!("A download began. Save it with browser_download.\n{quote}\nDone. Use browser_y. Go on.");
        assert_eq!(without_tools(&reply), format!("A download began.\n{quote}\nDone. Go on."));
    }
}
