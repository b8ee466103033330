//! The cases, a family to a file.

use std::pin::Pin;

use tabyard_core::{ActionKind, Capabilities, Detail, GuardDepth};

use crate::trial::{Checked, Trial};

/// Lists a file's cases as `function: [Actions]`, with any further condition on the capabilities.
macro_rules! cases {
    ($($name:ident: [$($kind:ident),*] $(with $detail:ident)? $(if $condition:path)?;)+) => {
        pub(super) const CASES: &[super::Case] = &[$(super::Case {
            name: stringify!($name),
            needs: &[$(tabyard_core::ActionKind::$kind),*],
            details: &[$(tabyard_core::Detail::$detail)?],
            conditions: &[$($condition)?],
            run: |trial| Box::pin($name(trial)),
        }),+];
    };
}

mod declaration;
mod descriptions;
mod dialogs;
mod emulation;
mod files;
mod forms;
mod lifetime;
mod named_elements;
mod navigation;
mod network;
mod page_reports;
mod pictures;
mod pointer;
mod raw;
mod reading;
mod records;
mod secrets;
mod state;
mod tabs;
mod watching;

type Running<'a> = Pin<Box<dyn Future<Output = Checked> + Send + 'a>>;

pub(crate) struct Case {
    pub(crate) name: &'static str,
    needs: &'static [ActionKind],
    details: &'static [Detail],
    conditions: &'static [fn(&Capabilities) -> bool],
    pub(crate) run: for<'a> fn(&'a Trial<'a>) -> Running<'a>,
}

impl Case {
    pub(crate) fn applies_to(&self, capabilities: &Capabilities) -> bool {
        self.needs.iter().all(|kind| capabilities.supports(*kind))
            && self.details.iter().all(|detail| capabilities.has(*detail))
            && self.conditions.iter().all(|holds| holds(capabilities))
    }
}

fn guards_documents(capabilities: &Capabilities) -> bool {
    capabilities.guard >= GuardDepth::Documents
}

fn isolates_cookies(capabilities: &Capabilities) -> bool {
    capabilities.isolated_cookies
}

pub(crate) fn all() -> impl Iterator<Item = &'static Case> {
    let families = [
        declaration::CASES,
        navigation::CASES,
        reading::CASES,
        pointer::CASES,
        forms::CASES,
        files::CASES,
        named_elements::CASES,
        records::CASES,
        descriptions::CASES,
        dialogs::CASES,
        state::CASES,
        pictures::CASES,
        emulation::CASES,
        page_reports::CASES,
        network::CASES,
        watching::CASES,
        tabs::CASES,
        raw::CASES,
        // From here on, a page whose sensitive fields hold something takes no script.
        secrets::CASES,
        lifetime::CASES,
    ];
    families.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use tabyard_core::Named;

    use super::*;

    #[test]
    fn every_action_and_detail_has_a_case() {
        for kind in ActionKind::ALL {
            assert!(all().any(|case| case.needs.contains(kind) && case.details.is_empty()), "{kind}");
        }
        for detail in Detail::ALL {
            assert!(all().any(|case| case.details.contains(detail)), "{detail}");
        }
    }
}
