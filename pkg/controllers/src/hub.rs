//! What every controller shares.

use std::time::Duration;

use http::Method;
use kube::api::DynamicObject;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    behind::{Events, Versions},
    config::Config,
    gate::{Failure, Gate, Mandate, backoff},
    metrics::Metrics,
    resource::Resource,
};

pub(crate) struct Hub {
    pub(crate) gate: Gate,
    /// For what is written behind the propagation, and for members' health.
    pub(crate) side_gate: Gate,
    pub(crate) mandate: Mandate,
    /// The control plane's namespace.
    pub(crate) namespace: String,
    /// What marks a copy as this control plane's.
    pub(crate) origin: String,
    pub(crate) config: Config,
    pub(crate) events: Events,
    pub(crate) versions: Versions,
    pub(crate) metrics: std::sync::Arc<Metrics>,
}

impl Hub {
    /// In the control plane's namespace. It keeps trying, since the webhook may not be answering yet.
    pub(crate) async fn create_if_absent(&self, resource: &Resource, object: &Value) {
        for failures in 0.. {
            match self.side_gate.write(Method::POST, &resource.collection(&self.namespace), object).await {
                Ok(()) | Err(Failure::Refused { code: 409, .. }) => break,
                Err(failure) => log::warn!(kind = resource.kind.as_str(); "cannot create a default yet: {failure}"),
            }
            sleep(backoff(failures).min(Duration::from_secs(4))).await;
        }
    }

    /// The namespace whose objects are federated; empty for all.
    pub(crate) fn scope(&self) -> &str {
        if self.config.namespaced { &self.namespace } else { "" }
    }
}

/// The merge patch that gives this version of an object a finalizer, or takes it away; `None` if it is so already.
pub(crate) fn finalizer_patch(object: &DynamicObject, finalizer: &str, wanted: bool) -> Option<Value> {
    let all = object.metadata.finalizers.iter().flatten().map(String::as_str);
    (all.clone().any(|each| each == finalizer) != wanted).then(|| {
        let finalizers = Vec::from_iter(all.filter(|each| *each != finalizer).chain(wanted.then_some(finalizer)));
        json!({"metadata": {"resourceVersion": object.metadata.resource_version, "finalizers": finalizers}})
    })
}
