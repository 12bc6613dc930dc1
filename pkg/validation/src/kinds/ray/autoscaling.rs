//! The fields that go with Ray's autoscaler, and with its second version.

use super::view::Cluster;
use crate::{findings::Findings, rule::rules, view::excerpt::Setting};

const V2_VARIABLE: &str = "RAY_enable_autoscaler_v2";

rules! {
    /// The operator would never start the cluster. A group's `idleTimeoutSeconds` needs version 2 of the autoscaler,
    /// and its `priority` needs Ray 2.56 too. Set `autoscalerOptions.version: v2`.
    NEEDS_AUTOSCALER_V2 = deny("ray/needs-autoscaler-v2", "A worker group has a field that only version 2 of the autoscaler reads.");

    /// The operator would never start the cluster. Choose the autoscaler's version in one place, and only with
    /// `enableInTreeAutoscaling`. An autoscaled group cannot be suspended, and under version 2 no pod may restart.
    INVALID_AUTOSCALING = deny("ray/invalid-autoscaling", "The autoscaler's settings are malformed or contradict the cluster.");
}

pub(super) fn check(cluster: &Cluster, findings: &mut Findings) {
    let Cluster { spec, paths, .. } = cluster;
    let options = &spec.autoscaler_options;
    let is_v2_by_option = options.version.as_deref() == Some("v2");
    let is_v2_by_variable =
        cluster.head_variable(V2_VARIABLE).is_some_and(|(_, variable)| variable.value == Setting::On);
    let is_v2 = is_v2_by_option || is_v2_by_variable;

    for (group, path) in cluster.workers() {
        let field = path.field("idleTimeoutSeconds");
        findings.at_least(INVALID_AUTOSCALING, field, group.idle_timeout_seconds.unwrap_or(0), 0);
        if group.idle_timeout_seconds.is_some_and(|seconds| seconds >= 0) && !is_v2 {
            findings.forbidden(NEEDS_AUTOSCALER_V2, field, "it needs version 2 of the autoscaler");
        }
        if group.priority.is_some_and(|priority| priority != 0) && !(is_v2 && spec.has_ray([2, 56])) {
            let detail = "it needs version 2 of the autoscaler, and a rayVersion of 2.56 or later";
            findings.forbidden(NEEDS_AUTOSCALER_V2, path.field("priority"), detail);
        }
        if group.suspend == Some(true) && spec.autoscales() {
            findings.forbidden(INVALID_AUTOSCALING, path.field("suspend"), "an autoscaled group cannot be suspended");
        }
    }
    for (group, path) in
        cluster.groups().filter(|(group, _)| spec.autoscales() && is_v2_by_option && !group.restart_policy().is_empty())
    {
        findings.supported(
            INVALID_AUTOSCALING,
            path.field("template.spec.restartPolicy"),
            group.restart_policy(),
            &["Never"],
        );
    }

    let conflict = match spec.autoscales() {
        true => options.version.is_some().then_some("autoscalerOptions.version is set too; keep only that"),
        false => is_v2_by_variable.then_some("it needs enableInTreeAutoscaling"),
    };
    if let Some(detail) = conflict {
        cluster.at_head_variable(V2_VARIABLE, |field| findings.forbidden(INVALID_AUTOSCALING, field, detail));
    }
    let field = paths.cluster.field("autoscalerOptions.idleTimeoutSeconds");
    findings.at_least(INVALID_AUTOSCALING, field, options.idle_timeout_seconds.unwrap_or(0), 0);
    let list = paths.cluster.field("autoscalerOptions.env");
    for (index, _) in
        options.env.iter().enumerate().filter(|(_, each)| &*each.name == "KUBERAY_GEN_AUTOSCALER_START_CMD")
    {
        findings.forbidden(INVALID_AUTOSCALING, list.index(index), "the operator sets this variable itself");
    }
}
