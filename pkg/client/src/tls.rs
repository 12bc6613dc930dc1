//! A client's TLS: its roots, the checks that it makes, and its own certificate.

use std::{collections::BTreeSet, env, fs, net::IpAddr, pin::Pin, sync::LazyLock};

use anyhow::{Context, ensure};
use http::Uri;
use hyper::rt::{Read, Write};
use hyper_openssl::SslStream;
use hyperfed_apis::cluster::TlsValidation;
use openssl::{
    error::ErrorStack,
    pkey::PKey,
    ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslVerifyMode, SslVersion},
    x509::{
        X509, X509VerifyResult,
        store::X509StoreBuilder,
        verify::{X509CheckFlags, X509VerifyFlags},
    },
};
use tower::BoxError;

use crate::server;

/// For TLS 1.2.
const CIPHERS: &str = "DEFAULT:!aNULL:!eNULL:!MD5:!3DES:!DES:!RC4:!IDEA:!SEED:!aDSS:!SRP:!PSK";

/// The TLS settings that can change during the life of a client.
#[derive(Clone, PartialEq)]
pub(crate) struct Certificates {
    /// In DER. `None` means the system's.
    pub(crate) roots: Option<Vec<Vec<u8>>>,
    pub(crate) identity: Option<Identity>,
}

/// A client certificate with its intermediates, and its key, in PEM.
#[derive(Clone, PartialEq)]
pub(crate) struct Identity {
    pub(crate) chain: Vec<u8>,
    pub(crate) key: Vec<u8>,
}

/// A vendored OpenSSL does not know where this system keeps its roots. Like Go, this reads every file in the
/// folders, and not only those that are named by a hash.
static SYSTEM_ROOTS: LazyLock<Vec<X509>> = LazyLock::new(|| {
    let usual = openssl_probe::probe();
    let named = env::var_os("SSL_CERT_DIR").filter(|list| !list.is_empty());
    let folders = named.map_or(usual.cert_dir, |list| env::split_paths(&list).collect());
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let files: BTreeSet<_> = entries.chain(usual.cert_file).flat_map(fs::canonicalize).collect();
    let texts = files.iter().filter(|file| file.is_file()).flat_map(fs::read);
    let mut roots: Vec<_> = texts.flat_map(|pem| X509::stack_from_pem(&pem)).flatten().collect();
    roots.sort();
    roots.dedup();
    roots
});

/// The certificates of a PEM bundle, in DER. `None` for an empty one, which means the system's roots.
pub(crate) fn roots(pem: &[u8], what: &str) -> anyhow::Result<Option<Vec<Vec<u8>>>> {
    if pem.is_empty() {
        return Ok(None);
    }
    let roots = X509::stack_from_pem(pem).unwrap_or_default();
    ensure!(!roots.is_empty(), "{what} holds no PEM certificate");
    Ok(Some(roots.iter().map(|root| root.to_der()).collect::<Result<_, _>>()?))
}

/// Makes TLS connections. It does not use OpenSSL's `SslConnector`, which parses every root in `SSL_CERT_FILE` for each
/// new client, at a cost of tens of milliseconds.
#[derive(Clone)]
pub(crate) struct Tls {
    context: SslContext,
    /// Replaces the host of the URL, in SNI and in the check of the certificate.
    server_name: Option<String>,
    checks_name: bool,
}

impl Tls {
    pub(crate) fn new(
        certificates: &Certificates,
        skipped: &[TlsValidation],
        server_name: Option<String>,
    ) -> anyhow::Result<Self> {
        let mut tls = SslContext::builder(SslMethod::tls_client())?;
        tls.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        tls.set_cipher_list(CIPHERS)?;
        // The first two are needed by a non-blocking socket. The third frees the buffers of an idle connection.
        tls.set_mode(SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE | SslMode::RELEASE_BUFFERS);
        // Otherwise each record takes two system calls.
        tls.set_read_ahead(true);
        if skipped.contains(&TlsValidation::All) {
            tls.set_verify(SslVerifyMode::NONE);
        } else {
            tls.set_verify(SslVerifyMode::PEER);
            trust(&mut tls, certificates.roots.as_deref())?;
        }
        if skipped.contains(&TlsValidation::ValidityPeriod) {
            tls.verify_param_mut().set_flags(X509VerifyFlags::NO_CHECK_TIME)?;
        }
        if let Some(identity) = &certificates.identity {
            present(&mut tls, identity)?;
        }
        Ok(Self { context: tls.build(), server_name, checks_name: !skipped.contains(&TlsValidation::SubjectName) })
    }

    pub(crate) async fn handshake<S: Read + Write + Unpin>(
        &self,
        url: &Uri,
        socket: S,
    ) -> Result<SslStream<S>, BoxError> {
        let mut stream = SslStream::new(self.settings_for(url)?, socket)?;
        let Err(error) = Pin::new(&mut stream).connect().await else { return Ok(stream) };
        let check = stream.ssl().verify_result();
        // With verification off, a failed check is recorded too, but is not the cause.
        let is_refused = check != X509VerifyResult::OK && self.context.verify_mode() != SslVerifyMode::NONE;
        Err(if is_refused { format!("certificate verify failed: {check}").into() } else { error.into() })
    }

    fn settings_for(&self, url: &Uri) -> Result<Ssl, ErrorStack> {
        let mut connection = Ssl::new(&self.context)?;
        let name = self.server_name.as_deref().unwrap_or(server::host(url));
        // A trailing dot is dropped unless it is the whole name, since an empty name would switch the check off.
        let name = name.strip_suffix('.').filter(|rest| !rest.is_empty()).unwrap_or(name);
        let address = name.parse::<IpAddr>().ok();
        if address.is_none() {
            connection.set_hostname(name)?;
        }
        let checks = connection.param_mut();
        checks.set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
        match address {
            _ if !self.checks_name => {}
            Some(address) => checks.set_ip(address)?,
            None => checks.set_host(name)?,
        }
        Ok(connection)
    }
}

fn trust(tls: &mut SslContextBuilder, roots: Option<&[Vec<u8>]>) -> anyhow::Result<()> {
    let roots = match roots {
        Some(roots) => roots.iter().map(|der| X509::from_der(der)).collect::<Result<_, _>>()?,
        None => SYSTEM_ROOTS.clone(),
    };
    let mut store = X509StoreBuilder::new()?;
    roots.into_iter().try_for_each(|root| store.add_cert(root))?;
    tls.set_cert_store(store.build());
    // As in Go, a chain may end at any trusted certificate, self-signed or not.
    Ok(tls.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?)
}

fn present(tls: &mut SslContextBuilder, identity: &Identity) -> anyhow::Result<()> {
    let mut chain = X509::stack_from_pem(&identity.chain).unwrap_or_default().into_iter();
    let leaf = chain.next().context("the client certificate is not in PEM")?;
    // With no passphrase at all, OpenSSL would ask the terminal for one.
    let key = PKey::private_key_from_pem_passphrase(&identity.key, b"");
    let key = key.ok().context("the client key is not an unencrypted key in PEM")?;
    ensure!(leaf.public_key()?.public_eq(&key), "the client key does not belong to the client certificate");
    tls.set_certificate(&leaf)?;
    tls.set_private_key(&key)?;
    Ok(chain.try_for_each(|intermediate| tls.add_extra_chain_cert(intermediate))?)
}
