//! Flags that name an address to listen on, as Go programs write them.

use std::net::{Ipv4Addr, SocketAddr};

use hyperfed_admission::Listen;

#[derive(Clone, Copy)]
pub(crate) struct OptionalAddress(pub(crate) Option<Listen>);

pub(crate) fn optional_address(text: &str) -> Result<OptionalAddress, &'static str> {
    let on = |ip, port: &str| port.parse().ok().map(|port| Listen { ip, port });
    let listen = match text.split_once(':') {
        None if matches!(text, "" | "0") => return Ok(OptionalAddress(None)),
        Some(("", port)) => on(None, port),
        Some(("localhost", port)) => on(Some(Ipv4Addr::LOCALHOST.into()), port),
        _ => text.parse().ok().map(|address: SocketAddr| Listen { ip: Some(address.ip()), port: address.port() }),
    };
    listen.map(|listen| OptionalAddress(Some(listen))).ok_or("must be :PORT, IP:PORT or 0")
}
