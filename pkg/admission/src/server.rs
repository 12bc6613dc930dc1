//! Listening, and stopping without dropping a call.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    num::NonZeroUsize,
    path::PathBuf,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use actix_web::{App, HttpResponse, HttpServer, dev::Server, web};
use anyhow::Context;
use hyperfed_certs::Serving;
use hyperfed_validation::Settings;
use openssl::ssl::SslAcceptorBuilder;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::{Domain, Socket, TcpKeepalive, Type};

use crate::{cluster::Cluster, handler::Webhook, metrics::Metrics, tls};

/// Above the 90 s for which Go keeps an idle connection, so that a POST never races our close.
const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// An API server gives up on a call after 10 s by default.
const DRAIN_SECONDS: u64 = 10;
const BACKLOG: i32 = 1024;
/// Each has buffers of its own, so this bounds their memory. Further ones wait in the backlog.
const MAX_CONNECTIONS: usize = 4096;

/// How to run the webhook.
#[non_exhaustive]
pub struct Config {
    /// The rules' settings.
    pub settings: Settings,
    /// The cluster that rules read. Without one they see an empty cluster.
    pub client: Option<kube::Client>,
    /// The namespace of the type configs and member clusters. Without one, federated objects meet no job rules.
    pub kubefed_namespace: Option<String>,
    /// The folder with `tls.crt` and `tls.key`, which are read again when they change. Without one a throwaway certificate is made.
    pub cert_dir: Option<PathBuf>,
    /// PEM certificates that must vouch for the sender of each review. Without them anyone may send one.
    pub client_ca_file: Option<PathBuf>,
    /// Where reviews and probes arrive.
    pub listen: Listen,
    /// Where metrics are served, over plain HTTP.
    pub metrics: Option<TcpListener>,
    /// The threads that answer reviews.
    pub workers: NonZeroUsize,
}

impl Config {
    /// One worker with the default settings, no cluster and a throwaway certificate.
    pub fn new(listen: Listen) -> Self {
        let settings = Settings::default();
        Self {
            settings,
            client: None,
            kubefed_namespace: None,
            cert_dir: None,
            client_ca_file: None,
            listen,
            metrics: None,
            workers: NonZeroUsize::MIN,
        }
    }
}

/// An address to listen on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listen {
    /// `None` is every address: IPv6 and IPv4, or IPv4 alone on a host without IPv6.
    pub ip: Option<IpAddr>,
    /// The port; 0 for any free one.
    pub port: u16,
}

impl Listen {
    /// Opens the port.
    pub fn bind(self) -> anyhow::Result<TcpListener> {
        let on = |ip: IpAddr| open(SocketAddr::new(ip, self.port));
        match self.ip {
            Some(ip) => on(ip).with_context(|| format!("cannot listen on {}", SocketAddr::new(ip, self.port))),
            None => on(Ipv6Addr::UNSPECIFIED.into())
                .or_else(|error| match error.kind() {
                    io::ErrorKind::AddrInUse => Err(error),
                    _ => on(Ipv4Addr::UNSPECIFIED.into()),
                })
                .with_context(|| format!("cannot listen on port {}", self.port)),
        }
    }
}

fn open(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    // Connections inherit it. No timer runs while a later request's head is arriving, and its sender may be gone.
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEP_ALIVE))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// An order to stop.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// How long to go on answering while unready, so that callers have moved away when the port closes.
    pub after: Duration,
}

/// Answers reviews until `stop` resolves, then finishes those under way.
pub async fn serve(config: Config, stop: impl Future<Output = Stop>) -> anyhow::Result<()> {
    raise_file_limit();
    let metrics = Arc::new(Metrics::default());
    let needs_client_certificate = config.client_ca_file.is_some();
    let serving = Serving::new(config.cert_dir, config.client_ca_file)?;
    let acceptor = serving.acceptor()?;
    metrics.set_certificate(serving.expiry(), true);
    tokio::spawn(tls::keep_reloading(serving, metrics.clone()));
    let listener = config.listen.bind()?;
    let address = listener.local_addr()?;
    let cluster =
        config.client.map(|client| Cluster::watch(client, &config.settings, config.kubefed_namespace, &metrics));
    if let Some(listener) = config.metrics {
        log::info!(address:% = listener.local_addr()?; "serving metrics");
        tokio::spawn(metrics_server(listener, metrics.clone())?);
    }

    let webhook = Arc::new(Webhook::new(config.settings, cluster, metrics, needs_client_certificate));
    let server = review_server(webhook.clone(), config.workers, listener, acceptor)?;
    log::info!(address:%; "serving reviews");

    let handle = server.handle();
    let drain = async {
        let Stop { after } = stop.await;
        log::info!(after:?; "stopping");
        webhook.begin_draining();
        tokio::time::sleep(after).await;
        handle.stop(true).await;
        std::future::pending().await
    };
    tokio::select! {
        result = server => result.context("the server failed"),
        never = drain => never,
    }
}

/// Some container runtimes start a process with room for 1,024 files, which idle connections would use up.
fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
}

// Not generic and never inlined, so that a review's way is compiled here, for speed, and not in the caller's crate.
#[inline(never)]
fn review_server(
    webhook: Arc<Webhook>,
    workers: NonZeroUsize,
    listener: TcpListener,
    acceptor: SslAcceptorBuilder,
) -> io::Result<Server> {
    let app = move || {
        // Each worker counts its own references, so that they share no counter.
        let webhook = Rc::new(webhook.clone());
        App::new().default_service(actix_web::dev::fn_service(move |request| {
            let webhook = webhook.clone();
            async move { webhook.handle(request).await }
        }))
    };
    let server = HttpServer::new(app)
        .on_connect(tls::note_client)
        .workers(workers.get())
        .max_connections(MAX_CONNECTIONS.div_ceil(workers.get()))
        .worker_max_blocking_threads(1)
        .keep_alive(KEEP_ALIVE)
        .shutdown_timeout(DRAIN_SECONDS)
        .disable_signals();
    Ok(server.listen_openssl(listener, acceptor)?.run())
}

fn metrics_server(listener: TcpListener, metrics: Arc<Metrics>) -> io::Result<Server> {
    let app = move || {
        let metrics = metrics.clone();
        let scrape = move || std::future::ready(HttpResponse::Ok().content_type(Metrics::MIME).body(metrics.text()));
        App::new().route("/metrics", web::get().to(scrape))
    };
    Ok(HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run())
}
