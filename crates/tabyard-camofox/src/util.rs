//! Small things that several modules need.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tabyard_core::{Error, ErrorCode, Result};
use tokio::task::JoinError;

use crate::fault::Step;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The result of a request that was given a task of its own.
pub(crate) async fn joined<T>(request: impl Future<Output = Result<Step<T>, JoinError>>) -> Step<T> {
    request.await.unwrap_or_else(|_| Err(Error::lost("was let go as the program ended").into()))
}

/// 128 bits in hexadecimal that nobody can guess.
pub(crate) fn random_name() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::new(ErrorCode::ProviderError, format!("The system gave no random numbers: {error}"), "Try again")
    })?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
