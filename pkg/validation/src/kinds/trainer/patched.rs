//! A runtime with a TrainJob's changes: the pod sets of the JobSet that Trainer will make.

use serde_json::{Value, json};

use super::{
    merge::{self, merge, upsert},
    runtime::{self, JobTemplate, MlPolicy, ReplicatedJob},
    step::{self, NODE, Step},
    view::Spec,
};
use crate::{
    job::pod_set::WrappedPodSet,
    message::quoted,
    path::Path,
    pod::view::PodSpec,
    runtime_facts::{RuntimeKey, TrainingRuntime},
    view::{Text, budget, from_json, from_value, tree::Json},
};

// These bound the cost. The first two are the TrainJob CRD's own limits.
const MAX_PATCHES: usize = 16;
const MAX_JOBS: usize = 100;
/// The jobs that get a copy of the TrainJob's values. A real runtime has at most four.
const MAX_FILLED_JOBS: usize = 8;

/// Kueue's name for the pod sets in a finding.
pub(super) static JOB: Path = Path::new("job");

pub(super) struct PatchedRuntime<'a> {
    pub(super) train_job: &'a Spec,
    /// The runtime's kind and name.
    pub(super) title: String,
    /// Before the changes.
    pub(super) runtime: runtime::Spec<Json>,
    pub(super) jobs: Vec<PatchedJob>,
    /// One for each of `jobs`, at `job[INDEX]`.
    pub(super) pod_sets: Vec<WrappedPodSet>,
}

pub(super) struct PatchedJob {
    pub(super) name: Text,
    pub(super) template: Json,
    pub(super) takes: Takes,
}

/// Which of the TrainJob's values a job takes.
#[derive(Clone, Copy)]
pub(super) struct Takes {
    /// The step whose `env` it takes. The image and the resources go into the same container.
    pub(super) step: Option<Step>,
    pub(super) image: bool,
    pub(super) resources: bool,
    pub(super) num_nodes: bool,
}

impl<'a> PatchedRuntime<'a> {
    /// `None` if either object is malformed or too large, so that nothing can be said of the result.
    pub(super) fn new(train_job: &'a Spec, key: &RuntimeKey, runtime: &TrainingRuntime) -> Option<Self> {
        let title = format!("{} {}", key.kind(), quoted(&key.name));
        budget::within(|| Self::build(train_job, title, from_json(&runtime.spec)?)).flatten()
    }

    fn build(train_job: &'a Spec, title: String, runtime: runtime::Spec<Json>) -> Option<Self> {
        let (policy, originals) = (runtime.ml_policy.as_ref(), &runtime.template.spec.replicated_jobs);
        if train_job.own_patches().count() > MAX_PATCHES || originals.len() > MAX_JOBS {
            return None;
        }
        let (mut jobs, mut pod_sets) = (Vec::<PatchedJob>::new(), Vec::new());
        for (index, original) in originals.iter().enumerate() {
            if jobs.iter().any(|earlier| earlier.name == original.name) {
                return None;
            }
            let mut template = with_patches(original, train_job);
            let label = template.pointer("/metadata/labels").map(|labels| merge::text(labels, step::LABEL));
            let step = label.and_then(Step::labelled);
            let takes = Takes::of(&original.name, step, policy, &jobs);
            if jobs.iter().filter(|job| job.takes.step.is_some()).count() > MAX_FILLED_JOBS {
                return None;
            }
            fill_in(&mut template, takes, train_job);
            // Reading it counts it against the budget, since each job has its own copy of the TrainJob's values.
            let template: Json = from_value(&template)?;

            let job = from_value::<JobTemplate>(&template)?.spec;
            let size = match (train_job.trainer.num_nodes.filter(|_| takes.num_nodes), policy) {
                (Some(nodes), Some(policy)) if policy.runs_launcher_as_node() => nodes.saturating_sub(1).max(1),
                (Some(nodes), _) => nodes,
                (None, Some(policy)) if step == Some(Step::Trainer) => policy.num_nodes.unwrap_or(1),
                (None, _) => job.parallelism.unwrap_or(1),
            };
            let replicas = original.replicas.filter(|_| step.is_none()).unwrap_or(1).max(1);
            let count = size.saturating_mul(replicas).try_into().unwrap_or(0);
            pod_sets.push(WrappedPodSet { count, template: job.template, path: JOB.index(index).into() });
            jobs.push(PatchedJob { name: original.name.clone(), template, takes });
        }
        Some(Self { train_job, title, runtime, jobs, pod_sets })
    }

    /// The pod of the job that has this name.
    pub(super) fn pod(&self, name: &str) -> Option<&PodSpec> {
        let index = self.jobs.iter().position(|job| &*job.name == name)?;
        Some(&self.pod_sets.get(index)?.template.spec)
    }
}

impl Takes {
    fn of(name: &str, step: Option<Step>, policy: Option<&MlPolicy>, earlier: &[PatchedJob]) -> Self {
        let is_trainer = step == Some(Step::Trainer);
        // With `runLauncherAsNode` the launcher is the trainer, and the workers must be like it.
        let is_worker = name == NODE && policy.is_some_and(MlPolicy::runs_launcher_as_node);
        Self {
            step: if is_worker { Some(Step::Trainer) } else { step },
            image: is_trainer,
            resources: is_worker || (is_trainer && policy.is_some()),
            num_nodes: match policy.is_some_and(|policy| policy.mpi.is_some()) {
                true => name == NODE,
                false => is_trainer && !earlier.iter().any(|job| job.takes.num_nodes),
            },
        }
    }
}

fn with_patches(job: &ReplicatedJob<Json>, train_job: &Spec) -> Value {
    let mut template = Value::clone(&job.template);
    for (_, patch) in train_job.own_patches() {
        if let Some(patch) = patch.jobs().iter().find(|patch| patch.name == job.name) {
            merge("", &mut template, &patch.template);
        }
    }
    template
}

/// The command and its arguments are left out, since no rule reads them.
fn fill_in(template: &mut Value, takes: Takes, train_job: &Spec) {
    let Some(step) = takes.step else { return };
    let containers = template.pointer_mut("/spec/template/spec/containers").and_then(Value::as_array_mut);
    let container = containers.into_iter().flatten().find(|container| merge::name(container) == step.container());
    let Some(Value::Object(container)) = container else { return };

    let trainer = &train_job.trainer;
    if let Some(image) = trainer.image.as_deref().filter(|_| takes.image) {
        container.insert("image".to_owned(), image.into());
    }
    if takes.resources && trainer.resources_per_node.is_object() {
        let resources = container.entry("resources").or_insert(Value::Null);
        merge("", resources, &trainer.resources_per_node);
        // Trainer keeps only the requests and the limits.
        resources.as_object_mut().and_then(|resources| resources.remove("claims"));
    }
    let variables = train_job.env(step).unwrap_or_default().iter().map(|variable| &**variable);
    upsert(container.entry("env").or_insert(Value::Null), variables, "name", true, replace_variable);
}

/// Trainer copies a variable field by field, and leaves out its `value` and its `apiVersion` if it has a source.
fn replace_variable(target: &mut Value, variable: &Value) {
    *target = match variable.get("valueFrom").filter(|source| !source.is_null()) {
        Some(source) => json!({"name": variable.get("name"), "valueFrom": source}),
        None => variable.clone(),
    };
    target.pointer_mut("/valueFrom/fieldRef/apiVersion").map(Value::take);
}
