//! A client for a member. kube's own cannot skip one check of a certificate and keep the others.

use std::time::Duration;

use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Uri, header};
use hyper::rt::{Read, Write};
use hyper_openssl::client::legacy::HttpsConnector;
use hyper_util::{
    client::legacy::connect::{
        Connection, HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    rt::{TokioExecutor, TokioTimer},
};
use hyperfed_apis::cluster::{KubeFedClusterSpec, TlsValidation};
use kube::client::{Body, middleware::BaseUriLayer};
use openssl::{
    ssl::{SslConnector, SslConnectorBuilder, SslMethod, SslVerifyMode},
    x509::{X509, store::X509StoreBuilder, verify::X509VerifyFlags},
};
use tower::{BoxError, Service, ServiceBuilder, ServiceExt};

use super::fence::Fenced;
use crate::gate::Mandate;

pub(super) fn client(access: &KubeFedClusterSpec, token: &[u8], mandate: &Mandate) -> anyhow::Result<kube::Client> {
    ensure!(!token.trim_ascii().is_empty(), "the Secret {} has no token", access.secret_ref.name);
    let mut bearer =
        HeaderValue::from_bytes(&[b"Bearer ", token.trim_ascii()].concat()).context("the token is not text")?;
    bearer.set_sensitive(true);

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(10)));
    tcp.set_keepalive(Some(Duration::from_secs(30)));
    let mandate = mandate.clone();
    let tcp = tcp.map_response(move |socket| Fenced { socket, mandate });
    if access.proxy_url.is_empty() {
        return over(tcp, access, bearer);
    }
    let proxy: Uri = access.proxy_url.parse().context("spec.proxyURL cannot be used")?;
    let login = proxy.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let login = login.map(|(login, _)| percent_encoding::percent_decode_str(login).decode_utf8_lossy().into_owned());
    if proxy.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("socks5")) {
        let mut socks = SocksV5::new(proxy, tcp);
        if let Some((user, password)) = login.as_ref().and_then(|login| login.split_once(':')) {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        return over(socks, access, bearer);
    }
    // As in Go, an https proxy is verified as the member is.
    let mut tunnel = Tunnel::new(proxy, with_tls(tcp, access)?);
    if let Some(login) = login {
        tunnel = tunnel.with_auth(format!("Basic {}", BASE64_STANDARD.encode(login)).try_into()?);
    }
    over(tunnel, access, bearer)
}

fn over<C>(connector: C, access: &KubeFedClusterSpec, bearer: HeaderValue) -> anyhow::Result<kube::Client>
where
    C: Service<Uri, Future: Send, Error: Into<BoxError>> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin,
{
    let endpoint = &access.api_endpoint;
    let endpoint = if endpoint.contains("://") { endpoint.clone() } else { format!("https://{endpoint}") };
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build::<_, Body>(with_tls(connector, access)?);
    let service = ServiceBuilder::new()
        .layer(BaseUriLayer::new(endpoint.parse().context("spec.apiEndpoint cannot be used")?))
        .map_request(move |mut request: http::Request<Body>| {
            request.headers_mut().insert(header::AUTHORIZATION, bearer.clone());
            request
        })
        .service(http);
    Ok(kube::Client::new(service, "default"))
}

fn with_tls<C>(connector: C, access: &KubeFedClusterSpec) -> anyhow::Result<HttpsConnector<C>>
where
    C: Service<Uri, Future: Send + 'static, Error: Into<BoxError>> + Send,
    C::Response: Connection + Read + Write + Unpin,
{
    let skips = |check| access.disabled_tls_validations.contains(&check);
    let mut tls = trusting(access.ca_bundle.as_ref().map_or(&[], |pem| &pem.0))?;
    if skips(TlsValidation::All) {
        tls.set_verify(SslVerifyMode::NONE);
    } else if skips(TlsValidation::ValidityPeriod) {
        tls.verify_param_mut().set_flags(X509VerifyFlags::NO_CHECK_TIME)?;
    }
    let (mut https, checks_name) =
        (HttpsConnector::with_connector(connector, tls)?, !skips(TlsValidation::SubjectName));
    https.set_callback(move |connection, _| {
        connection.set_verify_hostname(checks_name);
        Ok(())
    });
    Ok(https)
}

fn trusting(ca_bundle: &[u8]) -> anyhow::Result<SslConnectorBuilder> {
    let mut tls = SslConnector::builder(SslMethod::tls_client())?;
    tls.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
    if ca_bundle.is_empty() {
        // An OpenSSL that is built in does not know where this system keeps its roots.
        if let Some(file) = openssl_probe::probe().cert_file {
            tls.set_ca_file(file)?;
        }
        return Ok(tls);
    }
    let (roots, mut store) = (X509::stack_from_pem(ca_bundle).unwrap_or_default(), X509StoreBuilder::new()?);
    ensure!(!roots.is_empty(), "spec.caBundle holds no PEM certificate");
    roots.into_iter().try_for_each(|root| store.add_cert(root))?;
    tls.set_cert_store(store.build());
    Ok(tls)
}
