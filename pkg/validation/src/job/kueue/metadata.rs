//! Kueue's labels and annotations on the job itself.

use std::collections::HashSet;

use hyperfed_apis::names::Syntax;
use hyperfed_jobs::kueue;

use super::namespace::in_managed_namespace;
use crate::{
    cause::Reason,
    findings::Findings,
    job::summary::Job,
    message::quoted,
    object::Metadata,
    path::{ANNOTATIONS, LABELS, Path},
    rule::rules,
    validator::Context,
};

pub(super) const QUEUE: Path = LABELS.key(kueue::QUEUE_NAME);
pub(super) const MAX_TIME: Path = LABELS.key(kueue::MAX_EXEC_TIME);
pub(super) const ELASTIC: Path = ANNOTATIONS.key(kueue::ELASTIC_JOB);
pub(super) const GATES: Path = ANNOTATIONS.key(kueue::ADMISSION_GATED_BY);
const MAX_GATE_BYTES: usize = 63;

rules! {
    /// No LocalQueue can have such a name. Use a DNS subdomain.
    INVALID_QUEUE_NAME = deny("kueue/invalid-queue-name", "The label `kueue.x-k8s.io/queue-name` is malformed.");

    /// The job waits until the LocalQueue exists. Create it, or correct the name. This is only a warning, because the
    /// queue may come next in the same `kubectl apply`. It is given only in namespaces that Kueue manages.
    pub MISSING_QUEUE = warn("kueue/missing-queue", "The job names a LocalQueue that its namespace does not have.");

    /// Kueue reads only the label of that name. Without it, the job starts at once outside any quota, or goes to the
    /// default queue. Move it to `metadata.labels`.
    QUEUE_AS_ANNOTATION = warn("kueue/queue-as-annotation", "`kueue.x-k8s.io/queue-name` is given as an annotation.");

    /// No Workload can have such a name. Use a DNS subdomain. The annotation counts, or the label if that is empty.
    INVALID_PREBUILT_WORKLOAD = deny("kueue/invalid-prebuilt-workload", "`kueue.x-k8s.io/prebuilt-workload-name` is malformed.");

    /// Kueue takes no prebuilt Workload for a JAXJob. Remove `kueue.x-k8s.io/prebuilt-workload-name`.
    UNSUPPORTED_PREBUILT_WORKLOAD = deny("kueue/unsupported-prebuilt-workload", "The job names a prebuilt Workload, which its kind cannot have.");

    /// Kueue could not apply the limit. Use a whole number of seconds above 0, in quotes.
    INVALID_MAX_EXEC_TIME = deny("kueue/invalid-max-exec-time", "The label `kueue.x-k8s.io/max-exec-time-seconds` is malformed.");

    /// Kueue can resize only a batch Job, a RayJob or a RayCluster. Remove the annotation.
    UNSUPPORTED_ELASTIC_JOB = deny("kueue/unsupported-elastic-job", "The annotation `kueue.x-k8s.io/elastic-job` is `true`.");

    /// No controller could remove such a gate. List gates such as `example.com/budget`, with commas between them. Each
    /// may appear once, and have at most 63 bytes.
    INVALID_ADMISSION_GATE = deny("kueue/invalid-admission-gate", "The annotation `kueue.x-k8s.io/admission-gated-by` is malformed.");
}

