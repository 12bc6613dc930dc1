//! What is kept of a copy between reconciles: its metadata, the fields that an update retains, and a digest of the rest.
//!
//! A summary gives the same plan as the whole copy. The exception is a job that has changed since it was last in sync,
//! or must be updated. It shares too many fields with Kueue, so the plan is then to read it.

use hyperfed_apis::type_config::ApiResource;
use hyperfed_jobs::{descriptor::JobDescriptor, kueue};
use kube::{ResourceExt, core::DynamicObject};
use serde_json::{Value, json};

use crate::{
    fingerprint::fingerprint,
    health::{Health, Replicas, health, replicas},
    jobs,
    json::{get, set},
    member_fields::{self, EACH},
};

/// What stands in for the fields that a summary leaves out.
#[derive(Clone, Debug, PartialEq)]
pub struct Omitted {
    pub(crate) digest: Digest,
    /// `None` for a healthy copy that has no pods, as most are.
    health: Option<Box<(Health, Option<Replicas>)>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Digest {
    /// See [`content_digest`].
    Content(u64),
    /// See [`jobs::digest`].
    Job(Box<str>),
}

impl Omitted {
    pub(crate) fn health(&self) -> (Health, Option<Replicas>) {
        self.health.as_deref().cloned().unwrap_or_default()
    }
}

/// The fields to keep beside the copy's metadata, and what stands in for the others. `None` if it must be kept whole.
pub fn summarize(target: &ApiResource, copy: &DynamicObject, collect_status: bool) -> Option<(Value, Omitted)> {
    let job = jobs::descriptor(target);
    if job.is_some_and(|kind| may_need_detaching(kind, copy)) {
        return None;
    }
    let mut kept = json!({});
    for path in member_fields::read_from(&target.group, &target.kind, &copy.data) {
        keep(&mut kept, &copy.data, path);
    }
    if collect_status || job.is_some() {
        keep(&mut kept, &copy.data, &["status"]);
    }
    job.into_iter().flat_map(jobs::lifecycle_fields).for_each(|path| keep(&mut kept, &copy.data, &path));

    let digest = match jobs::digest(target, copy) {
        Some(digest) => Digest::Job(digest.into()),
        None => Digest::Content(content_digest(&copy.data)),
    };
    let health = Some((health(target, copy), replicas(target, copy))).filter(|it| *it != Default::default());
    Some((kept, Omitted { digest, health: health.map(Box::new) }))
}

/// A job that waits on a prebuilt Workload is rewritten from its whole content if that Workload goes.
fn may_need_detaching(kind: &JobDescriptor, copy: &DynamicObject) -> bool {
    copy.labels().contains_key(kueue::PREBUILT_WORKLOAD) && jobs::is_suspended(kind, &copy.data)
}

/// Copies one field from `live` to `kept`. A path through [`EACH`] keeps every item of the list, so that indexes match.
fn keep(kept: &mut Value, live: &Value, path: &[&str]) {
    let mut parts = path.split(|key| *key == EACH);
    let (Some(field), rest) = (parts.next(), parts.next()) else { return };
    let value = match (get(live, field), rest) {
        (Some(value), None) => value.clone(),
        (Some(Value::Array(items)), Some(rest)) => {
            let keep_of = |item| {
                let mut kept = json!({});
                keep(&mut kept, item, rest);
                kept
            };
            items.iter().map(keep_of).collect()
        }
        _ => return,
    };
    set(kept, field, value);
}

/// The fields that the hub sets, apart from the metadata.
pub(crate) fn content(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let fields = object.as_object().into_iter().flatten();
    fields.filter(|(key, _)| !matches!(key.as_str(), "apiVersion" | "kind" | "metadata" | "status"))
}

/// A hash of the [`content`]. It is valid only within this process.
pub(crate) fn content_digest(object: &Value) -> u64 {
    fingerprint(Vec::from_iter(content(object)))
}
