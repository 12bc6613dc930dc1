//! JAXJob.

use super::{Control, Job, JobSpec, RunPolicy, Shape, role::Roles, training};
use crate::{faults::Faults, view::view};

view! {
    pub(crate) struct Spec {
        jax_replica_specs: Option<Roles>,
        run_policy: Option<RunPolicy>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = Shape {
        takes_prebuilt_workload: false,
        ..training::shape("kubeflow.org/jaxjob", "jaxReplicaSpecs", &["Worker"])
    };

    fn roles(&self) -> Option<&Roles> {
        self.jax_replica_specs.as_ref()
    }

    fn control(&self) -> Option<Control<'_>> {
        self.run_policy.as_ref().map(RunPolicy::control)
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        training::check_basics(job, "jax", faults);
        training::check_role_names(job, faults);
    }
}
