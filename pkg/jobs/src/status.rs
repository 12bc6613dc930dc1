//! What a federated job's status says of the job, and the annotations with which a person steers it.
//!
//! `status.job` is only a report. What the controller must remember is in conditions, which older CRDs do not prune.

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// On a federated job: `true` stops it, and keeps its record.
pub const CANCEL: &str = "hyperfed/cancel";
/// On a federated job: a [`rerun_request`]. The controller removes it once the next attempt has begun.
pub const RERUN: &str = "hyperfed/rerun";

/// The reason of a job that has failed because it was cancelled.
pub const CANCELLED: &str = "Cancelled";

/// The types of a federated job's conditions, besides Propagation and the record of each cluster's run.
pub mod condition {
    /// True once the job has succeeded. Its reason is always the job's phase.
    pub const COMPLETE: &str = "Complete";
    /// Present, and True, once the job has failed.
    pub const FAILED: &str = "Failed";
    /// Its reason is the one cluster in which the job may run.
    pub const BOUND: &str = "Bound";
    /// Present once the job is being cancelled.
    pub const CANCELLED: &str = "Cancelled";
    /// Present from the second attempt on. Its reason is the attempt's number.
    pub const RERUN: &str = "Rerun";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum JobPhase {
    Queued,
    Running,
    Succeeded,
    Failed,
    /// The member is not reachable, or the job went with no outcome seen.
    #[default]
    #[serde(other)]
    Unknown,
}

impl JobPhase {
    pub const ALL: [Self; 5] = [Self::Queued, Self::Running, Self::Succeeded, Self::Failed, Self::Unknown];

    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

impl fmt::Display for JobPhase {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}"))
    }
}

/// The state of a job, in one cluster or as a whole.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobState {
    pub phase: JobPhase,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// When it was first seen running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
}

/// `status.job`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct JobStatus {
    #[serde(flatten)]
    pub state: JobState,
    /// For a job that runs in one cluster, that cluster, once the job is bound to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The run in each cluster or, while the job is not bound, why it waits in each candidate. Sorted by name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<ClusterJob>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct ClusterJob {
    pub name: String,
    #[serde(flatten)]
    pub state: JobState,
}

impl JobStatus {
    /// Reads the `status.job` of a federated object, given without or with its metadata. If the CRD has pruned that,
    /// the conditions still give the phase and the cluster. `None` before the controller's first report.
    pub fn of(object: &Value) -> Option<Self> {
        if let Some(stored) = object.pointer("/status/job") {
            return Self::deserialize(stored).ok();
        }
        let phase = JobPhase::deserialize(find_condition(object, condition::COMPLETE)?.get("reason")?).ok()?;
        let reason = condition_reason(object, condition::FAILED).unwrap_or_default().to_owned();
        Some(Self {
            state: JobState { phase, reason, ..JobState::default() },
            cluster: condition_reason(object, condition::BOUND).map(str::to_owned),
            clusters: Vec::new(),
        })
    }
}

pub fn find_condition<'a>(object: &'a Value, type_: &str) -> Option<&'a Value> {
    let conditions = object.get("status")?.get("conditions")?.as_array()?;
    conditions.iter().find(|each| each.get("type").is_some_and(|it| it == type_))
}

pub fn condition_reason<'a>(object: &'a Value, type_: &str) -> Option<&'a str> {
    find_condition(object, type_)?.get("reason")?.as_str()
}

/// The number of the job's current attempt, from 1.
pub fn attempt(object: &Value) -> u32 {
    condition_reason(object, condition::RERUN).and_then(|number| number.parse().ok()).unwrap_or(1)
}

/// The value of [`RERUN`] that asks to replace this attempt. It names the object and the attempt, so that a request
/// that is applied twice, or restored from a backup, starts nothing more.
pub fn rerun_request(uid: &str, attempt: u32) -> String {
    format!("{uid}/{attempt}")
}
