//! The table of actions. Every column is required, so an action cannot be added without a decision on each rule.
//!
//! | Column | Says |
//! |---|---|
//! | feature | the [`Feature`] that reports and controller tickets file it under |
//! | needs | the [`Detail`]s without which a backend cannot serve it |
//! | class | its [`ActionClass`], or `varies` if the struct's `class` method decides |
//! | session | its [`SessionUse`] |
//! | arguments | `checked` by the struct's `validate` method, or `any` |
//! | hybrid | its [`HybridRule`] |
//! | no secrets | for a handle that may enter no secret: `allowed`, `refused`, or `limited` by `without_secrets` |
//! | after a fill | its [`AfterFill`] |

use serde::{Deserialize, Serialize};

use super::*;
use crate::{Detail, Feature};

macro_rules! actions {
    ($(
        $action:ident $name:literal $feature:ident [$($need:ident),*] $class:ident $session:ident $arguments:ident
        $hybrid:ident $no_secrets:ident $after_fill:ident;
    )+) => {
        /// Any action. Its `Debug` shows only the kind, since the rest may be typed text or a URL.
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "action")]
        #[non_exhaustive]
        pub enum Action {
            $(#[doc = concat!("See [`", stringify!($action), "`].")] #[serde(rename = $name)] $action($action),)+
        }

        named! {
            /// An [`Action`] without its arguments.
            pub enum ActionKind {
                $(#[doc = concat!("See [`", stringify!($action), "`].")] $action = $name,)+
            }
        }

        $(impl From<$action> for Action {
            fn from(action: $action) -> Self {
                Self::$action(action)
            }
        })+

        impl Action {
            /// Which action this is.
            pub fn kind(&self) -> ActionKind {
                match self { $(Self::$action(_) => ActionKind::$action,)+ }
            }

            /// Refuses arguments that no backend could serve. [`Browser`](crate::Browser) does this itself;
            /// call it to check a series of actions before the first one runs.
            pub fn validate(&self) -> Result<()> {
                match self { $(Self::$action(_action) => actions!(@arguments $arguments _action),)+ }
            }

            #[doc(hidden)]
            pub fn class(&self) -> ActionClass {
                match self { $(Self::$action(_action) => actions!(@class $class _action),)+ }
            }

            pub(crate) fn into_hybrid_rule(self) -> HybridRule {
                match self { $(Self::$action(action) => HybridRule::$hybrid(action.into()),)+ }
            }

            /// The action as a handle that may enter no secret can send it.
            pub(crate) fn without_secrets(self) -> Result<Self> {
                match self { $(Self::$action(_action) => actions!(@no_secrets $no_secrets _action),)+ }
            }
        }

        impl ActionKind {
            /// The family that reports file it under.
            pub fn feature(self) -> Feature {
                match self { $(Self::$action => Feature::$feature,)+ }
            }

            /// The details without which a backend cannot serve it.
            pub fn needs(self) -> &'static [Detail] {
                match self { $(Self::$action => &[$(Detail::$need),*],)+ }
            }

            #[doc(hidden)]
            pub fn session_use(self) -> SessionUse {
                match self { $(Self::$action => SessionUse::$session,)+ }
            }

            pub(crate) fn after_fill(self) -> AfterFill {
                match self { $(Self::$action => AfterFill::$after_fill,)+ }
            }
        }
    };
    (@arguments any $action:ident) => { Ok(()) };
    (@arguments checked $action:ident) => { $action.validate() };
    (@class varies $action:ident) => { $action.class() };
    (@class $class:ident $action:ident) => { ActionClass::$class };
    (@no_secrets allowed $action:ident) => { Ok($action.into()) };
    (@no_secrets limited $action:ident) => { $action.without_secrets().map(Self::from) };
    (@no_secrets refused $action:ident) => { Err(no_secrets::refuse_script()) };
}

