//! The status of a federated object. As in KubeFed, a cluster in which all is well has no `status` string.

pub(crate) mod report;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::core::DynamicObject;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[allow(deprecated, reason = "released at this path")]
pub use crate::compat::Trouble;
use crate::{
    health::{Health, Replicas},
    json::get,
};

/// A member's message may quote a whole object.
const MAX_MESSAGE_BYTES: usize = 512;

/// Why one cluster's copy is not in sync. The status has the variant's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the manual explains them")]
pub enum ClusterState {
    AlreadyExists,
    ApplyOverridesFailed,
    CachedRetrievalFailed,
    ClusterNotReady,
    ComputeResourceFailed,
    CreationFailed,
    CreationTimedOut,
    DeletionFailed,
    DeletionTimedOut,
    LabelRemovalFailed,
    LabelRemovalTimedOut,
    ManagedLabelFalse,
    RetrievalFailed,
    UpdateFailed,
    UpdateTimedOut,
    WaitingForRemoval,
    OutcomeUnknown,
    Pending,
    WaitingForRepair,
    Paused,
}

/// Why one cluster's copy is not in sync, with a message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PropagationError {
    /// The cluster's `status` string.
    pub state: ClusterState,
    /// The cause.
    pub message: String,
}

impl PropagationError {
    /// Truncates the message, since a member's error may quote a whole object.
    pub fn new(state: ClusterState, message: impl Into<String>) -> Self {
        Self { state, message: truncated(message.into()) }
    }
}

fn truncated(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    message
}

/// Why an object as a whole is not placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unplaced {
    /// Its placement, or its namespace's, is malformed.
    ComputePlacementFailed,
    /// Its namespace has no FederatedNamespace.
    NamespaceNotFederated,
}

/// One entry of `status.clusters`.
#[derive(Clone, Debug, Default, PartialEq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterEntry {
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remote_status: Option<Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    health: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    health_message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    replicas: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ready_replicas: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) paused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dropped_fields: Vec<String>,
}

impl ClusterEntry {
    /// `collected` is the copy whose status is shown as `remoteStatus`, if it has one.
    pub fn new(name: &str, error: Option<&PropagationError>, collected: Option<&DynamicObject>) -> Self {
        Self {
            name: name.to_owned(),
            status: error.map(|error| format!("{:?}", error.state)).unwrap_or_default(),
            message: error.map(|error| error.message.clone()).unwrap_or_default(),
            remote_status: collected
                .and_then(|copy| copy.data.get("status"))
                .filter(|status| status.is_object())
                .cloned(),
            ..Self::default()
        }
    }

    pub(crate) fn set_health(&mut self, health: Health, replicas: Option<Replicas>) {
        (self.health, self.health_message) = match health {
            Health::Healthy => Default::default(),
            Health::InProgress(message) => ("InProgress".to_owned(), truncated(message)),
            Health::Failed(message) => ("Failed".to_owned(), truncated(message)),
        };
        (self.replicas, self.ready_replicas) = replicas.map(|it| (it.wanted, it.ready)).unzip();
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The message, if something has failed.
    pub(crate) fn failure(&self) -> Option<&str> {
        Some(&*self.message).filter(|_| !matches!(&*self.status, "" | "Pending"))
    }

    /// A stored entry without a message matches, since KubeFed's CRDs prune that field.
    fn is_stored_as(&self, stored: &Self) -> bool {
        (&self.name, &self.status, &self.remote_status) == (&stored.name, &stored.status, &stored.remote_status)
            && (stored.message.is_empty() || stored.message == self.message)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    observed_generation: Option<i64>,
    conditions: Vec<Condition>,
    clusters: Vec<ClusterEntry>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    last_transition_time: Option<Time>,
    last_update_time: Option<Time>,
}

/// Whether the Propagation condition is True.
pub(crate) fn says_propagated(object: &DynamicObject) -> bool {
    let mut conditions = get(&object.data, &["status", "conditions"]).and_then(Value::as_array).into_iter().flatten();
    let has = |condition: &Value, key, value: &str| condition.get(key).is_some_and(|it| it == value);
    conditions.any(|each| has(each, "type", "Propagation") && has(each, "status", "True"))
}

/// The merge patch that brings the status up to date; `None` if it is. `clusters` must be sorted by name.
pub fn patch(
    object: &DynamicObject,
    unplaced: Option<Unplaced>,
    clusters: &[ClusterEntry],
    now: Timestamp,
) -> Option<Value> {
    let (patch, stored) = propagation(object, unplaced, clusters, now);
    stored.is_none().then_some(patch)
}

/// The patch of KubeFed's part of the status and, if that part is up to date, the stored entries.
fn propagation(
    object: &DynamicObject,
    unplaced: Option<Unplaced>,
    clusters: &[ClusterEntry],
    now: Timestamp,
) -> (Value, Option<Vec<ClusterEntry>>) {
    let mut stored = object.data.get("status").and_then(|status| Stored::deserialize(status).ok()).unwrap_or_default();
    stored.clusters.sort_by(|left, right| left.name.cmp(&right.name));
    let reason = match unplaced {
        Some(unplaced) => format!("{unplaced:?}"),
        None if clusters.iter().any(|entry| !entry.status.is_empty()) => "CheckClusters".to_owned(),
        None => String::new(),
    };
    let status = if reason.is_empty() { "True" } else { "False" }.to_owned();
    let mut conditions = stored.conditions.into_iter();
    let unchanged = conditions.find(|old| old.r#type == "Propagation" && old.status == status && old.reason == reason);
    let same_clusters = clusters.len() == stored.clusters.len()
        && clusters.iter().zip(&stored.clusters).all(|(entry, stored)| entry.is_stored_as(stored));
    let is_current = unchanged.is_some() && same_clusters && stored.observed_generation == object.metadata.generation;
    let (transition, update) =
        unchanged.map(|old| (old.last_transition_time, old.last_update_time)).unwrap_or_default();
    let condition = Condition {
        r#type: "Propagation".to_owned(),
        status,
        reason,
        last_transition_time: transition.or(Some(Time(now))),
        last_update_time: update.filter(|_| same_clusters).or(Some(Time(now))),
    };
    let patch = json!({
        // A precondition, so that a new object with the same name does not get this status.
        "metadata": {"uid": object.metadata.uid},
        "status": {
            "observedGeneration": object.metadata.generation,
            "conditions": [condition],
            "clusters": (!clusters.is_empty()).then_some(clusters),
        },
    });
    (patch, is_current.then_some(stored.clusters))
}
