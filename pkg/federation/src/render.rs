//! Building a copy: the template, retained fields, overrides, hyperfed's own metadata, then Kueue's part of a job.

use std::collections::BTreeSet;

use hyperfed_apis::selector::Labels;
use kube::{ResourceExt, core::DynamicObject};
use serde_json::{Value, json};

use crate::{
    jobs::shared::{self, Annotate},
    json::{get, get_mut, set},
    labels::{HUB_UID, MANAGED, ORIGIN, OWN_ANNOTATIONS, OWN_LABELS},
    object::Federated,
    overrides,
    retain::{retain, retain_after_overrides},
    status::{ClusterState, PropagationError},
};

/// The Deployment controller would put these back at once, and each round would look like drift.
const DEPLOYMENT_ANNOTATIONS: &str = "deployment.kubernetes.io/";

/// What a copy is rendered from, besides the federated object.
pub(crate) struct RenderOptions<'a> {
    pub(crate) cluster: &'a str,
    /// The cluster's, if they are known.
    pub(crate) labels: Option<&'a Labels>,
    pub(crate) live: Option<&'a DynamicObject>,
    /// `None` for an unchanged copy that KubeFed wrote, so that migrating from KubeFed rewrites nothing.
    pub(crate) origin: Option<&'a str>,
    /// Whether every live label came from the hub. That is so for KubeFed's copies, since it removed all others.
    pub(crate) owns_every_label: bool,
}

impl<'a> RenderOptions<'a> {
    pub(crate) fn new_copy(cluster: &'a str, labels: Option<&'a Labels>, origin: Option<&'a str>) -> Self {
        Self { cluster, labels, live: None, origin, owns_every_label: false }
    }
}

fn keys(object: &Value, field: &str) -> Vec<String> {
    get(object, &["metadata", field])
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|map| map.keys().cloned())
        .collect()
}

fn recorded<'a>(live: &'a DynamicObject, annotation: &str) -> BTreeSet<&'a str> {
    live.annotations().get(annotation).into_iter().flat_map(|list| list.split(',')).collect()
}

/// Adds the live entries that the object lacks and `keep` accepts.
fn keep_entries(object: &mut Value, field: &str, live: &Labels, keep: impl Fn(&str) -> bool) {
    for (key, value) in live.iter().filter(|(key, _)| keep(key)) {
        if object.get("metadata").and_then(|metadata| metadata.get(field)?.get(key)).is_none() {
            set(object, &["metadata", field, key], value.as_str().into());
        }
    }
}

/// The kind, the name and the namespace, which no override may change.
pub(crate) fn identity(copy: &Value) -> [Option<Value>; 3] {
    [&["kind"][..], &["metadata", "name"], &["metadata", "namespace"]].map(|at| get(copy, at).cloned())
}

pub(crate) fn render(federated: &Federated, options: &RenderOptions) -> Result<Value, PropagationError> {
    let mut copy = federated.start_from_template().ok_or_else(|| {
        PropagationError::new(ClusterState::ComputeResourceFailed, "the template and its metadata must be objects")
    })?;
    let carries_annotations = federated.carries_annotations(options.live);
    if !carries_annotations {
        // Keep the empty map, so that an override that adds a key works here as it does in a dry run.
        get_mut(&mut copy, &["metadata", "annotations"]).into_iter().for_each(|annotations| *annotations = json!({}));
    }
    let failed = |cause: String| PropagationError::new(ClusterState::ApplyOverridesFailed, cause);
    let own_overrides = federated.overrides.for_cluster(options.cluster, options.labels).map_err(failed)?;
    let overridden = overrides::keys_written(&own_overrides, "annotations");
    let mut own_annotations = BTreeSet::from_iter(keys(&copy, "annotations"));
    if let Some(live) = options.live {
        keep_metadata(&mut copy, live, &overridden);
        retain(federated, &mut copy, &live.data);
    }

    let before = identity(&copy);
    overrides::apply(&own_overrides, &mut copy).map_err(failed)?;
    if identity(&copy) != before {
        return Err(failed("the overrides change the name, the namespace or the kind".to_owned()));
    }
    federated
        .check_api_version(&copy)
        .map_err(|cause| PropagationError::new(ClusterState::ComputeResourceFailed, cause))?;

    if let Some(live) = options.live {
        retain_after_overrides(federated, &mut copy, &live.data);
    }
    // In a job of the first release, a list of annotations would mean that it carries the template's too.
    if carries_annotations || federated.job.is_none() || !options.live.is_some_and(shared::was_made_without_annotations)
    {
        own_annotations.extend(overridden);
    }
    add_managed_metadata(&mut copy, options, own_annotations);
    if let Some(kind) = federated.job {
        let annotate = if options.origin.is_some() { Annotate::Yes } else { Annotate::No };
        shared::merge_into(kind, &mut copy, options.live, annotate);
    }
    if let Some(stamp) = options.origin.and(federated.stamp()) {
        set(&mut copy, &["metadata", "annotations", HUB_UID], stamp.into());
    }
    Ok(copy)
}

/// An annotation that an override still writes is kept too, since the override may replace it.
fn keep_metadata(copy: &mut Value, live: &DynamicObject, overridden: &[String]) {
    let mut ours = recorded(live, OWN_ANNOTATIONS);
    ours.retain(|key| overridden.iter().all(|each| each != key));
    keep_entries(copy, "annotations", live.annotations(), |key| !ours.contains(key) && !key.starts_with("hyperfed/"));
    if !live.finalizers().is_empty() {
        set(copy, &["metadata", "finalizers"], json!(live.finalizers()));
    }
    let mut owners = copy.pointer("/metadata/ownerReferences").and_then(Value::as_array).cloned().unwrap_or_default();
    for owner in live.owner_references() {
        if !owners.iter().any(|each| each.get("uid").is_some_and(|uid| *uid == owner.uid)) {
            owners.push(json!(owner));
        }
    }
    if !owners.is_empty() {
        set(copy, &["metadata", "ownerReferences"], owners.into());
    }
}

fn add_managed_metadata(copy: &mut Value, options: &RenderOptions, own_annotations: BTreeSet<String>) {
    let own_labels = keys(copy, "labels");
    if let Some(live) = options.live {
        let ours = recorded(live, OWN_LABELS);
        keep_entries(copy, "labels", live.labels(), |key| !options.owns_every_label && !ours.contains(key));
        keep_entries(copy, "annotations", live.annotations(), |key| key.starts_with(DEPLOYMENT_ANNOTATIONS));
        // Last, so that no override of /metadata can make the update unconditional.
        set(copy, &["metadata", "resourceVersion"], live.resource_version().into());
    }
    set(copy, &["metadata", "labels", MANAGED], "true".into());
    let Some(origin) = options.origin else { return };
    let annotations = [
        (ORIGIN, origin.to_owned()),
        (OWN_LABELS, own_labels.join(",")),
        (OWN_ANNOTATIONS, Vec::from_iter(own_annotations).join(",")),
    ];
    for (annotation, value) in annotations.into_iter().filter(|(_, value)| !value.is_empty()) {
        set(copy, &["metadata", "annotations", annotation], value.into());
    }
}