actions! {
//  action        name            feature    needs    class     session  arguments hybrid     no secrets after a fill
    Navigate      "navigate"      Navigate   []       Navigates Restarts any       Navigation allowed    Open;
    Traverse      "traverse"      Navigate   []       Navigates Opens    any       Tab        allowed    Open;
    Reload        "reload"        Navigate   []       Navigates Opens    any       Tab        allowed    Open;
    Authenticate  "authenticate"  Navigate   []       Navigates Opens    any       Tab        allowed    Open;
    ListTabs      "list_tabs"     Tabs       []       Reads     Opens    any       BothSides  allowed    Open;
    OpenTab       "open_tab"      Tabs       [Popups] Navigates Restarts any       NewTab     allowed    Open;
    ActivateTab   "activate_tab"  Tabs       [Popups] Handles   Opens    any       Tab        allowed    Open;
    CloseTab      "close_tab"     Tabs       []       Handles   Opens    any       Tab        allowed    Open;
    TakeSnapshot  "snapshot"      Inspect    []       Reads     Opens    checked   Tab        allowed    Open;
    ReadContent   "content"       Inspect    []       Reads     Opens    any       Tab        allowed    Open;
    ReadRows      "read_rows"     Inspect    []       Handles   Opens    checked   Tab        allowed    Open;
    WaitFor       "wait_for"      Inspect    []       Reads     Opens    any       Tab        allowed    Open;
    ReadEvents    "events"        Inspect    []       Reads     Opens    any       TabOrBoth  allowed    Open;
    FindCandidates "candidates"   Inspect    []       Reads     Opens    any       Tab        allowed    Open;
    ReadElement   "read_element"  Inspect    []       Reads     Opens    any       Tab        allowed    Open;
    ReadVitals    "vitals"        Inspect    [Layout] Reads     Opens    any       Tab        allowed    Open;
    ListPageTools "page_tools"    Inspect    []       Reads     Opens    any       Tab        allowed    Open;
    Click         "click"         Interact   []       Handles   Opens    checked   Tab        limited    Open;
    Type          "type"          Interact   []       Handles   Opens    checked   Tab        limited    Open;
    Press         "press"         Interact   []       Handles   Opens    any       Tab        limited    Open;
    Hover         "hover"         Interact   []       Handles   Opens    any       Tab        allowed    Open;
    Drag          "drag"          Interact   [Layout] Handles   Opens    checked   Tab        limited    Open;
    SelectOption  "select_option" Interact   []       Handles   Opens    checked   Tab        limited    Open;
    SetValue      "set_value"     Interact   []       Handles   Opens    checked   Tab        limited    Open;
    SubmitForm    "submit_form"   Interact   []       Handles   Opens    any       Tab        allowed    Open;
    Scroll        "scroll"        Interact   []       Handles   Opens    any       Tab        allowed    Open;
    OperateMouse  "operate_mouse" Interact   [Layout] Handles   Opens    checked   Tab        limited    Open;
    CallPageTool  "use_page_tool" Interact   []       Handles   Opens    checked   Tab        refused    Open;
    UseMouse      "mouse"         Interact   [Layout] Handles   Opens    checked   Tab        limited    Open;
    UseKeyboard   "keyboard"      Interact   [Layout] Handles   Opens    checked   Tab        limited    Open;
    AnswerPicker  "answer_picker" Interact   [Layout] Handles   Opens    any       Tab        allowed    Open;
    FindFields    "find_fields"   Interact   []       varies    Opens    any       Tab        allowed    Open;
    FillSecret    "fill_secret"   Interact   []       Handles   Opens    checked   Tab        allowed    Open;
    Upload        "upload"        Files      []       Handles   Opens    checked   Tab        allowed    Open;
    Download      "download"      Files      []       varies    Opens    any       Tab        allowed    Open;
    Evaluate      "evaluate"      Evaluate   []       Scripts   Opens    checked   Tab        refused    Locked;
    AnswerDialog  "answer_dialog" Dialogs    []       Scripts   Opens    any       Dialog     allowed    Open;
    GetCookies    "get_cookies"   Cookies    []       Reads     Opens    any       Storage    allowed    Open;
    SetCookies    "set_cookies"   Cookies    []       Handles   Opens    checked   Storage    allowed    Open;
    ExportState   "export_state"  Cookies    [Popups] Reads     Opens    any       Storage    refused    Open;
    ImportState   "import_state"  Cookies    [Popups] Handles   Restarts checked   Storage    refused    Open;
    ClearState    "clear_state"   State      []       Handles   Restarts any       Storage    allowed    Open;
    Screenshot    "screenshot"    Screenshot [Layout] Reads     Opens    checked   Tab        allowed    Open;
    Glance        "glance"        Screenshot [Layout] Reads     Watches  any       Glance     allowed    Open;
    Resize        "resize"        Screenshot []       Handles   Opens    checked   Tab        allowed    Open;
    PrintPdf      "pdf"           Screenshot [Layout] Reads     Opens    any       Tab        allowed    Open;
    Emulate       "emulate"       Emulation  [Layout] Handles   Opens    checked   Lasting    allowed    Open;
    ReadRequests  "requests"      Network    []       Reads     Opens    any       Tab        limited    Open;
    Mock          "mock"          Network    []       Handles   Opens    checked   Lasting    refused    Locked;
    SendCdp       "send_cdp"      RawCdp     []       Scripts   Opens    checked   Tab        refused    Locked;
    ReadCdpEvents "cdp_events"    RawCdp     []       Reads     Opens    any       Tab        allowed    Locked;
}
