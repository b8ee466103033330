//! The ways in which a backend varies the adapter.

use std::sync::Arc;

use tabyard_core::internal::Egress;
use tabyard_core::{ActionKind, Capabilities, Detail, GuardDepth, WaitDepth};

/// Named one by one, so that a new kind is not declared before it is served.
const ACTIONS: &[ActionKind] = {
    use ActionKind::*;
    &[
        AnswerDialog,
        AnswerPicker,
        ActivateTab,
        Authenticate,
        ClearState,
        Click,
        CloseTab,
        Download,
        Drag,
        Emulate,
        Evaluate,
        ExportState,
        FillSecret,
        FindCandidates,
        FindFields,
        GetCookies,
        Glance,
        Hover,
        ImportState,
        ListTabs,
        Mock,
        Navigate,
        OpenTab,
        OperateMouse,
        Press,
        PrintPdf,
        ReadContent,
        ReadElement,
        ReadEvents,
        ReadRequests,
        ReadRows,
        ReadVitals,
        Reload,
        Resize,
        Screenshot,
        Scroll,
        SelectOption,
        SetCookies,
        SetValue,
        SubmitForm,
        TakeSnapshot,
        Traverse,
        Type,
        Upload,
        UseKeyboard,
        UseMouse,
        WaitFor,
    ]
};

/// Firefox holds no request for a file, so the policy could not keep one page from loading the next.
const LACKS: [Detail; 4] = [Detail::FileUrls, Detail::Devices, Detail::MediaFeatures, Detail::Throttling];

/// The ways in which a backend varies the adapter. The default is a new Firefox on this machine, without a gate.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Traits {
    /// Whether sessions share the profile's cookies and storage, rather than each having a user context.
    pub shares_profile: bool,
    /// Whether someone else has begun the WebDriver session that the connection is for.
    pub has_session: bool,
    /// The folder for downloads, if the browser's disk is not ours.
    pub remote_folder: Option<String>,
    /// What the browser's connections go through.
    pub egress: Option<Arc<dyn Egress>>,
    /// Something for each session's first reply to say.
    pub notice: Option<String>,
    /// Whether a person or another program may use the browser's clipboard.
    pub shares_clipboard: bool,
}

impl Traits {
    /// What the adapter can do on such a browser.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(ACTIONS.iter().copied())
            .lacks(LACKS.into())
            .isolated_cookies(!self.shares_profile)
            .guard(GuardDepth::Requests)
            .waits(WaitDepth::Requests)
            .observes(true)
    }
}
