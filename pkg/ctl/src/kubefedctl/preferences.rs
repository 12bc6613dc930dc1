//! Reading ReplicaSchedulingPreferences, invalid ones too.

use hyperfed_apis::scheduling::{ReplicaSchedulingPreference, SchedulingStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, ListParams},
};
use serde::Deserialize;
use serde_json::Value;

use super::{call::found, session::Session};

pub(super) struct Preference {
    pub(super) object: DynamicObject,
    pub(super) target_kind: String,
    pub(super) total: i64,
    pub(super) status: SchedulingStatus,
}

impl Preference {
    fn new(object: DynamicObject) -> Self {
        let field = |pointer| object.data.pointer(pointer).unwrap_or(&Value::Null);
        Self {
            target_kind: field("/spec/targetKind").as_str().unwrap_or_default().to_owned(),
            total: field("/spec/totalReplicas").as_i64().unwrap_or_default(),
            status: SchedulingStatus::deserialize(field("/status")).unwrap_or_default(),
            object,
        }
    }

    /// Its only condition, unless that is True.
    pub(super) fn failure(&self) -> Option<&Condition> {
        self.status.conditions.first().filter(|condition| condition.status != "True")
    }

    pub(super) fn failure_reason(&self) -> Option<&str> {
        self.failure().map(|condition| condition.reason.as_str())
    }
}

/// The preferences of one namespace, or with `None` of all.
pub(super) async fn list(session: &Session, namespace: Option<&str>) -> anyhow::Result<Vec<Preference>> {
    let (client, resource) = (session.hub.client.clone(), ApiResource::erase::<ReplicaSchedulingPreference>(&()));
    let api: Api<DynamicObject> = match namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, &resource),
        None => Api::all_with(client, &resource),
    };
    let all = found("list the ReplicaSchedulingPreferences", api.list(&ListParams::default())).await?;
    Ok(all.into_iter().flatten().map(Preference::new).collect())
}

/// The preferences that this control plane acts on.
pub(super) async fn in_scope(session: &Session) -> anyhow::Result<Vec<Preference>> {
    list(session, only_namespace(session).await?).await
}

/// The one namespace that this control plane acts on, if its scope is Namespaced.
pub(super) async fn only_namespace(session: &Session) -> anyhow::Result<Option<&str>> {
    let config = session.config_in(&session.namespace).await?;
    Ok(config.as_ref().is_some_and(is_namespaced).then_some(&session.namespace))
}

/// Whether a KubeFedConfig has Namespaced scope, whatever else it holds.
fn is_namespaced(config: &DynamicObject) -> bool {
    config.data.pointer("/spec/scope").is_some_and(|scope| scope == "Namespaced")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_retired_feature_gate_does_not_hide_the_scope() {
        let gates = json!([{"name": "FederatedIngress", "configuration": "Disabled"}]);
        for (scope, expected) in [("Namespaced", true), ("Cluster", false)] {
            let config = json!({"metadata": {}, "spec": {"scope": scope, "featureGates": gates}});
            assert_eq!(super::is_namespaced(&serde_json::from_value(config).unwrap()), expected, "{scope}");
        }
    }
}
