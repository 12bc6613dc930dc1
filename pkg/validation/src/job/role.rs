//! One role of a job: a number of replicas of a pod template.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};

use crate::{
    Patch,
    view::{List, Scalar, Text, view},
};

/// A patch repeats the path for each change, so without limits it could dwarf the job. No job that runs is near them.
const MAX_PATCH_STEPS: usize = 1000;
const MAX_ROLE_BYTES: usize = 63;

/// Sorted, so that causes come in the same order however the manifest was written.
pub(crate) type Roles = BTreeMap<Text, Option<Role>>;

view! {
    pub(crate) struct Role {
        pub(super) replicas: Option<i32>,
        pub(super) restart_policy: Text,
        pub(super) template: Option<Box<Template>>,
    }

    pub(super) struct Template {
        pub(super) metadata: Option<TemplateMetadata>,
        spec: PodSpec,
    }

    pub(super) struct TemplateMetadata {
        pub(super) annotations: Option<PodAnnotations>,
    }

    pub(super) struct PodAnnotations {
        #[serde(rename = "kueue.x-k8s.io/podset-required-topology")]
        pub(super) required: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-preferred-topology")]
        pub(super) preferred: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-unconstrained-topology")]
        pub(super) unconstrained: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-slice-required-topology")]
        pub(super) slice: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-slice-size")]
        pub(super) size: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-slice-required-topology-constraints")]
        pub(super) layers: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/podset-group-name")]
        pub(super) group: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/pod-index-offset")]
        pub(super) index_offset: Text,
    }

    struct PodSpec {
        containers: List<Container>,
        init_containers: List<Container>,
    }

    pub(super) struct Container {
        pub(super) name: Text,
        pub(super) image: Text,
        resources: Resources,
    }

    struct Resources {
        requests: Fractions,
        limits: Fractions,
    }
}

impl Role {
    pub(super) fn count(&self) -> i32 {
        self.replicas.unwrap_or(1)
    }

    pub(super) fn containers(&self) -> &[Container] {
        self.template.as_ref().map_or(&[], |template| &template.spec.containers)
    }

    pub(super) fn annotations(&self) -> Option<&PodAnnotations> {
        self.template.as_ref()?.metadata.as_ref()?.annotations.as_ref()
    }

    /// Turns `cpu: 0.5` into `cpu: "0.5"`. A Pod takes either, but the job CRDs' schemas refuse the number.
    pub(super) fn respell_fractions(&self, replica_map: &str, name: &str, patch: &mut Patch) {
        let Some(pod) = self.template.as_ref().map(|template| &template.spec) else { return };
        for (list, containers) in [("containers", &pod.containers), ("initContainers", &pod.init_containers)] {
            for (index, Container { resources, .. }) in containers.iter().enumerate() {
                for (section, fractions) in [("requests", &resources.requests), ("limits", &resources.limits)] {
                    for (resource, amount) in &fractions.0 {
                        if name.len() > MAX_ROLE_BYTES || patch.len() >= MAX_PATCH_STEPS {
                            return;
                        }
                        let index = &index.to_string();
                        let path = ["spec", replica_map, name, "template", "spec", list, index, "resources"];
                        let path = [&path[..], &[section, resource]].concat();
                        patch.set(&path, path.len(), amount.to_string());
                    }
                }
            }
        }
    }
}

/// Of a map of quantities, only those that are JSON numbers with a fraction.
#[derive(Default)]
struct Fractions(Vec<(Text, f64)>);

impl<'de> Deserialize<'de> for Fractions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Fractions {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut quantities: A) -> Result<Self, A::Error> {
        while let Some((resource, amount)) = quantities.next_entry::<Text, Scalar>()? {
            self.0.extend(amount.as_f64().filter(|amount| amount.fract() != 0.0).map(|amount| (resource, amount)));
        }
        Ok(self)
    }
}
