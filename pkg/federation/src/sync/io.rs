//! The input and the output of a reconcile.

use std::time::Instant;

use hyperfed_apis::{
    cluster::Taint,
    selector::{Labels, Selector},
    type_config::ApiResource,
};
use k8s_openapi::jiff::Timestamp;
use kube::core::DynamicObject;
use serde_json::Value;

use super::{
    brake::BrakeState,
    choice::Load,
    hub::HubWrite,
    request::{Object, Request},
    selection::NamespacePlacement,
    workload::Workload,
};
use crate::summary::Omitted;

/// The current time, by the monotonic clock and the wall clock.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// For back-offs and deadlines.
    pub instant: Instant,
    /// For times that are stored.
    pub timestamp: Timestamp,
}

/// What is known of one federated object at this moment.
pub struct ReconcileInput<'a> {
    /// The kind of the copies.
    pub target: &'a ApiResource,
    /// This control plane's identity, as in a copy's `hyperfed/origin` annotation.
    pub origin: &'a str,
    /// Whether an object that already exists in a member may be adopted.
    pub adopt: bool,
    /// When the type config was created. An older copy may belong to an object that has yet to be restored.
    pub enabled_at: Option<Timestamp>,
    /// Whether the status shows the copies' statuses.
    pub collect_status: bool,
    /// `None` if the hub has no object of this name, so that any copy is unowned.
    pub object: Option<&'a DynamicObject>,
    /// Whether `object` is the last state of one that is gone from the hub, kept until its copies are deleted.
    pub is_tombstone: bool,
    /// The placement of its namespace.
    pub namespace: NamespacePlacement,
    /// For a FederatedNamespace, whether an object in it asks for orphaning; `None` while that is not known.
    pub holds_orphans: Option<bool>,
    /// Sorted by name.
    pub members: &'a [ObservedMember<'a>],
    /// Whether a write to the hub could be sent now.
    pub has_hub_permit: bool,
    /// Whether a write that only updates the status could be sent now.
    pub has_status_permit: bool,
    /// The time.
    pub now: Now,
}

impl ReconcileInput<'_> {
    /// Whether the copy was made before this hub began to propagate its type.
    pub(super) fn predates_hub(&self, copy: &DynamicObject) -> bool {
        copy.metadata
            .creation_timestamp
            .as_ref()
            .zip(self.enabled_at)
            .is_some_and(|(created, enabled)| created.0 < enabled)
    }
}

/// One registered cluster.
pub struct ObservedMember<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its labels.
    pub labels: &'a Labels,
    /// Its taints.
    pub taints: &'a [Taint],
    /// A counter that rises with each change of its labels, its taints or its connection.
    pub revision: u64,
    /// Whether it is ready, and its informer synced.
    pub state: MemberState,
    /// The managed copy that its informer holds.
    pub cached: Option<Object>,
    /// Set if `cached` is only a [summary](crate::summary).
    pub omitted: Option<&'a Omitted>,
    /// Whether a request could be sent to it now.
    pub has_permit: bool,
    /// Which deletions may go ahead, of those that a change to this cluster has caused.
    pub brake: BrakeState,
    /// For the job kinds.
    pub queue: ObservedQueue<'a>,
}

/// What is known of a member's Kueue.
#[derive(Default)]
pub struct ObservedQueue<'a> {
    /// The state of the informer of Workloads.
    pub state: MemberState,
    /// The one that a hub has made for this job.
    pub workload: Option<&'a Workload>,
    /// How busy the member is with other jobs.
    pub load: Load,
}

/// A call to a member about a job's place in its queue.
#[derive(Clone, Debug, PartialEq)]
pub enum OfferRequest {
    /// Create `copy` as a dry run. If the result has to queue, build its Workload's `spec`, and create `workload`.
    Place {
        /// The job.
        copy: Value,
        /// The Workload without its `spec`, or why the member cannot have one.
        workload: Result<Box<DynamicObject>, String>,
    },
    /// Delete the job's Workload with these DeleteOptions.
    Delete(Value),
    /// Replace the job's copy with this, which names no Workload.
    Detach(Value),
}

/// The result of an [`OfferRequest`].
#[derive(Clone, Debug, PartialEq)]
pub enum OfferAnswer {
    /// The informer will show what has become of the Workload or the copy.
    Done,
    /// The member would take the job, and no Workload can hold a place for it.
    AtOnce,
    /// It has failed, for this reason.
    Failed(String),
}

/// The state of a member and of one kind's informer in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum MemberState {
    /// Its first probe or its list is under way.
    #[default]
    Unknown,
    /// It is down.
    NotReady,
    /// The kind cannot be listed there.
    ListFailed {
        /// The cause.
        message: String,
        /// Whether the member answered that it does not serve the kind, or forbids us to list it.
        is_denied: bool,
    },
    /// The informer has synced. It may still lag.
    Synced,
}

/// Where an object waits for a permit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    /// For requests to this member.
    Member(String),
    /// For writes to the hub on which propagation waits.
    Hub,
    /// For writes that only update the status.
    Status,
}

/// Where in a [`Queue`] an object is put.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueuePosition {
    /// Ahead of new work, to finish a sequence of requests that has begun.
    Front,
    /// In its turn.
    Back,
}

/// A Warning event about the federated object.
#[derive(Clone, Debug, PartialEq)]
pub struct WarningEvent {
    /// The event's reason.
    pub reason: String,
    /// The event's message.
    pub message: String,
    /// Whether the cause affects the whole cluster, and so is logged once and not for each object.
    pub is_cluster_wide: bool,
}

/// The `result` of a reconcile in the metrics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ReconcileResult {
    /// Nothing has failed.
    #[default]
    Success,
    /// Something has failed.
    Error,
    /// An answer is awaited.
    NeedsRecheck,
    /// A cache has not synced.
    NotSynced,
}

/// What the driver is to do.
#[derive(Debug, Default)]
pub struct ReconcileOutput {
    /// Send each to its cluster, with the permit that was offered, and report the answer.
    pub requests: Vec<(String, Request)>,
    /// The same. A cluster is never in both lists.
    pub offers: Vec<(String, OfferRequest)>,
    /// What this job adds to the load of each cluster, until the next reconcile of the whole object.
    pub loads: Vec<(String, Load)>,
    /// Send this merge patch to the hub, with the permit that was offered, and report the answer.
    pub hub_write: Option<(HubWrite, Value)>,
    /// Reconcile again when one of these queues has a permit.
    pub requeue: Vec<(Queue, QueuePosition)>,
    /// Reconcile again at this time.
    pub wake_at: Option<Instant>,
    /// Emit these.
    pub warnings: Vec<WarningEvent>,
    /// The clusters in which the brake holds back the deletion of the copy.
    pub braked: Vec<String>,
    /// The cluster selectors in the object's spec. When a cluster's labels change, the object needs a reconcile only if
    /// one of these, or its namespace's selector, matches the old labels and not the new, or the reverse.
    pub selectors: Vec<Selector>,
    /// Whether the object is being deleted, and no copy is left.
    pub is_finalized: bool,
    /// The result, for the metrics.
    pub verdict: ReconcileResult,
}

impl ReconcileOutput {
    pub(super) fn wake(&mut self, at: Instant) {
        self.wake_at = Some(self.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub(super) fn wait_for_permit(&mut self, queue: Queue, position: QueuePosition) {
        self.requeue.push((queue, position));
    }

    pub(super) fn warn(&mut self, reason: &str, message: impl Into<String>) {
        self.warnings.push(WarningEvent { reason: reason.to_owned(), message: message.into(), is_cluster_wide: false });
    }
}
