//! Whether a TrainJob fits its runtime.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    fmt,
};

use super::{
    merge::{self, CONTAINER_LISTS},
    patched::{JOB, PatchedRuntime},
    runtime::{DEPRECATED_RUNTIME, FILLED_IN, MlPolicy, Torch, VOLCANO_QUEUE},
    step::{NODE, Step},
    view::{PATCHES, RUNTIME_REF, Spec},
};
use crate::{
    findings::Findings,
    job::{
        kueue::{quota, topology},
        referenced,
        summary::Job,
    },
    message::quoted,
    path::Path,
    pod::{
        self,
        subject::{FilledIn, KindReports, Pod},
    },
    quota_facts::Presence,
    rule::rules,
    validator::Context,
};

static ENV: Path = Path::new("spec.trainer.env");

const TORCH_VARIABLES: &[&str] =
    &["PET_NNODES", "PET_NPROC_PER_NODE", "PET_NODE_RANK", "PET_MASTER_ADDR", "PET_MASTER_PORT"];
const MPI_VARIABLES: &[&str] = &[
    "OMPI_MCA_orte_default_hostfile",
    "OMPI_MCA_plm_rsh_args",
    "OMPI_MCA_orte_keep_fqdn_hostnames",
    "OMPI_MCA_orte_set_default_slots",
];
const XGBOOST_VARIABLES: &[&str] = &["DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER"];

const MPI_VOLUMES: &[&str] = &["mpi-ssh-auth", "mpi-hostfile"];
const FLUX_VOLUMES: &[&str] = &["flux-install", "flux-curve", "spack-install", "shared-memory"];
const TOKEN_VOLUME: &str = "kubeflow-trainer-token";
/// An initializer leaves its downloads there.
const INITIALIZER_VOLUME: &str = "initializer";
const FLUX_INSTALLER: &str = "flux-installer";

rules! {
    /// Trainer could not make the job's pods. Create the runtime first, or correct the name. A TrainingRuntime must be
    /// in the job's namespace, and `runtimeRef` must give its `kind`.
    MISSING_RUNTIME = deny("trainer/missing-runtime", "A new TrainJob names a runtime that does not exist.");

    /// The dataset or the model would not be fetched. The runtime needs a job `dataset-initializer` or
    /// `model-initializer`, with a container of the same name that mounts the volume `initializer`.
    MISSING_INITIALIZER = deny("trainer/missing-initializer", "A TrainJob uses an initializer that its runtime lacks.");

    /// A patch can change a job or a container, but cannot add one. Use the names that the runtime has.
    UNKNOWN_PATCH_TARGET = deny("trainer/unknown-patch-target", "A runtime patch names a job or a container that the runtime lacks.");

    /// Trainer sets these variables itself for PyTorch, MPI and XGBoost. Remove them, and use `numNodes` and
    /// `numProcPerNode`.
    RESERVED_ENV = deny("trainer/reserved-env", "`spec.trainer.env` has a variable that Trainer sets.");

    /// With MPI's `runLauncherAsNode`, more than one node needs the jobs `launcher` and `node`. Flux needs at least one
    /// process on each node.
    INVALID_SIZE = deny("trainer/invalid-size", "`numNodes` or `numProcPerNode` does not suit the runtime.");

    /// Trainer could not make the job's pods. Each target of `envInjection` must be a container of the runtime, Flux
    /// adds the init container `flux-installer` itself, and the name of a Volcano queue cannot be empty.
    UNUSABLE_RUNTIME = deny("trainer/unusable-runtime", "A TrainJob's runtime does not fit its own policies.");

    /// Volcano cannot schedule the job until the class exists. Create it, or correct the runtime. This is only a
    /// warning, because the class may have been created a moment ago.
    MISSING_PRIORITY_CLASS = warn("trainer/missing-priority-class", "A runtime that uses Volcano names a PriorityClass that does not exist.");
}

