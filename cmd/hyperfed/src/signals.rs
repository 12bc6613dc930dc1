//! The signals that end a role.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

pub(crate) enum Signal {
    /// From a kubelet.
    Terminate,
    /// From a person, who does not want to wait.
    Interrupt,
}

/// Takes over both signals at once, and resolves when the first arrives.
pub(crate) fn first() -> io::Result<impl Future<Output = Signal>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => Signal::Terminate,
            _ = interrupt.recv() => Signal::Interrupt,
        }
    })
}
