//! Joins ES modules into one script, without a build step.

/// The modules' code, without module syntax and the comments that every page would pay to parse.
///
/// It works on whole lines. ESLint refuses a template whose later lines could be taken for comments or module syntax,
/// so all that a template can lose is its indentation.
pub fn bundle(modules: &[&str]) -> String {
    let (mut code, mut is_in_comment, mut is_in_import) = (Vec::new(), false, false);
    for mut line in modules.iter().flat_map(|module| module.lines()).map(str::trim) {
        if is_in_comment || line.starts_with("/*") {
            let rest = line.split_once("*/").map(|(_, rest)| rest.trim_start());
            (is_in_comment, line) = (rest.is_none(), rest.unwrap_or_default());
        }
        if is_in_import || line.starts_with("import ") {
            is_in_import = !line.ends_with(';');
        } else if !(line.is_empty() || line.starts_with("//")) {
            code.push(line.strip_prefix("export ").unwrap_or(line));
        }
    }
    in_ascii(&code.join("\n"))
}

/// A single character outside ASCII would have the browser carry all of the code at two bytes each.
fn in_ascii(code: &str) -> String {
    let mut ascii = String::with_capacity(code.len());
    for unit in code.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_module_syntax_are_dropped() {
        let module = "import {\n  a,\n} from './a.js';\n/**\n * Doc.\n */\nexport const b = a\n  * 2;\n// Why.\n\
                      class C {\n  *items() {}\n}\n/** @type {C} */ (c).items();";
        assert_eq!(bundle(&[module]), "const b = a\n* 2;\nclass C {\n*items() {}\n}\n(c).items();");
    }

    #[test]
    fn other_characters_become_escapes() {
        assert_eq!(bundle(&["'é東😀'"]), r"'\u00e9\u6771\ud83d\ude00'");
    }
}
