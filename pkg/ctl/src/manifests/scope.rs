//! Which objects of a kind an API server sends to the webhook.

use hyperfed_jobs::{descriptor::PodSets, kinds::JOBS, kueue::QUEUE_NAME};
use hyperfed_validation::{Kind, Operation, TrainingRuntime};
use k8s_openapi::{
    api::admissionregistration::v1::ValidatingWebhook,
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
};

use super::kinds::is_built_in;

const SYSTEM_NAMESPACES: [&str; 2] = ["kube-system", "kueue-system"];
/// How long a webhook that hangs may delay a call that goes ahead without it.
const FAIL_OPEN_TIMEOUT_SECONDS: i32 = 3;

/// The entries to register in place of one that matches every object of the kind.
pub(super) fn narrow(kind: &Kind, webhook: ValidatingWebhook, own_namespace: Option<&str>) -> Vec<ValidatingWebhook> {
    if is_built_in(kind) {
        split_by_queue(webhook, own_namespace).into()
    } else if is_runtime(kind) {
        // Trainer's own webhook skips a runtime with this label too.
        let (label, value) = TrainingRuntime::UNCHECKED_LABEL;
        vec![ValidatingWebhook { object_selector: selector(label, "NotIn", &[value]), ..webhook }]
    } else if kind.is_wildcard() {
        vec![webhook.clone(), namespace_deletions(webhook)]
    } else {
        vec![webhook]
    }
}

/// The deletion of a FederatedNamespace only gets a warning, so it must not depend on the webhook.
fn namespace_deletions(mut webhook: ValidatingWebhook) -> ValidatingWebhook {
    for rule in webhook.rules.iter_mut().flatten() {
        rule.operations = Some(vec![Operation::Delete.wire_name().to_owned()]);
        rule.resources = Some(vec!["federatednamespaces".to_owned()]);
    }
    ValidatingWebhook {
        name: webhook.name.replacen('.', ".deletion.", 1),
        failure_policy: Some("Ignore".to_owned()),
        timeout_seconds: Some(FAIL_OPEN_TIMEOUT_SECONDS),
        ..webhook
    }
}

/// Backups, installers and `ca-bootstrap` must run while the webhook is down, so only a queued job fails closed.
fn split_by_queue(webhook: ValidatingWebhook, own_namespace: Option<&str>) -> [ValidatingWebhook; 2] {
    let own_namespace = own_namespace.filter(|own| !SYSTEM_NAMESPACES.contains(own));
    let exempt = Vec::from_iter(SYSTEM_NAMESPACES.into_iter().chain(own_namespace));
    let queued = ValidatingWebhook {
        namespace_selector: selector("kubernetes.io/metadata.name", "NotIn", &exempt),
        object_selector: selector(QUEUE_NAME, "Exists", &[]),
        ..webhook
    };
    let unqueued = ValidatingWebhook {
        // The chart reads the kind from the start of the name.
        name: queued.name.replacen('.', ".unqueued.", 1),
        object_selector: selector(QUEUE_NAME, "DoesNotExist", &[]),
        failure_policy: Some("Ignore".to_owned()),
        timeout_seconds: Some(FAIL_OPEN_TIMEOUT_SECONDS),
        ..queued.clone()
    };
    [queued, unqueued]
}

/// Whether the jobs of its API group take their pod sets from it.
fn is_runtime(kind: &Kind) -> bool {
    kind.framework.is_none()
        && JOBS.iter().any(|job| job.pod_sets == PodSets::Runtime && job.names.group() == kind.group())
}

fn selector(key: &str, operator: &str, values: &[&str]) -> Option<LabelSelector> {
    let values = (!values.is_empty()).then(|| values.iter().map(|value| (*value).to_owned()).collect());
    let requirement = LabelSelectorRequirement { key: key.to_owned(), operator: operator.to_owned(), values };
    Some(LabelSelector { match_expressions: Some(vec![requirement]), match_labels: None })
}
