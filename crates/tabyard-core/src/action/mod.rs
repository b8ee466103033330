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

mod command;
mod describe;
mod emulate;
mod file;
mod fill;
mod headers;
mod input;
mod inspect;
mod key;
mod mock;
mod mouse;
mod navigate;
mod no_secrets;
mod page_tools;
mod person;
mod requests;
mod rows;
pub(crate) mod rules;
mod selector;
mod state;
mod table;
mod vitals;
mod watch;

use std::collections::BTreeSet;
use std::fmt;

pub use command::Command;
pub use describe::{Candidates, Description, ElementReading, FindCandidates, ReadElement, Target};
pub use emulate::{ColorScheme, Device, Emulate, Emulation, Grant, NetworkSpeed, OriginHeaders, Permission, Position};
pub use file::{Bytes, Download, File, MAX_FILE_BYTES, Upload};
pub use fill::{Field, Fields, FillSecret, FindFields, Secrecy};
pub use input::{
    Aim, AnswerDialog, Click, Hover, MouseButton, Press, Scroll, ScrollMotion, SelectOption, SetValue, SubmitForm, Type,
};
pub use inspect::{
    ElementState, Evaluate, ImageFormat, Paper, PrintPdf, ReadContent, ReadEvents, Resize, Screenshot, TakeSnapshot,
    WaitFor,
};
pub use key::{Key, KeyChord, Modifier};
pub use mock::{ActiveMock, Mock, MockAnswer, MockChange, MockReply, MockRule, UrlGlob};
pub use mouse::{Drag, DragTarget, MouseStep, OperateMouse};
pub use navigate::{
    ActivateTab, Authenticate, CloseTab, ListTabs, Navigate, OpenTab, Reload, TabScope, Traverse, WaitUntil,
};
pub use page_tools::{CallPageTool, ListPageTools, PageTool};
pub use person::{AnswerPicker, KeyboardInput, MouseEvent, Picker, PickerKind, PickerOption, UseKeyboard, UseMouse};
pub use requests::{
    Header, HttpBody, LoggedRequest, ReadRequests, RequestContents, RequestList, ResourceKind, SocketMessage,
    header_value,
};
pub use rows::{Column, NextPage, ReadRows, Rows};
pub use selector::{Ref, Selector};
pub use state::{
    ClearState, Cookie, ExportState, GetCookies, ImportState, SameSite, SetCookies, SiteState, StorageState,
};
pub use table::{Action, ActionKind};
use url::Url;
pub use vitals::{Measure, ReadVitals, Vitals};
pub use watch::{CoveredField, Glance, Scene, View};

use self::rules::{ActionClass, AfterFill, HybridRule, SessionUse};
pub use crate::raw_cdp::action::{CdpAnswer, CdpCursor, CdpEvent, CdpEvents, CdpRejection, ReadCdpEvents, SendCdp};
use crate::{Error, Result};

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

    /// The sites whose cookies or storage it reads or writes, if it names any.
    pub(crate) fn cookie_sites(&self) -> BTreeSet<Url> {
        match self {
            Self::GetCookies(get) => get.url.iter().cloned().collect(),
            Self::SetCookies(set) => set.cookies.iter().filter_map(Cookie::site).collect(),
            Self::ImportState(ImportState { state }) => {
                let cookies = state.cookies.iter().filter_map(Cookie::site);
                cookies.chain(state.sites.iter().filter_map(SiteState::site)).collect()
            }
            _ => BTreeSet::new(),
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
    fn a_message_from_an_older_peer_gets_the_defaults_of_the_fields_that_it_lacks() {
        let read = |json| serde_json::from_str::<Action>(json).ok();
        let typing = Type::new("tea".into());
        assert_eq!(read(r#"{"action": "type", "text": "tea"}"#), Some(typing.clone().into()));
        assert_eq!(read(r#"{"action": "type", "text": "tea", "clear": false}"#), Some(typing.clear(false).into()));
        assert_eq!(read(r#"{"action": "snapshot"}"#), Some(TakeSnapshot::new().into()));
        assert_eq!(read(r#"{"action": "type"}"#), None);
        assert_eq!(read(r#"{"action": "type", "text": "tea", "clear": null}"#), None);
    }

    #[test]
    fn secrets_that_must_travel_are_plain_strings_in_json() {
        let fill = FillSecret::new("a".parse().unwrap(), Vec::new(), "one".into()).aliases(vec!["two".into()]);
        let (fill, typing) = (serde_json::json!(fill), serde_json::json!(Type::new("three".into())));
        let answer = serde_json::json!(AnswerDialog::new(true).prompt_text(Some("four".into())));
        let cookie = serde_json::json!(Cookie::new("id".into(), "five".into()));
        let sent = [&fill["value"], &fill["aliases"][0], &typing["text"], &answer["promptText"], &cookie["value"]];
        assert_eq!(sent, ["one", "two", "three", "four", "five"]);
    }

    #[test]
    fn a_class_can_depend_on_the_arguments() {
        let download = Download::new().selector(Some("a".parse().unwrap()));
        let actions: [Action; 4] = [
            FindFields::new().into(),
            FindFields::new().for_secret(true).into(),
            Download::new().into(),
            download.into(),
        ];
        let expected = [ActionClass::Reads, ActionClass::Navigates, ActionClass::Reads, ActionClass::Handles];
        assert_eq!(actions.map(|action| action.class()), expected);
    }

    #[test]
    fn a_handle_without_secrets_gets_guarded_input_and_no_script() {
        let limited = |action: Action| action.without_secrets().ok();
        let press = |key: &str| Press::new(key.parse().unwrap());
        assert_eq!(limited(Type::new("a".into()).into()), Some(Type::new("a".into()).spare_secrets(true).into()));
        assert_eq!(limited(press("a").into()), Some(press("a").spare_secrets(true).into()));
        assert_eq!(limited(press("Enter").into()), Some(press("Enter").into()));
        assert_eq!(limited(Click::new(Aim::Element("a".parse().unwrap())).button(MouseButton::Middle).into()), None);
        assert_eq!(limited(Evaluate::new("1".into()).into()), None);
        assert_eq!(limited(SendCdp::new(String::new()).into()), None);
    }

    #[test]
    fn debug_hides_typed_text() {
        let typing = Type::new("hunter2".into());
        assert!(!format!("{typing:?}").contains("hunter2"));
        assert_eq!(format!("{:?}", Action::from(typing)), "Action(Type)");
    }
}
