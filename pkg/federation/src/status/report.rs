//! The whole status of a federated object: KubeFed's part, the condition Ready, and the clusters that get no copy.

use hyperfed_jobs::status::find_condition;
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::core::DynamicObject;
use serde::Serialize;
use serde_json::{Value, json};

use super::{ClusterEntry, Unplaced, propagation};
use crate::json::{get, set};

const READY: &str = "Ready";
/// The condition's message names this many clusters, and counts the rest.
const MAX_NAMED: usize = 3;

#[derive(Debug, Default, Hash)]
pub(crate) struct Report {
    /// Why the object is not placed, and the message.
    pub(crate) unplaced: Option<(Unplaced, String)>,
    /// Sorted by name.
    pub(crate) clusters: Vec<ClusterEntry>,
    pub(crate) excluded: Vec<ExcludedCluster>,
    /// Whether the placement is an empty list, so that having no copy is what was asked for.
    pub(crate) wants_no_copy: bool,
}

/// A cluster that the object's own placement selects, and that gets no copy.
#[derive(Clone, Debug, PartialEq, Hash, Serialize)]
pub(crate) struct ExcludedCluster {
    pub(crate) name: String,
    pub(crate) reason: Exclusion,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize)]
pub(crate) enum Exclusion {
    OutsideNamespace,
    Tainted,
    NotJoined,
    JobEnded,
}

/// The most important thing that a patch of the status changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StatusChange {
    Propagation,
    /// Whether the object is ready, or which clusters are excluded.
    Readiness,
    /// Ready counts and messages, which change with every pod.
    Detail,
}

impl Report {
    pub(crate) fn why_unplaced(&self) -> Option<String> {
        self.unplaced.as_ref().map(|(_, text)| text.clone())
    }

    /// The merge patch that brings the status up to date; `None` if it is.
    pub(crate) fn patch(&self, object: &DynamicObject, now: Timestamp) -> Option<(StatusChange, Value)> {
        let (mut patch, stored) = propagation(object, self.unplaced.as_ref().map(|(why, _)| *why), &self.clusters, now);
        let (reason, message) = self.readiness();
        let status = if reason == READY { "True" } else { "False" };
        let ready = find_condition(&object.data, READY);
        let says = |key, value: &str| ready.and_then(|ready| ready.get(key)).is_some_and(|it| it == value);
        // The condition always has a message, so a CRD that has dropped that drops the other details too.
        let is_pruned = ready.is_some_and(|ready| ready.get("message").is_none());
        let excluded = json!((!self.excluded.is_empty()).then_some(&self.excluded));
        let change = match stored {
            None => StatusChange::Propagation,
            Some(_) if !says("reason", reason) => StatusChange::Readiness,
            Some(_) if is_pruned => return None,
            Some(_) if *get(&object.data, &["status", "excludedClusters"]).unwrap_or(&Value::Null) != excluded => {
                StatusChange::Readiness
            }
            Some(stored) if stored != self.clusters || !says("message", &message) => StatusChange::Detail,
            Some(_) => return None,
        };

        let since = ready.and_then(|ready| ready.get("lastTransitionTime")).filter(|_| says("status", status));
        let since = since.cloned().unwrap_or_else(|| json!(Time(now)));
        let ready =
            json!({"type": READY, "status": status, "reason": reason, "message": message, "lastTransitionTime": since});
        patch.pointer_mut("/status/conditions").and_then(Value::as_array_mut)?.push(ready);
        set(&mut patch, &["status", "excludedClusters"], excluded);
        Some((change, patch))
    }

    /// The reason and the message of the condition Ready.
    fn readiness(&self) -> (&'static str, String) {
        if let Some((_, message)) = &self.unplaced {
            return ("NotPropagated", message.clone());
        }
        let problems = |problem: fn(&ClusterEntry) -> Option<&String>| {
            let all = self.clusters.iter().filter_map(|entry| Some(format!("{}: {}", entry.name, problem(entry)?)));
            let mut all = Vec::from_iter(all);
            let more = all.split_off(all.len().min(MAX_NAMED)).len();
            all.extend((more > 0).then(|| format!("and {more} more")));
            (!all.is_empty()).then(|| all.join("; "))
        };
        if let Some(message) = problems(|entry| (!entry.status.is_empty()).then_some(&entry.status)) {
            ("NotPropagated", message)
        } else if let Some(message) = problems(|entry| (entry.health == "Failed").then_some(&entry.health_message)) {
            ("Failed", message)
        } else if let Some(message) = problems(|entry| (!entry.health.is_empty()).then_some(&entry.health_message)) {
            ("InProgress", message)
        } else if self.clusters.is_empty() && !self.wants_no_copy {
            ("NoCluster", "no cluster has a copy".to_owned())
        } else {
            (READY, "every copy is current and healthy".to_owned())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        health::{Health, Replicas},
        status::{ClusterState, PropagationError},
    };

    fn report(error: Option<ClusterState>, health: Health, ready: i64) -> Report {
        let mut entry =
            ClusterEntry::new("oslo", error.map(|state| PropagationError::new(state, "why")).as_ref(), None);
        entry.set_health(health, Some(Replicas { wanted: 2, ready }));
        Report { clusters: vec![entry], ..Report::default() }
    }

    fn stored(report: &Report) -> DynamicObject {
        let mut object = json!({"metadata": {"generation": 1}});
        let (_, patch) = report.patch(&serde_json::from_value(object.clone()).unwrap(), Timestamp::UNIX_EPOCH).unwrap();
        json_patch::merge(&mut object, &patch);
        serde_json::from_value(object).unwrap()
    }

    #[test]
    fn ready_needs_every_copy_current_and_healthy() {
        for (report, expected) in [
            (report(None, Health::Healthy, 2), "Ready"),
            (report(None, Health::InProgress("soon".to_owned()), 1), "InProgress"),
            (report(None, Health::Failed("never".to_owned()), 0), "Failed"),
            (report(Some(ClusterState::Paused), Health::Healthy, 2), "NotPropagated"),
            (Report::default(), "NoCluster"),
            (Report { wants_no_copy: true, ..Report::default() }, "Ready"),
        ] {
            assert_eq!(report.readiness().0, expected);
            assert_eq!(report.patch(&stored(&report), Timestamp::MAX), None, "{report:?}");
        }
    }

    #[test]
    fn a_change_is_as_urgent_as_its_most_important_part_and_a_pruned_detail_is_none() {
        let starting = |ready| report(None, Health::InProgress(format!("{ready} ready")), ready);
        let mut object = stored(&starting(0));
        let change =
            |report: Report, object: &DynamicObject| report.patch(object, Timestamp::MAX).map(|(change, _)| change);
        assert_eq!(change(starting(1), &object), Some(StatusChange::Detail));
        assert_eq!(change(report(None, Health::Healthy, 2), &object), Some(StatusChange::Readiness));
        assert_eq!(change(Report::default(), &object), Some(StatusChange::Propagation));

        object.data["status"]["conditions"][1].as_object_mut().unwrap().remove("message");
        object.data["status"]["clusters"] = json!([{"name": "oslo"}]);
        assert_eq!(change(starting(1), &object), None);
    }
}
