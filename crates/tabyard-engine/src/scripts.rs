//! The forms in which callers write a script.

use crate::Attempt;

/// Picks a reading of the text that compiles, without running any. An object literal, a bare function and a body that
/// has a `return` all become scripts.
pub async fn runnable_form<F: Future<Output = Attempt<bool>>>(
    text: &str,
    compiles: impl Fn(String) -> F,
) -> Attempt<String> {
    let as_function_body = |body: &str| format!("(async () => {{\n{body}\n}})");
    let is_braced = text.starts_with('{') && text.ends_with('}');
    if is_braced || text.starts_with("function") || text.starts_with("async function") {
        let literal = format!("({text})");
        if compiles(as_function_body(&literal)).await? {
            return Ok(if is_braced { literal } else { format!("{literal}()") });
        }
    }
    // Whether a `return` is at top level shows in compiling, once a top-level `await` is out of the way.
    let returns = text.contains("return") && !compiles(text.replace("await ", " ")).await?;
    Ok(if returns { as_function_body(text) + "()" } else { text.to_owned() })
}
