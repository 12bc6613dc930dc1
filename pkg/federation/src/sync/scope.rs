//! How a job's record narrows, or overrules, the clusters that its placement selects.

use kube::core::DynamicObject;
use serde_json::Value;

use crate::{
    jobs::{backup::Backup, record::JobRecord, run::Phase},
    json::get,
    object::Federated,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope<'a> {
    /// The placement decides.
    Placement,
    /// It may have ended in every cluster. That is known when their informers have synced.
    MayHaveEnded,
    /// It has ended in every cluster, and starts in no other unless the placement names that.
    Ended,
    /// It is to run in one cluster, which has yet to be chosen.
    Unbound,
    /// It stays in this cluster, whatever becomes of labels, taints and the placement.
    Bound(&'a str),
    Cancelled,
}

/// What a cluster should have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wish {
    Copy,
    /// The placement or a taint rules it out.
    Deselected,
    /// The job is cancelled, or it runs elsewhere.
    NoCopy,
    Undecided,
}

impl<'a> Scope<'a> {
    /// `phase_in` gives the newest phase of a cluster's run, and `None` if that is about to become known.
    pub(super) fn of<'p>(
        federated: &Federated,
        stored: &'a JobRecord,
        phase_in: impl Fn(&str) -> Option<&'p Phase>,
    ) -> Self {
        if !federated.is_job() {
            return Self::Placement;
        } else if stored.is_cancelled {
            return Self::Cancelled;
        } else if federated.is_once() {
            return stored.bound.as_deref().map_or(Self::Unbound, Self::Bound);
        }
        let Some(listed) = listed_clusters(federated.object) else { return Self::Placement };
        let phases = |names: &[&str]| Vec::from_iter(names.iter().map(|name| phase_in(name)));
        let (in_listed, in_recorded) =
            (phases(&listed), phases(&Vec::from_iter(stored.runs.keys().map(String::as_str))));
        let may_have_ended = |phase: &Option<&Phase>| phase.is_none_or(Phase::has_ended);
        if !in_listed.iter().all(may_have_ended) || !in_listed.iter().chain(&in_recorded).any(may_have_ended) {
            Self::Placement
        } else if in_listed.iter().chain(&in_recorded).any(Option::is_none) {
            Self::MayHaveEnded
        } else {
            Self::Ended
        }
    }

    /// `is_placed` says whether the placements select the cluster, and the object tolerates its taints.
    pub(super) fn wish(self, job: (&Federated, &JobRecord), cluster: &str, is_placed: bool, phase: &Phase) -> Wish {
        let (federated, stored) = job;
        let is_new = *phase == Phase::NotCreated;
        let is_named = || federated.placement.named().is_some_and(|named| named.contains(cluster));
        match self {
            Self::Bound(bound) if bound == cluster => Wish::Copy,
            // A finished copy is kept for its logs.
            Self::Cancelled if phase.is_finished() => Wish::Copy,
            Self::Bound(_) | Self::Unbound | Self::Cancelled => Wish::NoCopy,
            _ if !is_placed || (is_new && stored.skipped.contains(cluster)) => Wish::Deselected,
            Self::Ended if is_new && !is_named() => Wish::Deselected,
            Self::MayHaveEnded if is_new && !is_named() => Wish::Undecided,
            Self::Placement | Self::MayHaveEnded | Self::Ended => Wish::Copy,
        }
    }
}

/// The clusters that were selected when the status was last written; `None` if that is not known. A restored job that
/// had ended waits for none.
pub(super) fn listed_clusters(object: &DynamicObject) -> Option<Vec<&str>> {
    if get(&object.data, &["status", "observedGeneration"]).is_none() {
        return Backup::of(object).filter(|backup| backup.ended).map(|_| Vec::new());
    }
    let entries = get(&object.data, &["status", "clusters"]).and_then(Value::as_array).into_iter().flatten();
    Some(entries.filter_map(|entry| entry.get("name")?.as_str()).collect())
}
