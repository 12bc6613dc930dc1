//! Kueue's labels and annotations on the job itself.

use std::collections::HashSet;

use hyperfed_apis::names::Syntax;

use crate::{
    Reason,
    faults::{Faults, quoted},
    job::Job,
    object::Metadata,
};

pub(super) const QUEUE: &str = "metadata.labels[kueue.x-k8s.io/queue-name]";
pub(super) const MAX_TIME: &str = "metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]";
pub(super) const ELASTIC: &str = "metadata.annotations[kueue.x-k8s.io/elastic-job]";
pub(super) const GATES: &str = "metadata.annotations[kueue.x-k8s.io/admission-gated-by]";
const MAX_GATE_BYTES: usize = 63;

pub(super) fn validate(job: &Job, faults: &mut Faults) {
    let labels = job.metadata.labels();
    if let Some(queue) = &labels.queue {
        faults.syntax(QUEUE, queue, Syntax::Subdomain);
    }
    if let (path, Some(workload)) = prebuilt_workload(job.metadata) {
        faults.syntax(path, workload, Syntax::Subdomain);
        if !workload.is_empty() && !job.shape.takes_prebuilt_workload {
            faults.forbidden(path, "Kueue takes no prebuilt workload for this kind of job; remove the key");
        }
    }
    if let Some(seconds) = &labels.max_time
        && !seconds.parse::<i64>().is_ok_and(|seconds| seconds > 0)
    {
        faults.invalid(MAX_TIME, quoted(seconds), "must be a whole number of seconds above 0, such as \"3600\"");
    }
    if is_elastic(job.metadata) {
        faults.forbidden(ELASTIC, "Kueue cannot run this kind of job as an elastic job; remove the annotation");
    }
    check_gates(job.metadata, faults);
}

/// The path and value of the key that names a prebuilt workload. The annotation counts unless it is empty.
pub(super) fn prebuilt_workload(metadata: &Metadata) -> (&'static str, Option<&str>) {
    match &*metadata.annotations.prebuilt {
        "" => ("metadata.labels[kueue.x-k8s.io/prebuilt-workload-name]", metadata.labels().prebuilt.as_deref()),
        name => ("metadata.annotations[kueue.x-k8s.io/prebuilt-workload-name]", Some(name)),
    }
}

pub(super) fn is_elastic(metadata: &Metadata) -> bool {
    &*metadata.annotations.elastic == "true"
}

pub(super) fn gates(metadata: &Metadata) -> impl Iterator<Item = &str> {
    let list = Some(metadata.annotations.gates.trim()).filter(|list| !list.is_empty());
    list.into_iter().flat_map(|list| list.split(',')).map(str::trim)
}

fn check_gates(metadata: &Metadata, faults: &mut Faults) {
    let mut seen = HashSet::new();
    for gate in gates(metadata) {
        if !is_domain_and_path(gate) {
            faults.invalid(GATES, quoted(gate), "each gate must be a domain, '/' and a name, as in example.com/budget");
        } else if !seen.insert(gate) {
            faults.invalid(GATES, quoted(gate), "each gate may be listed only once");
        }
        if gate.len() > MAX_GATE_BYTES {
            let message = format_args!("Too long: gate {} may have at most {MAX_GATE_BYTES} bytes", quoted(gate));
            faults.add(Reason::TooLong, GATES, message);
        }
    }
}

fn is_domain_and_path(gate: &str) -> bool {
    let in_path = |byte: u8| byte.is_ascii_alphanumeric() || b"/._~%!$&'()*+,;=:-".contains(&byte);
    gate.split_once('/').is_some_and(|(domain, path)| {
        Syntax::Subdomain.accepts(domain) && !path.is_empty() && path.bytes().all(in_path)
    })
}
