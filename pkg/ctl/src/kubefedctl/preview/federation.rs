//! Everything besides a federated object that decides about its copies.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, anyhow, ensure};
use hyperfed_apis::{cluster::Taint, selector::Labels};
use hyperfed_federation::sync::NamespacePlacement;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::{Api, ResourceExt, api::DynamicObject};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Options,
    manifest::Manifest,
    object::{Object, read_object},
};
use crate::kubefedctl::{
    call::{self, cannot, try_call},
    enabled::EnabledType,
    membership::cluster_kinds,
    session::Session,
};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Cluster {
    pub(super) labels: Labels,
    pub(super) taints: Vec<Taint>,
}

#[derive(Clone)]
pub(super) struct Federation {
    pub(super) clusters: BTreeMap<String, Cluster>,
    namespaces: BTreeMap<String, NamespacePlacement>,
    /// What a namespace without a FederatedNamespace allows.
    unfederated: NamespacePlacement,
    /// The control plane's namespace. `None` offline.
    pub(super) system_namespace: Option<String>,
    /// In Namespaced scope, the only namespace that the controller watches.
    pub(super) only_namespace: Option<String>,
    pub(super) adopts: bool,
    /// What marks a copy as this control plane's. `None` if that cannot be read.
    pub(super) origin: Option<String>,
}

impl Federation {
    /// With no hub: the manifest's cluster objects or, if it has none, the clusters that it or the user names.
    pub(super) fn offline(manifest: &Manifest, named: Option<&str>) -> Self {
        let names = manifest.objects.iter().flat_map(Object::named_clusters).chain(named.map(str::to_owned));
        Self {
            clusters: names.filter(|_| manifest.clusters.is_empty()).map(|name| (name, Cluster::default())).collect(),
            namespaces: BTreeMap::new(),
            unfederated: NamespacePlacement::Unrestricted,
            system_namespace: None,
            only_namespace: None,
            adopts: true,
            origin: None,
        }
    }

    /// The members and the settings. The FederatedNamespaces are added as they are needed.
    pub(super) async fn read(session: &Session) -> anyhow::Result<Self> {
        let mut clusters = BTreeMap::new();
        // In reverse, so that a FederatedCluster replaces a KubeFedCluster of its name.
        for resource in cluster_kinds(session).await?.iter().rev() {
            let api = call::objects(&session.hub.client, resource, Some(&session.namespace));
            let action = format!("list {}", resource.plural_name);
            for cluster in call::list(&api, None).await.map_err(|error| cannot(&action, &error))? {
                let taints = taints_of(&cluster).unwrap_or_default();
                clusters.insert(cluster.name_any(), Cluster { labels: cluster.labels().clone(), taints });
            }
        }
        let config = session.config_in(&session.namespace).await?;
        let setting = |pointer| config.as_ref().and_then(|config| config.data.pointer(pointer)?.as_str());
        let is_namespaced = setting("/spec/scope") == Some("Namespaced");
        Ok(Self {
            clusters,
            namespaces: BTreeMap::new(),
            unfederated: if is_namespaced {
                NamespacePlacement::Unrestricted
            } else {
                NamespacePlacement::NotFederated
            },
            system_namespace: Some(session.namespace.clone()),
            only_namespace: is_namespaced.then(|| session.namespace.clone()),
            adopts: setting("/spec/syncController/adoptResources") != Some("Disabled"),
            origin: identity(session, is_namespaced).await.map(|identity| format!("{}/{identity}", session.namespace)),
        })
    }

    /// Adds the hub's FederatedNamespaces for the namespaces of these objects.
    pub(super) async fn read_namespaces(
        &mut self,
        session: &Session,
        types: &[EnabledType],
        objects: &[Object],
    ) -> anyhow::Result<()> {
        let Some(of) = types.iter().find(|each| each.targets("Namespace")) else { return Ok(()) };
        for name in BTreeSet::from_iter(objects.iter().filter_map(Object::namespace)) {
            if let Some(stored) = read_object(session, of, Some(name), name).await? {
                self.add_namespace(&stored);
            }
        }
        Ok(())
    }

    /// Ignores any object but a FederatedNamespace that is in force.
    pub(super) fn add_namespace(&mut self, object: &Object) {
        let (name, is_deleted) = (object.body.name_any(), object.body.metadata.deletion_timestamp.is_some());
        if object.is_namespace() && object.namespace() == Some(&name) && !is_deleted {
            self.namespaces.insert(name, NamespacePlacement::Placed(object.federated().map(|it| it.placement)));
        }
    }

    pub(super) fn namespace_of(&self, object: &Object) -> &NamespacePlacement {
        match object.namespace() {
            Some(name) => self.namespaces.get(name).unwrap_or(&self.unfederated),
            None => &NamespacePlacement::Unrestricted,
        }
    }

    /// As it would be after the manifest and the changes of labels.
    pub(super) fn after(mut self, manifest: &Manifest, options: &Options) -> anyhow::Result<Self> {
        for object in &manifest.clusters {
            let name = object.name_any();
            let taints = taints_of(object).with_context(|| format!("the taints of the cluster {name} are invalid"))?;
            self.clusters.insert(name, Cluster { labels: object.labels().clone(), taints });
        }
        manifest.objects.iter().for_each(|object| self.add_namespace(object));
        let Some(name) = &options.cluster else {
            ensure!(options.labels.is_empty(), "--label needs --cluster");
            return Ok(self);
        };
        let known = Vec::from_iter(self.clusters.keys().map(String::as_str)).join(", ");
        let unknown = || anyhow!("there is no member {name:?}; the members are [{known}]");
        let labels = &mut self.clusters.get_mut(name).ok_or_else(unknown)?.labels;
        for change in &options.labels {
            match &change.value {
                Some(value) => labels.insert(change.key.clone(), value.clone()),
                None => labels.remove(&change.key),
            };
        }
        Ok(self)
    }

    /// The names of the members, or only the one that the user asked for.
    pub(super) fn names<'a>(&'a self, options: &'a Options) -> impl Iterator<Item = &'a str> {
        self.clusters.keys().map(String::as_str).filter(|name| options.cluster.as_ref().is_none_or(|it| it == name))
    }
}

fn taints_of(cluster: &DynamicObject) -> serde_json::Result<Vec<Taint>> {
    Option::deserialize(cluster.data.pointer("/spec/taints").unwrap_or(&Value::Null)).map(Option::unwrap_or_default)
}

/// The hub's identity, read from where the controller reads it.
async fn identity(session: &Session, is_namespaced: bool) -> Option<String> {
    if is_namespaced {
        try_call(session.system::<ConfigMap>().get("hyperfed-identity")).await.ok()?.data?.remove("identity")
    } else {
        try_call(Api::<Namespace>::all(session.hub.client.clone()).get_metadata("kube-system")).await.ok()?.uid()
    }
}
