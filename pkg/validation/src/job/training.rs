//! The rules that training-operator's five kinds share.

use hyperfed_apis::names::Syntax;

use super::{Job, Shape, role::Role};
use crate::faults::{Faults, quoted};

pub(super) const fn shape(framework: &'static str, replica_map: &'static str, roles: &'static [&'static str]) -> Shape {
    Shape {
        framework,
        controller: "kubeflow.org/training-operator",
        replica_map,
        roles,
        control: &["spec", "runPolicy"],
        takes_prebuilt_workload: true,
        pairs_groups: false,
    }
}

/// The name, the replica map, and in each role the container that the operator looks for.
pub(super) fn check_basics(job: &Job, needed_container: &str, faults: &mut Faults) {
    // The operator makes a Service for each pod, named after the job.
    faults.syntax("metadata.name", &job.metadata.name, Syntax::LetterLabel);
    job.require_map(faults);
    for (name, role) in job.entries() {
        let containers = role.map_or(&[][..], Role::containers);
        let path = format_args!("{}.template.spec.containers", job.role_path(name));
        if !containers.iter().any(|container| &*container.name == needed_container) {
            faults.required(path, format_args!("one container must be named {needed_container:?}"));
        }
        for (index, container) in containers.iter().enumerate().filter(|(_, container)| container.image.is_empty()) {
            let detail = format_args!("container {} needs an image", quoted(&container.name));
            faults.required(format_args!("{path}[{index}].image"), detail);
        }
    }
}

pub(super) fn check_role_names(job: &Job, faults: &mut Faults) {
    for (name, _) in job.all_roles() {
        faults.supported(job.role_path(name), name, job.shape.roles);
    }
}

pub(super) fn check_single_master(job: &Job, faults: &mut Faults) {
    let path = format_args!("{}.replicas", job.role_path("Master"));
    match job.role("Master").map(|master| master.replicas) {
        None | Some(Some(1)) => {}
        Some(Some(replicas)) => faults.forbidden(path, format_args!("there must be exactly 1 Master, not {replicas}")),
        Some(None) => faults.forbidden(path, "there must be exactly 1 Master; set replicas to 1"),
    }
}

pub(super) fn check_managed_by_kept(job: &Job, old: &Job, faults: &mut Faults) {
    let shown = |controller: Option<&str>| controller.map_or("unset".to_owned(), |name| quoted(name).to_string());
    if job.managed_by() != old.managed_by() {
        let detail = format_args!("cannot change after the job is created; it must stay {}", shown(old.managed_by()));
        faults.invalid("spec.runPolicy.managedBy", shown(job.managed_by()), detail);
    }
}
