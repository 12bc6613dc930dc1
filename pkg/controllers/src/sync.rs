//! Propagation of one federated type.
//!
//! One task owns all of the type's state, and never waits for a server. Each request is a task of its own, whose
//! result comes back as one more event. So a slow member holds up only its own lane of each object.

mod advance;
mod lane;
mod pass;
mod request;

use std::{
    collections::{BTreeMap, BTreeSet},
    pin::pin,
    sync::Arc,
};

use futures::{StreamExt, channel::mpsc::UnboundedSender};
use hyperfed_federation::{jobs, marks};
use kube::{
    ResourceExt,
    runtime::scheduler::{ScheduleRequest, scheduler},
};
use lane::Lane;
use request::{Outcome, Request};
use tokio::{sync::mpsc, task::JoinSet, time::Instant};

use crate::{
    cache::{Cache, Health},
    clusters::{Members, Reach},
    gate::{Failure, Gate, backoff},
    resource::{Key, Resource, key_of},
    types::Context,
    watch::{Change, Object, changes},
};

/// The managed copies in one ready member.
struct Feed {
    gate: Arc<Gate>,
    cache: Cache,
    /// Dropping it ends the watch.
    _task: JoinSet<()>,
}

/// What is under way for one federated object.
#[derive(Default)]
struct Entry {
    /// Boxed, since a map reserves room for eleven.
    lanes: BTreeMap<String, Box<Lane>>,
    writing_hub: bool,
    hub_failures: u32,
    hub_pause: Option<Instant>,
    /// A hash of the last status that was written, in case the CRD prunes part of it.
    status_written: Option<(u64, Option<String>)>,
    /// The generation whose template has been warned about.
    warned_at: Option<i64>,
}

enum Done {
    Hub(Key, Result<Object, Failure>),
    Member { key: Key, cluster: String, gate: Arc<Gate>, request: Box<Request>, outcome: Outcome },
}

struct Sync {
    context: Context,
    federated: Resource,
    target: Resource,
    members: Members,
    hub_cache: Cache,
    feeds: BTreeMap<String, Feed>,
    entries: BTreeMap<Key, Entry>,
    requests: JoinSet<Done>,
    timers: UnboundedSender<ScheduleRequest<Key>>,
}

type FeedEvent = (String, Arc<Gate>, Change);

/// `edited` is told of each object whose spec has changed.
pub(crate) async fn run(context: Context, edited: mpsc::UnboundedSender<Key>) {
    let (federated, target) =
        (Resource::from(&context.config.federated_type), Resource::from(&context.config.target_type));
    let hub = context.hub.clone();
    let mut hub_changes = changes(federated.api(&hub.gate.client, hub.scope()), "");
    let (mut members, mut namespaces) = (context.members.clone(), context.namespaces.changed.subscribe());
    members.mark_changed();
    let (timers, timer_requests) = futures::channel::mpsc::unbounded();
    let mut due = pin!(scheduler(timer_requests));
    let (feed_sender, mut feed_events) = mpsc::channel::<FeedEvent>(64);
    let active = hub.metrics.active(&federated.kind.to_ascii_lowercase());
    let mut sync = Sync {
        context,
        federated,
        target,
        members: None,
        hub_cache: Cache::default(),
        feeds: BTreeMap::new(),
        entries: BTreeMap::new(),
        requests: JoinSet::new(),
        timers,
    };
    loop {
        let keys = tokio::select! {
            Some(change) = hub_changes.next() => {
                if let Change::Applied(object) = &change && is_unobserved(object) {
                    _ = edited.send(key_of(object));
                }
                sync.hub_changed(change)
            }
            Some(event) = feed_events.recv() => sync.member_changed(event),
            Some(Ok(done)) = sync.requests.join_next() => vec![sync.finished(done)],
            Some(key) = due.next() => vec![key],
            Ok(()) = members.changed() => sync.members_changed(members.borrow_and_update().clone(), &feed_sender),
            name = namespaces.recv(), if sync.target.namespaced => sync.keys_in(name.ok().flatten()),
        };
        for key in BTreeSet::from_iter(keys) {
            sync.pass(&key);
            // A pass over everything must not keep the lock from being renewed.
            tokio::task::consume_budget().await;
        }
        active.set(sync.requests.len() as i64);
    }
}

fn is_unobserved(object: &Object) -> bool {
    object.data.pointer("/status/observedGeneration").and_then(|it| it.as_i64()) != object.metadata.generation
}

impl Sync {
    /// A Namespace has none, but its FederatedNamespace lives in it.
    fn hub_key(&self, (namespace, name): Key) -> Key {
        if self.federated.namespaced && !self.target.namespaced { (name.clone(), name) } else { (namespace, name) }
    }

    fn copy_key(&self, (namespace, name): &Key) -> Key {
        (if self.target.namespaced { namespace.clone() } else { String::new() }, name.clone())
    }

