//! Rented browsers, across every linked backend whichever one is selected.

use std::sync::Arc;

use super::Registry;
use crate::secret::scrub;
use crate::{BrowserBackend, Config, Rental, Result, Swept};

impl Registry {
    /// The browsers that this machine's processes hold at any linked backend's service.
    pub async fn rentals(&self, config: &Config) -> Result<Vec<Rental>> {
        let mut rentals = Vec::new();
        for backend in self.configured(config)? {
            rentals.extend(backend.rentals().await?);
        }
        Ok(rentals)
    }

    /// Releases the browsers that ended processes left at any linked backend's service, and never
    /// one whose process lives. With none on record, it makes no request.
    pub async fn sweep(&self, config: &Config) -> Result<Vec<Swept>> {
        let (secrets, mut all) = (config.secrets(&self.settings()), Vec::new());
        for backend in self.configured(config)? {
            for Swept { rental, failure } in backend.sweep().await? {
                all.push(Swept::new(rental, failure.map(|error| error.map_text(|text| scrub(text, &secrets)))));
            }
        }
        Ok(all)
    }

    fn configured(&self, config: &Config) -> Result<Vec<Arc<dyn BrowserBackend>>> {
        self.check(config)?;
        Ok(self.ids().into_iter().filter_map(|id| self.backend(id, config).ok()).collect())
    }
}