/// Nothing is said if the runtime is unknown. An UPDATE is refused only for the faults that it adds.
pub(super) fn validate(new: &Spec, old: Option<&Spec>, job: &Job, context: &Context, findings: &mut Findings) {
    let Some(key) = new.runtime_key(context.namespace) else { return };
    let runtime = match context.facts.training_runtime(&key) {
        Presence::Present(runtime) => runtime,
        Presence::Absent if old.is_none() => {
            let place = if key.namespace.is_some() { " in this namespace" } else { "" };
            let detail = format_args!("there is no such {}{place}; create it first", key.kind());
            return findings.invalid(MISSING_RUNTIME, RUNTIME_REF, quoted(&key.name), detail);
        }
        // A job that exists runs from Trainer's snapshot of its runtime.
        Presence::Absent | Presence::Unknown => return,
    };
    if runtime.is_deprecated && key.namespace.is_none() && old.is_none() {
        let (kind, name) = (key.kind(), quoted(&key.name));
        let message = format_args!("{kind} {name} is deprecated, and a later Trainer will remove it");
        findings.advise(DEPRECATED_RUNTIME, RUNTIME_REF, message);
    }

    let patched = |spec| PatchedRuntime::new(spec, &key, &runtime);
    let (Some(new), stored) = (patched(new), old.and_then(patched)) else { return };
    // The stored job's faults are not known, so none could be shown to be new.
    if old.is_some() && stored.is_none() {
        return;
    }
    let Ok(()) = findings.check(&new, stored.as_ref(), |runtime, findings| {
        runtime.check_initializers(findings);
        runtime.check_patch_targets(findings);
        if let Some(policy) = &runtime.runtime.ml_policy {
            runtime.check_reserved_variables(policy, findings);
            runtime.check_ml_policy(policy, findings);
        }
        if runtime.runtime.pod_group_policy.volcano.is_some() {
            runtime.check_volcano(context, findings);
        }
        referenced::report(runtime, job.metadata, context, findings, |findings| runtime.check_pods(context, findings));
        if context.settings.manages_job(job.descriptor) {
            runtime.check_topology(findings);
        }
        Ok::<_, Infallible>(())
    });
}

