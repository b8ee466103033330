//! The page for a `file:` folder. The browser's own would name the files that the policy closes.

use std::fmt::Write;

use tabyard_core::Policy;
use tabyard_core::internal::escape_html;
use tabyard_core::policy::Route;
use url::Url;

use super::Verdict;

const MOST_ENTRIES: usize = 5000;

/// `None` unless the address is a folder's.
pub(super) async fn list_folder(policy: &Policy, address: &str) -> Option<Verdict> {
    let folder = Url::parse(address).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
    let mut entries = tokio::fs::read_dir(&folder).await.ok()?;
    let mut open = Vec::new();
    while open.len() <= MOST_ENTRIES
        && let Ok(Some(entry)) = entries.next_entry().await
    {
        let is_folder = entry.file_type().await.is_ok_and(|kind| kind.is_dir());
        if let Ok(url) = Url::from_file_path(entry.path())
            && policy.check_url(&url, Route::Auto).await.is_ok()
        {
            open.push((format!("{}{}", entry.file_name().display(), if is_folder { "/" } else { "" }), url));
        }
    }
    open.sort();

    let title = escape_html(&folder.to_string_lossy());
    let mut page = format!("<!doctype html><meta charset=utf-8><title>Index of {title}</title><ul>");
    for (name, url) in open.iter().take(MOST_ENTRIES) {
        let _ = write!(page, r#"<li><a href="{}">{}</a>"#, escape_html(url.as_str()), escape_html(name));
    }
    if open.len() > MOST_ENTRIES {
        let _ = write!(page, "</ul><p>Only {MOST_ENTRIES} of its entries are listed.");
    }
    Some(Verdict::Answer(200, vec![("content-type".to_owned(), "text/html".to_owned())], page.into_bytes().into()))
}
