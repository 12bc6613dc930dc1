//! What Kueue lets an UPDATE change.

use std::collections::{BTreeMap, HashSet};

use hyperfed_jobs::kueue::{self, DEFAULT_QUEUE};

use super::metadata::{ELASTIC, GATES, MAX_TIME, QUEUE, gates, is_elastic, prebuilt_workload};
use crate::{
    facts::Lookup,
    findings::Findings,
    job::summary::Job,
    message::quoted,
    path::{ANNOTATIONS, LABELS, Path},
    rule::{Rule, rules},
    validator::Context,
    view::{List, Text, budget, from_json, view},
};

const PRIORITY: Path = LABELS.key(kueue::PRIORITY_CLASS);
const NODE_SELECTORS: Path = ANNOTATIONS.key(kueue::ORIGINAL_NODE_SELECTORS);

rules! {
    /// The job holds quota in its present queue. Suspend it first, or in the same update.
    QUEUE_CHANGED = deny("kueue/queue-changed", "An update changes the queue of a running job.");

    /// The job would escape the quota of the default queue. Set the label to `default` instead.
    QUEUE_REMOVED = deny("kueue/queue-removed", "An update removes the queue label where there is a LocalQueue named `default`.");

    /// The job runs on its present Workload's quota. Suspend it first, or in the same update.
    PREBUILT_WORKLOAD_CHANGED = deny("kueue/prebuilt-workload-changed", "An update changes the prebuilt Workload of a running job.");

    /// Kueue has already copied the limit to the Workload. Change it only while the job is suspended, both before and
    /// after the update.
    MAX_EXEC_TIME_CHANGED = deny("kueue/max-exec-time-changed", "An update changes `kueue.x-k8s.io/max-exec-time-seconds` of a running job.");

    /// Kueue could not give the Workload the new priority. Change the label to another class, or add it while the job
    /// is suspended.
    PRIORITY_CLASS_CHANGED = deny("kueue/priority-class-changed", "An update removes `kueue.x-k8s.io/priority-class`, or adds it to a running job.");

    /// Kueue decides at creation whether a job is elastic. Delete the job and create it again.
    ELASTIC_JOB_CHANGED = deny("kueue/elastic-job-changed", "An update makes `kueue.x-k8s.io/elastic-job` start or stop being `true`.");

    /// Kueue may already have admitted the job. Set every gate when you create the job, and only remove gates later.
    ADMISSION_GATE_ADDED = deny("kueue/admission-gate-added", "An update adds a gate to `kueue.x-k8s.io/admission-gated-by`.");

    /// Kueue restores the pods' node selectors from this annotation. Leave it to Kueue, which changes it only when it
    /// suspends or resumes the job.
    NODE_SELECTORS_CHANGED = deny("kueue/node-selectors-changed", "An update changes `kueue.x-k8s.io/original-node-selectors` without suspending or resuming the job.");

    /// Kueue could not restore the pods' node selectors. Use a JSON list of `{name, nodeSelector}`. A stored value may
    /// stay, whatever it is.
    INVALID_NODE_SELECTORS = deny("kueue/invalid-node-selectors", "An update sets a malformed `kueue.x-k8s.io/original-node-selectors`.");
}

view! {
    struct SavedSelector {
        name: Text,
        node_selector: Option<BTreeMap<Text, Text>>,
    }
}

