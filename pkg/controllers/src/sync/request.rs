//! Carrying out one step in one member.

use std::{sync::Arc, time::Duration};

use http::Method;
use hyperfed_federation::{
    jobs,
    plan::Step,
    status::{ClusterState, Trouble},
    versions::{Hashes, version_of},
};
use kube::api::DynamicObject;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    Done, Sync,
    lane::{Basis, Busy, Fetched},
};
use crate::{
    gate::{Failure, Gate},
    hub::Hub,
    resource::{Key, Resource},
    watch::{Object, slim},
};

/// After this long, the status stops waiting for a request and calls it timed out. It may yet succeed.
const PATIENCE: Duration = Duration::from_secs(30);
/// A member will refuse a change to an immutable field again, until the template or the copy changes.
const IMMUTABLE_PAUSE: Duration = Duration::from_hours(1);

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Get,
    Create,
    Update,
    Delete,
    Release,
}

/// What a request was made for.
pub(super) struct Request {
    verb: Verb,
    basis: Basis,
    hashes: Hashes,
}

pub(super) enum Outcome {
    Written(Object),
    /// `acted` is off for a read, and for a write that found something else than it expected.
    Found {
        fetched: Fetched,
        acted: bool,
    },
    Failed(Failure),
}

impl Verb {
    /// The reason of its event, and the states of its failure and of its timing out.
    fn words(self) -> (&'static str, ClusterState, ClusterState) {
        use ClusterState::*;
        match self {
            Self::Get => ("RetrieveFromCluster", RetrievalFailed, RetrievalFailed),
            Self::Create => ("CreateInCluster", CreationFailed, CreationTimedOut),
            Self::Update => ("UpdateInCluster", UpdateFailed, UpdateTimedOut),
            Self::Delete => ("DeleteInCluster", DeletionFailed, DeletionTimedOut),
            Self::Release => ("RemoveManagedLabelFromInCluster", LabelRemovalFailed, LabelRemovalTimedOut),
        }
    }
}

/// The reason of the warning event that tells of a state.
pub(super) fn event_reason(state: ClusterState) -> String {
    let verbs = [Verb::Create, Verb::Update, Verb::Delete, Verb::Release].map(Verb::words);
    match state {
        _ if let Some((reason, ..)) = verbs.iter().find(|(_, failed, _)| *failed == state) => format!("{reason}Failed"),
        _ if verbs.iter().any(|(.., timed_out)| *timed_out == state) => "OperationTimeoutError".to_owned(),
        ClusterState::WaitingForRemoval => "WaitForRemovalInCluster".to_owned(),
        other => format!("{other:?}"),
    }
}

impl Sync {
    pub(super) fn send(
        &mut self,
        key: &Key,
        cluster: &str,
        gate: Arc<Gate>,
        step: Step,
        basis: Basis,
        hashes: Hashes,
    ) -> Busy {
        let (verb, body) = match step {
            Step::Create(body) => (Verb::Create, body),
            Step::Update(body) => (Verb::Update, body),
            Step::Delete(body) => (Verb::Delete, body),
            Step::Release(body) => (Verb::Release, body),
            _ => (Verb::Get, Value::Null),
        };
        let (hub, target) = (self.context.hub.clone(), self.target.clone());
        let (key, copy_key, cluster) = (key.clone(), self.copy_key(key), cluster.to_owned());
        self.requests.spawn(async move {
            let outcome = carry_out(&hub, &gate, &target, &copy_key, verb, body).await.unwrap_or_else(Outcome::Failed);
            Done::Member { key, cluster, gate, request: Box::new(Request { verb, basis, hashes }), outcome }
        });
        Busy { overdue: Instant::now() + PATIENCE, state: verb.words().2 }
    }

