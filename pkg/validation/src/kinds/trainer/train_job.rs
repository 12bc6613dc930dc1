//! TrainJob: its defaults, and the rules that do not need its runtime.

use hyperfed_jobs::{descriptor::JobDescriptor, kinds, kueue::RUNTIME_PATCH_MANAGER as KUEUE};
use serde_json::json;

use super::{
    fit, merge,
    patched::PatchedRuntime,
    runtime,
    step::Step,
    view::{PATCHES, RESOURCES, RUNTIME_REF, RuntimePatch, RuntimeRef, Spec, pairs_match},
};
use crate::{
    findings::Findings,
    job::{
        kueue::metadata::is_domain_and_path,
        pod_set::{self, PodSet},
        referenced::ReferencedPodSets,
        spec::JobSpec,
        summary::{Control, Job},
    },
    message::quoted,
    patch::Patch,
    pod::view::container::Resources,
    rule::{RuleSets, rules},
    runtime_facts::TrainingRuntime,
    validator::Context,
    view::from_value,
};

rules! {
    /// Trainer has no other runtimes. Give the name of a ClusterTrainingRuntime, or that of a TrainingRuntime together
    /// with its `kind`. Leave `apiGroup` out.
    INVALID_RUNTIME_REF = deny("trainer/invalid-runtime-ref", "`runtimeRef` has no name, or a group or a kind that is not a runtime's.");

    /// The manager says whose patch it is. Use a domain, `/` and a name, as in `example.com/platform`.
    INVALID_MANAGER = deny("trainer/invalid-patch-manager", "The `manager` of a runtime patch is malformed.");

    /// These containers take their variables from the TrainJob. Move the variables to `spec.trainer.env`, or to `env`
    /// in `spec.initializer.dataset` or `spec.initializer.model`.
    PATCHED_ENV = deny("trainer/patched-env", "A runtime patch sets `env` of the trainer's or an initializer's container.");

    /// The pods that are running would not get the change. Suspend the TrainJob first.
    PATCHES_CHANGED = deny("trainer/patches-changed", "An update changes the runtime patches of a running TrainJob.");
}

impl Spec {
    fn check_runtime_ref(&self, findings: &mut Findings) {
        let RuntimeRef { api_group, kind, name } = &self.runtime_ref;
        if let Some(group) = api_group {
            findings.supported(INVALID_RUNTIME_REF, RUNTIME_REF.field("apiGroup"), group, &[TrainingRuntime::GROUP]);
        }
        if let Some(kind) = kind {
            let kinds = &[TrainingRuntime::CLUSTER_KIND, TrainingRuntime::KIND];
            findings.supported(INVALID_RUNTIME_REF, RUNTIME_REF.field("kind"), kind, kinds);
        }
        if name.is_empty() {
            findings.required(INVALID_RUNTIME_REF, RUNTIME_REF.field("name"), "the name of a runtime");
        }
    }
}

fn check_patch(index: usize, patch: &RuntimePatch, findings: &mut Findings) {
    if !is_domain_and_path(&patch.manager) {
        let detail = "must be a domain, '/' and a name, as in example.com/platform";
        findings.invalid(INVALID_MANAGER, PATCHES.index(index).field("manager"), quoted(&patch.manager), detail);
    }
    for container in patch.jobs().iter().flat_map(|job| merge::containers(&job.template, "containers")) {
        let step = Step::ALL.into_iter().find(|step| merge::name(container) == step.container());
        if let Some(step) = step.filter(|_| !merge::items(container, "env").is_empty()) {
            let (manager, name, section) = (quoted(&patch.manager), step.container(), step.section());
            let detail = format_args!("the patch of {manager} cannot set env of container {name:?}; use {section}.env");
            findings.invalid_unshown(PATCHED_ENV, PATCHES, detail);
        }
    }
}

impl JobSpec for Spec {
    const DESCRIPTOR: &'static JobDescriptor = &kinds::TRAIN_JOB;
    const RULES: RuleSets = &[RULES, fit::RULES, runtime::RULES];

    fn pod_sets(&self) -> Vec<PodSet<'_>> {
        Vec::new()
    }

    fn referenced_pod_sets(&self, context: &Context) -> Option<Box<dyn ReferencedPodSets + '_>> {
        let key = self.runtime_key(context.namespace)?;
        let runtime = context.facts.training_runtime(&key).present()?;
        Some(Box::new(PatchedRuntime::new(self, &key, &runtime)?))
    }

    fn control(&self) -> Option<Control<'_>> {
        Some(Control { suspend: self.suspend, managed_by: self.managed_by.as_deref() })
    }

    fn validate(&self, _: &Job, findings: &mut Findings) {
        self.check_runtime_ref(findings);
        for (index, patch) in self.runtime_patches.iter().enumerate() {
            check_patch(index, patch, findings);
        }
    }

    fn validate_change(&self, job: &Job, old: Option<(&Self, &Job)>, context: &Context, findings: &mut Findings) {
        if let Some((old_spec, old)) = old
            && !job.is_suspended()
            && !old.is_suspended()
            && !pairs_match(
                self.runtime_patches.iter(),
                old_spec.runtime_patches.iter(),
                RuntimePatch::means_the_same_as,
            )
        {
            findings.forbidden(PATCHES_CHANGED, PATCHES, "they cannot change while the TrainJob is running");
        }
        // The runtime may have changed since Trainer took its snapshot, so it has no say in any other update.
        let old = old.map(|(spec, _)| spec);
        if old.is_none_or(|old| !self.has_the_same_pods_as(old)) {
            fit::validate(self, old, job, context, findings);
        }
    }

    fn mutate(&self, job: &Job, patch: &mut Patch) {
        let empty = json!({"manager": KUEUE, "trainingRuntimeSpec": {"template": {"spec": {}}}});
        if !job.has_spec {
            patch.set(PATCHES, 1, vec![empty]);
            return;
        }
        let mut kueues = self.runtime_patches.iter().enumerate().filter(|(_, patch)| &*patch.manager == KUEUE);
        if kueues.next().is_none() {
            patch.append(PATCHES, self.runtime_patches.len(), empty);
        }
        // Kueue's own webhook appends its patch even if there is one, and the CRD refuses a manager that is repeated.
        // The API server calls hyperfed again after that change.
        for (index, _) in kueues.rev().filter(|(_, repeated)| repeated.is_empty()) {
            patch.remove(PATCHES.index(index));
        }
    }

    fn quote_other_fractions(&self, patch: &mut Patch) {
        if let Some(resources) = from_value::<Resources>(&self.trainer.resources_per_node) {
            pod_set::quote_fractions(&resources, RESOURCES, patch);
        }
    }
}
