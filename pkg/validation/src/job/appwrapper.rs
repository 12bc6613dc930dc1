//! AppWrapper. Only Kueue's rules apply: its components are for AppWrapper's own webhook to judge.

use super::{Control, Job, JobSpec, Shape, role::Roles};
use crate::{
    faults::Faults,
    view::{Text, view},
};

view! {
    pub(crate) struct Spec {
        suspend: Option<bool>,
        managed_by: Option<Text>,
    }
}

impl JobSpec for Spec {
    const SHAPE: Shape = Shape {
        framework: "workload.codeflare.dev/appwrapper",
        controller: "workload.codeflare.dev/appwrapper-controller",
        replica_map: "",
        roles: &[],
        control: &["spec"],
        takes_prebuilt_workload: true,
        pairs_groups: false,
    };

    fn roles(&self) -> Option<&Roles> {
        None
    }

    fn control(&self) -> Option<Control<'_>> {
        Some(Control { suspended: self.suspend == Some(true), managed_by: self.managed_by.as_deref() })
    }

    fn validate(&self, _: &Job, _: &mut Faults) {}
}
