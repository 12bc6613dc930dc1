//! A federated object of any type.

use std::collections::{BTreeMap, BTreeSet};

use hyperfed_apis::{
    Scope,
    cluster::{Taint, TaintEffect},
    names::group_and_version,
    selector::{Labels, Selector},
    type_config::ApiResource,
};
use hyperfed_jobs::{
    descriptor::JobDescriptor,
    kueue,
    status::{self, condition},
};
use kube::{ResourceExt, core::DynamicObject};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    jobs::{self, backup::Backup, shared},
    json::get,
    labels,
    overrides::{ClusterOverrides, Overrides, REPLICAS_PATH, applying_to},
    placement::{CopyPresence, Placement},
    replicas::stored,
    versions::Hashes,
};

/// A federated object, with its spec parsed and its stored replica plan applied.
pub struct Federated<'a> {
    pub(crate) object: &'a DynamicObject,
    pub(crate) target: &'a ApiResource,
    /// `None` if the target is not a job kind.
    pub(crate) job: Option<&'static JobDescriptor>,
    pub(crate) template: Option<&'a Value>,
    pub(crate) overrides: Overrides,
    pub(crate) retain_replicas: bool,
    /// `spec.placement`.
    pub placement: Placement,
    /// The hashes of its template and overrides.
    pub hashes: Hashes,
}

#[derive(Deserialize)]
struct Root {
    spec: Option<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    placement: Option<Placement>,
    overrides: Option<Vec<ClusterOverrides>>,
    retain_replicas: Option<bool>,
}

impl<'a> Federated<'a> {
    /// Parses the spec. This fails only for an object that the generated CRD's schema would have refused.
    pub fn new(object: &'a DynamicObject, target: &'a ApiResource) -> Result<Self, String> {
        Self::read(object, target).map_err(|(field, cause)| format!("{field} cannot be read: {cause}"))
    }

    /// As [`Self::new`], but the error is the path of the bad field and the cause.
    pub fn read(object: &'a DynamicObject, target: &'a ApiResource) -> Result<Self, (String, String)> {
        Self::parse(object, target).map_err(|error| (error.path().to_string(), error.inner().to_string()))
    }

    /// As [`Self::read`], with the path of the field as data.
    #[doc(hidden)]
    pub fn parse(
        object: &'a DynamicObject,
        target: &'a ApiResource,
    ) -> Result<Self, serde_path_to_error::Error<serde_json::Error>> {
        // Tracking the path copies every key, so it is done only after a failure.
        let Root { spec } =
            Root::deserialize(&object.data).or_else(|_| serde_path_to_error::deserialize(&object.data))?;
        let spec = match stored::planned_spec(object, target) {
            Some(planned) => serde_path_to_error::deserialize(planned)?,
            None => spec.unwrap_or_default(),
        };
        let template = get(&object.data, &["spec", "template"]).filter(|template| !template.is_null());
        Ok(Self {
            object,
            target,
            job: jobs::descriptor(target),
            template,
            hashes: Hashes::of(template, spec.overrides.as_deref()),
            overrides: Overrides::new(spec.overrides.unwrap_or_default()),
            retain_replicas: spec.retain_replicas.unwrap_or_default(),
            placement: spec.placement.unwrap_or_default(),
        })
    }

    /// `spec.overrides`.
    pub fn overrides(&self) -> &[ClusterOverrides] {
        &self.overrides.entries
    }

    /// The valid selectors in its placement and its overrides.
    pub(crate) fn cluster_selectors(&self) -> Vec<Selector> {
        let of_overrides = self.overrides().iter().filter_map(|entry| Selector::try_from(entry.selector()?).ok());
        self.placement.selector().into_iter().chain(of_overrides).collect()
    }

    /// Whether the federated object is being deleted.
    pub fn is_deleted(&self) -> bool {
        self.object.metadata.deletion_timestamp.is_some()
    }

    /// Whether `status.observedGeneration` is the current generation.
    pub(crate) fn is_observed(&self) -> bool {
        get(&self.object.data, &["status", "observedGeneration"]).and_then(Value::as_i64)
            == self.object.metadata.generation
    }

    /// Whether its copies are jobs, which run once.
    pub fn is_job(&self) -> bool {
        self.job.is_some_and(jobs::runs_once) || self.is_once()
    }

    /// Whether it is a job that runs in one cluster. The binding counts too, in case the CRD is rolled back to one that
    /// prunes `numberOfClusters`.
    pub(crate) fn is_once(&self) -> bool {
        let is_bound = || status::find_condition(&self.object.data, condition::BOUND).is_some();
        self.job.is_some() && (self.placement.number_of_clusters().is_some() || is_bound())
    }

    /// What marks a copy as this object's: its UID and, after a rerun, the number of the attempt.
    pub(crate) fn stamp(&self) -> Option<String> {
        let (uid, attempt) = (self.object.uid()?, status::attempt(&self.object.data));
        Some(if attempt > 1 { format!("{uid}/{attempt}") } else { uid })
    }

    /// Whether the job has been rerun, and the copy is not of the current attempt.
    pub(crate) fn supersedes(&self, copy: &DynamicObject) -> bool {
        status::attempt(&self.object.data) > 1 && labels::hub_uid(copy) != self.stamp().as_deref()
    }

    /// A hash of everything that a new copy is rendered from.
    pub(crate) fn digest(&self) -> String {
        self.hashes.combined_with((self.stamp(), self.carries_annotations(None)))
    }

