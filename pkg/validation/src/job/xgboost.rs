//! XGBoostJob.

use super::{Control, Job, JobSpec, RunPolicy, Shape, role::Roles, training};
use crate::{faults::Faults, view::view};

view! {
    pub(crate) struct Spec {
        xgb_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = training::shape("kubeflow.org/xgboostjob", "xgbReplicaSpecs", &["Master", "Worker"]);

    fn roles(&self) -> Option<&Roles> {
        self.xgb_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        training::check_basics(job, "xgboost", faults);
        training::check_role_names(job, faults);
        training::check_single_master(job, faults);
        if job.role("Master").is_none() {
            faults.required(job.role_path("Master"), "an XGBoostJob needs a Master with 1 replica");
        }
        job.check_managed_by(faults);
    }

    fn validate_update(job: &Job, old: &Job, faults: &mut Faults) {
        training::check_managed_by_kept(job, old, faults);
    }
}
