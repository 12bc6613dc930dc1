//! MPIJob. Its operator has no webhook, and would leave a job that breaks these rules stored and never started.

use hyperfed_apis::names::Syntax;

use super::{
    Control, Job, JobSpec, RunPolicy, Shape,
    role::{Role, Roles},
};
use crate::{
    Patch,
    faults::{Faults, quoted},
    view::{Text, view},
};

view! {
    pub(crate) struct Spec {
        mpi_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
        slots_per_worker: Option<i32>,
        mpi_implementation: Text,
        run_launcher_as_worker: Option<bool>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = Shape {
        framework: "kubeflow.org/mpijob",
        controller: "kubeflow.org/mpi-operator",
        replica_map: "mpiReplicaSpecs",
        roles: &["Launcher", "Worker"],
        control: &["spec", "runPolicy"],
        takes_prebuilt_workload: true,
        pairs_groups: true,
    };

    fn roles(&self) -> Option<&Roles> {
        self.mpi_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        check_hostnames(job, faults);
        job.require_map(faults);
        if job.roles.is_some() && job.role("Launcher").is_none() {
            faults.required(job.role_path("Launcher"), "an MPIJob needs a Launcher");
        }
        for (name, role) in job.known_roles() {
            check_role(job, name, role, faults);
        }
        faults.at_least("spec.slotsPerWorker", self.slots_per_worker.unwrap_or(0), 0);
        if !self.mpi_implementation.is_empty() {
            faults.supported("spec.mpiImplementation", &self.mpi_implementation, &["OpenMPI", "Intel", "MPICH"]);
        }
        if let Some(policy) = &self.run_policy {
            check_run_policy(policy, faults);
        }
        job.check_managed_by(faults);
    }

    /// A launcher that works too takes rank 0, so the workers' ranks start at 1.
    fn mutate(&self, job: &Job, patch: &mut Patch) {
        let (Some(launcher), Some(worker)) = (job.role("Launcher"), job.role("Worker")) else { return };
        if self.run_launcher_as_worker != Some(true)
            || launcher.annotations().is_some_and(|annotations| annotations.group.is_some())
            || worker.annotations().is_some_and(|annotations| &*annotations.index_offset == "1")
        {
            return;
        }
        let template = worker.template.as_ref();
        let metadata = template.and_then(|template| template.metadata.as_ref());
        let present = [template.is_some(), metadata.is_some(), worker.annotations().is_some()];
        let role = ["spec", Self::SHAPE.replica_map, "Worker"];
        let path = [&role[..], &["template", "metadata", "annotations", "kueue.x-k8s.io/pod-index-offset"]].concat();
        patch.set(&path, role.len() + present.iter().filter(|&&is| is).count(), "1");
    }
}

fn check_hostnames(job: &Job, faults: &mut Faults) {
    let last_worker = job.role("Worker").map_or(1, Role::count).max(1) - 1;
    let hostname = format!("{}-worker-{last_worker}", &*job.metadata.name);
    if !Syntax::LetterLabel.accepts(&hostname) {
        let syntax = Syntax::LetterLabel.description();
        let detail = format_args!("it gives a worker the hostname {}, which must be {syntax}", quoted(&hostname));
        faults.invalid("metadata.name", quoted(&job.metadata.name), detail);
    }
}

fn check_role(job: &Job, name: &str, role: &Role, faults: &mut Faults) {
    let path = job.role_path(name);
    let replicas = format_args!("{path}.replicas");
    match (name, role.replicas) {
        ("Launcher", None | Some(1)) => {}
        ("Launcher", Some(count)) => faults.invalid(replicas, count, "there must be exactly 1 Launcher"),
        (_, Some(count)) => faults.at_least(replicas, count, 1),
        (_, None) => faults.invalid(replicas, "unset", "must be 1 or more, since the operator defaults it to 0"),
    }
    if !role.restart_policy.is_empty() {
        faults.supported(format_args!("{path}.restartPolicy"), &role.restart_policy, &["Never", "OnFailure"]);
    }
    if role.containers().is_empty() {
        faults.required(format_args!("{path}.template.spec.containers"), "the role needs at least one container");
    }
}

fn check_run_policy(policy: &RunPolicy, faults: &mut Faults) {
    faults.at_least("spec.runPolicy.ttlSecondsAfterFinished", policy.ttl_seconds_after_finished.unwrap_or(0), 0);
    faults.at_least("spec.runPolicy.activeDeadlineSeconds", policy.active_deadline_seconds.unwrap_or(0), 0);
    faults.at_least("spec.runPolicy.backoffLimit", policy.backoff_limit.unwrap_or(0), 0);
    if let Some(clean) = &policy.clean_pod_policy {
        faults.supported("spec.runPolicy.cleanPodPolicy", clean, &["None", "Running", "All"]);
    }
}
