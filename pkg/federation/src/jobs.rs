//! Jobs: the hub shares a copy with the member's Kueue, and one that has finished is not run again.

mod drift;
mod layout;
mod quantity;
mod shared;

use std::collections::BTreeSet;

use hyperfed_apis::type_config::ApiResource;
use kube::{ResourceExt, core::DynamicObject};
pub(crate) use layout::Layout;
use serde_json::{Value, json};

use crate::{Federated, render::Rendering};

/// On a federated job: the clusters in which it has finished. An annotation, since KubeFed's CRDs prune status.
pub const FINISHED_IN: &str = "hyperfed/finished-in";

/// Whether the copy is a job that has succeeded or failed.
pub fn is_finished(copy: &DynamicObject) -> bool {
    let conditions = copy.data.pointer("/status/conditions").and_then(Value::as_array);
    let is_final = |word: &Value| word == "Complete" || word == "Succeeded" || word == "Failed";
    // An AppWrapper tells by its phase.
    copy.data.pointer("/status/phase").is_some_and(is_final)
        || conditions.into_iter().flatten().any(|condition| {
            condition.get("status").is_some_and(|status| status == "True")
                && condition.get("type").is_some_and(is_final)
        })
}

/// For a job, what changes with the copy's content, but not with what Kueue writes.
pub fn digest(target: &ApiResource, copy: &DynamicObject) -> Option<String> {
    Layout::of(target).map(|layout| layout.digest(&json!(copy)))
}

impl Federated<'_> {
    /// Whether its copies run once.
    pub fn is_job(&self) -> bool {
        Layout::of(self.target).is_some()
    }

    /// Whether its copy in this cluster removes itself when it has finished.
    pub fn expires(&self, cluster: &str) -> bool {
        let rendering = Rendering { cluster, live: None, origin: None, owns_every_label: false };
        let has = |ttl| self.render(&rendering).is_ok_and(|copy| copy.pointer(ttl).is_some_and(Value::is_number));
        Layout::of(self.target).and_then(Layout::ttl).is_some_and(has)
    }

    /// The clusters in which it is recorded as finished.
    pub fn finished_in(&self) -> BTreeSet<&str> {
        let list = self.object.annotations().get(FINISHED_IN).filter(|_| self.is_job());
        list.into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect()
    }
}
