//! The client for one API server. It limits the requests in flight, gives each a deadline, and writes only while this
//! process is the leader.
//!
//! It does not use a [`retrying`](hyperfed_client::retrying) client. A write to a copy may be out of date after a wait,
//! so it is planned again and not repeated. And every attempt must pass the rate limiter and the lease check.

use std::{sync::Arc, time::Duration};

use http::{HeaderValue, Method, header};
use hyperfed_client::{CallError, call, readiness};
use kube::Client;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use crate::{
    batching::{FastestAnswer, InFlight},
    lease_deadline::LeaseDeadline,
    rate_limiter::RateLimiter,
    resource::Request,
};

pub(crate) const DEADLINE: Duration = Duration::from_secs(30);
/// The most requests in flight to one member.
pub(crate) const MEMBER_IN_FLIGHT: usize = 8;
/// Short watches last for seconds, so they have permits of their own.
const WATCHES_IN_FLIGHT: usize = 32;
/// The longest `Retry-After` that is honoured.
const MAX_THROTTLE_SECONDS: u32 = 60;
const THROTTLED_RETRIES: u32 = 3;
/// An API server takes the field manager from it.
const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("hyperfed/", env!("CARGO_PKG_VERSION")));

/// The right to have one request in flight.
pub(crate) type Permit = OwnedSemaphorePermit;

pub(crate) struct ClusterClient {
    pub(crate) kube: Client,
    permits: Arc<Semaphore>,
    watch_permits: Arc<Semaphore>,
    /// `None` for the client that takes the lock.
    lease: Option<LeaseDeadline>,
    pub(crate) rate_limiter: Option<Arc<RateLimiter>>,
    last_write: Mutex<Instant>,
    fastest_read: FastestAnswer,
    fastest_write: FastestAnswer,
}

/// A client with one of its permits.
pub(crate) struct Permitted {
    client: Arc<ClusterClient>,
    _permit: Permit,
}

/// The error for a request to a client that has been closed.
pub(crate) fn closed() -> CallError {
    CallError::other("the cluster is not ready")
}

impl ClusterClient {
    pub(crate) fn new(kube: Client, in_flight: usize, lease: Option<LeaseDeadline>) -> Self {
        Self {
            kube,
            permits: Arc::new(Semaphore::new(in_flight)),
            watch_permits: Arc::new(Semaphore::new(WATCHES_IN_FLIGHT)),
            lease,
            rate_limiter: None,
            last_write: Mutex::new(Instant::now()),
            fastest_read: FastestAnswer::default(),
            fastest_write: FastestAnswer::default(),
        }
    }

    /// Fails every request that waits for a permit, and every later one.
    pub(crate) fn close(&self) {
        self.permits.close();
        self.watch_permits.close();
    }

    /// The time since the last write ended.
    pub(crate) fn idle_for(&self) -> Duration {
        self.last_write.lock().elapsed()
    }

    pub(crate) fn try_permit(&self) -> Option<Permit> {
        self.permits.clone().try_acquire_owned().ok()
    }

    pub(crate) async fn permit(&self) -> Result<Permit, CallError> {
        self.permits.clone().acquire_owned().await.map_err(|_| closed())
    }

    /// `None` only for a 404.
    pub(crate) async fn read<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, CallError> {
        if_found(self.call(request).await)
    }

    /// Ignores the answer's body.
    pub(crate) async fn write(&self, request: Request) -> Result<(), CallError> {
        self.call(request).await.map(|IgnoredAny| ())
    }

    /// Waits for a permit, and retries after a 429.
    pub(crate) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, CallError> {
        let (request, _permit) = (request?, self.permit().await?);
        let mut retries = 0;
        loop {
            // Boxed to keep every caller's future small.
            match Box::pin(self.attempt(&request)).await {
                Err(error) if error.code() == Some(429) && retries < THROTTLED_RETRIES => retries += 1,
                result => return decode(&result?),
            }
        }
    }

    /// If the server is throttling, this waits before it returns the error. The caller holds its permit meanwhile, so
    /// the server gets fewer requests.
    async fn attempt(&self, request: &http::Request<Vec<u8>>) -> Result<String, CallError> {
        let mut result = self.send(request).await;
        if result.as_ref().is_err_and(readiness::may_be_starting) {
            readiness::wait_until_ready(&self.kube).await?;
            result = self.send(request).await;
        }
        if let Some(delay) = result.as_ref().err().and_then(throttle_delay) {
            sleep(delay).await;
        }
        result
    }

    async fn send(&self, request: &http::Request<Vec<u8>>) -> Result<String, CallError> {
        if let Some(rate_limiter) = &self.rate_limiter {
            rate_limiter.wait().await;
        }
        let is_write = request.method() != Method::GET;
        if is_write && let Some(lease) = &self.lease {
            lease.check()?;
        }
        let mut request = request.clone();
        request.headers_mut().insert(header::USER_AGENT, USER_AGENT);
        let in_flight = InFlight::start();
        let result = call(DEADLINE, self.kube.request_text(request)).await;
        if result.is_ok() {
            in_flight.succeeded(if is_write { &self.fastest_write } else { &self.fastest_read });
        }
        if is_write {
            *self.last_write.lock() = Instant::now();
        }
        result
    }
}

impl Permitted {
    /// `permit` must be one of `client`'s.
    pub(crate) fn new(client: Arc<ClusterClient>, permit: Permit) -> Self {
        Self { client, _permit: permit }
    }

    /// Releases this permit, and waits for a watch permit.
    pub(crate) async fn for_watch(self) -> Result<Self, CallError> {
        let Self { client, _permit: permit } = self;
        drop(permit);
        let permit = client.watch_permits.clone().acquire_owned().await.map_err(|_| closed())?;
        Ok(Self::new(client, permit))
    }

    pub(crate) fn kube(&self) -> &Client {
        &self.client.kube
    }

    /// `None` only for a 404.
    pub(crate) async fn read<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, CallError> {
        if_found(self.call(request).await)
    }

    /// Does not retry after a 429, since the request may no longer be wanted by then.
    pub(crate) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, CallError> {
        decode(&self.client.attempt(&request?).await?)
    }
}

fn throttle_delay(error: &CallError) -> Option<Duration> {
    let CallError::Refused(status) = error else { return None };
    let seconds = status.details.as_ref().map_or(0, |details| details.retry_after_seconds);
    let is_throttled = status.code == 429 || (status.code == 503 && seconds > 0);
    is_throttled.then(|| Duration::from_secs(seconds.clamp(1, MAX_THROTTLE_SECONDS).into()))
}

fn decode<T: DeserializeOwned>(answer: &str) -> Result<T, CallError> {
    // Not serde's message, which may quote a Secret.
    serde_json::from_str(answer)
        .map_err(|error| CallError::Other(format!("the answer cannot be read ({:?})", error.classify())))
}

fn if_found<T>(result: Result<T, CallError>) -> Result<Option<T>, CallError> {
    match result {
        Err(error) if error.code() == Some(404) => Ok(None),
        other => other.map(Some),
    }
}
