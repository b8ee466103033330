//! The gates of one browser: one for the process, and one for each session with a context of its own.

use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Policy, Result};
use tabyard_driver::{Egress, Jar, OnBlock, Passage};
use tabyard_gate::{Failure, Gate, Member, System, Upstream};
use url::Url;

use crate::config::Settings;

#[derive(Debug)]
pub(crate) struct Gates {
    /// With no member it lets nothing through, which silences the browser's own requests.
    process: Arc<Gate>,
    upstream: Option<Upstream>,
    jar: Jar,
    /// Programs that attach work in the browser's own context, and may go where any session may.
    has_port: bool,
}

struct Membership {
    gate: Arc<Gate>,
    is_own: bool,
    _members: Vec<Member>,
}

impl Gates {
    pub(crate) fn start(settings: &Settings, jar: Jar) -> Result<Self> {
        let upstream = settings.upstream.clone();
        Ok(Self { process: start(upstream.clone())?, upstream, jar, has_port: settings.cdp_port.is_some() })
    }

    pub(crate) fn switches(&self) -> [String; 3] {
        [
            format!("--proxy-server={}", proxy_of(&self.process)),
            "--proxy-bypass-list=<-loopback>".to_owned(),
            // WebRTC would send UDP round any proxy.
            "--webrtc-ip-handling-policy=disable_non_proxied_udp".to_owned(),
        ]
    }
}

fn start(upstream: Option<Upstream>) -> Result<Arc<Gate>> {
    Gate::start(Arc::new(System), upstream).map(Arc::new).map_err(|error| {
        Error::new(
            ErrorCode::ProviderError,
            format!("The browser's gate did not start: {error}"),
            "Check the process's limits",
        )
    })
}

fn proxy_of(gate: &Gate) -> String {
    format!("socks5://{}", gate.address())
}

impl Egress for Gates {
    fn admit(&self, policy: Arc<Policy>, on_block: OnBlock) -> Result<Box<dyn Passage>> {
        let is_own = self.jar == Jar::PerSession;
        let gate = if is_own { start(self.upstream.clone())? } else { self.process.clone() };
        let mut members = vec![gate.admit(policy.clone(), on_block)];
        members.extend((is_own && self.has_port).then(|| self.process.admit(policy, |_| {})));
        Ok(Box::new(Membership { gate, is_own, _members: members }))
    }
}

impl Passage for Membership {
    fn proxy(&self) -> Option<String> {
        self.is_own.then(|| proxy_of(&self.gate))
    }

    fn cause(&self, url: &Url) -> Option<Result<&'static str>> {
        match self.gate.failure(url)? {
            Failure::Network(code) => Some(Ok(code)),
            Failure::Refused(refusal) => Some(Err(refusal)),
        }
    }
}
