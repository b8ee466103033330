//! The built-in tools, a family to a file. Doc comments here are what a model reads.

mod batch;
mod files;
mod input;
mod navigation;
mod raw;
mod reading;
mod state;

pub(crate) use reading::{fresh_look, observed};

use tabyard_core::Browser;

use crate::Definition;
use crate::registration::registered;
use crate::tool::Entry;

/// The parameter `local` is shown only where it can be served.
fn hide_local(definition: &mut Definition, browser: Option<&Browser>) {
    if !browser.is_some_and(|browser| browser.capabilities().real_profile) {
        definition.hide("local");
    }
}

/// The built-in tools, then those of other linked crates.
pub(crate) fn all() -> Vec<Entry> {
    let mut entries = built_in();
    for entry in registered() {
        if entries.iter().all(|known| known.definition.name != entry.definition.name) {
            entries.push(entry);
        }
    }
    entries
}

pub(crate) fn for_programs() -> Vec<Entry> {
    built_in().into_iter().chain([Entry::of::<raw::CdpEvents>()]).collect()
}

fn built_in() -> Vec<Entry> {
    vec![
        Entry::of::<navigation::Navigate>(),
        Entry::of::<navigation::Back>(),
        Entry::of::<navigation::Tabs>(),
        Entry::of::<navigation::TabOpen>(),
        Entry::of::<navigation::TabActivate>(),
        Entry::of::<navigation::TabClose>(),
        Entry::of::<reading::Snapshot>(),
        Entry::of::<reading::GetContent>(),
        Entry::of::<input::Click>(),
        Entry::of::<input::Type>(),
        Entry::of::<input::Press>(),
        Entry::of::<input::Hover>(),
        Entry::of::<input::Drag>(),
        Entry::of::<input::SelectOption>(),
        Entry::of::<input::Scroll>(),
        Entry::of::<reading::WaitForSelector>(),
        Entry::of::<files::UploadFile>(),
        Entry::of::<files::Download>(),
        Entry::of::<reading::Evaluate>(),
        Entry::of::<reading::Events>(),
        Entry::of::<input::Dialog>(),
        Entry::of::<state::GetCookies>(),
        Entry::of::<state::SetCookies>(),
        Entry::of::<state::ClearState>(),
        Entry::of::<files::Screenshot>(),
        Entry::of::<state::Resize>(),
        Entry::of::<files::ReadArtifact>(),
        Entry::of::<batch::Batch>(),
        Entry::of::<raw::Cdp>(),
    ]
}
