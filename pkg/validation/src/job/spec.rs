//! What a job kind implements, and the order in which its own rules and Kueue's run.

use hyperfed_jobs::descriptor::JobDescriptor;
use serde::de::IgnoredAny;

use super::{
    kueue::{
        defaults, metadata,
        quota::{self, workload},
        topology, update,
    },
    pod_set::{PodSet, WrappedPodSet},
    referenced::{self, ReferencedPodSets},
    summary::{Control, Job},
};
use crate::{
    facts::Lookup,
    findings::Findings,
    patch::Patch,
    path::{Path, SPEC},
    pod::{
        self,
        subject::{KindReports, Pod},
    },
    rule::{Rule, RuleSets},
    validator::{Context, Origin, StoredFaults, Validator, Whole},
    view::View,
};

/// The view of one job kind's `spec`, and that kind's own rules.
pub(crate) trait JobSpec: View + Default + 'static {
    const DESCRIPTOR: &'static JobDescriptor;
    /// The rules of the kind's operator. Those that every kind has are in [`shared_rule_sets`].
    const RULES: RuleSets = &[];
    const REPORTS: KindReports = KindReports::Nothing;
    /// See [`Validator::COMPARES_UNTYPED`].
    const COMPARES_UNTYPED: bool = false;

    fn pod_sets(&self) -> Vec<PodSet<'_>>;

    /// The pod sets of the objects that the job wraps. They count against its quota, and get their own kinds' rules.
    fn wrapped_pod_sets(&self) -> Vec<WrappedPodSet> {
        Vec::new()
    }

    /// The pod sets that the job takes from another object, if that is known. They count against its quota.
    fn referenced_pod_sets(&self, _context: &Context) -> Option<Box<dyn ReferencedPodSets + '_>> {
        None
    }

    /// A field of the job's own that names a PriorityClass, and that name. Kueue prefers it to the pods'.
    fn priority_class(&self) -> Option<(Path<'static>, &str)> {
        None
    }

    /// `None` if the job lacks the object at [`JobDescriptor::control`].
    fn control(&self) -> Option<Control<'_>>;

    /// False if Kueue would suspend the job and never resume it.
    fn can_be_suspended(&self) -> bool {
        true
    }

    /// The volumes that the operator adds to every pod, if their names come from the job.
    fn added_volumes(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The operator's rules on the job by itself.
    fn validate(&self, _job: &Job, _findings: &mut Findings) {}

    /// Kueue's rules for this kind alone, on the job by itself.
    fn validate_for_kueue(&self, _job: &Job, _context: &Context, _findings: &mut Findings) {}

    /// The rules that read the stored job or the cluster. `old` is `None` on a CREATE.
    fn validate_change(&self, _job: &Job, _old: Option<(&Self, &Job)>, _context: &Context, _findings: &mut Findings) {}

    /// The rules on what the job makes pods from. A template that an UPDATE leaves unchanged is skipped.
    fn validate_templates(&self, old: Option<&Self>, context: &Context, findings: &mut Findings) {
        let default_limit = &|resource: &str| quota::default_limit(resource, context);
        let mut stored = old.map(Self::pod_sets).unwrap_or_default();
        stored.sort_by_key(|pod_set| pod_set.name);
        let volumes = self.added_volumes();
        for pod_set in self.pod_sets() {
            if let Some(mut pod) = pod_set.pod(Self::REPORTS) {
                if !volumes.is_empty() {
                    pod.filled_in.volumes = &volumes;
                }
                let (up_to_name, _) = stored.split_at(stored.partition_point(|each| each.name <= pod_set.name));
                let stored = up_to_name.last().filter(|each| each.name == pod_set.name);
                let stored = stored.and_then(|pod_set| pod_set.pod(Self::REPORTS));
                pod::validate_change(&Pod { default_limit, ..pod }, stored.as_ref(), findings);
            }
        }
    }

    /// The defaults of the operator's own webhook, whether or not Kueue manages the kind.
    fn fill_in_defaults(&self, _old: Option<&Self>, _patch: &mut Patch) {}

    /// Defaults that Kueue gives this kind alone, on a CREATE.
    fn mutate(&self, _job: &Job, _patch: &mut Patch) {}

    /// As [`PodSet::quote_fractions`], for resources that are in no pod set.
    fn quote_other_fractions(&self, _patch: &mut Patch) {}
}

pub(crate) fn shared_rule_sets() -> impl Iterator<Item = &'static [&'static Rule]> {
    [metadata::RULES, topology::RULES, update::RULES]
        .into_iter()
        .chain(quota::RULE_SETS)
        .chain(pod::RULE_SETS.iter().copied())
}

fn summarise<S: JobSpec>(object: &Whole<S>) -> Job<'_> {
    let spec = object.spec.as_ref();
    Job {
        descriptor: S::DESCRIPTOR,
        metadata: &object.metadata,
        has_spec: spec.is_some(),
        can_be_suspended: spec.is_none_or(S::can_be_suspended),
        control: spec.and_then(S::control),
        pod_sets: spec.map(S::pod_sets).unwrap_or_default(),
    }
}

