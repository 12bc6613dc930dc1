//! The cluster that the inputs describe.

use std::collections::{BTreeMap, BTreeSet};

use hyperfed_apis::{federated_type, selector::Labels, type_config::ApiResource};
use hyperfed_validation::{Facts, Kind, Lookup, Owner, OwnerKey};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::objects::{Identity, Object};

const KUEUE: &str = "kueue.x-k8s.io";
const KUBEFED: &str = "core.kubefed.io";

/// Of two objects with one name the later counts, as after `kubectl apply`.
#[derive(Default)]
pub(super) struct Lookups<'a> {
    local_queues: BTreeMap<(&'a str, &'a str), String>,
    cluster_queues: BTreeMap<&'a str, Vec<String>>,
    check_controllers: BTreeMap<&'a str, String>,
    namespaces: BTreeMap<&'a str, Labels>,
    /// By the group and then the kind of the federated type.
    targets: BTreeMap<String, BTreeMap<String, ApiResource>>,
    federated_clusters: BTreeMap<&'a str, Labels>,
    kubefed_clusters: BTreeMap<&'a str, Labels>,
    /// `None` if no input is a FederatedNamespace.
    federated_namespaces: Option<BTreeSet<&'a str>>,
    stranger: Option<Owner>,
}

impl<'a> Lookups<'a> {
    pub(super) fn among(objects: &[&'a Object]) -> Self {
        let stranger = serde_json::from_value(json!({"metadata": {"uid": "unknown without a cluster"}})).ok();
        let mut lookups = Self { stranger, ..Self::default() };
        for config in federated_type::default_configs().into_iter().chain(federated_type::job_configs()) {
            lookups.add_type(config.spec.federated_type, config.spec.target_type);
        }
        objects.iter().for_each(|object| lookups.add(object));
        lookups
    }

    fn add(&mut self, object: &'a Object) {
        let Identity { kind, namespace, name, .. } = &object.identity;
        let labels = || at(object, "/metadata/labels");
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
            ("", "Namespace") => _ = self.namespaces.insert(name, labels()),
            (KUBEFED, "FederatedTypeConfig") => {
                if let (Some(federated), Some(target)) =
                    (at(object, "/spec/federatedType"), at(object, "/spec/targetType"))
                {
                    self.add_type(federated, target);
                }
            }
            (KUBEFED, "FederatedCluster") => _ = self.federated_clusters.insert(name, labels()),
            (KUBEFED, "KubeFedCluster") => _ = self.kubefed_clusters.insert(name, labels()),
            (_, "FederatedNamespace") => {
                self.federated_namespaces.get_or_insert_default().extend((name == namespace).then_some(name.as_str()));
            }
            _ => {}
        }
    }

    fn add_type(&mut self, federated: ApiResource, target: ApiResource) {
        self.targets.entry(federated.group).or_default().insert(federated.kind, target);
    }

    fn target(&self, group: &str, kind: &str) -> Option<&ApiResource> {
        self.targets.get(group)?.get(kind)
    }

    pub(super) fn rules_for(&self, object: &Identity) -> Option<&'static Kind> {
        let federated = || self.target(object.group(), &object.kind).map(|_| Kind::federated());
        Kind::of(&object.api_version, &object.kind).or_else(federated).filter(|_| object.has_kind())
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

    fn target_type(&self, group: &str, kind: &str) -> Lookup<Option<ApiResource>> {
        Ok(self.target(group, kind).cloned())
    }

    fn members(&self) -> Option<BTreeMap<String, Labels>> {
        // A FederatedCluster counts over a KubeFedCluster of its name.
        let both = self.kubefed_clusters.iter().chain(&self.federated_clusters);
        let members = BTreeMap::from_iter(both.map(|(name, labels)| (name.to_string(), labels.clone())));
        (!members.is_empty()).then_some(members)
    }

    fn is_federated(&self, namespace: &str) -> Option<bool> {
        self.federated_namespaces.as_ref().map(|federated| federated.contains(namespace))
    }

    /// Only a cluster knows UIDs. A missing owner would be a fault, but one with another UID just ends the search.
    fn owner(&self, _key: &OwnerKey) -> Lookup<Option<&Owner>> {
        Ok(self.stranger.as_ref())
    }
}
