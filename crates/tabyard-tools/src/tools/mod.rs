//! The built-in tools, a family to a file. Doc comments here are what a model reads.

mod batch;
mod emulate;
mod extract;
mod files;
mod form;
mod input;
mod mock;
mod more;
mod mouse;
mod navigation;
mod page_tools;
mod pictures;
mod raw;
mod reading;
mod requests;
mod saved_state;
mod state;
mod vitals;

pub(crate) use more::name_the_unlisted;
pub(crate) use reading::{changes_since_snapshot, fresh_look, matches_and_alerts};

pub use requests::request_line;
use tabyard_core::Browser;

use crate::Definition;
use crate::registration::registered;
use crate::tool::ToolEntry;

/// The parameter `local` is shown only where it can be served.
fn hide_local(definition: &mut Definition, browser: Option<&Browser>) {
    if !browser.is_some_and(|browser| browser.capabilities().real_profile) {
        definition.hide("local");
    }
}

/// The built-in tools, then those of other linked crates.
pub(crate) fn all() -> Vec<ToolEntry> {
    let mut entries = built_in();
    for entry in registered() {
        if !entry.is_for_programs && entries.iter().all(|known| known.definition.name != entry.definition.name) {
            entries.push(entry);
        }
    }
    entries
}

pub(crate) fn for_programs() -> Vec<ToolEntry> {
    built_in().into_iter().chain([ToolEntry::of::<raw::CdpEvents>()]).collect()
}

fn built_in() -> Vec<ToolEntry> {
    vec![
        ToolEntry::of::<navigation::Navigate>(),
        ToolEntry::of::<navigation::Back>(),
        ToolEntry::of::<navigation::Tabs>(),
        ToolEntry::of::<navigation::TabOpen>(),
        ToolEntry::of::<navigation::TabActivate>(),
        ToolEntry::of::<navigation::TabClose>(),
        ToolEntry::of::<reading::Snapshot>(),
        ToolEntry::of::<reading::GetContent>(),
        ToolEntry::of::<extract::Extract>(),
        ToolEntry::of::<input::Click>(),
        ToolEntry::of::<input::Type>(),
        ToolEntry::of::<form::FillForm>(),
        ToolEntry::of::<input::Press>(),
        ToolEntry::of::<input::Hover>(),
        ToolEntry::of::<mouse::Drag>(),
        ToolEntry::of::<input::SelectOption>(),
        ToolEntry::of::<input::Scroll>(),
        ToolEntry::of::<reading::WaitForSelector>(),
        ToolEntry::of::<files::UploadFile>(),
        ToolEntry::of::<files::Download>(),
        ToolEntry::of::<reading::Evaluate>(),
        ToolEntry::of::<reading::Events>(),
        ToolEntry::of::<input::Dialog>(),
        ToolEntry::of::<state::GetCookies>(),
        ToolEntry::of::<state::SetCookies>(),
        ToolEntry::of::<state::ClearState>(),
        ToolEntry::of::<pictures::Screenshot>(),
        ToolEntry::of::<state::Resize>(),
        ToolEntry::of::<files::ReadArtifact>(),
        ToolEntry::of::<batch::Batch>(),
        ToolEntry::of::<more::More>(),
        ToolEntry::of::<requests::Requests>(),
        ToolEntry::of::<mock::Mock>(),
        ToolEntry::of::<emulate::Emulate>(),
        ToolEntry::of::<navigation::Reload>(),
        ToolEntry::of::<pictures::Pdf>(),
        ToolEntry::of::<vitals::Vitals>(),
        ToolEntry::of::<saved_state::State>(),
        ToolEntry::of::<mouse::Mouse>(),
        ToolEntry::of::<page_tools::PageTools>(),
        ToolEntry::of::<raw::Cdp>(),
    ]
}