impl PatchedRuntime<'_> {
    fn check_initializers(&self, findings: &mut Findings) {
        for step in [Step::Dataset, Step::Model].into_iter().filter(|step| self.train_job.env(*step).is_some()) {
            let name = step.container();
            let containers = self.pod(name).into_iter().flat_map(|pod| pod.containers.iter());
            let mut mounts = containers.filter(|each| &*each.name == name).flat_map(|each| each.volume_mounts.iter());
            if !mounts.any(|mount| &*mount.name == INITIALIZER_VOLUME) {
                let (section, title) = (step.section(), &self.title);
                let detail = format_args!(
                    "for {section}, {title} needs a job {name:?} with a container of that name that mounts the volume \
                     {INITIALIZER_VOLUME:?}"
                );
                findings.invalid_unshown(MISSING_INITIALIZER, RUNTIME_REF, detail);
            }
        }
    }

    fn check_patch_targets(&self, findings: &mut Findings) {
        let names = |template, list| HashSet::<_>::from_iter(merge::containers(template, list).iter().map(merge::name));
        let jobs = self.jobs.iter().map(|job| (&*job.name, CONTAINER_LISTS.map(|list| names(&job.template, list))));
        let (jobs, title) = (HashMap::<_, _>::from_iter(jobs), &self.title);
        for patch in self.train_job.own_patches().flat_map(|(_, patch)| patch.jobs()) {
            let job = quoted(&patch.name);
            let Some(known) = jobs.get(&*patch.name) else {
                findings.invalid_unshown(UNKNOWN_PATCH_TARGET, PATCHES, format_args!("{title} has no job {job}"));
                continue;
            };
            for (list, known) in CONTAINER_LISTS.into_iter().zip(known) {
                let named = merge::containers(&patch.template, list).iter().map(merge::name);
                for name in named.filter(|name| !known.contains(name)) {
                    let detail = format_args!("job {job} of {title} has no {} among its {list}", quoted(name));
                    findings.invalid_unshown(UNKNOWN_PATCH_TARGET, PATCHES, detail);
                }
            }
        }
    }

    fn check_reserved_variables(&self, policy: &MlPolicy, findings: &mut Findings) {
        for (index, variable) in self.train_job.env(Step::Trainer).unwrap_or_default().iter().enumerate() {
            let name = merge::name(variable);
            let detail = format_args!("Trainer sets {name} itself for {}; remove it", self.title);
            if (policy.torch.is_some() && TORCH_VARIABLES.contains(&name))
                || (policy.mpi.is_some() && MPI_VARIABLES.contains(&name))
            {
                findings.invalid_unshown(RESERVED_ENV, ENV, detail);
            } else if policy.xgboost.is_some() && XGBOOST_VARIABLES.contains(&name) {
                findings.forbidden(RESERVED_ENV, ENV.index(index), detail);
            }
        }
    }

    fn check_ml_policy(&self, policy: &MlPolicy, findings: &mut Findings) {
        let trainer = &self.train_job.trainer;
        if let Some(nodes @ 2..) = trainer.num_nodes
            && policy.runs_launcher_as_node()
            && self.pod("launcher").and(self.pod(NODE)).is_none()
        {
            let detail = format_args!(r#"must be 1, since {} lacks the job "launcher" or {NODE:?}"#, self.title);
            findings.invalid(INVALID_SIZE, "spec.trainer.numNodes", nodes, detail);
        }
        if let Some(flux) = &policy.flux {
            let processes = trainer.num_proc_per_node.or(flux.num_proc_per_node).unwrap_or(1);
            findings.at_least(INVALID_SIZE, "spec.trainer.numProcPerNode", processes, 1);
            if self.pod(NODE).is_some_and(|pod| pod.init_containers.iter().any(|each| &*each.name == FLUX_INSTALLER)) {
                self.unusable(format_args!("has an init container {FLUX_INSTALLER:?}, which Trainer adds"), findings);
            }
        }
        if let Some(torch) = &policy.torch {
            self.check_env_injection(torch, findings);
        }
    }

    fn check_env_injection(&self, torch: &Torch, findings: &mut Findings) {
        let containers = HashSet::<_>::from_iter(self.jobs.iter().flat_map(|job| {
            let all = CONTAINER_LISTS.into_iter().flat_map(|list| merge::containers(&job.template, list));
            all.map(|container| (&*job.name, merge::name(container)))
        }));
        for target in torch.env_injection.targets.iter() {
            for name in
                target.container_names.iter().filter(|name| !containers.contains(&(&*target.job_name, &***name)))
            {
                let (job, name) = (quoted(&target.job_name), quoted(name));
                self.unusable(format_args!("has no container {name} in a job {job}, as envInjection says"), findings);
            }
        }
    }

    fn check_volcano(&self, context: &Context, findings: &mut Findings) {
        let mut patches = self.train_job.own_patches().rev();
        let patched = patches.find_map(|(_, patch)| patch.metadata().get("annotations")?.get(VOLCANO_QUEUE)?.as_str());
        if patched.or(self.runtime.template.metadata.annotations.volcano_queue.as_deref()) == Some("") {
            self.unusable(format_args!("has, as patched, an empty annotation {VOLCANO_QUEUE}"), findings);
        }
        let Some(facts) = context.facts.quotas() else { return };
        for (job, pod_set) in self.jobs.iter().zip(&self.pod_sets) {
            let class = &*pod_set.template.spec.priority_class_name;
            if !class.is_empty() && facts.priority_class(class) == Presence::Absent {
                let (class, job, title) = (quoted(class), quoted(&job.name), &self.title);
                let message = format_args!("there is no PriorityClass {class}, which job {job} of {title} names");
                findings.advise(MISSING_PRIORITY_CLASS, RUNTIME_REF, message);
            }
        }
    }

    fn unusable(&self, fault: fmt::Arguments, findings: &mut Findings) {
        findings.invalid_unshown(UNUSABLE_RUNTIME, RUNTIME_REF, format_args!("{} {fault}", self.title));
    }

    fn check_pods(&self, context: &Context, findings: &mut Findings) {
        let claims = self.runtime.template.spec.volume_claim_policies.iter().flat_map(|each| each.templates.iter());
        let mut volumes = Vec::from_iter(claims.map(|claim| &*claim.metadata.name).chain([TOKEN_VOLUME]));
        if let Some(policy) = &self.runtime.ml_policy {
            volumes.extend(policy.mpi.iter().flat_map(|_| MPI_VOLUMES));
            volumes.extend(policy.flux.iter().flat_map(|_| FLUX_VOLUMES));
        }
        let (filled_in, kind_reports) = (FilledIn { volumes: &volumes, ..FILLED_IN }, KindReports::Nothing);
        for pod_set in &self.pod_sets {
            let pod = Pod {
                template: &pod_set.template,
                path: (&pod_set.path).into(),
                filled_in,
                kind_reports,
                default_limit: &|resource| quota::default_limit(resource, context),
            };
            pod::validate(&pod, findings);
        }
    }

    /// The fields are those that Kueue reports.
    fn check_topology(&self, findings: &mut Findings) {
        for (job, pod_set) in self.jobs.iter().zip(&self.pod_sets) {
            if let Some(annotations) = pod_set.template.annotations() {
                let (path, count) = (JOB.key(&job.name), pod_set.count.try_into().unwrap_or(i32::MAX));
                topology::validate_pod_set(&job.name, count, annotations, path.field("annotations"), findings);
            }
        }
    }
}
