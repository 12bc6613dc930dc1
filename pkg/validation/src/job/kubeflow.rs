//! The kinds that are laid out as Kubeflow's are, with `spec.runPolicy` and a map from each role to its replicas.

pub(crate) mod roles;
pub(crate) mod training;
pub(crate) mod traps;

use hyperfed_jobs::descriptor::{JobDescriptor, PodSets};
use roles::{KubeflowJob, ReplicaSpecs, RunPolicy};

use super::{
    pod_set::PodSet,
    spec::JobSpec,
    summary::{Control, Job},
};
use crate::{
    findings::Findings,
    patch::Patch,
    path::{Path, SPEC},
    pod::subject::{FilledIn, KindReports},
    rule::{Rule, RuleSets},
    validator::Context,
    view::{
        View,
        slot::{Fields, MAX_FIELDS, Slot},
    },
};

/// What one Kubeflow kind implements, on the view of the fields that only its own `spec` has.
pub(crate) trait KubeflowKind: Fields + Default + 'static {
    const DESCRIPTOR: &'static JobDescriptor;
    /// The rules that the kind's own file declares.
    const RULES: &'static [&'static Rule] = &[];
    const REPORTS: KindReports = KindReports::MissingContainersAndImages;

    /// What the operator changes in a role's pods; `None` if it ignores the role.
    fn filled_in(_role: &str) -> Option<FilledIn<'static>> {
        Some(training::FILLED_IN)
    }

    fn validate(&self, job: &KubeflowJob, findings: &mut Findings);

    fn validate_update(_job: &Job, _old: &Job, _findings: &mut Findings) {}

    /// Defaults that Kueue gives this kind alone, on a CREATE.
    fn mutate(&self, _job: &KubeflowJob, _patch: &mut Patch) {}
}

/// The view of a whole `spec`: the fields that all Kubeflow kinds have, and the kind's own.
#[derive(Default)]
pub(crate) struct Kubeflow<K> {
    own: K,
    replica_specs: Option<ReplicaSpecs>,
    run_policy: Option<RunPolicy>,
}

impl<K: KubeflowKind> Kubeflow<K> {
    /// The key of the map of roles, and the roles that the operator runs.
    const LAYOUT: (&'static str, &'static [&'static str]) = match K::DESCRIPTOR.pod_sets {
        PodSets::ReplicaSpecs { field, roles } => (field, roles),
        #[allow(clippy::panic, reason = "evaluated by the compiler")]
        _ => panic!("a KubeflowKind's descriptor must have PodSets::ReplicaSpecs"),
    };
    const MAP_PATH: &'static Path<'static> = &SPEC.field(Self::LAYOUT.0);

    fn with_roles<'a>(&'a self, job: &'a Job) -> KubeflowJob<'a> {
        KubeflowJob {
            job,
            replica_specs: self.replica_specs.as_ref(),
            run_policy: self.run_policy.as_ref(),
            map_path: Self::MAP_PATH,
            known_roles: Self::LAYOUT.1,
        }
    }
}

impl<K: KubeflowKind> JobSpec for Kubeflow<K> {
    const DESCRIPTOR: &'static JobDescriptor = K::DESCRIPTOR;
    const RULES: RuleSets = &[K::RULES, training::RULES, traps::RULES];
    const REPORTS: KindReports = K::REPORTS;

    fn pod_sets(&self) -> Vec<PodSet<'_>> {
        let pod_sets = self.replica_specs.iter().flatten().filter_map(|(role, spec)| {
            let spec = spec.as_ref()?;
            Some(PodSet {
                is_known: Self::LAYOUT.1.contains(&&**role),
                filled_in: K::filled_in(role),
                ..PodSet::new(role, spec.count(), spec.template.as_deref(), Self::MAP_PATH.key(role))
            })
        });
        pod_sets.collect()
    }

    fn priority_class(&self) -> Option<(Path<'static>, &str)> {
        let name = &*self.run_policy.as_ref()?.scheduling_policy.priority_class;
        (!name.is_empty()).then_some((Path::new("spec.runPolicy.schedulingPolicy.priorityClass"), name))
    }

    fn control(&self) -> Option<Control<'_>> {
        let policy = self.run_policy.as_ref()?;
        Some(Control { suspend: policy.suspend, managed_by: policy.managed_by.as_deref() })
    }

    fn validate(&self, job: &Job, findings: &mut Findings) {
        self.own.validate(&self.with_roles(job), findings);
    }

    fn validate_change(&self, job: &Job, old: Option<(&Self, &Job)>, _: &Context, findings: &mut Findings) {
        if let Some((_, old)) = old {
            K::validate_update(job, old, findings);
        }
    }

    fn mutate(&self, job: &Job, patch: &mut Patch) {
        self.own.mutate(&self.with_roles(job), patch);
    }
}

impl<K: KubeflowKind> View for Kubeflow<K> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Struct(self)
    }
}

impl<K: KubeflowKind> Fields for Kubeflow<K> {
    fn field(&mut self, key: &str) -> Option<(u32, &mut dyn View)> {
        // `view!` leaves the `SPARE_FIELDS` highest numbers unused, so these cannot clash with the kind's own.
        match key {
            "runPolicy" => Some((MAX_FIELDS - 1, &mut self.run_policy)),
            _ if key == Self::LAYOUT.0 => Some((MAX_FIELDS - 2, &mut self.replica_specs)),
            _ => self.own.field(key),
        }
    }
}
