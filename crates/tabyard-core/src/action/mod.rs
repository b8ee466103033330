//! Everything that can be asked of a browser, as plain values.
//!
//! Each action is a struct with a constructor for what it needs and a setter for each option:
//!
//! ```
//! use tabyard_core::action::{Aim, Click, MouseButton};
//!
//! let click = Click::new(Aim::Element("text=Rename".parse()?)).button(MouseButton::Right);
//! # Ok::<(), tabyard_core::Error>(())
//! ```

mod cdp;
mod file;
mod fill;
mod input;
mod inspect;
mod key;
mod navigate;
mod selector;
mod state;
mod watch;

use std::fmt;

pub use cdp::{CdpAnswer, CdpCursor, CdpEvent, CdpEvents, CdpRejection, ReadCdpEvents, SendCdp};
pub use file::{Bytes, Download, File, MAX_FILE_BYTES, Upload};
pub use fill::{Field, Fields, FillSecret, FindFields, Secrecy};
pub use input::{Aim, AnswerDialog, Click, Drag, Hover, MouseButton, Press, Scroll, ScrollMotion, SelectOption, Type};
pub use inspect::{
    ElementState, Evaluate, ImageFormat, ReadContent, ReadEvents, Resize, Screenshot, TakeSnapshot, WaitFor,
};
pub use key::{Key, KeyChord, Modifier};
pub use navigate::{ActivateTab, CloseTab, ListTabs, Navigate, OpenTab, TabScope, Traverse, WaitUntil};
pub use selector::{Ref, Selector};
use serde::{Deserialize, Serialize};
pub use state::{ClearState, Cookie, GetCookies, SameSite, SetCookies};
pub use watch::{Glance, MouseDeed, UseMouse, View};

use crate::event::RecentEvents;
use crate::outcome::{Content, Image, Page, Scrolled, Snapshot, Tab};
use crate::{Error, Feature, Output, Result};

/// An action with a known result type.
pub trait Command: Into<Action> {
    /// What it gives back.
    type Value;

    /// The result, if the output is of this action's kind.
    fn value(output: Output) -> Option<Self::Value>;
}

macro_rules! actions {
    ($($action:ident = $name:literal in $feature:ident $(-> $output:ident($value:ty))?;)+) => {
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

        impl Action {
            /// Which action this is.
            pub fn kind(&self) -> ActionKind {
                match self {
                    $(Self::$action(_) => ActionKind::$action,)+
                }
            }
        }

        impl ActionKind {
            /// The family that reports file it under.
            pub fn feature(self) -> Feature {
                match self {
                    $(Self::$action => Feature::$feature,)+
                }
            }
        }

        $(
            impl From<$action> for Action {
                fn from(action: $action) -> Self {
                    Self::$action(action)
                }
            }

            impl Command for $action {
                actions!(@value $($output($value))?);
            }
        )+
    };
    (@value) => {
        type Value = ();

        fn value(_: Output) -> Option<()> {
            Some(())
        }
    };
    (@value $output:ident($value:ty)) => {
        type Value = $value;

        fn value(output: Output) -> Option<$value> {
            match output {
                Output::$output(value) => Some(value),
                _ => None,
            }
        }
    };
}

