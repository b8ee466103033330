//! What tools keep from one call to the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tabyard_core::Result;
use tabyard_core::internal::lock;

/// One value of each type.
#[derive(Debug, Default)]
pub(crate) struct Services(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Services {
    pub(crate) fn set<T: Any + Send + Sync>(&self, service: T) {
        lock(&self.0).insert(TypeId::of::<T>(), Arc::new(service));
    }

    pub(crate) fn get<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        lock(&self.0).get(&TypeId::of::<T>())?.clone().downcast().ok()
    }

    pub(crate) fn get_or_make<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(service) = self.get() {
            return Ok(service);
        }
        // Made without the lock, since one service may need another. Of two that race, the first stays.
        let made = Arc::new(make()?);
        let mut all = lock(&self.0);
        Ok(all.entry(TypeId::of::<T>()).or_insert(made.clone()).clone().downcast().unwrap_or(made))
    }
}
