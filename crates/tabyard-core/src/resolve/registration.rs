//! How a backend crate announces itself, and which ids it may take.

use std::sync::Arc;

use crate::config::Declaration;
use crate::{BrowserBackend, Config, Result};

/// Each reserved id that a crate implements, with that crate. Its cargo feature has the id's name.
pub(super) const BUILT_IN: [(&str, &str); 11] = [
    ("local", "tabyard-local"),
    ("cdp", "tabyard-cdp"),
    ("relay", "tabyard-relay"),
    ("browserbase", "tabyard-browserbase"),
    ("browser_use", "tabyard-browser-use"),
    ("firecrawl", "tabyard-firecrawl"),
    ("camofox", "tabyard-camofox"),
    ("lightpanda", "tabyard-lightpanda"),
    ("firefox", "tabyard-firefox"),
    ("grid", "tabyard-grid"),
    ("controller", "tabyard-controller"),
];

/// The reserved ids that no backend crate may take.
pub(super) const UNCLAIMABLE: [&str; 3] = ["auto", "hybrid", "lcu"];

type Build = fn(&Config) -> Result<Arc<dyn BrowserBackend>>;

/// A backend's entry in the [`Registry`](crate::Registry). Make one with
/// [`register_backend!`](crate::register_backend).
#[derive(Debug, Clone, Copy)]
pub struct Registration {
    pub(super) id: &'static str,
    pub(super) package: &'static str,
    pub(super) settings: &'static [&'static Declaration],
    pub(super) build: Build,
}

inventory::collect!(Registration);

impl Registration {
    /// An entry for [`Registry::with`](crate::Registry::with), where link-time registration is not
    /// available. `package` is the name of the crate that implements the backend.
    pub const fn new(
        id: &'static str,
        package: &'static str,
        settings: &'static [&'static Declaration],
        build: Build,
    ) -> Self {
        Self { id, package, settings, build }
    }
}

/// Registers a backend at link time, under an id of lower-case letters, digits and `_`.
///
/// `build` is a `fn(&Config) -> Result<impl BrowserBackend>` that only reads settings. A program
/// links the crate by naming it once: `use acme_backend as _;`.
///
/// ```
/// # use tabyard_core::*;
/// # struct Acme;
/// # impl Acme { fn from_config(_: &Config) -> Result<Self> { Ok(Self) } }
/// # #[async_trait] impl BrowserBackend for Acme {
/// #     fn id(&self) -> &str { "acme" }
/// #     fn capabilities(&self) -> Capabilities { Capabilities::of([]) }
/// #     async fn probe(&self) -> Readiness { Readiness::ready("") }
/// #     async fn open(&self, _: SessionSpec) -> Result<Box<dyn BrowserSession>> { Err(Error::invalid("", "")) }
/// # }
/// tabyard_core::register_backend! { id: "acme", settings: [], build: Acme::from_config }
///
/// assert!(Registry::linked().ids().contains(&"acme"));
/// ```
///
/// A reserved id, such as `local`, does not compile in any crate but its own.
#[macro_export]
macro_rules! register_backend {
    (id: $id:expr, settings: [$($setting:expr),* $(,)?], build: $build:expr $(,)?) => {
        const _: () = ::core::assert!(
            $crate::internal::may_claim($id, ::core::env!("CARGO_PKG_NAME")),
            "this backend id is reserved by tabyard or malformed: choose another, of lower-case letters, digits and `_`",
        );
        $crate::internal::inventory::submit! {
            $crate::Registration::new(
                $id,
                ::core::env!("CARGO_PKG_NAME"),
                &[$($setting.declaration()),*],
                |config| ::core::result::Result::Ok(::std::sync::Arc::new($build(config)?)),
            )
        }
    };
}

/// Whether the id is well formed, and either free or reserved for this very package.
pub const fn may_claim(id: &str, package: &str) -> bool {
    let mut at = 0;
    while at < BUILT_IN.len() {
        if same(id, BUILT_IN[at].0) {
            return same(package, BUILT_IN[at].1);
        }
        at += 1;
    }
    at = 0;
    while at < UNCLAIMABLE.len() {
        if same(id, UNCLAIMABLE[at]) {
            return false;
        }
        at += 1;
    }
    let mut rest = id.as_bytes();
    while let [b'a'..=b'z' | b'0'..=b'9' | b'_', tail @ ..] = rest {
        rest = tail;
    }
    rest.is_empty() && !id.is_empty()
}

/// `==` on strings is not available in constants.
const fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}
