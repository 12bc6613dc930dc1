//! A Job that has finished in a cluster is not run there again, even after it is removed.

use std::collections::BTreeSet;

use kube::{ResourceExt, core::DynamicObject};
use serde_json::Value;

use crate::{Federated, render::Rendering};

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

    /// Whether its copy in this cluster removes itself when it has finished.
    pub fn expires(&self, cluster: &str) -> bool {
        let rendering = Rendering { cluster, live: None, origin: None, owns_every_label: false };
        let has_ttl = |copy: Value| copy.pointer("/spec/ttlSecondsAfterFinished").is_some_and(Value::is_number);
        self.is_job() && self.render(&rendering).is_ok_and(has_ttl)
    }

    /// The clusters in which it is recorded as finished.
    pub fn finished_in(&self) -> BTreeSet<&str> {
        let list = self.object.annotations().get(FINISHED_IN).filter(|_| self.is_job());
        list.into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect()
    }
}
