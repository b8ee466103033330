//! Turns a Chrome DevTools Protocol connection into tabyard sessions.
//!
//! A backend only gets hold of a browser: it gives a [`Transport`] to [`Connection::open`], and a
//! [`Pool`] puts each new session on that connection until the last one has closed.

mod cdp;
mod connection;
mod document;
mod fault;
mod pool;
mod refs;
mod session;
mod tab;
mod turn;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cdp::Transport;
pub use connection::{Connection, Disk, Jar, Traits};
pub use pool::Pool;

/// No critical section here leaves its data half changed, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Undoes something when dropped, which includes a call being cancelled.
struct Undo<F: FnMut()>(F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
