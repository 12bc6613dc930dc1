//! The failure of a call to an API server: what it means, and how it is worded.

use std::error::Error;

use kube::core::Status;

/// The API server's own words, or else the root cause. kube's own text wraps either in much that helps nobody.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    if root.is::<serde_json::Error>() {
        // serde quotes the value that it stumbled on, which may be a token.
        return "the answer is not a valid object".to_owned();
    }
    as_status(root).map_or_else(|| root.to_string(), |status| status.message.clone())
}

/// Turns the API server's refusal with this HTTP code into `None`.
///
/// `E` is kube's error, which has no name in a crate without a client.
pub fn unless<T, E: Error>(code: u16, result: Result<T, E>) -> Result<Option<T>, E> {
    match result {
        Err(error) if error.source().and_then(as_status).is_some_and(|status| status.code == code) => Ok(None),
        other => other.map(Some),
    }
}

/// `None` if the object does not exist or its type is not served. Only a 404 means that.
pub fn if_found<T, E: Error>(result: Result<T, E>) -> Result<Option<T>, E> {
    unless(404, result)
}

fn as_status<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Status> {
    error.downcast_ref::<Status>().or(error.downcast_ref::<Box<Status>>().map(Box::as_ref))
}
