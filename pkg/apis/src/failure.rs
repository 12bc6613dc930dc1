//! Wording the failure of a call to an API server.

use std::error::Error;

use kube::core::Status;

/// The API server's own words, or else the root cause. kube's own text wraps either in much that helps nobody.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let status = root.downcast_ref::<Status>().or(root.downcast_ref::<Box<Status>>().map(Box::as_ref));
    status.map_or_else(|| root.to_string(), |status| status.message.clone())
}
