//! The way to one API server: a bound on requests in flight, a deadline on each, and no write without the lock.

use std::{fmt, num::NonZeroU32, sync::Arc, time::Duration};

use http::{Method, header};
use hyperfed_apis::explain;
use kube::Client;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, sleep_until, timeout},
};

use crate::startup;

const DEADLINE: Duration = Duration::from_secs(30);
const THROTTLED_ATTEMPTS: u32 = 4;

/// Until when this process may write. It is checked at each write, since a paused process has seen no time pass.
#[derive(Clone, Default)]
pub(crate) struct Mandate(Arc<Mutex<Option<Instant>>>);

impl Mandate {
    pub(crate) fn set(&self, until: Option<Instant>) {
        *self.0.lock() = until;
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        let holds = self.0.lock().is_some_and(|until| Instant::now() < until);
        if holds { Ok(()) } else { Err(Failure::Other("this process is not the leader".to_owned())) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    Refused { code: u16, message: String },
    TimedOut,
    Other(String),
}

impl Failure {
    pub(crate) fn code(&self) -> Option<u16> {
        if let Self::Refused { code, .. } = self { Some(*code) } else { None }
    }

    /// Whether it says that the resource is not served, or not to us.
    pub(crate) fn is_denial(&self) -> bool {
        matches!(self.code(), Some(403 | 404))
    }
}

impl From<&kube::Error> for Failure {
    fn from(error: &kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused { code: status.code, message: status.message.trim().to_owned() },
            other => Self::Other(explain(other)),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused { code, message } => write!(formatter, "{message} (HTTP {code})"),
            Self::TimedOut => formatter.write_str("no answer in time"),
            Self::Other(cause) => formatter.write_str(cause),
        }
    }
}

impl std::error::Error for Failure {}

/// A limit on requests a second, for those who ask for one.
pub(crate) struct Pace {
    interval: Duration,
    burst: Duration,
    next: Mutex<Instant>,
}

impl Pace {
    pub(crate) fn new(interval: Duration, burst: NonZeroU32) -> Self {
        Self { interval, burst: interval.saturating_mul(burst.get() - 1), next: Mutex::new(Instant::now()) }
    }

    async fn wait(&self) {
        let turn = {
            let mut next = self.next.lock();
            let turn = (*next).max(Instant::now());
            *next = turn + self.interval;
            turn
        };
        sleep_until(turn.checked_sub(self.burst).unwrap_or_else(Instant::now)).await;
    }
}

pub(crate) struct Gate {
    pub(crate) client: Client,
    permits: Semaphore,
    /// `None` for the gate through which the lock itself is taken.
    mandate: Option<Mandate>,
    pub(crate) pace: Option<Arc<Pace>>,
    last_use: Mutex<Instant>,
}

impl Gate {
    pub(crate) fn new(client: Client, in_flight: usize, mandate: Option<Mandate>) -> Self {
        Self { client, permits: Semaphore::new(in_flight), mandate, pace: None, last_use: Mutex::new(Instant::now()) }
    }

    /// Fails every request that is queued or still to come.
    pub(crate) fn close(&self) {
        self.permits.close();
    }

    pub(crate) fn idle_for(&self) -> Duration {
        self.last_use.lock().elapsed()
    }

    /// `None` only for a 404.
    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Failure> {
        match self.call(Method::GET, path, &Value::Null).await {
            Err(Failure::Refused { code: 404, .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// For a write whose answer is of no interest.
    pub(crate) async fn write(&self, method: Method, path: &str, body: &Value) -> Result<(), Failure> {
        self.call(method, path, body).await.map(|IgnoredAny| ())
    }

    /// A PATCH is a merge patch, and a null body is none.
    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T, Failure> {
        // Held through a 429's pause too, so that a server that asks for less gets less.
        let _permit =
            self.permits.acquire().await.map_err(|_| Failure::Other("the cluster is not ready".to_owned()))?;
        // Boxed only now, so that a thousand queued requests take little memory.
        let answer = Box::pin(self.exchange(method, path, body)).await?;
        serde_json::from_str(&answer)
            .map_err(|error| Failure::Other(format!("the answer cannot be read ({:?})", error.classify())))
    }

    async fn exchange(&self, method: Method, path: &str, body: &Value) -> Result<String, Failure> {
        let (mut attempt, mut has_started) = (1, false);
        loop {
            match self.send(&method, path, body).await? {
                Err(kube::Error::Api(status)) if status.code == 429 && attempt < THROTTLED_ATTEMPTS => {
                    let asked = status.details.as_ref().map_or(0, |details| details.retry_after_seconds);
                    sleep(Duration::from_secs(asked.clamp(attempt, 10).into())).await;
                    attempt += 1;
                }
                Err(kube::Error::Api(status)) if !has_started && startup::may_explain(&status) => {
                    startup::await_end(&self.client).await?;
                    has_started = true;
                }
                result => return result.map_err(|error| Failure::from(&error)),
            }
        }
    }

    async fn send(&self, method: &Method, path: &str, body: &Value) -> Result<kube::Result<String>, Failure> {
        if let Some(pace) = &self.pace {
            pace.wait().await;
        }
        let is_write = method != Method::GET;
        if is_write && let Some(mandate) = &self.mandate {
            mandate.check()?;
        }
        let media_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, media_type);
        let request = request.header(header::USER_AGENT, concat!("hyperfed/", env!("CARGO_PKG_VERSION")));
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = request.body(body).map_err(|error| Failure::Other(error.to_string()))?;
        let result = timeout(DEADLINE, self.client.request_text(request)).await;
        if is_write {
            *self.last_use.lock() = Instant::now();
        }
        result.map_err(|_| Failure::TimedOut)
    }
}

/// The pause before another attempt, after this many failures in a row.
pub(crate) fn backoff(failures: u32) -> Duration {
    Duration::from_millis(125).saturating_mul(2_u32.saturating_pow(failures)).min(Duration::from_secs(60))
}
