//! The server's side of TLS.

use std::path::Path;

use hyperfed_certs::Identity;
use openssl::ssl::{SslAcceptor, SslAcceptorBuilder, SslMethod};

pub(crate) fn acceptor(cert_dir: Option<&Path>) -> anyhow::Result<SslAcceptorBuilder> {
    let identity = match cert_dir {
        Some(folder) => Identity::load(folder)?,
        None => Identity::throwaway()?,
    };
    let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server())?;
    // One read for each record, not one for its header and one for its body.
    acceptor.set_read_ahead(true);
    identity.install(&mut acceptor)?;
    Ok(acceptor)
}
