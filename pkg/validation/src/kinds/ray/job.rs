//! RayJob: one command, run on a cluster that the job either creates or selects.

use std::collections::HashMap;

use hyperfed_jobs::{descriptor::JobDescriptor, kinds};
use serde::de::IgnoredAny;

use super::{
    cluster::{self, Holder},
    deletion::{self, RayJob, Strategy},
    queueing,
    view::{Cluster, ClusterSpec, Paths},
};
use crate::{
    findings::Findings,
    job::{
        pod_set::PodSet,
        spec::JobSpec,
        summary::{Control, Job},
    },
    path::{Path, SPEC},
    pod::{
        subject::{FilledIn, KindReports, RestartPolicy},
        view::PodTemplate,
    },
    rule::{RuleSets, rules},
    validator::Context,
    view::{Text, entries::Entries, view},
};

static PATHS: Paths = Paths {
    cluster: Path::new("spec.rayClusterSpec"),
    head: Path::new("spec.rayClusterSpec.headGroupSpec"),
    workers: Path::new("spec.rayClusterSpec.workerGroupSpecs"),
};
const SHUTDOWN: &str = "spec.shutdownAfterJobFinishes";
const SELECTOR: &str = "spec.clusterSelector";
const CLUSTER_KEY: &str = "ray.io/cluster";
const MAX_NAME_BYTES: usize = 47;

rules! {
    /// The job has nowhere to run. Set `rayClusterSpec`, or name a RayCluster under the key `ray.io/cluster` of
    /// `clusterSelector`. A job in a queue may have only one of the two.
    MISSING_CLUSTER = deny("ray/missing-cluster", "A RayJob does not have exactly one cluster.");

    /// Suspending a job deletes its cluster, and so does its TTL. Kueue could not get its quota back otherwise. Set
    /// `shutdownAfterJobFinishes: true`.
    NEEDS_SHUTDOWN = deny("ray/needs-shutdown", "A RayJob that is suspended, is in a queue or has a TTL keeps its cluster.");

    /// The operator would never start the job. One that selects its cluster cannot be suspended, be retried, or use
    /// `SidecarMode`. That mode takes no submitter and no head that restarts, and `InteractiveMode` takes no retries.
    INVALID_SUBMISSION = deny("ray/invalid-submission", "A RayJob has a field that its mode or its selector rules out.");

    /// The operator would never start the job. A deadline is 1 or more, and a TTL and `backoffLimit` are 0 or more.
    INVALID_LIMIT = deny("ray/invalid-limit", "A RayJob's deadline, TTL or number of retries is out of range.");

    /// The operator would never start the job. Write a YAML mapping, such as `pip: [torch]`.
    INVALID_RUNTIME_ENV = deny("ray/invalid-runtime-env", "`spec.runtimeEnvYAML` is not a YAML mapping.");
}

view! {
    pub(crate) struct Spec {
        suspend: Option<bool>,
        managed_by: Option<Text>,
        ray_cluster_spec: Option<Box<ClusterSpec>>,
        cluster_selector: Entries<Text>,
        submission_mode: Text,
        submitter_pod_template: Option<Box<PodTemplate>>,
        submitter_config: Option<IgnoredAny>,
        runtime_env: Text = "runtimeEnvYAML",
        shutdown_after_job_finishes: Option<bool>,
        deletion_strategy: Strategy,
        ttl_seconds_after_finished: Option<i32>,
        active_deadline_seconds: Option<i32>,
        pre_running_deadline_seconds: Option<i32>,
        backoff_limit: Option<i32>,
    }
}

impl JobSpec for Spec {
    const DESCRIPTOR: &'static JobDescriptor = &kinds::RAY_JOB;
    const RULES: RuleSets = &[RULES, deletion::RULES];
    const REPORTS: KindReports = KindReports::MissingContainers;

    fn pod_sets(&self) -> Vec<PodSet<'_>> {
        let Some(cluster) = &self.ray_cluster_spec else { return Vec::new() };
        let mut pod_sets = cluster.pod_sets_at(&PATHS);
        if matches!(&*self.submission_mode, "" | "K8sJobMode") {
            pod_sets.push(PodSet {
                template_field: "submitterPodTemplate",
                filled_in: Some(FilledIn { restart_policy: RestartPolicy::OfJobOrDefault, ..FilledIn::NOTHING }),
                ..PodSet::new("submitter", 1, self.submitter_pod_template.as_deref(), SPEC)
            });
        }
        pod_sets
    }

    fn control(&self) -> Option<Control<'_>> {
        Some(Control { suspend: self.suspend, managed_by: self.managed_by.as_deref() })
    }

    fn can_be_suspended(&self) -> bool {
        !self.selects_cluster()
    }

    fn validate(&self, job: &Job, findings: &mut Findings) {
        cluster::check_name(&job.metadata.name, MAX_NAME_BYTES, findings);
        match self.cluster(job) {
            Some(cluster) => cluster::check(&cluster, Holder::RayJob, findings),
            None if self.selects_cluster() => {}
            None => {
                findings.required(MISSING_CLUSTER, PATHS.cluster, "describe a cluster here, or set clusterSelector")
            }
        }
        self.check_selector(findings);
        self.check_sidecar_mode(findings);
        self.check_limits(findings);
        if self.suspend == Some(true) && !self.shuts_down() {
            findings.invalid(NEEDS_SHUTDOWN, SHUTDOWN, false, "must be true in a job that is suspended");
        }
        if !is_yaml_mapping(&self.runtime_env) {
            // The text is not shown, since it often holds tokens.
            findings.invalid_unshown(
                INVALID_RUNTIME_ENV,
                "spec.runtimeEnvYAML",
                "must be YAML with keys such as pip or env_vars",
            );
        }
        let autoscales = self.ray_cluster_spec.as_ref().is_some_and(|cluster| cluster.autoscales());
        let job = RayJob { selects_cluster: self.selects_cluster(), autoscales, shuts_down: self.shuts_down() };
        deletion::check(&self.deletion_strategy, job, findings);
    }

    fn validate_for_kueue(&self, job: &Job, context: &Context, findings: &mut Findings) {
        let Some(cluster) = self.cluster(job).filter(|_| job.is_queued(context.settings)) else { return };
        if self.selects_cluster() {
            return findings.invalid_unshown(
                MISSING_CLUSTER,
                SELECTOR,
                "rayClusterSpec is set too; a job in a queue has one of them",
            );
        }
        // A suspended job has been told already.
        if !self.shuts_down() && self.suspend != Some(true) {
            findings.invalid(NEEDS_SHUTDOWN, SHUTDOWN, false, "must be true in a job that is in a queue");
        }
        queueing::check(&cluster, findings);
    }
}

