//! What the caller has read from a live cluster. It answers look-ups, and is not checked.

use hyperfed_validation::rules::MISSING_QUEUE;
use serde_json::Value;

use crate::{
    diagnostic::Diagnostic,
    input::objects::{Identity, Object},
};

/// The objects of a live cluster.
#[derive(Debug, Default)]
pub struct Cluster {
    /// Each has its `apiVersion` and `kind`.
    pub objects: Vec<Value>,
    /// What the user may not list.
    pub forbidden: Vec<Forbidden>,
}

/// A kind whose objects are unknown.
#[derive(Debug)]
pub struct Forbidden {
    /// As in a manifest.
    pub kind: &'static str,
    /// `None` for a kind that is listed only in the whole cluster.
    pub namespace: Option<String>,
}

impl Cluster {
    /// The objects for look-ups. Those assume that a kind's list is complete, so a kind is left out if some of its
    /// objects, or of those that it depends on, are forbidden.
    pub(crate) fn known_objects(&self) -> Vec<Object> {
        let is_forbidden = |kind| self.forbidden.iter().any(|each| each.kind == kind);
        let is_in_cohort = |object: &Value| {
            ["/spec/cohortName", "/spec/cohort"].iter().any(|pointer| object.pointer(pointer).is_some())
        };
        // A queue may borrow from a Cohort that cannot be seen.
        let is_quota_unknown = is_forbidden("Cohort") && self.objects.iter().any(is_in_cohort);
        let mut objects = Vec::from_iter(self.objects.iter().map(object));
        objects.retain(|object| match object.identity.kind.as_str() {
            "ClusterQueue" => !is_quota_unknown,
            "FederatedNamespace" => !is_forbidden("FederatedNamespace"),
            _ => true,
        });
        objects
    }

    /// Whether a finding rests on LocalQueues that could not be listed.
    pub(crate) fn cannot_confirm(&self, diagnostic: &Diagnostic, namespace: &str) -> bool {
        let hides_queues = |each: &Forbidden| each.kind == "LocalQueue" && each.namespace.as_deref() == Some(namespace);
        diagnostic.rule == MISSING_QUEUE && self.forbidden.iter().any(hides_queues)
    }
}

fn object(value: &Value) -> Object {
    let text = |pointer| value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let identity = Identity {
        api_version: text("/apiVersion"),
        kind: text("/kind"),
        namespace: text("/metadata/namespace"),
        name: text("/metadata/name"),
    };
    Object { identity, allowed_rules: String::new(), json: value.to_string() }
}
