//! The cluster that the inputs describe.

use std::collections::BTreeMap;

use hyperfed_apis::selector::Labels;
use hyperfed_validation::{Facts, KINDS, Kind, Lookup, Owner, OwnerKey};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::objects::{Identity, Object};

const KUEUE: &str = "kueue.x-k8s.io";

/// Of two objects with one name the later counts, as after `kubectl apply`.
#[derive(Default)]
pub(super) struct Lookups<'a> {
    local_queues: BTreeMap<(&'a str, &'a str), String>,
    cluster_queues: BTreeMap<&'a str, Vec<String>>,
    check_controllers: BTreeMap<&'a str, String>,
    namespaces: BTreeMap<&'a str, Labels>,
    stranger: Option<Owner>,
}

impl<'a> Lookups<'a> {
    pub(super) fn among(objects: &[&'a Object]) -> Self {
        let stranger = serde_json::from_value(json!({"metadata": {"uid": "unknown without a cluster"}})).ok();
        let mut lookups = Self { stranger, ..Self::default() };
        objects.iter().for_each(|object| lookups.add(object));
        lookups
    }

    fn add(&mut self, object: &'a Object) {
        let Identity { kind, namespace, name, .. } = &object.identity;
        match (object.identity.group(), kind.as_str()) {
            (KUEUE, "LocalQueue") => _ = self.local_queues.insert((namespace, name), at(object, "/spec/clusterQueue")),
            (KUEUE, "ClusterQueue") => {
                let strategy: Vec<Value> = at(object, "/spec/admissionChecksStrategy/admissionChecks");
                let mut checks =
                    Vec::from_iter(strategy.iter().filter_map(|check| Some(check.get("name")?.as_str()?.into())));
                // v1beta1 only.
                checks.extend(at::<Vec<String>>(object, "/spec/admissionChecks"));
                self.cluster_queues.insert(name, checks);
            }
            (KUEUE, "AdmissionCheck") => _ = self.check_controllers.insert(name, at(object, "/spec/controllerName")),
            ("", "Namespace") => _ = self.namespaces.insert(name, at(object, "/metadata/labels")),
            _ => {}
        }
    }

    pub(super) fn rules_for(&self, object: &Identity) -> Option<&'static Kind> {
        KINDS.iter().find(|entry| entry.api_version == object.api_version && entry.kind == object.kind)
    }
}

/// An object with a malformed field still exists.
fn at<T: DeserializeOwned + Default>(object: &Object, pointer: &str) -> T {
    let whole: Value = serde_json::from_str(&object.json).unwrap_or_default();
    whole.pointer(pointer).and_then(|field| T::deserialize(field).ok()).unwrap_or_default()
}

impl Facts for Lookups<'_> {
    fn local_queue(&self, namespace: &str, name: &str) -> Lookup<Option<String>> {
        Ok(self.local_queues.get(&(namespace, name)).cloned())
    }

    fn admission_checks(&self, cluster_queue: &str) -> Lookup<Vec<String>> {
        Ok(self.cluster_queues.get(cluster_queue).cloned().unwrap_or_default())
    }

    fn check_controller(&self, admission_check: &str) -> Lookup<Option<String>> {
        Ok(self.check_controllers.get(admission_check).cloned())
    }

    fn namespace_labels(&self, namespace: &str) -> Lookup<Labels> {
        Ok(self.namespaces.get(namespace).cloned().unwrap_or_default())
    }

    /// Only a cluster knows UIDs. A missing owner would be a fault, but one with another UID just ends the search.
    fn owner(&self, _key: &OwnerKey) -> Lookup<Option<&Owner>> {
        Ok(self.stranger.as_ref())
    }
}
