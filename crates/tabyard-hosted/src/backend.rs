//! The backend that any vendor becomes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::config::Home;
use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, Error, ErrorCode, Readiness, Rental, Result, SessionSpec,
    Swept, async_trait,
};
use tabyard_driver::SoleSession;
use tokio::time::{Instant, timeout};

use crate::adapted::AdaptedSession;
use crate::dial::{self, Dial};
use crate::lease::{self, Lease, RentedWith};
use crate::ledger::{LeaseRecord, Ledger, ListedRecord, LockedRecord, is_id};
use crate::session::HostedSession;
use crate::{Adapter, Rented, Vendor};

/// How long a new session waits for the release of abandoned ones, which may hold its seat.
const SWEEP_PATIENCE: Duration = Duration::from_secs(10);
/// How long a record is kept that cannot be released, where the service names no lifetime.
const ASSUMED_LIFETIME: Duration = Duration::from_hours(24);

/// Rents a browser from `V` for each session.
#[derive(Debug)]
pub struct Hosted<V> {
    vendor: Arc<V>,
    home: Option<Home>,
}

enum Connected {
    Cdp(Box<SoleSession>, Box<Dial>),
    Adapted(Box<dyn BrowserSession>),
}

impl<V: Vendor> Hosted<V> {
    /// A backend with the vendor's settings of this config. Its ledger is in the config's home.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { vendor: Arc::new(V::from_config(config)?), home: config.home() })
    }

    fn ledger(&self) -> Result<Ledger> {
        let ledger = self.home.as_ref().map(|home| Ledger::under(home, self.id()));
        ledger.ok_or_else(|| Error::new(ErrorCode::Unavailable, "This user has no home folder", "Set TABYARD_HOME"))
    }

    fn survey(&self) -> Result<Vec<ListedRecord>> {
        self.ledger().map_or(Ok(Vec::new()), |ledger| ledger.survey())
    }

    /// Everything between the create call and a session that works.
    async fn connect_session(&self, lease: &Lease, rented: Rented, spec: SessionSpec) -> Result<Connected> {
        let (api, terms) = (self.vendor.api()?, self.vendor.terms());
        let lifetime = terms.lifetime.map_or(ASSUMED_LIFETIME, |(lifetime, _)| lifetime);
        let record = LeaseRecord::new(api.address(), rented.id.clone(), spec.scope.session.clone(), lifetime);
        lease.recorded_as(self.ledger()?.enter(&record)?);
        if let Some(adapter) = self.vendor.adapter() {
            return adapter.open(rented, spec).await.map(Connected::Adapted);
        }
        let dial = Dial::new(api, &terms, rented).await?;
        Ok(Connected::Cdp(SoleSession::open(dial.connect().await?, spec).await?.into(), dial.into()))
    }

    fn describe(&self, found: &ListedRecord) -> Rental {
        let (id, session) = match &found.record {
            Ok(record) => (record.id.clone(), record.session.clone()),
            Err(_) => (found.path.file_name().unwrap_or_default().to_string_lossy().into_owned(), String::new()),
        };
        Rental::new(self.id().to_owned(), id, session)
            .abandoned(found.abandoned.is_some())
            .damage(found.record.clone().err())
    }

    /// The key goes only to the API that the settings name, whatever a file says.
    fn check_service(&self, record: &LeaseRecord) -> Result<()> {
        let api = self.vendor.api()?;
        if api.address() == record.service {
            return Ok(());
        }
        let hint = format!("Run `tabyard sweep` with {} set to that", api.base_variable());
        Err(Error::new(ErrorCode::Unavailable, format!("It was rented at {}", record.service), hint))
    }

    async fn release_abandoned(&self, record: LeaseRecord, entry: LockedRecord) -> Result<()> {
        let released = async {
            self.check_service(&record)?;
            lease::release(&*self.vendor, &record.id, RentedWith::SomeKey).await
        };
        released.await.or_else(|error| if record.has_lapsed() { Ok(()) } else { Err(error) })?;
        entry.remove();
        Ok(())
    }
}

#[async_trait]
impl<V: Vendor> BrowserBackend for Hosted<V> {
    fn id(&self) -> &str {
        self.vendor.terms().id
    }

    fn capabilities(&self) -> Capabilities {
        let terms = self.vendor.terms();
        let traits = dial::traits(&terms, Rented::new(String::new(), None));
        self.vendor
            .adapter()
            .map_or_else(|| traits.capabilities(), Adapter::capabilities)
            .isolated_cookies(!terms.has_profile)
            .hosted(true)
    }

    /// Makes no request, so a wrong key shows only on the first call.
    async fn probe(&self) -> Readiness {
        let check = || {
            let (api, found) = (self.vendor.api()?, self.ledger()?.survey()?);
            let abandoned = match found.iter().filter(|found| found.abandoned.is_some()).count() {
                0 => String::new(),
                count => format!(" {count} abandoned browser(s) are on record: run `tabyard sweep`."),
            };
            Result::Ok(format!("Set up for {} at {}, which has not been asked.{abandoned}", api.name, api.address()))
        };
        check().map_or_else(|error: Error| error.into(), Readiness::ready)
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.vendor.api()?;
        self.ledger()?.check()?;
        let _ = timeout(SWEEP_PATIENCE.min((spec.deadline - Instant::now()) / 2), self.sweep()).await;

        let asked = Instant::now();
        let rented = self.vendor.create(spec.deadline).await?;
        if !is_id(&rented.id) {
            let message = format!("{} gave no id for the browser, so it cannot be released", self.vendor.api()?.name);
            return Err(Error::new(
                ErrorCode::ProviderError,
                message,
                "Try again. The service ends that one at its timeout",
            ));
        }
        let lease = Lease::new(self.vendor.clone(), rented.id.clone());
        match self.connect_session(&lease, rented, spec).await {
            Ok(Connected::Cdp(driver, dial)) => Ok(Box::new(HostedSession::new(*driver, *dial, lease, asked))),
            Ok(Connected::Adapted(session)) => Ok(Box::new(AdaptedSession { session, lease })),
            Err(error) => Err(match lease.release().await {
                Ok(()) => error,
                Err(kept) => Error::new(error.code(), format!("{} {}", error.message(), kept.message()), kept.hint()),
            }),
        }
    }

    async fn rentals(&self) -> Result<Vec<Rental>> {
        // The locks are let go before any request, so that looking holds up no sweep.
        let listed: Vec<_> = self.survey()?.into_iter().map(|found| (self.describe(&found), found.record)).collect();
        let with_view = async |(rental, record): (Rental, Result<LeaseRecord>)| {
            if record.and_then(|record| self.check_service(&record)).is_err() {
                return rental;
            }
            let view = self.vendor.live_view(&rental.id).await;
            rental.live_view(view.unwrap_or_default())
        };
        Ok(join_all(listed.into_iter().map(with_view)).await)
    }

    async fn sweep(&self) -> Result<Vec<Swept>> {
        let sweep = async |found: ListedRecord| {
            let (rental, entry) = (self.describe(&found), found.abandoned?);
            let result = async { self.release_abandoned(found.record?, entry).await }.await;
            tracing::debug!(provider = self.id(), error = ?result.as_ref().err().map(Error::code), "swept a rental");
            Some(Swept::new(rental, result.err()))
        };
        Ok(join_all(self.survey()?.into_iter().map(sweep)).await.into_iter().flatten().collect())
    }
}
