//! Raw CDP.

use tabyard_core::action::{CdpCursor, ReadCdpEvents, SendCdp};

use crate::trial::{Checked, Trial, contains, demand, same};

cases! {
    a_raw_command_is_answered_and_its_event_is_kept: [SendCdp, ReadCdpEvents];
}

async fn a_raw_command_is_answered_and_its_event_is_kept(trial: &Trial<'_>) -> Checked {
    trial.open("<p>Raw</p>").await?;
    let before = trial.run(ReadCdpEvents::new(CdpCursor::End)).await?.value.latest;
    let mut command = SendCdp::new("Runtime.evaluate".to_owned());
    command.params.insert("expression".to_owned(), "console.log('canary'), 6 * 7".into());
    same("the value", trial.run(command).await?.value.into_result()?["result"]["value"].as_i64(), Some(42))?;

    let logged = ReadCdpEvents::new(CdpCursor::After(before)).awaited(Some("Runtime.consoleAPICalled".to_owned()));
    contains(&format!("{:?}", trial.run(logged).await?.value.events), &["canary"])?;
    let unknown = trial.run(SendCdp::new("Runtime.noSuchMethod".to_owned())).await?.value;
    demand!(unknown.rejection.is_some(), "an unknown method was answered with {}", unknown.result);
    Ok(())
}
