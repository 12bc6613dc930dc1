//! Propagation of one federated type.
//!
//! One task owns all of the type's state, and never waits for a server. Each request is a task of its own, whose
//! result comes back as one more event. So a slow member holds up only its own lane of each object.

mod advance;
mod hub_write;
mod lane;
mod pass;
mod request;
mod strays;

use std::{
    collections::{BTreeMap, BTreeSet},
    pin::pin,
    sync::Arc,
};

use futures::{FutureExt, StreamExt, channel::mpsc::UnboundedSender};
use hyperfed_federation::{jobs, marks};
use kube::runtime::scheduler::{ScheduleRequest, scheduler};
use lane::Lane;
use request::{Outcome, Request};
use tokio::{sync::mpsc, task::JoinSet, time::Instant};

use crate::{
    cache::{Cache, Health},
    clusters::{Members, Reach},
    gate::{Failure, Gate},
    resource::{Key, Resource, key_of},
    types::Context,
    watch::{Change, Object, changes},
};

/// Events that are taken in before their passes are made. An object gets one from each member, and a pass looks at
/// every member, so a pass for each would cost the square of their number.
const EVENTS_AT_ONCE: usize = 1024;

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
    /// The object, if it has left the hub and its copies are still to be removed.
    departed: Option<Object>,
}

enum Done {
    Hub(Key, Result<Object, Failure>),
    Member { key: Key, cluster: String, gate: Arc<Gate>, request: Box<Request>, outcome: Outcome },
}

/// The objects that are due for a pass.
#[derive(Default)]
struct Stale {
    all: bool,
    keys: BTreeSet<Key>,
}

struct Sync {
    context: Context,
    federated: Resource,
    target: Resource,
    members: Members,
    hub_cache: Cache,
    feeds: BTreeMap<String, Feed>,
    entries: BTreeMap<Key, Entry>,
    stale: Stale,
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
        stale: Stale::default(),
        requests: JoinSet::new(),
        timers,
    };
    loop {
        for taken in 0..EVENTS_AT_ONCE {
            let event = async {
                tokio::select! {
                    Some(change) = hub_changes.next() => sync.hub_changed(change, &edited),
                    Some(event) = feed_events.recv() => sync.member_changed(event),
                    Some(Ok(done)) = sync.requests.join_next() => sync.finished(done),
                    Some(key) = due.next() => { sync.stale.keys.insert(key); }
                    Ok(()) = members.changed() => sync.members_changed(members.borrow_and_update().clone(), &feed_sender),
                    name = namespaces.recv(), if sync.target.namespaced => sync.namespace_changed(name.ok().flatten()),
                }
            };
            if taken == 0 {
                event.await;
            } else if tokio::task::unconstrained(event).now_or_never().is_none() {
                break;
            }
        }
        for key in sync.take_stale() {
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

    fn take_stale(&mut self) -> BTreeSet<Key> {
        let Stale { all, mut keys } = std::mem::take(&mut self.stale);
        if all {
            // The copies too, for those that no federated object claims.
            let copies = self.feeds.values().flat_map(|feed| feed.cache.objects.keys());
            keys.extend(self.hub_cache.objects.keys().cloned().chain(copies.map(|key| self.hub_key(key.clone()))));
        }
        keys
    }

    /// `None` for any.
    fn namespace_changed(&mut self, namespace: Option<String>) {
        self.stale.keys.extend(self.hub_cache.keys_in(namespace.as_deref()).cloned());
    }

    fn hub_changed(&mut self, change: Change, edited: &mpsc::UnboundedSender<Key>) {
        let was = self.hub_cache.health.clone();
        match &change {
            Change::Applied(object) if is_unobserved(object) => _ = edited.send(key_of(object)),
            Change::Deleted(object) => match strays::as_departed(object) {
                Some(departed) => self.entries.entry(key_of(object)).or_default().departed = Some(departed),
                None => self.context.hub.versions.forget(object),
            },
            Change::Listed(_) => self.stale.all = true,
            _ => {}
        }
        self.stale.keys.extend(self.hub_cache.apply(change));
        if let Health::Failed(failure) = &self.hub_cache.health
            && was != self.hub_cache.health
        {
            log::warn!(kind = self.federated.kind.as_str(); "cannot list a federated type: {failure}");
        }
    }

    fn member_changed(&mut self, (cluster, gate, change): FeedEvent) {
        if let Change::Deleted(copy) = &change
            && let Some(entry) = self.entries.get_mut(&self.hub_key(key_of(copy)))
        {
            entry.lanes.entry(cluster.clone()).or_default().left_finished = Some(jobs::is_finished(copy));
        }
        let Some(feed) = self.feeds.get_mut(&cluster).filter(|feed| Arc::ptr_eq(&feed.gate, &gate)) else {
            return;
        };
        let was = feed.cache.health.clone();
        let keys = feed.cache.apply(change);
        self.stale.all |= was != feed.cache.health;
        for key in keys {
            self.stale.keys.insert(self.hub_key(key));
        }
    }

    fn members_changed(&mut self, members: Members, events: &mpsc::Sender<FeedEvent>) {
        let mut before = std::mem::take(&mut self.feeds);
        for (name, member) in members.iter().flat_map(|all| all.iter()) {
            let Reach::Ready(gate) = &member.reach else { continue };
            let kept = before.remove(name).filter(|feed| Arc::ptr_eq(&feed.gate, gate));
            let feed = kept.unwrap_or_else(|| self.start_feed(name, gate, events.clone()));
            self.feeds.insert(name.clone(), feed);
        }
        (self.members, self.stale.all) = (members, true);
    }

    fn start_feed(&mut self, cluster: &str, gate: &Arc<Gate>, events: mpsc::Sender<FeedEvent>) -> Feed {
        for lane in self.entries.values_mut().filter_map(|entry| entry.lanes.get_mut(cluster)) {
            lane.reconnected();
        }
        let api = self.target.api(&gate.client, self.context.hub.scope());
        let mut copies = changes(api, &format!("{}=true", marks::MANAGED));
        let (mut task, cluster, source) = (JoinSet::new(), cluster.to_owned(), gate.clone());
        task.spawn(async move {
            while let Some(change) = copies.next().await {
                _ = events.send((cluster.clone(), source.clone(), change)).await;
            }
        });
        Feed { gate: gate.clone(), cache: Cache::default(), _task: task }
    }

    fn finished(&mut self, done: Done) {
        let key = match done {
            Done::Hub(key, result) => {
                self.hub_answered(&key, result);
                key
            }
            Done::Member { key, cluster, gate, request, outcome } => {
                self.member_answered(&key, &cluster, &gate, *request, outcome);
                key
            }
        };
        self.stale.keys.insert(key);
    }

    fn warn(&self, object: &Object, reason: &str, message: impl Into<String>) {
        self.context.hub.events.warn(&self.federated, object, reason, message.into());
    }

    fn wake(&self, key: &Key, run_at: Instant) {
        _ = self.timers.unbounded_send(ScheduleRequest { message: key.clone(), run_at });
    }
}
