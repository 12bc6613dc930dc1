//! PyTorchJob.

use super::{Control, Job, JobSpec, RunPolicy, Shape, role::Roles, training};
use crate::{
    faults::Faults,
    view::{Text, view},
};

view! {
    pub(crate) struct Spec {
        pytorch_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
        elastic_policy: Option<ElasticPolicy>,
        nproc_per_node: Option<Text>,
    }

    struct ElasticPolicy {
        n_proc_per_node: Option<i32>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = training::shape("kubeflow.org/pytorchjob", "pytorchReplicaSpecs", &["Master", "Worker"]);

    fn roles(&self) -> Option<&Roles> {
        self.pytorch_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        training::check_basics(job, "pytorch", faults);
        training::check_role_names(job, faults);
        training::check_single_master(job, faults);
        for (name, role) in job.all_roles().filter(|(name, role)| *name != "Master" && role.count() < 1) {
            let detail = format_args!("there must be at least 1 replica, not {}; or leave the role out", role.count());
            faults.forbidden(format_args!("{}.replicas", job.role_path(name)), detail);
        }
        if let Some(policy) = &self.elastic_policy {
            self.check_elastic(policy, job, faults);
        }
        job.check_managed_by(faults);
    }

    fn validate_update(job: &Job, old: &Job, faults: &mut Faults) {
        training::check_managed_by_kept(job, old, faults);
    }
}

impl Spec {
    fn check_elastic(&self, policy: &ElasticPolicy, job: &Job, faults: &mut Faults) {
        const DEPRECATED: &str = "spec.elasticPolicy.nProcPerNode";
        if job.role("Worker").is_none() {
            faults.required(job.role_path("Worker"), "spec.elasticPolicy scales the Worker role, so it must exist");
        }
        if policy.n_proc_per_node.is_some() {
            faults.warn(format!("{DEPRECATED} is deprecated; use spec.nprocPerNode"));
            if self.nproc_per_node.is_some() {
                faults.forbidden(DEPRECATED, "spec.nprocPerNode is set too; keep only that one");
            }
        }
    }
}
