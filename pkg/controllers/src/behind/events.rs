//! Kubernetes events, queued.

use std::collections::VecDeque;

use http::Method;
use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::api::{DynamicObject, ObjectMeta};
use parking_lot::Mutex;
use serde_json::json;

use crate::{gate::Gate, resource::Resource};

/// Of each type. Past it the oldest are dropped: the status and the log tell the same story.
const MAX_QUEUED: usize = 1000;

#[derive(Default)]
pub(crate) struct Events {
    warnings: Mutex<VecDeque<Queued>>,
    normal: Mutex<VecDeque<Queued>>,
}

struct Queued {
    about: ObjectReference,
    reason: String,
    message: String,
    time: Timestamp,
}

impl Events {
    pub(crate) fn normal(&self, resource: &Resource, object: &DynamicObject, reason: &str, message: String) {
        queue(&self.normal, log::Level::Debug, resource, object, reason, message);
    }

    pub(crate) fn warn(&self, resource: &Resource, object: &DynamicObject, reason: &str, message: String) {
        queue(&self.warnings, log::Level::Warn, resource, object, reason, message);
    }

    /// Gives whether there was one.
    pub(super) async fn write_one(&self, gate: &Gate) -> bool {
        let warning = self.warnings.lock().pop_front().map(|queued| ("Warning", queued));
        let next = warning.or_else(|| self.normal.lock().pop_front().map(|queued| ("Normal", queued)));
        let Some((severity, Queued { about, reason, message, time })) = next else { return false };
        let path = format!("/api/v1/namespaces/{}/events", about.namespace.as_deref().unwrap_or("default"));
        let name = about.name.as_deref().unwrap_or_default();
        let stem = name.get(..200).unwrap_or(name).trim_end_matches(['-', '.']);
        let event = Event {
            metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", fastrand::u64(..))), ..ObjectMeta::default() },
            involved_object: about,
            type_: Some(severity.to_owned()),
            reason: Some(reason),
            message: Some(message),
            count: Some(1),
            first_timestamp: Some(Time(time)),
            last_timestamp: Some(Time(time)),
            source: Some(EventSource { component: Some("hyperfed".to_owned()), host: None }),
            ..Event::default()
        };
        if let Err(failure) = gate.write(Method::POST, &path, &json!(event)).await {
            log::debug!("cannot write an event: {failure}");
        }
        true
    }
}

fn queue(
    into: &Mutex<VecDeque<Queued>>,
    level: log::Level,
    resource: &Resource,
    object: &DynamicObject,
    reason: &str,
    message: String,
) {
    let ObjectMeta { namespace, name, uid, .. } = &object.metadata;
    // Not the message: a member's refusal may quote the object, which may be a Secret.
    let kind = resource.kind.as_str();
    log::log!(level, kind, namespace = namespace.as_deref().unwrap_or_default(), name = name.as_deref().unwrap_or_default(); "{reason}");
    let about = ObjectReference {
        api_version: Some(resource.api_version.clone()),
        kind: Some(resource.kind.clone()),
        namespace: namespace.clone(),
        name: name.clone(),
        uid: uid.clone(),
        ..ObjectReference::default()
    };
    let mut queue = into.lock();
    if queue.len() == MAX_QUEUED {
        queue.pop_front();
    }
    queue.push_back(Queued { about, reason: reason.to_owned(), message, time: Timestamp::now() });
}
