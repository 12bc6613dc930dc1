//! The verdict on one object, as remarks.

use std::collections::HashMap;

use hyperfed_validation::{Creation, KINDS, Patch, Reason, Refusal, Settings};
use serde_json::Value;

use super::{
    finding::{Remark, Severity},
    lookups::Lookups,
    objects::{Identity, Object},
};

/// An API server's limit on a request.
const MAX_OBJECT_MEBIBYTES: usize = 3;

const MISSING_QUEUE: &str = "there is no LocalQueue ";

pub(super) struct Outcome {
    /// Whether there are rules for the object's kind.
    pub(super) checked: bool,
    pub(super) remarks: Vec<Remark>,
}

pub(super) fn judge(object: &Object, settings: &Settings, lookups: &Lookups) -> Outcome {
    let Object { identity, json } = object;
    let Some(rules) = lookups.rules_for(identity) else {
        return Outcome { checked: false, remarks: Vec::from_iter(near_miss(identity)) };
    };
    if json.len() > MAX_OBJECT_MEBIBYTES << 20 {
        let message = format!("it is larger than an API server's limit of {MAX_OBJECT_MEBIBYTES} MiB");
        return Outcome { checked: true, remarks: vec![refused(message)] };
    }
    let namespace = if rules.namespaced { &identity.namespace } else { "" };
    let creation = Creation { rules, api_version: &identity.api_version, kind: &identity.kind, namespace, json };
    let verdict = creation.judge(settings, lookups);
    let mut remarks = Vec::new();
    match verdict.refusal {
        None => {}
        Some(Refusal::Invalid(causes)) => {
            remarks.extend(causes.listed.into_iter().map(|cause| fault(cause.reason, cause.field, cause.message)));
            remarks.extend((causes.unlisted > 0).then(|| refused(format!("{} more causes", causes.unlisted))));
        }
        Some(Refusal::Undecidable(message) | Refusal::BadRequest(message)) => remarks.push(refused(message)),
    }
    remarks.extend(verdict.warnings.into_iter().map(warning));
    if !remarks.is_empty() {
        point_at_rewritten_lists(&mut remarks, &verdict.patch);
    }
    Outcome { checked: true, remarks }
}

/// Queues are often kept apart from jobs, and the same warning on every job would bury the rest.
pub(super) fn name_each_missing_queue_once(outcomes: &mut [Outcome]) {
    let is_about_queue = |remark: &Remark| remark.message.starts_with(MISSING_QUEUE);
    let mut jobs = HashMap::<_, usize>::new();
    for remark in outcomes.iter().flat_map(|outcome| &outcome.remarks).filter(|remark| is_about_queue(remark)) {
        *jobs.entry(remark.message.clone()).or_default() += 1;
    }
    for outcome in outcomes {
        outcome.remarks.retain_mut(|remark| {
            if !is_about_queue(remark) {
                return true;
            }
            let count = jobs.remove(&remark.message);
            remark.message.extend(count.filter(|&count| count > 1).map(|count| format!(" ({count} jobs name it)")));
            count.is_some()
        });
    }
}

/// A slip in the type must not let a job pass in silence.
fn near_miss(object: &Identity) -> Option<Remark> {
    let Identity { api_version, kind, .. } = object;
    KINDS.iter().find_map(|known| {
        if kind == known.kind && api_version.is_empty() {
            Some(fault(
                Reason::Required,
                "apiVersion".into(),
                format!("Required value: such as {:?}", known.api_version),
            ))
        } else if api_version == known.api_version && kind.is_empty() {
            Some(fault(Reason::Required, "kind".into(), "Required value: every object needs a kind".into()))
        } else if api_version == known.api_version && !object.has_kind() {
            Some(fault(
                Reason::Invalid,
                "kind".into(),
                format!("Invalid value: {kind:?}: must be ASCII letters and digits"),
            ))
        } else if kind.eq_ignore_ascii_case(known.kind) && object.group() == known.group() {
            Some(warning(format!("not checked: the rules are for {} of {}", known.kind, known.api_version)))
        } else {
            None
        }
    })
}

fn fault(reason: Reason, field: String, message: String) -> Remark {
    Remark { severity: Severity::Error, reason: reason.wire_name(), field: Some(field), shown_at: None, message }
}

fn refused(message: String) -> Remark {
    Remark { severity: Severity::Error, reason: "Refused", field: None, shown_at: None, message }
}

/// The rules give a warning no field, but most name one.
fn warning(message: String) -> Remark {
    let named = message.split(' ').find(|word| word.starts_with("spec.") || word.starts_with("metadata."));
    let field = match named.map(|field| field.trim_end_matches([':', ',', ';'])) {
        _ if message.starts_with(MISSING_QUEUE) => Some("metadata.labels[kueue.x-k8s.io/queue-name]".to_owned()),
        Some(field) if message.starts_with("in the copy, ") => Some(format!("spec.template.{field}")),
        field => field.map(str::to_owned),
    };
    Remark { severity: Severity::Warning, reason: "Warning", field, shown_at: None, message }
}

/// Defaulting may sort a list, and a cause's index is then not the file's.
fn point_at_rewritten_lists(remarks: &mut [Remark], defaults: &Patch) {
    let Ok(Value::Array(steps)) = serde_json::to_value(defaults) else { return };
    let lists = steps.iter().filter(|step| step.get("value").is_some_and(Value::is_array));
    for pointer in lists.filter_map(|step| step.get("path")?.as_str()) {
        let list = pointer.trim_start_matches('/').replace('/', ".");
        let is_inside = |field: &str| field.strip_prefix(&list).is_some_and(|rest| rest.starts_with('['));
        for remark in remarks.iter_mut().filter(|remark| remark.field.as_deref().is_some_and(is_inside)) {
            remark.shown_at = Some(list.clone());
        }
    }
}