pub(crate) fn validate(job: &Job, findings: &mut Findings) {
    let labels = job.metadata.labels();
    if let Some(queue) = &labels.queue {
        findings.syntax(INVALID_QUEUE_NAME, QUEUE, queue, Syntax::Subdomain);
    }
    let annotated = &*job.metadata.annotations.queue;
    if !annotated.is_empty() && annotated != job.metadata.queue() {
        let message =
            format_args!("Kueue ignores this annotation; make it a label to use the queue {}", quoted(annotated));
        findings.advise(QUEUE_AS_ANNOTATION, ANNOTATIONS.key(kueue::QUEUE_NAME), message);
    }
    if let (path, Some(workload)) = prebuilt_workload(job.metadata) {
        findings.syntax(INVALID_PREBUILT_WORKLOAD, path, workload, Syntax::Subdomain);
        if !workload.is_empty() && !job.descriptor.takes_prebuilt_workload {
            findings.forbidden(
                UNSUPPORTED_PREBUILT_WORKLOAD,
                path,
                "Kueue takes no prebuilt workload for this kind of job; remove the key",
            );
        }
    }
    if let Some(seconds) = &labels.max_time
        && !seconds.parse::<i64>().is_ok_and(|seconds| seconds > 0)
    {
        findings.invalid(
            INVALID_MAX_EXEC_TIME,
            MAX_TIME,
            quoted(seconds),
            "must be a whole number of seconds above 0, such as \"3600\"",
        );
    }
    if is_elastic(job.metadata) && !job.descriptor.may_be_elastic {
        findings.forbidden(
            UNSUPPORTED_ELASTIC_JOB,
            ELASTIC,
            "Kueue cannot run this kind of job as an elastic job; remove the annotation",
        );
    }
    check_gates(job.metadata, findings);
}

/// If a look-up fails, nothing is reported.
pub(crate) fn check_queue_exists(metadata: &Metadata, context: &Context, findings: &mut Findings) {
    let queue = metadata.queue();
    if !queue.is_empty()
        && context.facts.knows_local_queues()
        && context.facts.local_queue(context.namespace, queue) == Ok(None)
        // Outside Kueue's namespaces the job does not wait.
        && in_managed_namespace(context) != Ok(false)
    {
        let (queue, namespace) = (quoted(queue), quoted(context.namespace));
        let message =
            format_args!("there is no LocalQueue {queue} in namespace {namespace}: the job will wait until there is");
        findings.advise(MISSING_QUEUE, QUEUE, message);
    }
}

/// The path and value of the key that names a prebuilt workload. The annotation counts unless it is empty.
pub(super) fn prebuilt_workload(metadata: &Metadata) -> (Path<'static>, Option<&str>) {
    match &*metadata.annotations.prebuilt {
        "" => (LABELS.key(kueue::PREBUILT_WORKLOAD), metadata.labels().prebuilt.as_deref()),
        name => (ANNOTATIONS.key(kueue::PREBUILT_WORKLOAD), Some(name)),
    }
}

pub(crate) fn is_elastic(metadata: &Metadata) -> bool {
    &*metadata.annotations.elastic == "true"
}

pub(super) fn gates(metadata: &Metadata) -> impl Iterator<Item = &str> {
    kueue::admission_gates(&metadata.annotations.gates)
}

fn check_gates(metadata: &Metadata, findings: &mut Findings) {
    let mut seen = HashSet::new();
    for gate in gates(metadata) {
        if !is_domain_and_path(gate) {
            findings.invalid(
                INVALID_ADMISSION_GATE,
                GATES,
                quoted(gate),
                "each gate must be a domain, '/' and a name, as in example.com/budget",
            );
        } else if !seen.insert(gate) {
            findings.invalid(INVALID_ADMISSION_GATE, GATES, quoted(gate), "each gate may be listed only once");
        }
        if gate.len() > MAX_GATE_BYTES {
            let message = format_args!("Too long: gate {} may have at most {MAX_GATE_BYTES} bytes", quoted(gate));
            findings.add(INVALID_ADMISSION_GATE, GATES, Reason::TooLong, message);
        }
    }
}

/// As apimachinery's `IsDomainPrefixedPath`, such as `example.com/controller`.
pub(crate) fn is_domain_and_path(text: &str) -> bool {
    let in_path = |byte: u8| byte.is_ascii_alphanumeric() || b"/._~%!$&'()*+,;=:-".contains(&byte);
    text.split_once('/').is_some_and(|(domain, path)| {
        Syntax::Subdomain.accepts(domain) && !path.is_empty() && path.bytes().all(in_path)
    })
}
