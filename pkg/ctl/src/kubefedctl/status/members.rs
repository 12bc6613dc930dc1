//! A member's row of the report.

use kube::{ResourceExt, api::DynamicObject};
use serde::Serialize;
use serde_json::Value;

use super::fields::{condition, items, text};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MemberRow {
    pub(super) name: String,
    pub(super) kind: String,
    /// `None` until it has been probed.
    pub(super) ready: Option<bool>,
    pub(super) reason: String,
    /// Empty for a member that is ready.
    pub(super) message: String,
    last_probe_time: String,
    pub(super) kubernetes_version: String,
    pub(super) taints: Vec<Taint>,
}

#[derive(Serialize)]
pub(super) struct Taint {
    pub(super) key: String,
    pub(super) value: String,
    pub(super) effect: String,
}

impl MemberRow {
    pub(super) fn new(kind: &str, cluster: &DynamicObject) -> Self {
        let if_true = |type_| condition(cluster, type_).filter(|each| text(each, "/status") == "True");
        // KubeFed sets no Ready condition on a member that is offline or malformed.
        let fault = if_true("ConfigMalformed").or(if_true("Offline"));
        let shown = fault.or(condition(cluster, "Ready"));
        let ready = shown.map(|_| fault.is_none() && if_true("Ready").is_some());
        let field = |pointer| shown.map(|condition| text(condition, pointer));
        let taint = |each: &Value| Taint {
            key: text(each, "/key"),
            value: text(each, "/value"),
            effect: text(each, "/effect"),
        };
        Self {
            name: cluster.name_any(),
            kind: kind.to_owned(),
            ready,
            reason: field("/reason").unwrap_or_else(|| "NotProbed".to_owned()),
            message: field("/message").filter(|_| ready != Some(true)).unwrap_or_default(),
            last_probe_time: field("/lastProbeTime").unwrap_or_default(),
            kubernetes_version: text(&cluster.data, "/status/kubernetesVersion"),
            taints: items(&cluster.data, "/spec/taints").map(taint).collect(),
        }
    }
}
