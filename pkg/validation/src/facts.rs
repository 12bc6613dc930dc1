//! What rules may ask about the cluster.

use std::{collections::BTreeMap, sync::Arc};

use hyperfed_apis::{selector::Labels, type_config::ApiResource};
use hyperfed_federation::placement::Placement;
use serde::Deserialize;

use crate::{
    object::Metadata,
    quota_facts::{Presence, QuotaFacts},
    runtime_facts::{RuntimeKey, TrainingRuntime},
};

/// The answer to a question about the cluster, or the reason that there is none.
pub type Lookup<T> = Result<T, Unanswered>;

/// Why a question about the cluster has no answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Unanswered {
    /// It cannot be answered; the request is refused with this explanation.
    Failed(String),
    /// The answer must be fetched first. The rules stop, and run again once the [`Facts`] have it.
    Fetch(Wanted),
}

/// Something that is read from the API server for one review.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// The metadata of an owner.
    Owner(OwnerKey),
    /// The labels of the Namespace of this name.
    Namespace(String),
}

/// Where an owner is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OwnerKey {
    /// The group and version.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// The plural in URLs. Unknown for an external framework.
    pub resource: Option<&'static str>,
    /// The namespace, which is the job's.
    pub namespace: String,
    /// The name, as the job's author wrote it: not safe to put in a URL unescaped.
    pub name: String,
}

/// What rules read of an owner. It deserialises from the object or its PartialObjectMetadata.
#[derive(Deserialize)]
pub struct Owner {
    #[serde(deserialize_with = "crate::view::deserialize")]
    pub(crate) metadata: Metadata,
}

/// The cluster as far as rules ask about it. No method may block. The defaults describe an empty cluster.
pub trait Facts {
    /// The ClusterQueue that a LocalQueue points at; `None` if there is no such LocalQueue.
    fn local_queue(&self, _namespace: &str, _name: &str) -> Lookup<Option<String>> {
        Ok(None)
    }

    /// The names of a ClusterQueue's AdmissionChecks; none if there is no such ClusterQueue.
    fn admission_checks(&self, _cluster_queue: &str) -> Lookup<Vec<String>> {
        Ok(Vec::new())
    }

    /// The `controllerName` of an AdmissionCheck; `None` if there is no such check.
    fn check_controller(&self, _admission_check: &str) -> Lookup<Option<String>> {
        Ok(None)
    }

    /// A Namespace's labels, or at least those that the namespace selector reads.
    fn namespace_labels(&self, _namespace: &str) -> Lookup<Labels> {
        Ok(Labels::new())
    }

    /// An owner; `None` if it does not exist.
    fn owner(&self, _key: &OwnerKey) -> Lookup<Option<&Owner>> {
        Ok(None)
    }

    /// The type that a federated kind propagates; `None` if no type config names the kind.
    fn target_type(&self, _group: &str, _kind: &str) -> Lookup<Option<ApiResource>> {
        Ok(None)
    }

    /// The labels of each member cluster, by name; `None` if they are not known.
    fn members(&self) -> Option<BTreeMap<String, Labels>> {
        None
    }

    /// Whether a namespace has its FederatedNamespace; `None` if that is not known.
    fn is_federated(&self, _namespace: &str) -> Option<bool> {
        None
    }

    /// The placement of a namespace's FederatedNamespace; `None` if it has none, or that is not known.
    #[doc(hidden)]
    fn namespace_placement(&self, _namespace: &str) -> Option<Placement> {
        None
    }

    /// The control plane's own namespace; `None` if it is not known.
    #[doc(hidden)]
    fn system_namespace(&self) -> Option<&str> {
        None
    }

    /// Whether a LocalQueue that [`Self::local_queue`] does not find is known not to exist.
    #[doc(hidden)]
    fn knows_local_queues(&self) -> bool {
        true
    }

    /// The objects that decide whether Kueue can admit a job; `None` if they are not known.
    #[doc(hidden)]
    fn quotas(&self) -> Option<&dyn QuotaFacts> {
        None
    }

    /// The runtime that a TrainJob names. `Absent` refuses the job, so it must be certain.
    #[doc(hidden)]
    fn training_runtime(&self, _key: &RuntimeKey) -> Presence<Arc<TrainingRuntime>> {
        Presence::Unknown
    }
}

/// A cluster with no queues, no owners and no labels on its namespaces.
pub struct EmptyCluster;

impl Facts for EmptyCluster {}
