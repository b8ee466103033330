//! Doing chores at the same time.

use std::sync::Mutex;
use std::thread;

use anyhow::Result;

/// Both run to their end, even if one fails.
pub(crate) fn both<T>(first: impl FnOnce() -> Result<T>, second: impl FnOnce() -> Result<()> + Send) -> Result<T> {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        match (first(), second.join().expect("a chore panicked")) {
            (Err(first), Err(second)) => Err(first.context(format!("{second:#}, and so did another chore"))),
            (first, second) => second.and(first),
        }
    })
}

pub(crate) fn on_each_core<T>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let items = Mutex::new(items);
    let next = || items.lock().ok()?.next();
    let work_through = || std::iter::from_fn(next).try_for_each(&work);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores()).map(|_| scope.spawn(work_through)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a chore panicked"))
    })
}

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}
