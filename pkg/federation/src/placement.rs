//! Which clusters get a copy.

use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
};

use hyperfed_apis::{
    StringEnum,
    cluster::Taint,
    selector::{BadSelector, Labels, Selector},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;

/// Their FederatedNamespaces limit where their contents go, but the Namespaces themselves are never propagated.
#[doc(hidden)]
pub const SYSTEM_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// Whether it is one of [`SYSTEM_NAMESPACES`] or the control plane's own. The controller neither writes such a
/// Namespace nor reports on its FederatedNamespace.
#[doc(hidden)]
pub fn is_system_namespace(name: &str, control_plane: Option<&str>) -> bool {
    SYSTEM_NAMESPACES.contains(&name) || control_plane == Some(name)
}

/// Whether a cluster has a copy already. A NoSchedule taint keeps out only new copies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CopyPresence {
    /// It has none.
    Absent,
    /// It has one.
    Present,
}

/// `spec.placement`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    clusters: Option<Vec<Named>>,
    cluster_selector: Option<LabelSelector>,
    tolerations: Option<Vec<Toleration>>,
    number_of_clusters: Option<i64>,
}

impl Hash for Placement {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let selector = self.cluster_selector.as_ref().map(|it| serde_json::json!(it));
        (&self.clusters, selector, &self.tolerations, self.number_of_clusters).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Hash, Deserialize)]
struct Named {
    name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Deserialize)]
#[serde(default)]
struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
}

impl Toleration {
    fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect.as_str())
            && match &*self.operator {
                "Exists" => self.key.is_empty() || self.key == taint.key,
                "Equal" | "" => self.key == taint.key && self.value == taint.value,
                _ => false,
            }
    }
}

impl Placement {
    /// The clusters that it lists by name, registered or not; `None` if it has no list, and so the selector decides.
    pub fn named(&self) -> Option<BTreeSet<&str>> {
        self.clusters.as_ref().map(|named| named.iter().map(|each| each.name.as_str()).collect())
    }

    /// Whether it has a selector and no list of names, which would take precedence.
    pub fn depends_on_labels(&self) -> bool {
        self.clusters.is_none() && self.cluster_selector.is_some()
    }

    /// Its selector, if that is valid and decides.
    #[doc(hidden)]
    pub fn selector(&self) -> Option<Selector> {
        self.cluster_selector.as_ref().filter(|_| self.depends_on_labels())?.try_into().ok()
    }

    /// How many of the selected clusters run the job; `None` if all do. Only 1 is valid, and only for a job.
    #[doc(hidden)]
    pub fn number_of_clusters(&self) -> Option<i64> {
        self.number_of_clusters
    }

    pub(crate) fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().flatten().any(|each| each.tolerates(taint))
    }

    /// The given clusters that it lists by name or, if it has no list, that its selector matches.
    pub fn select<'a>(
        &self,
        clusters: impl Iterator<Item = (&'a str, &'a Labels)>,
    ) -> Result<BTreeSet<&'a str>, BadSelector> {
        match self.named() {
            Some(named) => Ok(clusters.map(|(name, _)| name).filter(|name| named.contains(name)).collect()),
            None => self.select_by_labels(clusters),
        }
    }

    /// The given clusters that its selector matches, ignoring any list of names.
    pub fn select_by_labels<'a>(
        &self,
        clusters: impl Iterator<Item = (&'a str, &'a Labels)>,
    ) -> Result<BTreeSet<&'a str>, BadSelector> {
        let Some(selector) = self.cluster_selector.as_ref().map(Selector::try_from).transpose()? else {
            return Ok(BTreeSet::new());
        };
        Ok(clusters.filter(|(_, labels)| selector.matches(labels)).map(|(name, _)| name).collect())
    }
}
