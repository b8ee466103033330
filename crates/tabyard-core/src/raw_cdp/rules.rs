//! Which raw commands may reach a browser. Every route to raw CDP passes through these rules.
//!
//! In a domain that acts on one page, a command passes unless it is listed. In any other, only if it is listed.

use std::path::Path;

use serde_json::Value;

use crate::action::{Navigate, SendCdp};
use crate::internal::nearest;
use crate::policy::parse_url;
use crate::{Error, ErrorCode, Policy, Result};

const PAGE_DOMAINS: &str = "Accessibility Animation Audits CSS Console DOM DOMDebugger DOMSnapshot Debugger \
    DeviceOrientation Emulation EventBreakpoints HeapProfiler IO Input Inspector LayerTree Log Media Network Overlay \
    Page Performance PerformanceTimeline Preload Profiler Runtime WebAudio WebAuthn";
/// These reach what any site has stored.
const STORAGE_DOMAINS: &str = "BackgroundService CacheStorage DOMStorage IndexedDB ServiceWorker Storage";
const BROWSER_DOMAINS: &str = "Browser Fetch Security Target";

/// What becomes of a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Pass,
    /// It passes only where a session's cookies and storage are its own.
    NeedsOwnJar,
    /// As `NeedsOwnJar`, but sent as this method, since the original would reach the browser's default profile.
    NeedsOwnJarAs(&'static str),
    /// One of our actions does its work, with that action's checks.
    Served(OwnAction),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwnAction {
    Navigate,
    OpenTab,
    ActivateTab,
    ListTargets,
    DescribeTarget,
    AnswerDialog,
}

/// Why a command never passes.
#[derive(Clone, Copy)]
enum Forbidden {
    Ends,
    MovesDownloads,
    LiftsGuard,
    StopsEvents,
    Attaches,
    ReachesFurther,
}

impl Forbidden {
    fn refuse(self, method: &str) -> Error {
        let (effect, hint) = match self {
            Self::Ends => ("would end a tab or the browser", "Close a tab with browser_tab_close"),
            Self::MovesDownloads => ("would change where downloads go", "Save one with browser_download"),
            Self::LiftsGuard => ("would lift or sidestep the guard on requests", "Watch them with Network.enable"),
            Self::StopsEvents => ("would stop events that tabyard needs", "Leave it out"),
            Self::Attaches => ("is not needed: tabs are attached already", "Name a tab or frame by its id instead"),
            Self::ReachesFurther => ("reaches beyond this session's tabs", "Keep to commands about one page"),
        };
        Error::new(ErrorCode::Blocked, format!("{method} is refused, because it {effect}"), hint)
    }
}

fn is_among(domains: &str, domain: &str) -> bool {
    domains.split(' ').any(|known| known == domain)
}

impl SendCdp {
    /// The domains of which some commands pass.
    #[doc(hidden)]
    pub fn domains() -> Vec<&'static str> {
        let all = [PAGE_DOMAINS, STORAGE_DOMAINS, BROWSER_DOMAINS].into_iter().flat_map(|list| list.split(' '));
        let mut domains: Vec<_> = all.filter(|domain| *domain != "Fetch").collect();
        domains.sort_unstable();
        domains
    }

    /// Whether it names files, which the browser would read from its own disk.
    pub fn names_files(&self) -> bool {
        self.clone().files().is_some_and(|files| !files.is_empty())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.rule().map(drop)
    }

    pub(super) fn rule(&self) -> Result<Rule> {
        let method = self.method.as_str();
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let Some((domain, _)) = method.split_once('.').filter(|(domain, name)| is_word(domain) && is_word(name)) else {
            return Err(Error::invalid(format!("`{method}` is not a CDP method"), "Give one such as DOM.getDocument"));
        };
        let refuse = |reason: Forbidden| Err(reason.refuse(method));
        Ok(match method {
            "Browser.close" | "Browser.crash" | "Browser.crashGpuProcess" | "Page.close" | "Page.crash" => {
                return refuse(Forbidden::Ends);
            }
            "Target.closeTarget" | "Target.disposeBrowserContext" => return refuse(Forbidden::Ends),
            "Browser.setDownloadBehavior" | "Browser.cancelDownload" | "Page.setDownloadBehavior" => {
                return refuse(Forbidden::MovesDownloads);
            }
            "Network.setRequestInterception"
            | "Network.continueInterceptedRequest"
            | "Network.loadNetworkResource"
            | "Security.handleCertificateError"
            | "Security.setIgnoreCertificateErrors"
            | "Security.setOverrideCertificateErrors"
            | "Target.autoAttachRelated"
            | "Target.createBrowserContext"
            | "Target.detachFromTarget"
            | "Target.setAutoAttach" => return refuse(Forbidden::LiftsGuard),
            _ if domain == "Fetch" => return refuse(Forbidden::LiftsGuard),
            "Inspector.disable" | "Log.disable" | "Page.disable" | "Runtime.disable" => {
                return refuse(Forbidden::StopsEvents);
            }
            "Page.setLifecycleEventsEnabled" if self.params.get("enabled") != Some(&Value::Bool(true)) => {
                return refuse(Forbidden::StopsEvents);
            }
            "Target.attachToTarget" => return refuse(Forbidden::Attaches),
            "Emulation.addScreen"
            | "Emulation.removeScreen"
            | "Emulation.setPrimaryScreen"
            | "Emulation.updateScreen"
            | "Page.setRPHRegistrationMode" => return refuse(Forbidden::ReachesFurther),
            _ if self.params.contains_key("browserContextId") => return refuse(Forbidden::ReachesFurther),

            "Page.navigate" if self.frame.is_none() && self.params.len() == 1 => Rule::Served(OwnAction::Navigate),
            "Page.handleJavaScriptDialog" => Rule::Served(OwnAction::AnswerDialog),
            "Page.bringToFront" | "Target.activateTarget" => Rule::Served(OwnAction::ActivateTab),
            "Target.createTarget" => Rule::Served(OwnAction::OpenTab),
            "Target.getTargets" => Rule::Served(OwnAction::ListTargets),
            "Target.getTargetInfo" => Rule::Served(OwnAction::DescribeTarget),
            "Storage.getCookies" => Rule::NeedsOwnJarAs("Network.getAllCookies"),
            "Storage.setCookies" => Rule::NeedsOwnJarAs("Network.setCookies"),
            "Storage.clearCookies" => Rule::NeedsOwnJarAs("Network.clearBrowserCookies"),
            "Browser.getVersion" | "Security.disable" | "Security.enable" => Rule::Pass,
            _ if is_among(STORAGE_DOMAINS, domain) => Rule::NeedsOwnJar,
            _ if is_among(PAGE_DOMAINS, domain) => {
                let is_about_the_jar = ["Cookie", "BrowserCache", "DeviceBound"].iter().any(|it| method.contains(it));
                if is_about_the_jar { Rule::NeedsOwnJar } else { Rule::Pass }
            }
            _ if is_among(BROWSER_DOMAINS, domain) => return refuse(Forbidden::ReachesFurther),
            _ => {
                let hint = match nearest(domain, Self::domains()) {
                    Some(near) => format!("Did you mean {near}?"),
                    None => "Use one that is about a page, such as DOM, Network, Page or Runtime".to_owned(),
                };
                let message = format!("{method} is refused: {domain} is not a domain that is open to sessions");
                return Err(Error::new(ErrorCode::Blocked, message, hint));
            }
        })
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        self.params.get(name).and_then(Value::as_str).ok_or_else(|| {
            Error::invalid(format!("{} needs `{name}` among its parameters", self.method), "Give it as text")
        })
    }

    /// The page that it loads. Its address is rewritten as parsed, so that the browser cannot read it otherwise.
    pub(crate) fn pin_destination(&mut self) -> Result<Option<Navigate>> {
        if self.method != "Page.navigate" {
            return Ok(None);
        }
        let url = parse_url(self.text("url")?)?;
        self.params.insert("url".to_owned(), url.as_str().into());
        Ok(Some(Navigate::new(url)))
    }

    /// Replaces each path with the real one of a file that the policy lets a page have.
    pub(super) fn pin_files(&mut self, policy: &Policy) -> Result<()> {
        for file in self.files().into_iter().flatten() {
            let given = file.as_str().ok_or_else(|| Error::invalid("A file is not a path", "Give each as text"))?;
            *file = policy.check_upload(Path::new(given))?.to_string_lossy().into();
        }
        Ok(())
    }

    fn files(&mut self) -> Option<&mut Vec<Value>> {
        match self.method.as_str() {
            "DOM.setFileInputFiles" => self.params.get_mut("files"),
            "Input.dispatchDragEvent" => self.params.get_mut("data")?.get_mut("files"),
            _ => None,
        }?
        .as_array_mut()
    }
}
