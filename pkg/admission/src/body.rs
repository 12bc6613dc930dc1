//! Reads a request's body, with a size limit, a deadline and a memory budget that all large bodies share.

use std::{sync::Arc, time::Duration};

use actix_web::{
    dev::Payload,
    http::{
        StatusCode,
        header::{CONTENT_LENGTH, HeaderMap},
    },
    web::Bytes,
};
use futures::{FutureExt, StreamExt};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

/// An API server accepts objects of up to 3 MiB, and the review of an UPDATE contains two objects.
const MAX_MIB: usize = 7;
const MAX_BYTES: usize = MAX_MIB << 20;
const DEADLINE: Duration = Duration::from_secs(10);
/// A body of up to this size does not use the budget, so large bodies cannot delay it or get it rejected.
const ORDINARY_BYTES: usize = 64 << 10;
/// For each pool of the budget: the largest body that it accepts, and its capacity in bytes. With a single pool, a few
/// huge bodies could use up the whole budget.
const POOLS: [(usize, usize); 2] = [(1 << 20, 12 << 20), (MAX_BYTES, 3 * MAX_BYTES)];
/// How long a body waits for its share of the budget. This is long enough for a short burst to pass.
const BUDGET_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("the body is larger than the limit of {MAX_MIB} MiB")]
    TooLarge,
    #[error("the body did not arrive within {DEADLINE:?}")]
    TooSlow,
    #[error("too many large reviews are under way; try again")]
    OverBudget,
    #[error("the body broke off: {0}")]
    Broken(#[from] actix_web::error::PayloadError),
}

impl BodyError {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::OverBudget => StatusCode::TOO_MANY_REQUESTS,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

pub(crate) struct Body {
    pub(crate) bytes: Bytes,
    /// The body's share of the budget, which is released on drop. `None` for a body of up to `ORDINARY_BYTES`.
    share: Option<OwnedSemaphorePermit>,
}

impl Body {
    pub(crate) fn is_ordinary(&self) -> bool {
        self.share.is_none()
    }
}

/// The memory budget for large bodies. Each pool has a semaphore with one permit for each byte.
pub(crate) struct Budget([(usize, Arc<Semaphore>); 2]);

impl Default for Budget {
    fn default() -> Self {
        Self(POOLS.map(|(largest, size)| (largest, Arc::new(Semaphore::new(size)))))
    }
}

impl Budget {
    pub(crate) async fn receive(&self, headers: &HeaderMap, payload: &mut Payload) -> Result<Body, BodyError> {
        let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
        if declared.is_some_and(|length| length > MAX_BYTES) {
            return Err(BodyError::TooLarge);
        }
        // Most bodies have already arrived in a single chunk, and need neither a timer nor a copy.
        let first = payload.next().now_or_never().flatten().transpose()?.unwrap_or_default();
        if declared == Some(first.len()) && first.len() <= ORDINARY_BYTES {
            return Ok(Body { bytes: first, share: None });
        }
        Box::pin(timeout(DEADLINE, self.collect(declared, first, payload))).await.unwrap_or(Err(BodyError::TooSlow))
    }

    async fn collect(&self, declared: Option<usize>, first: Bytes, rest: &mut Payload) -> Result<Body, BodyError> {
        let (mut body, mut share, mut next) = (Vec::new(), None, Some(first));
        while let Some(chunk) = next {
            let length = body.len() + chunk.len();
            if length > MAX_BYTES {
                return Err(BodyError::TooLarge);
            }
            // Reserve only after this much has arrived, so that a Content-Length header alone takes no budget.
            if length > ORDINARY_BYTES && share.is_none() {
                let expected = declared.unwrap_or(MAX_BYTES);
                share = Some(self.reserve(expected).await.ok_or(BodyError::OverBudget)?);
                body.reserve_exact(expected.saturating_sub(body.len()));
            }
            body.extend_from_slice(&chunk);
            next = rest.next().await.transpose()?;
        }
        Ok(Body { bytes: body.into(), share })
    }

    async fn reserve(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let (_, pool) = self.0.iter().find(|(largest, _)| bytes <= *largest)?;
        timeout(BUDGET_TIMEOUT, pool.clone().acquire_many_owned(bytes.try_into().ok()?)).await.ok()?.ok()
    }
}
