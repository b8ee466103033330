//! The type of each action's result.

use super::*;
use crate::Output;
use crate::event::RecentEvents;
use crate::outcome::{Content, Image, Page, Point, Scrolled, Snapshot, Tab};

/// An action with a known result type.
pub trait Command: Into<Action> {
    /// What it gives back.
    type Value;

    /// The result, if the output is of this action's kind.
    fn value(output: Output) -> Option<Self::Value>;
}

macro_rules! results {
    (none: $($silent:ident),+; $($($action:ident),+ => $output:ident($value:ty);)+) => {
        $(impl Command for $silent {
            type Value = ();

            fn value(_: Output) -> Option<()> {
                Some(())
            }
        })+

        $($(impl Command for $action {
            type Value = $value;

            fn value(output: Output) -> Option<$value> {
                if let Output::$output(value) = output { Some(value) } else { None }
            }
        })+)+
    };
}

results! {
    none: CloseTab, WaitFor, Click, Type, SetValue, SubmitForm, Press, Hover, Drag, UseMouse, UseKeyboard, FillSecret,
        Upload, AnswerPicker, AnswerDialog, SetCookies, ClearState, ImportState, Resize;
    Navigate, Traverse, Reload, Authenticate, OpenTab, ActivateTab => Page(Page);
    ListTabs => Tabs(Vec<Tab>);
    TakeSnapshot => Snapshot(Snapshot);
    ReadContent => Content(Content);
    ReadRows => Rows(Rows);
    ReadEvents => Events(RecentEvents);
    SelectOption => Selected(Vec<String>);
    Scroll => Scrolled(Scrolled);
    FindFields => Fields(Fields);
    Download, PrintPdf => File(File);
    Evaluate, CallPageTool => Value(serde_json::Value);
    GetCookies => Cookies(Vec<Cookie>);
    Screenshot => Image(Image);
    Glance => View(View);
    OperateMouse => Pointer(Point);
    ReadRequests => Requests(RequestList);
    Mock => Mocks(Vec<ActiveMock>);
    Emulate => Emulation(Emulation);
    ExportState => State(StorageState);
    FindCandidates => Candidates(Candidates);
    ReadElement => Element(ElementReading);
    ReadVitals => Vitals(Vitals);
    ListPageTools => PageTools(Vec<PageTool>);
    SendCdp => Cdp(CdpAnswer);
    ReadCdpEvents => CdpEvents(CdpEvents);
}
