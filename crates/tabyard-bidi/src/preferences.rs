//! The preferences that a Firefox must be started with.

use serde_json::Value;

use self::Preference::{Number, Off, On, Text};

/// The value of one of Firefox's preferences.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    /// `true`.
    On,
    /// `false`.
    Off,
    /// A whole number.
    Number(i32),
    /// A string.
    Text(&'static str),
}

impl From<Preference> for Value {
    fn from(preference: Preference) -> Self {
        match preference {
            On => true.into(),
            Off => false.into(),
            Number(number) => number.into(),
            Text(text) => text.into(),
        }
    }
}

/// What makes a Firefox fit to be driven, and keeps it from calling on its maker.
pub const PREFERENCES: &[(&str, Preference)] = &[
    // What the adapter relies on
    // Firefox's own choice for automation would let a file read any other.
    ("remote.prefs.recommended", Off),
    // Events that take the way of a real mouse's are placed by the last frame drawn, which may be from before a scroll.
    ("remote.events.async.mouse.enabled", Off),
    ("remote.events.async.wheel.enabled", Off),
    ("remote.bidi.dismiss_file_pickers.enabled", On),
    // No action may be carried out twice.
    ("remote.retry-on-abort", Off),
    // BiDi tells nothing of a page that comes back from this cache.
    ("fission.bfcacheInParent", Off),
    ("browser.sessionhistory.max_total_viewers", Number(0)),
    // BiDi would give a partitioned cookie as if it were the site's own.
    ("network.cookie.cookieBehavior", Number(4)),
    ("privacy.bounceTrackingProtection.mode", Number(0)),
    ("privacy.baselineFingerprintingProtection", Off),
    ("permissions.isolateBy.userContext", On),
    // A response that ends short of its length fails, as in Chromium.
    ("network.http.enforce-framing.http1", On),
    ("focusmanager.testmode", On),
    ("dom.input_events.security.minNumTicks", Number(0)),
    ("dom.input_events.security.minTimeElapsedInMS", Number(0)),
    // A picture of the page would lack the strip that a scrollbar takes.
    ("ui.useOverlayScrollbars", Number(1)),
    ("general.smoothScroll", Off),
    ("mousewheel.allow_scrolling_more_than_one_page", On),
    // A fine pointer that can hover, which a headless Firefox would deny having.
    ("ui.primaryPointerCapabilities", Number(6)),
    ("ui.allPointerCapabilities", Number(6)),
    ("dom.event.contextmenu.shift_suppresses_event", Off),
    ("middlemouse.paste", Off),
    ("general.autoScroll", Off),
    ("dom.disable_open_during_load", Off),
    ("dom.popup_maximum", Number(-1)),
    ("browser.link.open_newwindow.restriction", Number(0)),
    ("dom.successive_dialog_time_limit", Number(0)),
    // No command ends an endless script.
    ("dom.always_stop_slow_scripts", On),
    ("dom.max_script_run_time", Number(30)),
    ("dom.max_script_run_time.require_critical_input", Off),
    ("dom.max_chrome_script_run_time", Number(0)),
    // Pages, where Firefox would show a viewer or ask a person
    ("pdfjs.disabled", On),
    // A page's `print()` would wait for a person to close the preview.
    ("print.enabled", Off),
    ("devtools.jsonview.enabled", Off),
    ("browser.http.blank_page_with_error_response.enabled", On),
    ("dom.confirm_repost.testing.always_accept", On),
    ("network.http.prompt-temp-redirect", Off),
    ("dom.security.https_first", Off),
    ("browser.fixup.alternate.enabled", Off),
    ("network.protocol-handler.external-default", Off),
    ("browser.download.alwaysOpenPanel", Off),
    ("browser.download.panel.shown", On),
    ("dom.block_download_insecure", Off),
    ("browser.formfill.enable", Off),
    ("signon.rememberSignons", Off),
    ("signon.autofillForms", Off),
    ("security.insecure_field_warning.contextual.enabled", Off),
    ("security.warn_submit_secure_to_insecure", Off),
    ("extensions.formautofill.addresses.enabled", Off),
    ("extensions.formautofill.creditCards.enabled", Off),
    ("permissions.default.geo", Number(2)),
    ("permissions.default.desktop-notification", Number(2)),
    ("permissions.default.camera", Number(2)),
    ("permissions.default.microphone", Number(2)),
    ("browser.tabs.warnOnClose", Off),
    ("browser.warnOnQuit", Off),
    ("browser.sessionstore.resume_from_crash", Off),
    ("browser.shell.checkDefaultBrowser", Off),
    ("browser.startup.page", Number(0)),
    ("browser.startup.homepage_override.mstone", Text("ignore")),
    ("browser.aboutwelcome.enabled", Off),
    ("browser.preonboarding.enabled", Off),
    ("termsofuse.bypassNotification", On),
    ("datareporting.policy.dataSubmissionPolicyBypassNotification", On),
    ("toolkit.startup.max_resumed_crashes", Number(-1)),
    // Tabs in the background go on working
    ("browser.tabs.unloadOnLowMemory", Off),
    ("dom.ipc.processPriorityManager.enabled", Off),
    ("dom.min_background_timeout_value", Number(4)),
    ("dom.min_background_timeout_value_without_budget_throttling", Number(4)),
    ("dom.timeout.enable_budget_timer_throttling", Off),
    ("widget.windows.window_occlusion_tracking.enabled", Off),
    // No traffic or work of Firefox's own
    ("app.normandy.enabled", Off),
    ("app.update.disabledForTesting", On),
    ("browser.backup.enabled", Off),
    ("browser.discovery.enabled", Off),
    ("browser.ml.enable", Off),
    ("browser.newtab.preload", Off),
    ("browser.newtabpage.enabled", Off),
    ("browser.newtabpage.activity-stream.testing.shouldInitializeFeeds", Off),
    ("browser.pagethumbnails.capturing_disabled", On),
    ("browser.region.network.url", Text("")),
    ("browser.safebrowsing.blockedURIs.enabled", Off),
    ("browser.safebrowsing.downloads.enabled", Off),
    ("browser.safebrowsing.malware.enabled", Off),
    ("browser.safebrowsing.phishing.enabled", Off),
    ("browser.safebrowsing.update.enabled", Off),
    ("browser.search.update", Off),
    ("browser.topsites.contile.enabled", Off),
    ("browser.translations.enable", Off),
    ("browser.urlbar.quicksuggest.enabled", Off),
    ("datareporting.healthreport.uploadEnabled", Off),
    ("datareporting.policy.dataSubmissionEnabled", Off),
    ("datareporting.usage.uploadEnabled", Off),
    ("dom.push.connection.enabled", Off),
    ("extensions.getAddons.cache.enabled", Off),
    ("extensions.systemAddon.update.enabled", Off),
    ("extensions.update.enabled", Off),
    ("geo.provider.network.url", Text("")),
    ("identity.fxaccounts.enabled", Off),
    ("media.gmp-manager.updateEnabled", Off),
    ("network.captive-portal-service.enabled", Off),
    ("network.connectivity-service.enabled", Off),
    ("network.manage-offline-status", Off),
    ("places.history.enabled", Off),
    ("security.certerrors.mitm.priming.enabled", Off),
    ("services.settings.server", Text("data:,#remote-settings-dummy/v1")),
    ("telemetry.fog.test.localhost_port", Number(-1)),
];
