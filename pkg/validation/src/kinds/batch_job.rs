//! batch Job. An API server validates it before it calls a webhook, so the only rules of its own are Kueue's.

use hyperfed_jobs::{
    descriptor::JobDescriptor,
    kinds,
    kueue::{COMPLETIONS_EQUAL_PARALLELISM, MIN_PARALLELISM, PREFERRED_TOPOLOGY, REQUIRED_TOPOLOGY},
};

use crate::{
    findings::Findings,
    go::parse_bool,
    job::{
        kueue::{elastic, metadata::is_elastic},
        pod_set::PodSet,
        spec::JobSpec,
        summary::{Control, Job},
    },
    message::quoted,
    patch::Patch,
    path::{ANNOTATIONS, Path, SPEC},
    pod::{
        subject::{FilledIn, RestartPolicy},
        view::PodTemplate,
    },
    rule::{RuleSets, rules},
    validator::Context,
    view::{Text, view},
};

const MIN: Path = ANNOTATIONS.key(MIN_PARALLELISM);
const EQUAL: Path = ANNOTATIONS.key(COMPLETIONS_EQUAL_PARALLELISM);

rules! {
    /// It is the fewest pods that Kueue may start the Job with. Use a whole number from 1 to one less than the Job's
    /// pods. An elastic Job cannot have it.
    INVALID_MIN_PARALLELISM = deny("batch/invalid-min-parallelism", "The annotation `kueue.x-k8s.io/job-min-parallelism` is malformed.");

    /// With it, Kueue lowers `completions` together with `parallelism`. Use `"true"` only on an Indexed Job in which the
    /// two are equal.
    INVALID_EQUAL_COMPLETIONS = deny("batch/invalid-equal-completions", "`kueue.x-k8s.io/job-completions-equal-parallelism` does not fit the Job.");

    /// Kueue cannot add pods to a placement that it has made. Remove the annotation, or use
    /// `podset-unconstrained-topology`.
    ELASTIC_WITH_TOPOLOGY = deny("batch/elastic-with-topology", "An elastic Job asks for a required or a preferred topology.");

    /// Kueue has chosen the Job's size, and will restore it. Suspend the Job first.
    PARTIAL_ADMISSION_CHANGED = deny("batch/partial-admission-changed", "An update changes the size of a running Job that may be admitted in part.");
}

view! {
    /// Also the `spec` of a JobSet's Jobs.
    pub(crate) struct Spec {
        suspend: Option<bool>,
        managed_by: Option<Text>,
        pub(super) parallelism: Option<i32>,
        pub(super) completions: Option<i32>,
        pub(super) completion_mode: Option<Text>,
        pub(super) backoff_limit: Option<i32>,
        pub(super) pod_replacement_policy: Text,
        pub(super) template: Option<Box<PodTemplate>>,
    }
}

impl Spec {
    /// The number of pods that run at once.
    pub(super) fn pod_count(&self) -> i32 {
        self.parallelism.unwrap_or(1).min(self.completions.unwrap_or(i32::MAX))
    }

    fn check_min_parallelism(&self, job: &Job, findings: &mut Findings) {
        let Some(min) = &job.metadata.annotations.min_parallelism else { return };
        let count = self.pod_count();
        if is_elastic(job.metadata) {
            findings.invalid(INVALID_MIN_PARALLELISM, MIN, quoted(min), "an elastic Job cannot be admitted in part");
        } else if !min.parse().is_ok_and(|min| (1..count).contains(&min)) {
            let detail = format_args!("must be a whole number, 1 or more and below the Job's {count} pods");
            findings.invalid(INVALID_MIN_PARALLELISM, MIN, quoted(min), detail);
        }
    }

    fn check_equal_completions(&self, job: &Job, findings: &mut Findings) {
        let Some(value) = job.metadata.annotations.equal_completions.as_deref() else { return };
        if parse_bool(value).is_none() {
            findings.invalid(INVALID_EQUAL_COMPLETIONS, EQUAL, quoted(value), r#"must be "true" or "false""#);
        }
        if !wants_equal_completions(job) {
            return;
        }
        if matches!(self.completion_mode.as_deref(), None | Some("NonIndexed")) {
            findings.invalid(INVALID_EQUAL_COMPLETIONS, EQUAL, quoted(value), "it needs the completionMode Indexed");
        }
        let (completions, parallelism) = (self.completions.unwrap_or(1), self.parallelism.unwrap_or(1));
        if completions != parallelism {
            let detail =
                format_args!("must equal the parallelism of {parallelism}, as {COMPLETIONS_EQUAL_PARALLELISM} says");
            findings.invalid(INVALID_EQUAL_COMPLETIONS, "spec.completions", completions, detail);
        }
    }
}

fn wants_equal_completions(job: &Job) -> bool {
    job.metadata.annotations.equal_completions.as_deref().and_then(parse_bool) == Some(true)
}

impl JobSpec for Spec {
    const DESCRIPTOR: &'static JobDescriptor = &kinds::BATCH_JOB;
    const RULES: RuleSets = &[RULES];

    fn pod_sets(&self) -> Vec<PodSet<'_>> {
        let filled_in = Some(FilledIn { restart_policy: RestartPolicy::OfJob, ..FilledIn::NOTHING });
        vec![PodSet { filled_in, ..PodSet::new("main", self.pod_count(), self.template.as_deref(), SPEC) }]
    }

    fn control(&self) -> Option<Control<'_>> {
        Some(Control { suspend: self.suspend, managed_by: self.managed_by.as_deref() })
    }

    fn validate_for_kueue(&self, job: &Job, _: &Context, findings: &mut Findings) {
        self.check_equal_completions(job, findings);
        let annotations = self.template.as_deref().and_then(PodTemplate::annotations);
        let Some(annotations) = annotations.filter(|_| is_elastic(job.metadata)) else { return };
        let path = Path::new("spec.template.metadata.annotations");
        for (key, level) in [(REQUIRED_TOPOLOGY, &annotations.required), (PREFERRED_TOPOLOGY, &annotations.preferred)] {
            if level.is_some() {
                findings.forbidden(ELASTIC_WITH_TOPOLOGY, path.key(key), "an elastic Job cannot ask for a topology");
            }
        }
    }

    fn validate_change(&self, job: &Job, old: Option<(&Self, &Job)>, context: &Context, findings: &mut Findings) {
        if !context.settings.manages_job(job.descriptor) {
            return;
        }
        // Kueue lowers `parallelism` as far as the minimum, so an unchanged minimum is not checked again.
        let min_of = |job: &Job| job.metadata.annotations.min_parallelism.clone();
        if old.is_none_or(|(_, old)| min_of(old) != min_of(job)) {
            self.check_min_parallelism(job, findings);
        }
        let Some((old_spec, old)) = old else { return };
        if min_of(old).is_some()
            && old_spec.suspend != Some(true)
            && old_spec.parallelism.unwrap_or(1) != self.parallelism.unwrap_or(1)
        {
            let detail = format_args!("it cannot change while a Job with {MIN_PARALLELISM} is running");
            findings.forbidden(PARTIAL_ADMISSION_CHANGED, "spec.parallelism", detail);
        }
        if !job.is_suspended() && !old.is_suspended() && wants_equal_completions(job) != wants_equal_completions(old) {
            findings.forbidden(PARTIAL_ADMISSION_CHANGED, EQUAL, "it cannot change while the Job is running");
        }
    }

    fn mutate(&self, job: &Job, patch: &mut Patch) {
        elastic::add_gates(job, patch);
    }
}
