//! The pod sets that Kueue sees in an AppWrapper: those that a component declares, or else those that its kind implies.

use serde_json::Value;

use super::COMPONENTS;
use crate::{
    job::{kueue::quota::workload::MAX_POD_SETS, pod_set::WrappedPodSet},
    path::{FieldPath, Segment},
    pod::view::PodTemplate,
    view::{budget, from_value},
};

/// A path from a component to a pod template, as AppWrapper writes them, and the number of pods.
type Place = (String, i64);

/// A pod set that cannot be read is left out.
pub(super) fn of(components: &[Value]) -> Vec<WrappedPodSet> {
    let places = components.iter().enumerate().flat_map(|(index, component)| {
        let places = match items(component, "/podSets") {
            [] => component.get("template").map(inferred).unwrap_or_default(),
            declared => declared.iter().filter_map(declared_place).collect(),
        };
        places.into_iter().map(move |place| (index, component, place))
    });
    // One budget for all, since every pod set may name the same large template.
    let read = || places.take(MAX_POD_SETS).filter_map(|(index, component, place)| pod_set(index, component, place));
    budget::within(|| read().collect()).unwrap_or_default()
}

fn declared_place(declared: &Value) -> Option<Place> {
    Some((declared.get("path")?.as_str()?.to_owned(), count(declared, "/replicas")))
}

fn inferred(object: &Value) -> Vec<Place> {
    let text = |key| object.get(key).and_then(Value::as_str).unwrap_or_default();
    let one = |count| vec![("template.spec.template".to_owned(), count)];
    match (text("apiVersion"), text("kind")) {
        ("v1", "Pod") => vec![("template".to_owned(), 1)],
        ("apps/v1", "Deployment" | "StatefulSet") => one(count(object, "/spec/replicas")),
        ("batch/v1", "Job") => one(parallel_pods(object)),
        ("jobset.x-k8s.io/v1alpha2", "JobSet") => {
            let jobs = items(object, "/spec/replicatedJobs").iter().enumerate().filter_map(|(index, job)| {
                let pods = parallel_pods(job.get("template")?).checked_mul(count(job, "/replicas"))?;
                Some((format!("template.spec.replicatedJobs[{index}].template.spec.template"), pods))
            });
            jobs.collect()
        }
        ("kubeflow.org/v1", "PyTorchJob") => {
            let roles = ["Master", "Worker"].into_iter().filter_map(|role| {
                let pods = count(object.pointer("/spec/pytorchReplicaSpecs")?.get(role)?, "/replicas");
                Some((format!("template.spec.pytorchReplicaSpecs.{role}.template"), pods))
            });
            roles.collect()
        }
        ("ray.io/v1", "RayCluster") => ray(object.get("spec"), "template.spec"),
        ("ray.io/v1", "RayJob") => ray(object.pointer("/spec/rayClusterSpec"), "template.spec.rayClusterSpec"),
        _ => Vec::new(),
    }
}

fn ray(cluster: Option<&Value>, path: &str) -> Vec<Place> {
    let groups = cluster.into_iter().flat_map(|cluster| items(cluster, "/workerGroupSpecs")).enumerate();
    let workers =
        groups.map(|(index, group)| (format!("{path}.workerGroupSpecs[{index}].template"), count(group, "/replicas")));
    [(format!("{path}.headGroupSpec.template"), 1)].into_iter().chain(workers).collect()
}

fn parallel_pods(job: &Value) -> i64 {
    let completions = job.pointer("/spec/completions").and_then(Value::as_i64);
    count(job, "/spec/parallelism").min(completions.unwrap_or(i64::MAX))
}

fn count(object: &Value, pointer: &str) -> i64 {
    object.pointer(pointer).and_then(Value::as_i64).unwrap_or(1)
}

fn items<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn pod_set(index: usize, component: &Value, (place, count): Place) -> Option<WrappedPodSet> {
    let (mut path, mut value) = (FieldPath::from(COMPONENTS.index(index)), component);
    for step in place.split(['.', '[']) {
        let (segment, inner) = match step.strip_suffix(']') {
            Some(index) => index.parse().ok().map(|index: usize| (Segment::Index(index), value.get(index)))?,
            None => (Segment::Field(step.to_owned()), value.get(step)),
        };
        value = inner?;
        path.0.push(segment);
    }
    let count = i32::try_from(count).ok()?.try_into().ok()?;
    Some(WrappedPodSet { count, template: as_kueue_sees_it(value)?, path })
}

/// AppWrapper copies only some fields to the Workload. A sidecar then counts as a plain init container.
fn as_kueue_sees_it(written: &Value) -> Option<PodTemplate> {
    let spec = written.get("spec")?;
    let mut template: PodTemplate = from_value(written)?;
    (template.spec.resources, template.spec.runtime_class_name) = (None, None);
    if template.spec.init_containers.iter().any(|container| container.is_sidecar()) {
        let mut containers = spec.get("initContainers")?.clone();
        for container in containers.as_array_mut()?.iter_mut().filter_map(Value::as_object_mut) {
            container.remove("restartPolicy");
        }
        template.spec.init_containers = from_value(&containers)?;
    }
    Some(template)
}
