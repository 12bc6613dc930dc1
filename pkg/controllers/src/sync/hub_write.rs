//! Writes to a federated object: one at a time, and with a pause after a failure.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use http::Method;
use hyperfed_federation::{
    marks,
    status::{self, ClusterEntry, Unplaced},
};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::Value;
use tokio::time::Instant;

use super::{Done, Entry, Sync};
use crate::{
    gate::{Failure, backoff},
    resource::Key,
    watch::{Object, slim},
};

impl Sync {
    /// Gives whether a write was started.
    pub(super) fn write_status(
        &mut self,
        key: &Key,
        object: &Object,
        entry: &mut Entry,
        unplaced: Option<Unplaced>,
        clusters: &[ClusterEntry],
    ) -> bool {
        let hash =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((object.metadata.generation, unplaced, clusters));
        let written = entry
            .status_written
            .as_ref()
            .is_some_and(|(last, version)| *last == hash && *version == object.metadata.resource_version);
        let patch = (!written).then(|| status::patch(object, unplaced, clusters, Timestamp::now())).flatten();
        let started = patch.is_some_and(|patch| self.write_hub(key, entry, "/status", patch));
        if started {
            entry.status_written = Some((hash, None));
        }
        started
    }

    /// Gives whether a write was started. If not, another pass will follow.
    pub(super) fn write_hub(&mut self, key: &Key, entry: &mut Entry, subresource: &str, patch: Value) -> bool {
        if let Some(until) = entry.hub_pause.filter(|until| Instant::now() < *until) {
            self.wake(key, until);
            return false;
        } else if entry.writing_hub || entry.departed.is_some() {
            return false;
        }
        (entry.writing_hub, entry.status_written) = (true, None);
        let (hub, key, path) = (self.context.hub.clone(), key.clone(), self.federated.path(key) + subresource);
        self.requests.spawn(async move { Done::Hub(key, hub.gate.call(Method::PATCH, &path, &patch).await.map(slim)) });
        true
    }

    pub(super) fn hub_answered(&mut self, key: &Key, result: Result<Object, Failure>) {
        let entry = self.entries.entry(key.clone()).or_default();
        entry.writing_hub = false;
        match result {
            Ok(object) => {
                entry.hub_failures = 0;
                if let Some((_, version)) = &mut entry.status_written {
                    version.clone_from(&object.metadata.resource_version);
                }
                // Without finalizers it is gone, and the answer is its last state.
                if object.metadata.deletion_timestamp.is_none() {
                    self.hub_cache.offer(object);
                } else {
                    entry.hub_pause = Some(Instant::now() + backoff(1));
                }
            }
            Err(failure) => {
                entry.hub_pause = Some(Instant::now() + backoff(entry.hub_failures));
                (entry.hub_failures, entry.status_written) = (entry.hub_failures + 1, None);
                if !matches!(failure.code(), Some(404 | 409)) {
                    self.complain_of_hub(key, &failure);
                }
            }
        }
    }

    fn complain_of_hub(&self, key: &Key, failure: &Failure) {
        let unheld = |object: &Object| !object.finalizers().iter().any(|each| each == marks::FINALIZER);
        if let Some(object) = self.hub_cache.get(key).filter(unheld) {
            self.warn(&object, "EnsureFinalizerError", failure.to_string());
        }
        let (kind, namespace, name) = (self.federated.kind.as_str(), key.0.as_str(), key.1.as_str());
        log::warn!(kind, namespace, name; "cannot write to the hub: {failure}");
    }
}
