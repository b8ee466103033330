//! What the docs point at exists.

use std::fs;
use std::path::{Path, PathBuf};

use tabyard::{ErrorCode, Named};

use crate::support::{assert_has, workspace};

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.file_name().unwrap() == "node_modules" {
        false if path.is_dir() => files_in(&path, extension),
        _ => path.extension().is_some_and(|found| found == extension).then_some(path).into_iter().collect(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| within(entry.unwrap().path())).collect()
}

/// Other tests run those examples.
#[test]
fn each_guide_for_programmers_opens_with_a_whole_example() {
    let read = |path| fs::read_to_string(workspace().join(path)).unwrap();
    for (guide, example) in [
        ("docs/embedding.md", "crates/tabyard/examples/search.rs"),
        ("docs/writing-a-backend.md", "crates/tabyard/examples/smallest_backend.rs"),
        ("docs/toolsets.md", "crates/tabyard-script/python/examples/with_openai.py"),
    ] {
        assert_has(&read(guide), read(example).split_once("\n\n").unwrap().1);
    }
}

#[test]
fn every_error_code_has_its_section() {
    let page = fs::read_to_string(workspace().join("docs/troubleshooting.md")).unwrap();
    ErrorCode::ALL.iter().for_each(|code| assert_has(&page, &format!("| `{code}` |")));
}

#[test]
fn every_promise_names_a_test() {
    let sources = ["crates", "tests"].iter().flat_map(|folder| files_in(&workspace().join(folder), "rs"));
    let code: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let page = fs::read_to_string(workspace().join("docs/architecture.md")).unwrap();
    let table = page.split("## Promises").nth(1).unwrap().split("\n## ").next().unwrap();
    for row in table.lines().filter(|line| line.starts_with("| ")).skip(1) {
        let names: Vec<_> = row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect();
        let exists = |name: &&str| code.contains(&format!("fn {name}(")) || workspace().join(name).is_file();
        assert!(!names.is_empty() && names.iter().all(exists), "{row}");
    }
}

#[test]
fn every_link_between_pages_leads_to_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(|c: char| "`,.:'".contains(c), "")
            .replace(' ', "-")
    };
    for page in files_in(&workspace().join("docs"), "md").into_iter().chain([workspace().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains(':'))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_section = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.exists() && (section.is_empty() || has_section()), "{}: {link}", page.display());
        }
    }
}

/// Claude Code skips an entry that has only a `url`.
#[test]
fn the_entry_for_a_server_over_http_names_its_type() {
    let page = fs::read_to_string(workspace().join("docs/shell.md")).unwrap();
    let entry =
        page.split("```json").skip(1).filter_map(|rest| rest.split("```").next()).find(|it| it.contains("/mcp"));
    assert_eq!(serde_json::from_str::<serde_json::Value>(entry.unwrap()).unwrap()["type"], "http");
}
