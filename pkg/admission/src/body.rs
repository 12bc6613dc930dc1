//! Receiving a request's body, within limits of size and time.

use std::time::Duration;

use actix_web::{
    dev::Payload,
    http::{
        StatusCode,
        header::{CONTENT_LENGTH, HeaderMap},
    },
    web::Bytes,
};
use futures::StreamExt;

/// An API server takes objects of 3 MiB, and the review of an update holds two.
const MAX_MIB: usize = 7;
const MAX_BYTES: usize = MAX_MIB << 20;
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("the body is larger than the limit of {MAX_MIB} MiB")]
    TooLarge,
    #[error("the body did not arrive within {DEADLINE:?}")]
    TooSlow,
    #[error("the body broke off: {0}")]
    Broken(#[from] actix_web::error::PayloadError),
}

impl BodyError {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

pub(crate) async fn receive(headers: &HeaderMap, payload: &mut Payload) -> Result<Bytes, BodyError> {
    let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > MAX_BYTES) {
        return Err(BodyError::TooLarge);
    }
    let collect = async {
        let mut body = Vec::new();
        while let Some(chunk) = payload.next().await.transpose()? {
            // Most reviews arrive in one piece, and need no copy.
            if declared == Some(chunk.len()) {
                return Ok(chunk);
            }
            if body.len() + chunk.len() > MAX_BYTES {
                return Err(BodyError::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    };
    tokio::time::timeout(DEADLINE, collect).await.unwrap_or(Err(BodyError::TooSlow))
}
