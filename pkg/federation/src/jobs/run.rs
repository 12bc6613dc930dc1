//! The record of a job's run in one cluster: the condition `CLUSTER/Succeeded` of the federated object.
//!
//! KubeFed's CRDs keep no message in a condition, so a record is its `status`, its `reason` and its time.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::json::{get, set};

const TYPE_SUFFIX: &str = "/Succeeded";

/// By cluster.
pub(crate) type Runs = BTreeMap<String, Run>;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Run {
    pub(crate) phase: Phase,
    /// When the phase began. It keeps fractions of a second, so that no two attempts have the same record.
    pub(crate) since: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Phase {
    NotCreated,
    /// A create is about to be sent, or has been. The member had no copy at this resourceVersion.
    Creating {
        after: String,
    },
    Created {
        has_ttl: bool,
    },
    /// A delete is about to be sent, or has been. The copy had not finished at this resourceVersion of the member.
    Deleting {
        after: String,
    },
    /// The copy was deleted before it had finished, and may be created again.
    Deleted,
    Succeeded {
        reason: String,
    },
    Failed {
        reason: String,
    },
    /// It is listed in `hyperfed/finished-in`, which gives no outcome.
    Finished,
    /// The copy disappeared with no outcome seen, and may have finished.
    OutcomeUnknown,
}

impl Phase {
    pub(crate) fn has_outcome(&self) -> bool {
        matches!(self, Self::Succeeded { .. } | Self::Failed { .. })
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.has_outcome() || *self == Self::Finished
    }

    /// Whether the job must never be created again in the cluster.
    pub(crate) fn has_ended(&self) -> bool {
        self.is_finished() || *self == Self::OutcomeUnknown
    }

    /// Whether a copy may be running.
    pub(crate) fn is_active(&self) -> bool {
        matches!(self, Self::Creating { .. } | Self::Created { .. } | Self::Deleting { .. })
    }

    /// The condition's status and reason.
    fn stored_as(&self) -> (&'static str, String) {
        let unknown = |reason: &str| ("Unknown", reason.to_owned());
        match self {
            Self::Succeeded { reason } => ("True", reason.clone()),
            Self::Failed { reason } => ("False", reason.clone()),
            Self::Creating { after } => unknown(&format!("Creating:{after}")),
            Self::Deleting { after } => unknown(&format!("Deleting:{after}")),
            Self::Created { has_ttl: true } => unknown("CreatedWithTTL"),
            Self::Created { has_ttl: false } => unknown("Created"),
            Self::NotCreated => unknown("NotCreated"),
            Self::Deleted => unknown("Deleted"),
            Self::Finished => unknown("Finished"),
            Self::OutcomeUnknown => unknown("OutcomeUnknown"),
        }
    }

    fn read(status: &str, reason: &str) -> Self {
        match (status, reason.split_once(':').unwrap_or((reason, ""))) {
            ("True", _) => Self::Succeeded { reason: reason.to_owned() },
            ("False", _) => Self::Failed { reason: reason.to_owned() },
            (_, ("Creating", after)) => Self::Creating { after: after.to_owned() },
            (_, ("Deleting", after)) => Self::Deleting { after: after.to_owned() },
            (_, ("CreatedWithTTL", _)) => Self::Created { has_ttl: true },
            (_, ("Created", _)) => Self::Created { has_ttl: false },
            (_, ("NotCreated", _)) => Self::NotCreated,
            (_, ("Deleted", _)) => Self::Deleted,
            (_, ("Finished", _)) => Self::Finished,
            // An unknown reason, as from a later release, must not start the job again.
            _ => Self::OutcomeUnknown,
        }
    }
}

pub(super) fn condition_type(cluster: &str) -> String {
    format!("{cluster}{TYPE_SUFFIX}")
}

pub(super) fn cluster_of(condition: &Value) -> Option<&str> {
    condition.get("type")?.as_str()?.strip_suffix(TYPE_SUFFIX)
}

impl Run {
    pub(super) fn read(condition: &Value) -> Self {
        let text = |key| condition.get(key).and_then(Value::as_str).unwrap_or_default();
        let since = text("lastTransitionTime").parse().unwrap_or_default();
        Self { phase: Phase::read(text("status"), text("reason")), since }
    }

    /// The fields of its condition, apart from the type.
    pub(super) fn stored_fields(&self) -> Value {
        let (status, reason) = self.phase.stored_as();
        json!({"status": status, "reason": reason, "lastTransitionTime": self.since.to_string()})
    }

    pub(super) fn condition(&self, cluster: &str) -> Value {
        let mut condition = self.stored_fields();
        set(&mut condition, &["type"], condition_type(cluster).into());
        condition
    }
}

/// Whether `status.clusters` shows that the cluster got a copy.
pub(crate) fn was_propagated_to(object: &DynamicObject, cluster: &str) -> bool {
    let mut entries = get(&object.data, &["status", "clusters"]).and_then(Value::as_array).into_iter().flatten();
    entries.any(|entry| {
        let state = entry.get("status").and_then(Value::as_str).unwrap_or_default();
        entry.get("name").is_some_and(|name| name == cluster) && matches!(state, "" | "UpdateFailed" | "UpdateTimedOut")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_words_are_fixed() {
        let text = str::to_owned;
        for (phase, status, reason) in [
            (Phase::NotCreated, "Unknown", "NotCreated"),
            (Phase::Creating { after: text("41") }, "Unknown", "Creating:41"),
            (Phase::Created { has_ttl: false }, "Unknown", "Created"),
            (Phase::Created { has_ttl: true }, "Unknown", "CreatedWithTTL"),
            (Phase::Deleting { after: text("42") }, "Unknown", "Deleting:42"),
            (Phase::Deleted, "Unknown", "Deleted"),
            (Phase::Succeeded { reason: text("Created") }, "True", "Created"),
            (Phase::Failed { reason: text("Exit:1") }, "False", "Exit:1"),
            (Phase::Finished, "Unknown", "Finished"),
            (Phase::OutcomeUnknown, "Unknown", "OutcomeUnknown"),
        ] {
            assert_eq!((phase.stored_as(), Phase::read(status, reason)), ((status, text(reason)), phase));
        }
        assert!(Phase::read("Unknown", "Migrating").has_ended());
    }
}
