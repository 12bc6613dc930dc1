//! KubeFed's metrics, and the two plain HTTP ports.

use std::{
    io,
    net::TcpListener,
    sync::Arc,
    time::{Duration, Instant},
};

use actix_web::{App, HttpResponse, HttpServer, dev::Server, web};
use hyperfed_federation::sync::ReconcileResult;
use hyperfed_jobs::status::JobPhase;
use parking_lot::Mutex;
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::cluster_client::MEMBER_IN_FLIGHT;

type Labels<const N: usize> = [(&'static str, String); N];
type Histograms = Family<Labels<1>, Histogram, fn() -> Histogram>;

const RECONCILES: &str = "controller_runtime_reconcile";
const RECONCILE_ERRORS: &str = "controller_runtime_reconcile_errors";
const STUCK_AFTER: Duration = Duration::from_secs(60);
const CLUSTER_STATES: [&str; 3] = ["ready", "notready", "offline"];
const RESULTS: [(ReconcileResult, &str); 4] = [
    (ReconcileResult::Success, "success"),
    (ReconcileResult::Error, "error"),
    (ReconcileResult::NeedsRecheck, "needs_recheck"),
    (ReconcileResult::NotSynced, "not_synced"),
];

pub(crate) struct Metrics {
    registry: Registry,
    /// When the controllers' runtime last ran [`Self::heartbeat`].
    last_heartbeat: Mutex<Instant>,
    clusters: Family<Labels<2>, Gauge>,
    pub(crate) joined: Gauge,
    delayed_deletions: Family<Labels<1>, Gauge>,
    pub(crate) leader: Gauge,
    failing_objects: Family<Labels<1>, Gauge>,
    unready_objects: Family<Labels<1>, Gauge>,
    failing_copies: Family<Labels<1>, Gauge>,
    jobs: Family<Labels<2>, Gauge>,
    queued_time: Histograms,
    reconciles: Family<Labels<2>, Counter>,
    errors: Family<Labels<1>, Counter>,
    active: Family<Labels<1>, Gauge>,
    concurrency: Family<Labels<1>, Gauge>,
    reconcile_time: Histograms,
    operation_time: Histograms,
    pub(crate) probe_time: Histogram,
    pub(crate) connection_time: Histogram,
}

/// The series of one type's controller.
pub(crate) struct ControllerMetrics {
    reconciles: [(ReconcileResult, Counter); RESULTS.len()],
    errors: Counter,
    reconcile_time: Histogram,
    pub(crate) outstanding: Gauge,
}

impl ControllerMetrics {
    pub(crate) fn count_reconcile(&self, result: ReconcileResult, took: Duration) {
        self.reconciles.iter().filter(|(each, _)| *each == result).for_each(|(_, counter)| _ = counter.inc());
        self.errors.inc_by((result == ReconcileResult::Error).into());
        self.reconcile_time.observe(took.as_secs_f64());
    }
}

fn histogram() -> Histogram {
    Histogram::new(exponential_buckets(0.001, 3.0, 11))
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let (mut registry, histograms) = (Registry::default(), || Histograms::new_with_constructor(histogram));
        let to = &mut registry;
        Self {
            clusters: add(to, "kubefedcluster_total", "1 for the state that a member is in", Family::default()),
            joined: add(to, "joined_cluster_total", "Registered members", Gauge::default()),
            delayed_deletions: add(
                to,
                "hyperfed_delayed_deletions",
                "Copies whose deletion the brake delays",
                Family::default(),
            ),
            leader: add(to, "hyperfed_leader", "1 on the replica that leads", Gauge::default()),
            failing_objects: add(
                to,
                "hyperfed_failing_objects",
                "Federated objects that fail to propagate",
                Family::default(),
            ),
            unready_objects: add(
                to,
                "hyperfed_unready_objects",
                "Federated objects that are not Ready",
                Family::default(),
            ),
            failing_copies: add(
                to,
                "hyperfed_failing_copies",
                "Copies that fail to propagate to a member",
                Family::default(),
            ),
            jobs: add(to, "hyperfed_jobs", "Federated jobs in each phase", Family::default()),
            queued_time: add(
                to,
                "hyperfed_job_queued_seconds",
                "Time from a federated job's submission to its first start",
                // From a second to three days.
                Histograms::new_with_constructor(|| Histogram::new(exponential_buckets(1.0, 4.0, 10))),
            ),
            reconciles: add(to, RECONCILES, "Reconciles of a federated object", Family::default()),
            errors: add(to, RECONCILE_ERRORS, "Reconciles that found a failure", Family::default()),
            active: add(to, "controller_runtime_active_workers", "Requests under way or queued", Family::default()),
            concurrency: add(
                to,
                "controller_runtime_max_concurrent_reconciles",
                "Requests at once to a member",
                Family::default(),
            ),
            reconcile_time: add(to, "controller_runtime_reconcile_time_seconds", "Time to decide", histograms()),
            operation_time: add(to, "dispatch_operation_duration_seconds", "Time to write a copy", histograms()),
            probe_time: add(to, "cluster_health_status_duration_seconds", "Time to probe a member", histogram()),
            connection_time: add(
                to,
                "cluster_client_connection_duration_seconds",
                "Time to make a client",
                histogram(),
            ),
            registry,
            last_heartbeat: Mutex::new(Instant::now()),
        }
    }
}

impl Metrics {
    /// `None` removes the cluster's series.
    pub(crate) fn set_cluster(&self, cluster: &str, current: Option<&str>) {
        for state in CLUSTER_STATES {
            let labels = [("state", state.to_owned()), ("cluster", cluster.to_owned())];
            match current {
                Some(current) => _ = self.clusters.get_or_create(&labels).set((state == current).into()),
                None => _ = self.clusters.remove(&labels),
            }
        }
    }

    /// 0 removes the cluster's series.
    pub(crate) fn set_delayed(&self, cluster: &str, copies: usize) {
        let labels = [("cluster", cluster.to_owned())];
        match copies {
            0 => _ = self.delayed_deletions.remove(&labels),
            _ => _ = self.delayed_deletions.get_or_create(&labels).set(copies as i64),
        }
    }

    pub(crate) fn add_objects(&self, kind: &str, failing: i64, unready: i64) {
        let labels = [("kind", kind.to_owned())];
        self.failing_objects.get_or_create(&labels).inc_by(failing);
        self.unready_objects.get_or_create(&labels).inc_by(unready);
    }

    /// A cluster with none has no series.
    pub(crate) fn add_failing_copies(&self, cluster: &str, change: i64) {
        let labels = [("cluster", cluster.to_owned())];
        let before = self.failing_copies.get_or_create(&labels).inc_by(change);
        if before + change == 0 {
            self.failing_copies.remove(&labels);
        }
    }

    /// The classic format, in which a gauge may end in `_total` as KubeFed's do.
    fn page(&self) -> String {
        let mut page = String::new();
        _ = text::encode_registry(&mut page, &self.registry);
        // The encoder writes OpenMetrics, in which only a counter's samples have the suffix.
        for counter in [RECONCILES, RECONCILE_ERRORS] {
            for comment in ["HELP", "TYPE"] {
                page = page.replace(&format!("# {comment} {counter} "), &format!("# {comment} {counter}_total "));
            }
        }
        page
    }

    /// `None` is for a job that has no phase yet, or is gone.
    pub(crate) fn move_job(&self, kind: &str, from: Option<JobPhase>, to: Option<JobPhase>) {
        for phase in JobPhase::ALL {
            let change = i64::from(to == Some(phase)) - i64::from(from == Some(phase));
            self.jobs.get_or_create(&[("kind", kind.to_owned()), ("phase", phase.to_string())]).inc_by(change);
        }
    }

    pub(crate) fn time_queued(&self, kind: &str, seconds: f64) {
        self.queued_time.get_or_create(&[("kind", kind.to_owned())]).observe(seconds);
    }

    /// The lock is renewed on another thread, so only `/healthz` can show that the controllers are stuck.
    pub(crate) async fn heartbeat(self: Arc<Self>) {
        loop {
            *self.last_heartbeat.lock() = Instant::now();
            tokio::time::sleep(STUCK_AFTER / 10).await;
        }
    }

    fn health(&self) -> HttpResponse {
        if self.last_heartbeat.lock().elapsed() < STUCK_AFTER {
            HttpResponse::Ok().content_type("text/plain; charset=utf-8").body("OK")
        } else {
            HttpResponse::InternalServerError().body("the controllers are stuck")
        }
    }

    /// Registers a type's controller.
    pub(crate) fn of_controller(&self, controller: &str) -> ControllerMetrics {
        let label = ("controller", controller.to_owned());
        let reconciles = RESULTS.map(|(result, name)| {
            (result, self.reconciles.get_or_create_owned(&[label.clone(), ("result", name.to_owned())]))
        });
        let labels = [label];
        self.concurrency.get_or_create(&labels).set(MEMBER_IN_FLIGHT as i64);
        ControllerMetrics {
            reconciles,
            errors: self.errors.get_or_create_owned(&labels),
            reconcile_time: self.reconcile_time.get_or_create_owned(&labels),
            outstanding: self.active.get_or_create_owned(&labels),
        }
    }

    pub(crate) fn time_operation(&self, action: &str, took: Duration) {
        self.operation_time.get_or_create(&[("action", action.to_owned())]).observe(took.as_secs_f64());
    }

    /// Answers `/healthz` and `/metrics` on each listener, on standbys too.
    pub(crate) fn serve(self: Arc<Self>, listeners: Vec<TcpListener>) -> io::Result<Server> {
        let app = move || {
            let (metrics, probed) = (self.clone(), self.clone());
            let scrape = move || {
                std::future::ready(HttpResponse::Ok().content_type("text/plain; version=0.0.4").body(metrics.page()))
            };
            App::new()
                .route("/healthz", web::get().to(move || std::future::ready(probed.health())))
                .route("/metrics", web::get().to(scrape))
        };
        Ok(listeners.into_iter().try_fold(HttpServer::new(app).workers(1).disable_signals(), HttpServer::listen)?.run())
    }
}
