//! A Job that has finished in a cluster is not run there again, even after it is removed.

use std::collections::BTreeSet;

use kube::{ResourceExt, core::DynamicObject};
use serde_json::Value;

use crate::Federated;

/// On a federated Job: the clusters in which it has finished. An annotation, since KubeFed's CRDs prune status.
pub const FINISHED_IN: &str = "hyperfed/finished-in";

/// Whether the copy is a Job that has completed or failed.
pub fn is_finished(copy: &DynamicObject) -> bool {
    let conditions = copy.data.pointer("/status/conditions").and_then(Value::as_array);
    conditions.into_iter().flatten().any(|condition| {
        condition.get("status").is_some_and(|status| status == "True")
            && condition.get("type").is_some_and(|kind| kind == "Complete" || kind == "Failed")
    })
}

impl Federated<'_> {
    /// Whether its copies run once.
    pub fn is_job(&self) -> bool {
        self.is("batch", "Job")
    }

    /// Whether its copies remove themselves when they have finished.
    pub fn expires(&self) -> bool {
        self.template
            .and_then(|template| template.pointer("/spec/ttlSecondsAfterFinished"))
            .is_some_and(Value::is_number)
    }

    /// The clusters in which it is recorded as finished.
    pub fn finished_in(&self) -> BTreeSet<&str> {
        let list = self.object.annotations().get(FINISHED_IN).filter(|_| self.is_job());
        list.into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect()
    }
}