actions! {
    Navigate = "navigate" in Navigate -> Page(Page);
    Traverse = "traverse" in Navigate -> Page(Page);
    ListTabs = "list_tabs" in Tabs -> Tabs(Vec<Tab>);
    OpenTab = "open_tab" in Tabs -> Page(Page);
    ActivateTab = "activate_tab" in Tabs -> Page(Page);
    CloseTab = "close_tab" in Tabs;
    TakeSnapshot = "snapshot" in Inspect -> Snapshot(Snapshot);
    ReadContent = "content" in Inspect -> Content(Content);
    WaitFor = "wait_for" in Inspect;
    ReadEvents = "events" in Inspect -> Events(RecentEvents);
    Click = "click" in Interact;
    Type = "type" in Interact;
    Press = "press" in Interact;
    Hover = "hover" in Interact;
    Drag = "drag" in Interact;
    SelectOption = "select_option" in Interact -> Selected(Vec<String>);
    Scroll = "scroll" in Interact -> Scrolled(Scrolled);
    UseMouse = "mouse" in Interact;
    FindFields = "find_fields" in Interact -> Fields(Fields);
    FillSecret = "fill_secret" in Interact;
    Upload = "upload" in Files;
    Download = "download" in Files -> File(File);
    Evaluate = "evaluate" in Evaluate -> Value(serde_json::Value);
    AnswerDialog = "answer_dialog" in Dialogs;
    GetCookies = "get_cookies" in Cookies -> Cookies(Vec<Cookie>);
    SetCookies = "set_cookies" in Cookies;
    ClearState = "clear_state" in State;
    Screenshot = "screenshot" in Screenshot -> Image(Image);
    Glance = "glance" in Screenshot -> View(View);
    Resize = "resize" in Screenshot;
    SendCdp = "send_cdp" in RawCdp -> Cdp(CdpAnswer);
    ReadCdpEvents = "cdp_events" in RawCdp -> CdpEvents(CdpEvents);
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Action").field(&self.kind()).finish()
    }
}

impl Action {
    /// The page that it loads, if any.
    pub(crate) fn destination(&self) -> Option<&Navigate> {
        match self {
            Self::Navigate(navigate) => Some(navigate),
            Self::OpenTab(open) => open.page.as_ref(),
            _ => None,
        }
    }

    /// Whether it asks for the browser with the person's logins.
    pub(crate) fn is_local(&self) -> bool {
        match self {
            Self::OpenTab(OpenTab { local: true, .. }) | Self::Evaluate(Evaluate { local: true, .. }) => true,
            Self::FindFields(find) => find.local,
            _ => self.destination().is_some_and(|to| to.local),
        }
    }

    /// Refuses arguments that no backend could serve. [`Browser`](crate::Browser) does this itself;
    /// call it to check a series of actions before the first one runs.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Click(click) => click.validate(),
            Self::Type(typing) => typing.validate(),
            Self::SelectOption(select) => select.validate(),
            Self::UseMouse(mouse) => mouse.validate(),
            Self::FillSecret(fill) => fill.validate(),
            Self::Upload(upload) => upload.validate(),
            Self::Evaluate(evaluate) => evaluate.validate(),
            Self::TakeSnapshot(snapshot) => snapshot.validate(),
            Self::Screenshot(screenshot) => screenshot.validate(),
            Self::Resize(resize) => resize.validate(),
            Self::SendCdp(command) => command.rule().map(drop),
            Self::SetCookies(set) => set.cookies.iter().try_for_each(Cookie::validate),
            _ => Ok(()),
        }
    }
}

fn require_within<T: PartialOrd + fmt::Display>(what: &str, value: T, least: T, most: T) -> Result<()> {
    if least <= value && value <= most {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} is {value}"), format!("Give a value from {least} to {most}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_survive_json() {
        let actions: [Action; 4] = [
            Click::new(Aim::Element("e7".parse().unwrap())).modifiers(vec![Modifier::Shift]).into(),
            Press::new("Control+Shift+a".parse().unwrap()).into(),
            Upload::new("#file".parse().unwrap(), vec![File::new("a.bin".into(), vec![0, 255].into())]).into(),
            CloseTab::new().into(),
        ];
        for action in actions {
            assert_eq!(serde_json::from_value::<Action>(serde_json::to_value(&action).unwrap()).unwrap(), action);
        }
    }

    #[test]
    fn debug_hides_typed_text() {
        let typing = Type::new("hunter2".into());
        assert!(!format!("{typing:?}").contains("hunter2"));
        assert_eq!(format!("{:?}", Action::from(typing)), "Action(Type)");
    }
}