    pub(super) fn member_answered(
        &mut self,
        key: &Key,
        cluster: &str,
        gate: &Arc<Gate>,
        request: Request,
        outcome: Outcome,
    ) {
        let (hub, (reason, failed, timed_out)) = (&self.context.hub, request.verb.words());
        let lane = self.entries.entry(key.clone()).or_default().lanes.entry(cluster.to_owned()).or_default();
        lane.busy = None;
        let owner = self.hub_cache.get(key).filter(|owner| owner.metadata.uid == request.basis.uid);
        let owner = owner.as_ref();
        let feed = self.feeds.get_mut(cluster).filter(|feed| Arc::ptr_eq(&feed.gate, gate));
        if let (Some(owner), Outcome::Written(_) | Outcome::Found { acted: true, .. }) = (owner, &outcome) {
            hub.events.normal(&self.federated, owner, reason, format!("done in cluster {cluster}"));
        }
        match (outcome, feed) {
            (Outcome::Written(copy), feed) => {
                (lane.failures, lane.written_here, lane.left_finished) = (0, true, None);
                lane.right_digest = jobs::digest(&self.context.config.target_type, &copy);
                if let Some(owner) = owner {
                    let mut record = hub.versions.get(owner);
                    record.set(cluster, &request.hashes, Some(version_of(&copy)));
                    hub.versions.put(&self.federated, &self.target.kind, owner, record);
                }
                feed.into_iter().for_each(|feed| feed.cache.offer(copy.clone()));
            }
            (Outcome::Found { fetched, .. }, Some(_)) => lane.fetched = Some((request.basis, fetched)),
            (Outcome::Failed(failure), Some(_)) => {
                let state = if failure == Failure::TimedOut { timed_out } else { failed };
                let text = failure.to_string();
                let is_final = failure.code() == Some(422)
                    && ["immutable", "may not change"].iter().any(|words| text.contains(words));
                // A refusal may quote the object, and events are read by more people than Secrets are.
                let hidden = failure.code().filter(|_| self.target.kind == "Secret");
                let text = hidden.map_or(text, |code| format!("the member refuses it with HTTP {code}"));
                lane.fail(request.basis, Trouble::new(state, text), is_final.then_some(IMMUTABLE_PAUSE));
            }
            // It came over a connection that is no longer in use.
            (_, None) => {}
        }
    }
}

async fn carry_out(
    hub: &Hub,
    gate: &Gate,
    target: &Resource,
    key: &Key,
    verb: Verb,
    body: Value,
) -> Result<Outcome, Failure> {
    let mut written_as = target.clone();
    // An override may choose another version of the type.
    body.get("apiVersion").and_then(Value::as_str).inspect(|version| written_as.api_version = (*version).to_owned());
    let (started, path) = (Instant::now(), written_as.path(key));
    let (action, result) = match verb {
        Verb::Get => return Box::pin(fetch(hub, gate, target, key, false)).await,
        Verb::Create => ("create", gate.call(Method::POST, &written_as.collection(&key.0), &body).await.map(Some)),
        Verb::Update => ("update", gate.call(Method::PUT, &path, &body).await.map(Some)),
        Verb::Delete => ("delete", gate.write(Method::DELETE, &path, &body).await.map(|()| None)),
        Verb::Release => ("update", gate.write(Method::PATCH, &path, &body).await.map(|()| None)),
    };
    hub.metrics.time_operation(action, started.elapsed());
    match result {
        Ok(Some(copy)) => Ok(Outcome::Written(slim(copy))),
        Ok(None) => Box::pin(fetch(hub, gate, target, key, true)).await,
        Err(failure) if failure.code() == Some(409) || (failure.code() == Some(404) && verb != Verb::Create) => {
            let outcome = Box::pin(fetch(hub, gate, target, key, false)).await?;
            // If the object is what the request took it for, the refusal had another cause, and would come again.
            let Outcome::Found { fetched: Fetched { object: found, .. }, .. } = &outcome else { return Ok(outcome) };
            let is_news = found.as_ref().map_or(verb != Verb::Create, |found| match verb {
                Verb::Delete => false,
                _ => {
                    body.pointer("/metadata/resourceVersion").and_then(Value::as_str)
                        != found.metadata.resource_version.as_deref()
                }
            });
            if is_news { Ok(outcome) } else { Err(failure) }
        }
        Err(failure) => Err(failure),
    }
}

async fn fetch(hub: &Hub, gate: &Gate, target: &Resource, key: &Key, acted: bool) -> Result<Outcome, Failure> {
    let path = target.path(key);
    let object = gate.get::<DynamicObject>(&path).await?.map(slim);
    let is_hubs_namespace = match &object {
        Some(copy) if (&*target.api_version, &*target.kind) == ("v1", "Namespace") => {
            hub.gate.get::<DynamicObject>(&path).await?.is_some_and(|own| own.metadata.uid == copy.metadata.uid)
        }
        _ => false,
    };
    Ok(Outcome::Found { fetched: Fetched { object, is_hubs_namespace }, acted })
}
