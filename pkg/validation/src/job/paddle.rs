//! PaddleJob.

use super::{Control, Job, JobSpec, RunPolicy, Shape, role::Roles, training};
use crate::{faults::Faults, view::view};

view! {
    pub(crate) struct Spec {
        paddle_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = training::shape("kubeflow.org/paddlejob", "paddleReplicaSpecs", &["Master", "Worker"]);

    fn roles(&self) -> Option<&Roles> {
        self.paddle_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        training::check_basics(job, "paddle", faults);
        training::check_role_names(job, faults);
        job.check_managed_by(faults);
    }

    fn validate_update(job: &Job, old: &Job, faults: &mut Faults) {
        training::check_managed_by_kept(job, old, faults);
    }
}
