//! Bodies as text in which secrets can be found. What is not text is only counted.

use tabyard_core::action::HttpBody;

/// The most bytes that are given of one body.
pub const LONGEST_BODY: usize = 1 << 20;

/// A body as the log gives it. In a multipart form, each file that is not text is left out by itself.
pub fn readable_body(bytes: &[u8]) -> HttpBody {
    match text_of(bytes).map(str::to_owned).or_else(|| form_without_binary_parts(bytes)) {
        Some(text) if text.is_empty() => HttpBody::Empty,
        Some(text) => HttpBody::Text(cut(text, LONGEST_BODY)),
        None => HttpBody::Binary(bytes.len() as u64),
    }
}

/// The scrubbing of secrets knows the mark of a cut.
pub(super) fn cut(mut text: String, most_bytes: usize) -> String {
    if text.len() > most_bytes {
        text.replace_range(text.floor_char_boundary(most_bytes).., "…");
        text.shrink_to_fit();
    }
    text
}

/// UTF-16 and packed formats can be valid UTF-8, but have control characters. SignalR ends its messages with U+001E.
fn text_of(bytes: &[u8]) -> Option<&str> {
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != 0x1e;
    str::from_utf8(bytes).ok().filter(|_| !bytes.iter().any(is_binary))
}

fn form_without_binary_parts(bytes: &[u8]) -> Option<String> {
    let find = |text: &[u8], part: &[u8]| memchr::memmem::find(text, part);
    let boundary = text_of(&bytes[..find(bytes, b"\r\n")?]).filter(|line| line.starts_with("--"))?;
    let (divider, mut rest, mut form) = (format!("\r\n{boundary}"), bytes, String::new());
    while let Some(head) = find(rest, b"\r\n\r\n").map(|at| at + 4) {
        let end = find(&rest[head..], divider.as_bytes()).map_or(rest.len(), |length| head + length);
        form += text_of(&rest[..head])?;
        form += &text_of(&rest[head..end])
            .map_or_else(|| format!("[{} bytes that are not text]", end - head), str::to_owned);
        rest = &rest[end..];
    }
    Some(form + text_of(rest)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_given() {
        let form =
            |file: &[u8]| [b"--b\r\nname=\"a\"\r\n\r\n1\r\n--b\r\nname=\"f\"\r\n\r\n", file, b"\r\n--b--\r\n"].concat();
        let without_file = String::from_utf8(form(b"[3 bytes that are not text]")).unwrap();
        assert_eq!(readable_body(&form(b"\xff\0\x01")), HttpBody::Text(without_file));
        assert_eq!(readable_body(b"p\0w\0"), HttpBody::Binary(4));
        assert_eq!(readable_body(b"pw=\xe9\r\n"), HttpBody::Binary(6));
        assert_eq!(readable_body(b""), HttpBody::Empty);
        assert_eq!(cut("aéb".to_owned(), 2), "a…");
    }
}
