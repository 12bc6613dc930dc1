//! TFJob.

use super::{Control, Job, JobSpec, RunPolicy, Shape, role::Roles, training};
use crate::{faults::Faults, view::view};

view! {
    pub(crate) struct Spec {
        tf_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape =
        training::shape("kubeflow.org/tfjob", "tfReplicaSpecs", &["Chief", "Master", "PS", "Worker", "Evaluator"]);

    fn roles(&self) -> Option<&Roles> {
        self.tf_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        training::check_basics(job, "tensorflow", faults);
        if job.role("Chief").is_some() && job.role("Master").is_some() {
            faults.forbidden(job.map_path(), "Chief and Master are two names for one role; keep one of them");
        }
        job.check_managed_by(faults);
    }

    fn validate_update(job: &Job, old: &Job, faults: &mut Faults) {
        training::check_managed_by_kept(job, old, faults);
    }
}
