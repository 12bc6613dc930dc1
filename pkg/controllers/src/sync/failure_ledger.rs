//! What one kind's objects add to the gauges of failures. It is read from their stored statuses.

use std::{collections::HashMap, sync::Arc};

use hyperfed_jobs::status::find_condition;
use kube::api::DynamicObject;
use serde_json::Value;

use crate::{object::Key, type_context::TypeContext};

pub(super) struct FailureLedger {
    context: Arc<TypeContext>,
    /// Only the objects with which something is wrong.
    objects: HashMap<Key, Failures>,
}

#[derive(Default, PartialEq)]
struct Failures {
    is_failing: bool,
    is_unready: bool,
    clusters: Vec<String>,
}

impl FailureLedger {
    pub(super) fn new(context: Arc<TypeContext>) -> Self {
        context.hub.metrics.add_objects(&context.federated.kind, 0, 0);
        Self { context, objects: HashMap::new() }
    }

    /// `None` is for an object that is gone.
    pub(super) fn update(&mut self, key: &Key, object: Option<&DynamicObject>) {
        let new = object.map(|object| Failures::of(&object.data)).unwrap_or_default();
        let old = self.objects.remove(key).unwrap_or_default();
        if old != new {
            self.count(&new, 1);
            self.count(&old, -1);
        }
        if new != Failures::default() {
            self.objects.insert(key.clone(), new);
        }
    }

    fn count(&self, failures: &Failures, sign: i64) {
        let metrics = &self.context.hub.metrics;
        let [failing, unready] = [failures.is_failing, failures.is_unready].map(|it| sign * i64::from(it));
        metrics.add_objects(&self.context.federated.kind, failing, unready);
        failures.clusters.iter().for_each(|cluster| metrics.add_failing_copies(cluster, sign));
    }
}

impl Drop for FailureLedger {
    fn drop(&mut self) {
        self.objects.values().for_each(|failures| self.count(failures, -1));
    }
}

impl Failures {
    fn of(object: &Value) -> Self {
        let field = |type_, key| find_condition(object, type_).and_then(|condition| condition.get(key)?.as_str());
        let entries = object.get("status").and_then(|status| status.get("clusters")?.as_array()).into_iter().flatten();
        let failing = entries.filter(|entry| entry.get("status").is_some_and(|status| status != "Paused"));
        let clusters = Vec::from_iter(failing.filter_map(|entry| Some(entry.get("name")?.as_str()?.to_owned())));
        let is_unplaced = field("Propagation", "reason").is_some_and(|reason| reason != "CheckClusters");
        Self {
            is_failing: is_unplaced || !clusters.is_empty(),
            is_unready: field("Ready", "status") == Some("False"),
            clusters,
        }
    }
}
