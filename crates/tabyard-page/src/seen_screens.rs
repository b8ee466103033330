//! What a tab's earlier screens have shown. A site repeats its menus on each page, and a form's answer often repeats
//! the whole page, but a reply need not.

use std::collections::{HashMap, HashSet};

use crate::observation::{Entry, Place};

const MOST_LINES: usize = 2000;
const MOST_PAGES: usize = 50;
const FEWEST_LINKS_OF_A_MENU: usize = 4;
/// The characters for the first fields, buttons and texts of a page that is shown again. Its refs are new, and a text
/// may be a message that has come a second time.
const REPETITION_BUDGET: usize = 300;

/// The lines of a tab's earlier screens.
#[derive(Debug, Default)]
pub struct SeenScreens {
    lines: HashMap<String, SeenOn>,
    /// For each address, the lines and rows that were there each time.
    lasting: HashMap<String, HashSet<String>>,
}

#[derive(Debug, PartialEq)]
enum SeenOn {
    /// The page with this address, less its query.
    OnePage(String),
    SeveralPages,
}

impl SeenScreens {
    /// Whether a page of this address's host has been shown.
    pub(crate) fn knows_site(&self, address: &str) -> bool {
        self.lasting.keys().any(|known| known.split('/').next() == address.split('/').next())
    }

    /// Which entries of a screen are in menus that the tab has shown before, whether or not they are marked as menus.
    pub(crate) fn find_menus(&mut self, address: &str, entries: &[&Entry]) -> Vec<bool> {
        let may_be_in_menu = |entry: &Entry| match (self.lines.get(&entry.row.words()), entry.place) {
            _ if entry.is_message() => false,
            (Some(_), Some(Place::Aside)) => true,
            // The links of one page alone are its content, however often the tab comes back to it.
            (Some(SeenOn::OnePage(only)), None) if only == page_of(address) => false,
            (Some(_), None) => entry.row.is_like_menu_item(),
            (None, _) | (_, Some(Place::Row)) => false,
        };
        let runs = entries.chunk_by(|one, next| may_be_in_menu(one) && may_be_in_menu(next));
        let are_in_menus: Vec<_> = runs
            .flat_map(|run| {
                let is_menu = run.iter().filter(|entry| entry.row.role == "link").count() >= FEWEST_LINKS_OF_A_MENU;
                run.iter().map(move |entry| may_be_in_menu(entry) && (is_menu || entry.place == Some(Place::Aside)))
            })
            .collect();
        self.note_shown(address, entries.iter().zip(&are_in_menus).filter(|it| *it.1).map(|it| *it.0));
        are_in_menus
    }

    /// Which entries of a screen were there whenever the tab showed this address, less the first few that may be needed.
    pub(crate) fn find_repetitions(&mut self, address: &str, entries: &[&Entry]) -> Vec<bool> {
        let is_in_row =
            |first: &Entry, next: &Entry| first.place == Some(Place::Row) && next.row.depth > first.row.depth;
        let mut parts: Vec<(Vec<&Entry>, String)> = Vec::new();
        for entry in entries {
            match parts.last_mut().filter(|(part, _)| is_in_row(part[0], entry)) {
                Some((part, words)) => {
                    part.push(entry);
                    words.push_str(&entry.row.words());
                }
                None => parts.push((vec![entry], entry.row.words())),
            }
        }
        let present: HashSet<_> = parts.iter().map(|(_, words)| words.clone()).collect();
        if self.lasting.len() >= MOST_PAGES && !self.lasting.contains_key(address) {
            self.lasting.clear();
        }
        let Some(lasting) = self.lasting.get_mut(address) else {
            self.lasting.insert(address.to_owned(), present);
            return Vec::new();
        };
        lasting.retain(|words| present.contains(words));

        let mut spent = 0;
        let mut is_needed = |part: &[&Entry]| {
            let may_be_needed = !matches!(part[0].row.role.as_str(), "link" | "row" | "generic" | "heading" | "img");
            spent += part.iter().filter(|_| may_be_needed).map(|entry| entry.length()).sum::<usize>();
            part[0].is_message() || (may_be_needed && spent <= REPETITION_BUDGET)
        };
        let verdicts = parts.iter().map(|(part, words)| vec![lasting.contains(words) && !is_needed(part); part.len()]);
        verdicts.flatten().collect()
    }

    pub(crate) fn note_shown<'a>(&mut self, address: &str, entries: impl IntoIterator<Item = &'a Entry>) {
        if self.lines.len() > MOST_LINES {
            self.lines.clear();
        }
        for entry in entries {
            let here = || SeenOn::OnePage(page_of(address).to_owned());
            let seen = self.lines.entry(entry.row.words()).or_insert_with(here);
            if *seen != here() {
                *seen = SeenOn::SeveralPages;
            }
        }
    }
}

fn page_of(address: &str) -> &str {
    address.split_once('?').map_or(address, |(page, _)| page)
}
