//! One HTTP request: a probe, or a review on a route from the table of kinds.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use actix_web::{
    HttpRequest, HttpResponse,
    dev::{Payload, ServiceRequest, ServiceResponse},
    http::{ConnectionType, Method, StatusCode, header},
};
use hyperfed_validation::{EmptyCluster, KINDS, Kind, Refusal, Review, Settings, Stage, Verdict};

use crate::{
    answer, body,
    cluster::Cluster,
    metrics::{Metrics, Outcome},
    tls::Authenticated,
};

pub(crate) struct Webhook {
    routes: HashMap<String, (&'static Kind, Stage)>,
    settings: Settings,
    cluster: Option<Cluster>,
    metrics: Arc<Metrics>,
    needs_client_certificate: bool,
    draining: AtomicBool,
}

/// A request that holds no review to answer.
struct Rejection(StatusCode, String);

impl Webhook {
    pub(crate) fn new(
        settings: Settings,
        cluster: Option<Cluster>,
        metrics: Arc<Metrics>,
        needs_client_certificate: bool,
    ) -> Self {
        let routes = KINDS.iter().flat_map(|kind| kind.routes().map(move |route| (route.path, (kind, route.stage))));
        Self {
            routes: routes.collect(),
            settings,
            cluster,
            metrics,
            needs_client_certificate,
            draining: AtomicBool::new(false),
        }
    }

    pub(crate) fn begin_draining(&self) {
        self.draining.store(true, Ordering::Relaxed);
    }

    fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    pub(crate) async fn handle(self: Arc<Self>, request: ServiceRequest) -> actix_web::Result<ServiceResponse> {
        let (request, mut payload) = request.into_parts();
        let mut response = match request.path() {
            "/healthz" | "/healthz/" => HttpResponse::Ok().body("ok\n"),
            "/readyz" | "/readyz/" => self.readiness(),
            _ => self.review(&request, &mut payload).await.unwrap_or_else(|rejection| self.reject(rejection)),
        };
        if self.is_draining() {
            // The caller's next call then makes a new connection, to a replica that stays.
            response.head_mut().set_connection_type(ConnectionType::Close);
        }
        Ok(ServiceResponse::new(request, response))
    }

    fn readiness(&self) -> HttpResponse {
        let draining = self.is_draining().then(|| "shutting down".to_owned());
        match draining.or_else(|| self.cluster.as_ref()?.waiting_for()) {
            Some(reason) => HttpResponse::ServiceUnavailable().body(reason + "\n"),
            None => HttpResponse::Ok().body("ok\n"),
        }
    }

    async fn review(&self, request: &HttpRequest, payload: &mut Payload) -> Result<HttpResponse, Rejection> {
        if self.needs_client_certificate && request.conn_data::<Authenticated>().is_none() {
            let message = "this webhook takes reviews only from a caller with a client certificate";
            return Err(Rejection(StatusCode::UNAUTHORIZED, message.to_owned()));
        }
        let Some(&(kind, stage)) = self.routes.get(request.path()) else {
            let message = "there is no such route; `hyperfed manifests webhooks` lists them";
            return Err(Rejection(StatusCode::NOT_FOUND, message.to_owned()));
        };
        if request.method() != Method::POST {
            return Err(Rejection(StatusCode::METHOD_NOT_ALLOWED, "a review must be sent with POST".to_owned()));
        }
        let body = body::receive(request.headers(), payload).await;
        let body = body.map_err(|error| Rejection(error.status(), error.to_string()))?;
        let started = Instant::now();
        let review = kind.read(&body).map_err(|error| Rejection(StatusCode::BAD_REQUEST, error.to_string()))?;
        drop(body);

        let verdict = match &self.cluster {
            Some(cluster) => cluster.judge(&review, stage, &self.settings).await,
            None => review
                .judge(stage, &self.settings, &EmptyCluster)
                .map_err(|wanted| Rejection(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot fetch {wanted:?}")))?,
        };
        let outcome = Outcome::of(&verdict);
        log_review(&review, &verdict, outcome);
        let response = json(StatusCode::OK, answer::of_verdict(&review, verdict));
        self.metrics.count_review(kind, stage, review.operation(), outcome, started.elapsed());
        Ok(response)
    }

    fn reject(&self, Rejection(code, message): Rejection) -> HttpResponse {
        // The message may quote the body, so it goes to the caller alone.
        log::debug!(code = code.as_u16(); "rejected a request that holds no review");
        self.metrics.count_rejection(code.as_u16());
        json(code, answer::of_error(code, message))
    }
}

fn json(code: StatusCode, body: serde_json::Result<Vec<u8>>) -> HttpResponse {
    let Ok(body) = body else { return HttpResponse::InternalServerError().finish() };
    let mut response = HttpResponse::with_body(code, body).map_into_boxed_body();
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    response
}

/// Names the fields at fault, never their values.
fn log_review(review: &Review, verdict: &Verdict, outcome: Outcome) {
    const MAX_LOGGED_BYTES: usize = 1024;
    let level = match outcome {
        Outcome::Allowed => log::Level::Debug,
        Outcome::Denied | Outcome::Waived => log::Level::Info,
        Outcome::Error => log::Level::Warn,
    };
    if !log::log_enabled!(level) {
        return;
    }
    let cause = match verdict.refusal.as_ref().or(verdict.waived.as_ref()) {
        Some(Refusal::Invalid(causes)) => causes.listed.iter().map(|cause| &*cause.field).collect::<Vec<_>>().join(" "),
        Some(Refusal::Undecidable(reason) | Refusal::BadRequest(reason)) => reason.clone(),
        None => String::new(),
    };
    let [uid, kind, namespace, name, cause] =
        [review.uid(), review.group_and_kind().1, review.namespace(), review.name(), &cause]
            .map(|text| text.split_at(text.floor_char_boundary(MAX_LOGGED_BYTES)).0);
    let (operation, verdict) = (review.operation().wire_name(), outcome.label());
    log::log!(level, uid, kind, operation, namespace, name, verdict, cause; "reviewed");
}