    /// The federated objects of one namespace, or those and the strays of all.
    fn keys_in(&self, namespace: Option<String>) -> Vec<Key> {
        let Some(namespace) = namespace else {
            let copies =
                self.feeds.values().flat_map(|feed| feed.cache.objects.keys()).map(|key| self.hub_key(key.clone()));
            return self.hub_cache.objects.keys().cloned().chain(copies).collect();
        };
        let from = self.hub_cache.objects.range((namespace.clone(), String::new())..).map(|(key, _)| key);
        from.take_while(|key| key.0 == namespace).cloned().collect()
    }

    fn hub_changed(&mut self, change: Change) -> Vec<Key> {
        let was = self.hub_cache.health.clone();
        if let Change::Deleted(object) = &change {
            self.context.hub.versions.forget(object);
        }
        let listed = matches!(change, Change::Listed(_));
        let keys = self.hub_cache.apply(change);
        if let Health::Failed(failure) = &self.hub_cache.health
            && was != self.hub_cache.health
        {
            log::warn!(kind = self.federated.kind.as_str(); "cannot list a federated type: {failure}");
        }
        if listed { [keys, self.keys_in(None)].concat() } else { keys }
    }

    fn member_changed(&mut self, (cluster, gate, change): FeedEvent) -> Vec<Key> {
        if let Change::Deleted(copy) = &change
            && let Some(entry) = self.entries.get_mut(&self.hub_key(key_of(copy)))
        {
            entry.lanes.entry(cluster.clone()).or_default().left_finished = Some(jobs::is_finished(copy));
        }
        let Some(feed) = self.feeds.get_mut(&cluster).filter(|feed| Arc::ptr_eq(&feed.gate, &gate)) else {
            return Vec::new();
        };
        let was = feed.cache.health.clone();
        let keys = feed.cache.apply(change);
        if was != feed.cache.health {
            return self.keys_in(None);
        }
        keys.into_iter().map(|key| self.hub_key(key)).collect()
    }

    fn members_changed(&mut self, members: Members, events: &mpsc::Sender<FeedEvent>) -> Vec<Key> {
        let mut before = std::mem::take(&mut self.feeds);
        for (name, member) in members.iter().flat_map(|all| all.iter()) {
            let Reach::Ready(gate) = &member.reach else { continue };
            let kept = before.remove(name).filter(|feed| Arc::ptr_eq(&feed.gate, gate));
            let feed = kept.unwrap_or_else(|| {
                let copies = changes(
                    self.target.api(&gate.client, self.context.hub.scope()),
                    &format!("{}=true", marks::MANAGED),
                );
                let (mut task, events, tag) = (JoinSet::new(), events.clone(), (name.clone(), gate.clone()));
                task.spawn(copies.for_each(move |change| {
                    let (events, (name, gate)) = (events.clone(), tag.clone());
                    async move { _ = events.send((name, gate, change)).await }
                }));
                self.entries
                    .values_mut()
                    .filter_map(|entry| entry.lanes.get_mut(name))
                    .for_each(|lane| lane.reconnected());
                Feed { gate: gate.clone(), cache: Cache::default(), _task: task }
            });
            self.feeds.insert(name.clone(), feed);
        }
        self.members = members;
        self.keys_in(None)
    }

    fn finished(&mut self, done: Done) -> Key {
        match done {
            Done::Hub(key, result) => {
                let entry = self.entries.entry(key.clone()).or_default();
                entry.writing_hub = false;
                match result {
                    Ok(object) => {
                        entry.hub_failures = 0;
                        entry
                            .status_written
                            .iter_mut()
                            .for_each(|(_, version)| version.clone_from(&object.metadata.resource_version));
                        // Without finalizers it is gone, and the answer is its last state.
                        if object.metadata.deletion_timestamp.is_none() {
                            self.hub_cache.offer(object);
                        } else {
                            entry.hub_pause = Some(Instant::now() + backoff(1));
                        }
                    }
                    Err(failure) => {
                        if !matches!(failure.code(), Some(404 | 409)) {
                            let unheld =
                                |object: &&Object| !object.finalizers().iter().any(|each| each == marks::FINALIZER);
                            if let Some(object) = self.hub_cache.get(&key).as_ref().filter(unheld) {
                                self.context.hub.events.warn(
                                    &self.federated,
                                    object,
                                    "EnsureFinalizerError",
                                    failure.to_string(),
                                );
                            }
                            log::warn!(kind = self.federated.kind.as_str(), namespace = key.0.as_str(), name = key.1.as_str(); "cannot write to the hub: {failure}");
                        }
                        entry.hub_pause = Some(Instant::now() + backoff(entry.hub_failures));
                        (entry.hub_failures, entry.status_written) = (entry.hub_failures + 1, None);
                    }
                }
                key
            }
            Done::Member { key, cluster, gate, request, outcome } => {
                self.member_answered(&key, &cluster, &gate, *request, outcome);
                key
            }
        }
    }

    fn wake(&self, key: &Key, run_at: Instant) {
        _ = self.timers.unbounded_send(ScheduleRequest { message: key.clone(), run_at });
    }
}