impl Spec {
    fn cluster<'a>(&'a self, job: &Job<'a>) -> Option<Cluster<'a>> {
        Some(Cluster { spec: self.ray_cluster_spec.as_deref()?, paths: &PATHS, metadata: job.metadata })
    }

    fn selects_cluster(&self) -> bool {
        !self.cluster_selector.is_empty()
    }

    fn shuts_down(&self) -> bool {
        self.shutdown_after_job_finishes == Some(true)
    }

    fn check_selector(&self, findings: &mut Findings) {
        if !self.selects_cluster() {
            return;
        }
        if self.cluster_selector.get(CLUSTER_KEY).is_none_or(|name| name.is_empty()) {
            findings.required(
                MISSING_CLUSTER,
                Path::new(SELECTOR).key(CLUSTER_KEY),
                "must be the name of a RayCluster",
            );
        }
        if self.suspend == Some(true) {
            findings.forbidden(
                INVALID_SUBMISSION,
                "spec.suspend",
                "a job that selects its cluster cannot be suspended",
            );
        }
        if &*self.submission_mode == "SidecarMode" {
            let detail = "a job that selects its cluster cannot add a sidecar to it";
            findings.forbidden(INVALID_SUBMISSION, "spec.submissionMode", detail);
        }
    }

    fn check_sidecar_mode(&self, findings: &mut Findings) {
        if &*self.submission_mode != "SidecarMode" {
            return;
        }
        let submitter = [
            ("spec.submitterPodTemplate", self.submitter_pod_template.is_some()),
            ("spec.submitterConfig", self.submitter_config.is_some()),
        ];
        for (field, _) in submitter.into_iter().filter(|(_, is_set)| *is_set) {
            findings.forbidden(INVALID_SUBMISSION, field, "SidecarMode has no submitter pod");
        }
        let policy = self.ray_cluster_spec.as_ref().map_or("", |cluster| cluster.head_group_spec.restart_policy());
        if !policy.is_empty() {
            findings.supported(INVALID_SUBMISSION, PATHS.head.field("template.spec.restartPolicy"), policy, &["Never"]);
        }
    }

    fn check_limits(&self, findings: &mut Findings) {
        const TTL: &str = "spec.ttlSecondsAfterFinished";
        const RETRIES: &str = "spec.backoffLimit";
        let (ttl, retries) = (self.ttl_seconds_after_finished.unwrap_or(0), self.backoff_limit.unwrap_or(0));
        findings.at_least(INVALID_LIMIT, TTL, ttl, 0);
        findings.at_least(INVALID_LIMIT, RETRIES, retries, 0);
        findings.at_least(INVALID_LIMIT, "spec.activeDeadlineSeconds", self.active_deadline_seconds.unwrap_or(1), 1);
        findings.at_least(
            INVALID_LIMIT,
            "spec.preRunningDeadlineSeconds",
            self.pre_running_deadline_seconds.unwrap_or(1),
            1,
        );
        if ttl > 0 && !self.shuts_down() {
            findings.invalid(NEEDS_SHUTDOWN, TTL, ttl, "it needs shutdownAfterJobFinishes to be true");
        }
        if retries > 0 && (self.selects_cluster() || &*self.submission_mode == "InteractiveMode") {
            let detail = "a job that selects its cluster, or is in InteractiveMode, cannot be retried";
            findings.invalid(INVALID_SUBMISSION, RETRIES, retries, detail);
        }
    }
}

/// As in Go, only the first document counts, a key may be repeated, and an empty document is an empty mapping.
fn is_yaml_mapping(text: &str) -> bool {
    if text.is_empty() {
        return true;
    }
    // A line that starts with `%` is a directive, which comes before its document's `---`.
    let is_content =
        |line: &str| !(line.starts_with('%') || line.trim_start().starts_with('#') || line.trim().is_empty());
    let first = text.split("\n---").find(|document| document.lines().any(is_content));
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    serde_saphyr::from_str_with_options::<Option<HashMap<String, IgnoredAny>>>(first.unwrap_or_default(), options)
        .is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_runtime_environment_is_read_as_go_reads_it() {
        for (text, expected) in [
            ("# nothing\n", true),
            ("null", true),
            ("---\npip: [a]\n---\n- b", true),
            ("pip: [\n  a,\n]\n1: 2\npip: []", true),
            (r#"{"env_vars": {"A": "b"}}"#, true),
            ("- pip", false),
            ("pip torch", false),
            ("pip: [a", false),
        ] {
            assert_eq!(super::is_yaml_mapping(text), expected, "{text}");
        }
    }
}