    /// Whether the template names a Kueue queue. A member may still give the copy its default one.
    pub(crate) fn names_queue(&self) -> bool {
        self.template.and_then(|template| get(template, &["metadata", "labels", kueue::QUEUE_NAME])).is_some()
    }

    /// For a job, the clusters that the annotation [`jobs::FINISHED_IN`] lists.
    pub fn finished_in(&self) -> BTreeSet<&str> {
        let list = self
            .object
            .annotations()
            .get(jobs::FINISHED_IN)
            .filter(|_| self.is_job() && !Backup::is_clone(self.object));
        list.into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect()
    }

    /// Whether a selected cluster with these taints should have a copy.
    pub fn tolerates(&self, taints: &[Taint], copy: CopyPresence) -> bool {
        // A Namespace ignores taints, since the objects that tolerate them need it.
        if self.is("", "Namespace") {
            return true;
        }
        let holds_data = self.is("", "PersistentVolumeClaim") || self.is("", "PersistentVolume");
        let may_stay = |taint: &Taint| holds_data || taint.effect == TaintEffect::NoSchedule;
        taints.iter().all(|taint| self.placement.tolerates(taint) || (copy == CopyPresence::Present && may_stay(taint)))
    }

    /// The replica plan that is in force: each cluster that the placement names and an override gives replicas.
    pub fn shares(&self) -> BTreeMap<&str, i64> {
        let placed = self.placement.named().unwrap_or_default();
        let own = self.overrides().iter().filter(|own| placed.contains(own.cluster()));
        own.filter_map(|own| Some((own.cluster(), own.replicas()?))).collect()
    }

    /// The replicas of a cluster's copy, from an override or else from the template.
    #[doc(hidden)]
    pub fn replicas_in(&self, cluster: &str, labels: &Labels) -> i64 {
        let applying = applying_to(self.overrides(), cluster, labels).unwrap_or_default();
        let own = applying.iter().rev().find_map(|&at| self.overrides().get(at)?.replicas());
        own.unwrap_or_else(|| self.template_replicas())
    }

    /// The template's `spec.replicas`, which defaults to 1.
    pub fn template_replicas(&self) -> i64 {
        self.template.and_then(|template| template.pointer(REPLICAS_PATH)?.as_i64()).unwrap_or(1)
    }

    pub(crate) fn has_true_annotation(&self, annotation: &str) -> bool {
        self.object.annotations().get(annotation).is_some_and(|value| value == "true")
    }

    /// Whether a copy gets the template's annotations. A job's copy does by default, since Kueue acts on them.
    pub(crate) fn carries_annotations(&self, live: Option<&DynamicObject>) -> bool {
        match self.object.annotations().get(labels::PROPAGATE_ANNOTATIONS).map(String::as_str) {
            Some("true") => true,
            Some("false") => false,
            _ => self.job.is_some() && !live.is_some_and(shared::was_made_without_annotations),
        }
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.target.group == group && self.target.kind == kind
    }

    /// The reason and message of a warning for each part of the template that copies do not get.
    pub fn dropped_fields(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let has = |pointer| match self.template.and_then(|template| template.pointer(pointer)) {
            Some(Value::Object(fields)) => !fields.is_empty(),
            Some(Value::Array(items)) => !items.is_empty(),
            _ => false,
        };
        let annotations = (has("/metadata/annotations") && !self.carries_annotations(None)).then_some((
            "AnnotationsNotSupported",
            "the template's annotations are left out unless this object has hyperfed/propagate-annotations: \"true\"",
        ));
        let finalizers =
            has("/metadata/finalizers").then_some(("FinalizersNotSupported", "the template's finalizers are left out"));
        annotations.into_iter().chain(finalizers)
    }

    /// Fails unless the copy's `apiVersion` is a version of the target's group.
    pub fn check_api_version(&self, copy: &Value) -> Result<(), String> {
        let api_version = copy.get("apiVersion").and_then(Value::as_str).unwrap_or_default();
        let (group, version) = group_and_version(api_version);
        let is_version = !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if group == self.target.group && is_version {
            return Ok(());
        }
        Err(format!(
            "apiVersion {api_version:?} is not a version of the target's group, as {} is",
            self.target.api_version()
        ))
    }

    /// A new copy before its overrides; `None` if the template or its metadata is not an object.
    pub fn start_from_template(&self) -> Option<Value> {
        let mut copy = self.template.map_or(Some(Map::new()), |template| template.as_object().cloned())?;
        let target = self.target;
        copy.insert("kind".to_owned(), target.kind.as_str().into());
        copy.entry("apiVersion").or_insert_with(|| target.api_version().into());
        let mut metadata = match copy.remove("metadata") {
            Some(Value::Object(metadata)) => metadata,
            None | Some(Value::Null) => Map::new(),
            Some(_) => return None,
        };
        let annotations = metadata.remove("annotations").filter(|_| self.carries_annotations(None));
        ["finalizers", "namespace", "resourceVersion", "uid"].iter().for_each(|key| _ = metadata.remove(*key));
        metadata.extend(annotations.map(|annotations| ("annotations".to_owned(), annotations)));
        metadata.insert("name".to_owned(), self.object.name_any().into());
        if target.scope == Scope::Namespaced {
            metadata.insert("namespace".to_owned(), self.object.namespace().into());
        }
        copy.insert("metadata".to_owned(), metadata.into());
        Some(copy.into())
    }
}