/// On a CREATE, and on an UPDATE in which a user changes what a waiting job asks for.
fn check_quota<S: JobSpec>(
    new: &Whole<S>,
    job: &Job,
    old: Option<&Whole<S>>,
    context: &Context,
    findings: &mut Findings,
) {
    // A job that has been running has its flavor's node selectors, until Kueue restores its own.
    let is_suspended = |job: &Whole<S>| job.spec.as_ref().and_then(S::control).and_then(|it| it.suspend) == Some(true);
    if old.is_some_and(|old| !is_suspended(old) || !is_suspended(new)) || !quota::applies(&new.metadata, context) {
        return;
    }
    let indirect = IndirectPodSets::of(new, context);
    let pod_sets = workload::pod_sets(job, indirect.as_slice());
    let is_unchanged = |old: &Whole<S>| {
        old.metadata.queue() == new.metadata.queue()
            && old.metadata.labels().priority == new.metadata.labels().priority
            && workload::ask_for_the_same(
                &pod_sets,
                &workload::pod_sets(&summarise(old), IndirectPodSets::of(old, context).as_slice()),
            )
    };
    if old.is_some_and(is_unchanged) {
        return;
    }
    let rules = |findings: &mut Findings| {
        quota::validate(&new.metadata, new.spec.as_ref().and_then(S::priority_class), &pod_sets, context, findings);
    };
    match &indirect {
        IndirectPodSets::Wrapped(_) => rules(findings),
        IndirectPodSets::Referenced(source) => referenced::report(&**source, &new.metadata, context, findings, rules),
    }
}

/// The pod sets that count against a job's quota besides [`JobSpec::pod_sets`].
enum IndirectPodSets<'a> {
    Wrapped(Vec<WrappedPodSet>),
    Referenced(Box<dyn ReferencedPodSets + 'a>),
}

impl<'a> IndirectPodSets<'a> {
    fn of<S: JobSpec>(job: &'a Whole<S>, context: &Context) -> Self {
        let Some(spec) = &job.spec else { return Self::Wrapped(Vec::new()) };
        spec.referenced_pod_sets(context).map_or_else(|| Self::Wrapped(spec.wrapped_pod_sets()), Self::Referenced)
    }

    fn as_slice(&self) -> &[WrappedPodSet] {
        match self {
            Self::Wrapped(pod_sets) => pod_sets,
            Self::Referenced(source) => source.pod_sets(),
        }
    }
}

impl<S: JobSpec> Validator for S {
    type Status = IgnoredAny;

    const RULES: RuleSets = <S as JobSpec>::RULES;
    // Kueue must be able to suspend and resume a stored job, whatever is wrong with it.
    const STORED_FAULTS: StoredFaults = StoredFaults::Excused;
    const COMPARES_UNTYPED: bool = <S as JobSpec>::COMPARES_UNTYPED;

    fn validate(object: &Whole<S>, context: &Context, findings: &mut Findings) -> Lookup<()> {
        with_spec(object, |spec| {
            let job = summarise(object);
            JobSpec::validate(spec, &job, findings);
            if context.settings.manages_job(S::DESCRIPTOR) {
                metadata::validate(&job, findings);
                topology::validate(&job, findings);
                spec.validate_for_kueue(&job, context, findings);
            }
        });
        Ok(())
    }

    fn validate_change(
        new: &Whole<S>,
        old: Option<&Whole<S>>,
        context: &Context,
        findings: &mut Findings,
    ) -> Lookup<()> {
        // An API server has validated a built-in kind's pods itself, by the rules of its own version.
        let is_validated = S::DESCRIPTOR.is_built_in && context.origin == Origin::ApiServer;
        if let Some(spec) = new.spec.as_ref().filter(|_| !is_validated) {
            spec.validate_templates(old.and_then(|old| old.spec.as_ref()), context, findings);
        }
        let (job, old_job) = (summarise(new), old.map(summarise));
        with_spec(new, |spec| match old.zip(old_job.as_ref()) {
            Some((old, old_job)) => {
                with_spec(old, |old| JobSpec::validate_change(spec, &job, Some((old, old_job)), context, findings));
            }
            None => JobSpec::validate_change(spec, &job, None, context, findings),
        });
        if !context.settings.manages_job(S::DESCRIPTOR) {
            return Ok(());
        }

        let is_checked = |old: &&Job| {
            S::DESCRIPTOR.restricts_unqueued_updates || [*old, &job].iter().any(|job| job.is_queued(context.settings))
        };
        if let Some(old) = old_job.as_ref().filter(is_checked) {
            update::validate(&job, old, context, findings)?;
        }
        if old.is_none_or(|old| old.metadata.queue() != new.metadata.queue()) {
            metadata::check_queue_exists(&new.metadata, context, findings);
        }
        check_quota(new, &job, old, context, findings);
        Ok(())
    }

    fn mutate(new: &Whole<S>, old: Option<&Whole<S>>, context: &Context, patch: &mut Patch) -> Lookup<()> {
        if context.settings.warn_only {
            return Ok(());
        }
        with_spec(new, |spec| spec.fill_in_defaults(old.and_then(|old| old.spec.as_ref()), patch));
        if new.spec.is_none() && !patch.is_empty() {
            patch.create_first(SPEC);
        }
        if !context.settings.manages_job(S::DESCRIPTOR) {
            return Ok(());
        }
        let job = summarise(new);
        // On an UPDATE, the defaults would suspend a job again that Kueue has just started.
        if old.is_none() {
            defaults::mutate(&job, context, patch)?;
            with_spec(new, |spec| JobSpec::mutate(spec, &job, patch));
        }
        // Only a CRD's schema refuses a fraction.
        for pod_set in job.pod_sets.iter().filter(|_| !S::DESCRIPTOR.is_built_in) {
            pod_set.quote_fractions(patch);
        }
        with_spec(new, |spec| spec.quote_other_fractions(patch));
        Ok(())
    }
}

/// A missing `spec` is read as an empty one.
fn with_spec<S: JobSpec>(object: &Whole<S>, run: impl FnOnce(&S)) {
    match &object.spec {
        Some(spec) => run(spec),
        None => run(&S::default()),
    }
}
