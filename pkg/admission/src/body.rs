//! Receiving a request's body, within limits of size, time and the memory that all bodies share.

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

/// An API server takes objects of 3 MiB, and the review of an update holds two.
const MAX_MIB: usize = 7;
const MAX_BYTES: usize = MAX_MIB << 20;
const DEADLINE: Duration = Duration::from_secs(10);
/// An ordinary review needs no share of the budget, so no other can crowd it out.
const ORDINARY_BYTES: usize = 64 << 10;
/// The largest body that each pool takes, and its size. With one pool, a few huge bodies would shut out all others.
const POOLS: [(usize, usize); 2] = [(1 << 20, 12 << 20), (MAX_BYTES, 3 * MAX_BYTES)];
/// Enough to ride out a burst.
const WAIT_FOR_ROOM: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("the body is larger than the limit of {MAX_MIB} MiB")]
    TooLarge,
    #[error("the body did not arrive within {DEADLINE:?}")]
    TooSlow,
    #[error("too many large reviews are under way; try again")]
    NoRoom,
    #[error("the body broke off: {0}")]
    Broken(#[from] actix_web::error::PayloadError),
}

impl BodyError {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::NoRoom => StatusCode::TOO_MANY_REQUESTS,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

pub(crate) struct Body {
    pub(crate) bytes: Bytes,
    /// `None` for an ordinary one.
    share: Option<OwnedSemaphorePermit>,
}

impl Body {
    pub(crate) fn is_ordinary(&self) -> bool {
        self.share.is_none()
    }
}

/// The memory for large bodies.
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
        // Most reviews are here already, in one piece, and need neither a timer nor a copy.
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
            // Only now, so that a client that merely declares a length holds nothing.
            if length > ORDINARY_BYTES && share.is_none() {
                let expected = declared.unwrap_or(MAX_BYTES);
                share = Some(self.reserve(expected).await.ok_or(BodyError::NoRoom)?);
                body.reserve_exact(expected.saturating_sub(body.len()));
            }
            body.extend_from_slice(&chunk);
            next = rest.next().await.transpose()?;
        }
        Ok(Body { bytes: body.into(), share })
    }

    async fn reserve(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let (_, pool) = self.0.iter().find(|(largest, _)| bytes <= *largest)?;
        timeout(WAIT_FOR_ROOM, pool.clone().acquire_many_owned(bytes.try_into().ok()?)).await.ok()?.ok()
    }
}
