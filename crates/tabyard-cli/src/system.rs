//! What differs between systems.

/// Resolves on Ctrl-C, and on whatever else asks a process to end.
#[cfg(unix)]
pub(crate) async fn told_to_end() {
    use tokio::signal::unix::{SignalKind, signal};

    let arrival = async |kind| match signal(kind) {
        Ok(mut signal) => signal.recv().await,
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        _ = arrival(SignalKind::terminate()) => {}
        _ = arrival(SignalKind::interrupt()) => {}
        _ = arrival(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
pub(crate) async fn told_to_end() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Each connection through a gate takes two, and a few busy sessions would use up the usual 256 or 1,024.
#[cfg(unix)]
pub(crate) fn allow_more_descriptors() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// The most that macOS grants.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| current.max(WANTED.min(maximum.unwrap_or(WANTED))));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

#[cfg(not(unix))]
pub(crate) fn allow_more_descriptors() {}
