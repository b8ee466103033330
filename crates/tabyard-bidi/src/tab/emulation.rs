//! The commands that make a tab see what its session emulates.

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tabyard_core::Error;
use tabyard_core::action::{Emulation, Grant};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_engine::{Fault, Sent, default_viewport, permissions_of};
use url::Url;

use super::BidiTab;
use crate::session::Shared;

const TIMEZONE: &str = "emulation.setTimezoneOverride";

/// A method, with the name and the value of its one parameter.
type Command = (&'static str, &'static str, Value);

/// The same commands in the same order for any emulation, so that two lists can be compared.
fn commands(emulation: &Emulation) -> [Command; 4] {
    let position =
        emulation.geolocation.map(|at| json!({ "latitude": at.latitude, "longitude": at.longitude, "accuracy": 10 }));
    let conditions = (emulation.offline == Some(true)).then(|| json!({ "type": "offline" }));
    [
        (TIMEZONE, "timezone", json!(emulation.timezone)),
        ("emulation.setLocaleOverride", "locale", json!(emulation.locale)),
        ("emulation.setGeolocationOverride", "coordinates", json!(position)),
        ("emulation.setNetworkConditions", "networkConditions", json!(conditions)),
    ]
}

impl BidiTab {
    /// For a new tab. The commands are sent at once.
    pub(super) fn prepare(&self) -> impl Future<Output = ()> + use<> {
        let has_mocks = !self.shared.memory().mocks.is_empty();
        let commands = [self.resize(default_viewport()), self.emulate_instead_of(&Emulation::default())];
        join_all(commands.into_iter().chain(has_mocks.then(|| self.bypass_cache_for_mocks()))).map(drop)
    }

    /// Follows a change to what the session emulates.
    pub(crate) fn emulate_instead_of(&self, before: &Emulation) -> Sent {
        let now = commands(&lock(&self.shared.memory().emulation));
        let changed = now.into_iter().zip(commands(before)).filter_map(|(now, before)| (now != before).then_some(now));
        let send = |(method, name, value): Command| {
            self.client().send(method, json!({ name: value, "contexts": [self.context()] })).map(move |answer| {
                match answer {
                    Err(Fault::Rejected(_)) if method == TIMEZONE => Err(Error::invalid(
                        "The browser knows no such timezone",
                        "Give an IANA name such as America/New_York",
                    )
                    .into()),
                    // A tab that has gone needs nothing.
                    Err(Fault::Detached) => Ok(()),
                    answer => answer,
                }
            })
        };
        join_all(changed.map(send)).map(|answers| answers.into_iter().collect()).boxed()
    }

    /// No mock rule hears of a request that the cache answers.
    pub(crate) fn bypass_cache_for_mocks(&self) -> Sent {
        let behaviour = if self.shared.memory().mocks.is_empty() { "default" } else { "bypass" };
        self.client()
            .send("network.setCacheBehavior", json!({ "cacheBehavior": behaviour, "contexts": [self.context()] }))
    }

    pub(super) fn resize(&self, Size { width, height, .. }: Size) -> Sent {
        self.client().send(
            "browsingContext.setViewport",
            json!({ "context": self.context(), "viewport": { "width": width, "height": height } }),
        )
    }
}

impl Shared {
    /// Firefox keeps a permission for one origin, so each is given the session's before its page loads.
    pub(crate) async fn set_permissions(&self, site: &Url, before: &Emulation) {
        if self.link.traits.shares_profile {
            return;
        }
        let now = permissions_of(&lock(&self.memory().emulation));
        let lapsed = permissions_of(before).into_iter().filter(|(name, _)| now.iter().all(|(kept, _)| kept != name));
        let set = |(name, state)| {
            let origin = site.origin().ascii_serialization();
            let permission = json!({ "descriptor": { "name": name }, "state": state, "origin": origin, "userContext": self.user_context });
            self.link.client.send("permissions.setPermission", permission)
        };
        join_all(lapsed.map(|(name, _)| (name, Grant::Prompt)).chain(now.iter().copied()).map(set).collect::<Vec<_>>())
            .await;
    }
}