pub(crate) fn validate(job: &Job, old: &Job, context: &Context, findings: &mut Findings) -> Lookup<()> {
    let running = !job.is_suspended();
    let (labels, old_labels) = (job.metadata.labels(), old.metadata.labels());

    let (queue, old_queue) = (job.metadata.queue(), old.metadata.queue());
    if running {
        keep(QUEUE_CHANGED, QUEUE, queue, old_queue, "unless the job is suspended", findings);
        let ((path, workload), (_, old_workload)) = (prebuilt_workload(job.metadata), prebuilt_workload(old.metadata));
        let (workload, old_workload) = (workload.unwrap_or_default(), old_workload.unwrap_or_default());
        // An elastic job moves to a new Workload each time that it grows.
        if !(old.descriptor.may_be_elastic && is_elastic(old.metadata)) {
            keep(PREBUILT_WORKLOAD_CHANGED, path, workload, old_workload, "unless the job is suspended", findings);
        }
    } else if queue.is_empty()
        && !old_queue.is_empty()
        && context.facts.local_queue(context.namespace, DEFAULT_QUEUE)?.is_some()
    {
        let detail = "cannot be removed in a namespace that has a default LocalQueue; set it to \"default\" instead";
        findings.invalid(QUEUE_REMOVED, QUEUE, quoted(queue), detail);
    }

    if running || !old.is_suspended() {
        let (seconds, old_seconds) = (or_empty(&labels.max_time), or_empty(&old_labels.max_time));
        keep(
            MAX_EXEC_TIME_CHANGED,
            MAX_TIME,
            seconds,
            old_seconds,
            "unless the job is suspended before and after the update",
            findings,
        );
    }

    match (or_empty(&old_labels.priority), or_empty(&labels.priority)) {
        ("", "") => {}
        (_, "") => findings.invalid(
            PRIORITY_CLASS_CHANGED,
            PRIORITY,
            quoted(""),
            "can be changed to another class, but not removed",
        ),
        ("", class) if running => {
            findings.invalid(PRIORITY_CLASS_CHANGED, PRIORITY, quoted(class), "can be added only to a suspended job")
        }
        _ => {}
    }

    if is_elastic(job.metadata) != is_elastic(old.metadata) {
        let detail = "a job cannot start or stop being elastic after it is created";
        findings.invalid(ELASTIC_JOB_CHANGED, ELASTIC, quoted(&job.metadata.annotations.elastic), detail);
    }

    let old_gates: HashSet<_> = gates(old.metadata).collect();
    if let Some(gate) = gates(job.metadata).find(|gate| !old_gates.contains(gate)) {
        let gate = quoted(gate);
        findings.forbidden(
            ADMISSION_GATE_ADDED,
            GATES,
            format_args!("gates can only be removed after the job is created, and {gate} is new"),
        );
    }

    check_saved_selectors(job, old, findings);
    Ok(())
}

fn or_empty(value: &Option<Text>) -> &str {
    value.as_deref().unwrap_or_default()
}

fn keep(rule: &'static Rule, path: Path, value: &str, old: &str, unless: &str, findings: &mut Findings) {
    match old {
        _ if value == old => {}
        "" => findings.invalid(rule, path, quoted(value), format_args!("cannot be added {unless}")),
        _ => findings.invalid(rule, path, quoted(value), format_args!("must stay {} {unless}", quoted(old))),
    }
}

/// Kueue saves the pods' node selectors when it starts a job, and restores them when it stops it.
fn check_saved_selectors(job: &Job, old: &Job, findings: &mut Findings) {
    let saved = &job.metadata.annotations.node_selectors;
    if job.is_suspended() == old.is_suspended() {
        if or_empty(saved) != or_empty(&old.metadata.annotations.node_selectors) {
            findings.forbidden(
                NODE_SELECTORS_CHANGED,
                NODE_SELECTORS,
                "can change only in an update that suspends or resumes the job",
            );
        }
    } else if let Some(saved) = saved
        // CREATE does not check it, and a stored fault must not keep Kueue from resuming the job.
        && old.metadata.annotations.node_selectors.as_ref() != Some(saved)
        && budget::within(|| from_json::<List<SavedSelector>>(saved)).flatten().is_none()
    {
        let detail = r#"must be a JSON list such as [{"name": "worker", "nodeSelector": {"pool": "gpu"}}]"#;
        findings.invalid(INVALID_NODE_SELECTORS, NODE_SELECTORS, quoted(saved), detail);
    }
}
