//! Kubernetes' own kinds that make pods and are not job kinds, as federated templates and AppWrappers hold them.

use serde_json::Value;

use crate::{
    findings::Findings,
    path::{FieldPath, Path},
    pod::{
        self,
        subject::{FilledIn, KindReports, Pod, RestartPolicy},
        view::PodTemplate,
    },
    view::{budget, from_value},
};

/// The group and version, the kind, and the fields that lead to its pod template. A Pod is its own.
const WORKLOADS: &[(&str, &str, &str)] = &[
    ("v1", "Pod", ""),
    ("v1", "ReplicationController", "spec.template"),
    ("apps/v1", "DaemonSet", "spec.template"),
    ("apps/v1", "Deployment", "spec.template"),
    ("apps/v1", "ReplicaSet", "spec.template"),
    ("apps/v1", "StatefulSet", "spec.template"),
    ("batch/v1", "CronJob", "spec.jobTemplate.spec.template"),
];

/// Runs the pod rules on the object's template. It does nothing for an object of another kind.
pub(crate) fn validate(api_version: &str, kind: &str, object: &Value, findings: &mut Findings) {
    let Some((_, _, fields)) = WORKLOADS.iter().find(|each| (each.0, each.1) == (api_version, kind)) else { return };
    let Some(template) = fields.split_terminator('.').try_fold(object, Value::get) else { return };
    // The schema has already reported why a template cannot be read.
    let Some(Some(template)) = budget::within(|| from_value::<PodTemplate>(template)) else { return };

    let is_stateful_set = kind == "StatefulSet";
    let claims = object.pointer("/spec/volumeClaimTemplates").and_then(Value::as_array).filter(|_| is_stateful_set);
    let volumes =
        Vec::from_iter(claims.into_iter().flatten().filter_map(|claim| claim.pointer("/metadata/name")?.as_str()));
    let restart_policy = match kind {
        "Pod" => RestartPolicy::Any,
        "CronJob" => RestartPolicy::OfJob,
        _ => RestartPolicy::OfService,
    };
    let filled_in = FilledIn { volumes: &volumes, hostname: is_stateful_set, restart_policy, ..FilledIn::NOTHING };
    let root = FieldPath::default();
    let path = if fields.is_empty() { Path::from(&root) } else { Path::new(fields) };
    pod::validate(
        &Pod { template: &template, path, filled_in, kind_reports: KindReports::Nothing, default_limit: &|_| None },
        findings,
    );
}
