//! Everything that the hub stores about a job's runs, and the patch that stores it.
//!
//! The record is in conditions, which `kubectl replace` does not wipe and KubeFed's CRDs do not prune.

use std::collections::BTreeSet;

use hyperfed_jobs::status::{self, JobPhase, JobStatus, condition};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::core::DynamicObject;
use serde_json::{Value, json};

use super::{
    backup::Backup,
    run::{self, Phase, Run, Runs},
};
use crate::json::get;

const OWN_TYPES: [&str; 5] =
    [condition::COMPLETE, condition::FAILED, condition::BOUND, condition::CANCELLED, condition::RERUN];
/// The reason in the condition of a cluster in [`JobRecord::skipped`].
const SKIPPED: &str = "Skipped";

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct JobRecord {
    /// Everything else is about this attempt alone.
    pub(crate) attempt: u32,
    pub(crate) runs: Runs,
    /// The one cluster in which the job may run. It never changes.
    pub(crate) bound: Option<String>,
    pub(crate) is_cancelled: bool,
    /// The clusters that the placement named, and that did not get the job before it had ended in all others.
    pub(crate) skipped: BTreeSet<String>,
}

impl JobRecord {
    pub(crate) fn new(attempt: u32) -> Self {
        Self { attempt, runs: Runs::new(), bound: None, is_cancelled: false, skipped: BTreeSet::new() }
    }

    /// From the status or, if the hub has lost that, from the backup. A restored job begins again at attempt 1.
    pub(crate) fn stored(object: &DynamicObject, is_once: bool) -> Self {
        if let Some(backup) = conditions(object).next().map_or_else(|| Backup::of(object), |_| None) {
            return Self {
                attempt: 1,
                bound: backup.runs.keys().next().filter(|_| is_once).cloned(),
                runs: backup.runs.iter().map(|(cluster, run)| (cluster.clone(), Run::read(run))).collect(),
                is_cancelled: backup.cancelled,
                skipped: backup.skipped,
            };
        }
        let mut record = Self {
            bound: status::condition_reason(&object.data, condition::BOUND).map(str::to_owned),
            is_cancelled: status::find_condition(&object.data, condition::CANCELLED).is_some(),
            ..Self::new(status::attempt(&object.data))
        };
        for (cluster, condition) in conditions(object).filter_map(|each| Some((run::cluster_of(each)?, each))) {
            if (text(condition, "status"), text(condition, "reason")) == ("Unknown", SKIPPED) {
                record.skipped.insert(cluster.to_owned());
            } else {
                record.runs.insert(cluster.to_owned(), Run::read(condition));
            }
        }
        record
    }

    pub(crate) fn phase(&self, cluster: &str) -> &Phase {
        self.runs.get(cluster).map_or(&Phase::NotCreated, |run| &run.phase)
    }

    /// What a restored job must know. A job that fans out finds its unfinished copies in the members.
    pub(crate) fn backup(&self, object: &DynamicObject) -> Backup {
        let kept = self.runs.iter().filter_map(|(cluster, run)| {
            let run = match &run.phase {
                Phase::NotCreated | Phase::Creating { .. } => return None,
                phase if phase.has_ended() => run.clone(),
                _ if self.bound.as_ref() != Some(cluster) => return None,
                Phase::Deleted => run.clone(),
                // One value for as long as the copy exists, so that it is written once.
                _ => Run { phase: Phase::Created { has_ttl: false }, since: Timestamp::UNIX_EPOCH },
            };
            Some((cluster.clone(), run.stored_fields()))
        });
        Backup {
            runs: kept.collect(),
            skipped: self.skipped.clone(),
            cancelled: self.is_cancelled,
            ..Backup::empty_for(object)
        }
    }

    /// Adds the record and the report to a merge patch of the status or, given none, makes a patch of those alone.
    ///
    /// A merge patch replaces the whole list of conditions, so it has the object's resourceVersion as a precondition.
    pub(crate) fn patch(
        &self,
        object: &DynamicObject,
        report: Option<&JobStatus>,
        status_patch: Option<Value>,
        now: Timestamp,
    ) -> Value {
        let is_own = |each: &Value| run::cluster_of(each).is_some() || OWN_TYPES.contains(&text(each, "type"));
        let mut status = match status_patch {
            Some(mut patch) => patch.get_mut("status").map(Value::take).unwrap_or_default(),
            None => json!({"conditions": Vec::from_iter(conditions(object).filter(|each| !is_own(each)))}),
        };
        if let Some(all) = status.get_mut("conditions").and_then(Value::as_array_mut) {
            all.extend(self.runs.iter().map(|(cluster, run)| run.condition(cluster)));
            all.extend(self.flags(report).map(|(type_, state, reason)| stamped(object, &type_, state, &reason, now)));
        }
        if let Some((status, report)) = status.as_object_mut().zip(report) {
            status.insert("job".to_owned(), replacing(get(&object.data, &["status", "job"]), json!(report)));
        }
        json!({"metadata": {"uid": object.metadata.uid, "resourceVersion": object.metadata.resource_version}, "status": status})
    }

    /// The type, the status and the reason of each condition that is not a run.
    fn flags(&self, report: Option<&JobStatus>) -> impl Iterator<Item = (String, &'static str, String)> {
        let set = |type_: &str, reason: &str| (type_.to_owned(), "True", reason.to_owned());
        let state = report.map(|report| &report.state);
        let complete = state.map(|state| {
            let status = if state.phase == JobPhase::Succeeded { "True" } else { "False" };
            (condition::COMPLETE.to_owned(), status, state.phase.to_string())
        });
        let flags = [
            complete,
            state.filter(|state| state.phase == JobPhase::Failed).map(|state| set(condition::FAILED, &state.reason)),
            self.bound.as_ref().map(|cluster| set(condition::BOUND, cluster)),
            self.is_cancelled.then(|| set(condition::CANCELLED, status::CANCELLED)),
            (self.attempt > 1).then(|| set(condition::RERUN, &self.attempt.to_string())),
        ];
        let skipped = self.skipped.iter().map(|cluster| (run::condition_type(cluster), "Unknown", SKIPPED.to_owned()));
        flags.into_iter().flatten().chain(skipped)
    }
}

fn conditions(object: &DynamicObject) -> impl Iterator<Item = &Value> {
    get(&object.data, &["status", "conditions"]).and_then(Value::as_array).into_iter().flatten()
}

fn text<'a>(condition: &'a Value, key: &str) -> &'a str {
    condition.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// The stored condition if it says the same, so that its time is kept.
fn stamped(object: &DynamicObject, type_: &str, status: &str, reason: &str, now: Timestamp) -> Value {
    let stored = status::find_condition(&object.data, type_);
    let unchanged = stored.filter(|stored| (text(stored, "status"), text(stored, "reason")) == (status, reason));
    unchanged
        .cloned()
        .unwrap_or(json!({"type": type_, "status": status, "reason": reason, "lastTransitionTime": Time(now)}))
}

/// A merge patch that also removes the fields that `new` lacks.
fn replacing(old: Option<&Value>, mut new: Value) -> Value {
    if let Some((old, new)) = old.and_then(Value::as_object).zip(new.as_object_mut()) {
        old.keys().for_each(|key| _ = new.entry(key).or_insert(Value::Null));
    }
    new
}
