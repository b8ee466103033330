//! What the backend says of itself.

use tabyard_core::action::*;
use tabyard_core::outcome::{Point, Size};
use tabyard_core::{Action, BrowserBackend, Detail, ErrorCode, Result};

use crate::trial::{Checked, Trial, demand, fails_with, same};

cases! {
    it_declares_enough: [];
    it_is_ready_without_holding_a_browser: [];
    what_is_undeclared_is_refused_before_any_request: [];
}

async fn it_declares_enough(trial: &Trial<'_>) -> Checked {
    let (declared, least) = (trial.browser.capabilities(), &trial.suite.least);
    let (actions, details) = (&least.actions - &declared.actions, &declared.lacks - &least.lacks);
    demand!(actions.is_empty() && details.is_empty(), "it must also declare {actions:?} and {details:?}");
    demand!(declared.guard >= least.guard, "its guard must see {}", least.guard);
    demand!(declared.isolated_cookies >= least.isolated_cookies, "its sessions must have cookies of their own");
    Ok(())
}

async fn it_is_ready_without_holding_a_browser(trial: &Trial<'_>) -> Checked {
    let readiness = trial.suite.spy.probe().await;
    demand!(readiness.is_ready(), "it is not ready: {}", readiness.reason);
    same("what it holds after a probe", (trial.suite.holdings)(), 0)
}

async fn what_is_undeclared_is_refused_before_any_request(trial: &Trial<'_>) -> Checked {
    let (declared, before) = (trial.browser.capabilities(), trial.suite.spy.asked());
    let actions = one_of_each_action()?.into_iter().filter(|action| !declared.supports(action.kind()));
    let details = one_of_each_detail()?.into_iter().filter(|(detail, _)| declared.lacks.contains(detail));
    for action in actions.chain(details.map(|(_, action)| action)) {
        fails_with(ErrorCode::Unsupported, trial.browser.perform(action).await)?;
    }
    same("the number of requests", trial.suite.spy.asked(), before)
}

fn one_of_each_action() -> Result<Vec<Action>> {
    let any = || "p".parse();
    Ok(vec![
        Navigate::new(tabyard_core::policy::parse_url("localhost")?).into(),
        Traverse::new().into(),
        Reload::new().into(),
        Authenticate::new("localhost".parse()?, "a".into(), "b".into()).into(),
        ListTabs::new().into(),
        OpenTab::new().into(),
        ActivateTab::new().into(),
        CloseTab::new().into(),
        TakeSnapshot::new().into(),
        ReadContent::new().into(),
        ReadRows::new().into(),
        WaitFor::new(any()?).into(),
        ReadEvents::new().into(),
        FindCandidates::new(Description::default()).into(),
        ReadElement::new().into(),
        ReadVitals::new().into(),
        ListPageTools::new().into(),
        Click::new(Aim::Element(any()?)).into(),
        Type::new("a".into()).into(),
        Press::new("a".parse()?).into(),
        Hover::new(any()?).into(),
        Drag::new(any()?, DragTarget::Element(any()?)).into(),
        SelectOption::new(any()?, vec!["a".to_owned()]).into(),
        SetValue::new(any()?, "a".into()).into(),
        SubmitForm::new(any()?).into(),
        Scroll::new(ScrollMotion::PageDown).into(),
        OperateMouse::new(MouseStep::Move).into(),
        CallPageTool::new("a".to_owned()).into(),
        UseMouse::new(MouseEvent::Move, Point::default()).into(),
        UseKeyboard::new(KeyboardInput::Text("a".into())).into(),
        AnswerPicker::new(String::new()).into(),
        FindFields::new().into(),
        FillSecret::new(any()?, vec!["localhost".parse()?], "a".into()).into(),
        Upload::new(any()?, vec![File::new("a".to_owned(), Vec::new().into())]).into(),
        Download::new().into(),
        Evaluate::new("1".to_owned()).into(),
        AnswerDialog::new(true).into(),
        GetCookies::new().into(),
        SetCookies::new(Vec::new()).into(),
        ExportState::new().into(),
        ImportState::new(StorageState::new()).into(),
        ClearState::new().into(),
        Screenshot::new().into(),
        Glance::new().into(),
        Resize::new(Size::new(800, 600)).into(),
        PrintPdf::new().into(),
        Emulate::new(Emulation::new()).into(),
        ReadRequests::new().into(),
        Mock::new(MockChange::None).into(),
        SendCdp::new("DOM.getDocument".to_owned()).into(),
        ReadCdpEvents::new(CdpCursor::End).into(),
    ])
}

/// The details that show in an action's arguments. The others show only in a page.
fn one_of_each_detail() -> Result<Vec<(Detail, Action)>> {
    Ok(vec![
        (Detail::Points, Click::new(Aim::Point(Point::default())).into()),
        (Detail::ClickOptions, Click::new(Aim::Element("p".parse()?)).count(2).into()),
        (Detail::ScreenshotOptions, Screenshot::new().annotate(true).into()),
        (Detail::HardReload, Reload::new().ignore_cache(true).into()),
        (Detail::MultipleSelect, SelectOption::new("p".parse()?, vec!["a".to_owned(), "b".to_owned()]).into()),
        (Detail::DataUrls, Navigate::new(tabyard_core::policy::parse_url("data:,")?).into()),
        (Detail::HostlessUrls, Navigate::new(tabyard_core::policy::parse_url("about:blank")?).into()),
        (Detail::FileUrls, Navigate::new(tabyard_core::policy::parse_url("file:///")?).into()),
        (Detail::Devices, Emulate::new(Emulation::new().device(Some(Device::Pixel7))).into()),
        (Detail::MediaFeatures, Emulate::new(Emulation::new().reduced_motion(Some(true))).into()),
        (Detail::Throttling, Emulate::new(Emulation::new().cpu_slowdown(Some(2.0))).into()),
        (Detail::Layout, TakeSnapshot::new().boxes(true).into()),
    ])
}

#[cfg(test)]
mod tests {
    use tabyard_core::{ActionKind, Named};

    use super::*;

    #[test]
    fn no_action_is_left_out() {
        assert_eq!(one_of_each_action().unwrap().iter().map(Action::kind).collect::<Vec<_>>(), ActionKind::ALL);
    }
}
