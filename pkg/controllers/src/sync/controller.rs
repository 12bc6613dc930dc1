//! Handling one type's events, and choosing the keys to reconcile.
//!
//! An event only updates what is known and marks keys as dirty. After each batch of events, the dirty keys and those
//! that have got a permit are [reconciled](reconcile).

mod reconcile;

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use futures::channel::mpsc::UnboundedSender;
use hyperfed_apis::selector::Selector;
use hyperfed_client::CallError;
use hyperfed_federation::sync::{Answer, HubWrite, MemberState, NamespacePlacement, Now, OfferAnswer, Queue};
use jiff::Timestamp;
use kube::runtime::scheduler::ScheduleRequest;
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    braked_copies::BrakedCopies,
    entry::Entry,
    failure_ledger::FailureLedger,
    hub_objects::HubObjects,
    informers::{Applied, CopyEvent, Informers, MemberEvent},
    interner::Interner,
    job_ledger::JobLedger,
    queue::{KeyQueue, Priority, WorkQueue},
    workloads::Changed,
};
use crate::{
    cache::{CacheState, Change},
    cluster_client::{ClusterClient, Permit},
    members::{MemberCluster, Members, relabelled},
    metrics::ControllerMetrics,
    object::{Key, key_of},
    raw::{Packed, RawObject},
    type_context::TypeContext,
};

/// The most keys of a resync, or of one work queue, that are reconciled before events are handled again.
const KEYS_AT_ONCE: usize = 64;

/// The result of one of the controller's tasks.
pub(super) enum Completion {
    HubWrite { key: Key, write: HubWrite, result: Box<Result<RawObject, CallError>> },
    MemberRequest { key: Key, cluster: String, answer: Answer },
    Offer { key: Key, cluster: String, answer: OfferAnswer },
    PermitWait { queue: Queue, client: Arc<ClusterClient>, permit: Option<Permit> },
}

pub(super) struct SyncController {
    context: Arc<TypeContext>,
    members: Members,
    hub_objects: HubObjects,
    informers: Informers,
    /// Boxed because about half of the slots in a BTreeMap are empty.
    entries: BTreeMap<Key, Box<Entry>>,
    selectors: Interner<[Selector]>,
    /// The objects that need a reconcile.
    dirty: KeyQueue,
    braked: BrakedCopies,
    jobs: JobLedger,
    failures: FailureLedger,
    metrics: ControllerMetrics,
    /// Each result must be passed to [`Self::completed`].
    pub(super) tasks: JoinSet<Completion>,
    timers: UnboundedSender<ScheduleRequest<Key>>,
}

/// Events.
impl SyncController {
    pub(super) fn new(
        context: Arc<TypeContext>,
        member_events: mpsc::Sender<MemberEvent>,
        timers: UnboundedSender<ScheduleRequest<Key>>,
    ) -> Self {
        Self {
            members: None,
            hub_objects: HubObjects::new(context.clone()),
            informers: Informers::new(context.clone(), member_events),
            entries: BTreeMap::new(),
            selectors: Interner::default(),
            dirty: KeyQueue::default(),
            braked: BrakedCopies::new(context.clone()),
            jobs: JobLedger::new(context.clone()),
            failures: FailureLedger::new(context.clone()),
            metrics: context.hub.metrics.of_controller(&context.federated.kind.to_ascii_lowercase()),
            tasks: JoinSet::new(),
            timers,
            context,
        }
    }

    pub(super) fn hub_changed(&mut self, change: Change) {
        self.context.hub.coordination.orphans.apply(self.context.registration.id, &change);
        match &change {
            Change::Deleted(object) => {
                self.entries.entry(key_of(&object.metadata)).or_default().deleted_from_hub(object)
            }
            Change::Failed(error) if !self.hub_objects.cache.state.has_failed_with(error) => {
                log::warn!(kind = self.context.federated.kind.as_str(); "cannot list a federated type: {error}");
            }
            _ => {}
        }
        let is_list = matches!(change, Change::Listed(_));
        let keys = self.hub_objects.cache.apply(change);
        if is_list {
            self.resync();
            for cluster in Vec::from_iter(self.informers.iter().map(|(cluster, _)| cluster.clone())) {
                self.resync_member(&cluster);
            }
        } else if self.hub_objects.cache.is_synced() {
            self.dirty.extend(keys, Priority::Event);
        }
    }

    pub(super) fn member_changed(&mut self, event: MemberEvent) {
        let cluster = event.cluster().to_owned();
        match self.informers.apply(event) {
            Some(Applied::Copy(event)) => self.copy_changed(&cluster, event),
            Some(Applied::Workload(Changed::One(key))) => self.dirty.push(key, Priority::Event),
            Some(Applied::Workload(Changed::All)) => {
                self.resync();
                self.resync_member(&cluster);
            }
            Some(Applied::Workload(Changed::None)) | None => {}
        }
    }

    fn copy_changed(&mut self, cluster: &str, CopyEvent { key, event }: CopyEvent) {
        let target = &self.context.config.target_type;
        let Some(key) = key else {
            for entry in self.entries.values_mut() {
                entry.state.watched(target, cluster, &event);
            }
            self.resync();
            return self.resync_member(cluster);
        };
        let has_changed = self.entries.entry(key.clone()).or_default().state.watched(target, cluster, &event);
        if has_changed || self.context.collects_status() {
            self.dirty.push(key, Priority::Event);
        }
    }

    /// If only labels have changed, just the objects whose selectors, or whose namespace's, now give another result
    /// are reconciled. Any other change causes a resync.
    pub(super) fn members_changed(&mut self, members: Members) {
        self.informers.set_members(&members);
        let before = std::mem::replace(&mut self.members, members.clone());
        self.brake_changed();
        let Some(relabelled) = relabelled(&before, &members) else { return self.resync() };
        let is_affected = |it: &Selector| relabelled.iter().any(|(old, new)| it.matches(old) != it.matches(new));
        let affected =
            self.entries.iter().filter(|(_, entry)| entry.selectors.iter().any(|all| all.iter().any(is_affected)));
        self.dirty.extend(affected.map(|(key, _)| key.clone()), Priority::Resync);
        if self.context.target.namespaced {
            for namespace in self.context.namespaces.with_selector(is_affected) {
                self.namespace_changed(Some(&namespace));
            }
        }
    }

    /// `None` means that any namespace may have changed.
    pub(super) fn namespace_changed(&mut self, namespace: Option<&str>) {
        self.dirty.extend(self.hub_objects.cache.keys_in(namespace).cloned(), Priority::Resync);
    }

    pub(super) fn timer_fired(&mut self, key: Key) {
        self.dirty.push(key, Priority::Resync);
    }

    pub(super) fn brake_changed(&mut self) {
        self.dirty.extend(self.braked.refresh(&self.members), Priority::Resync);
    }

    pub(super) fn completed(&mut self, completion: Completion) {
        match completion {
            Completion::HubWrite { key, write, result } => {
                let answer = self.hub_objects.answered(&key, write, *result);
                self.entries.entry(key.clone()).or_default().state.hub_answered(answer, now());
                self.dirty.push(key, Priority::Event);
            }
            Completion::MemberRequest { key, cluster, answer } => self.member_answered(key, &cluster, answer),
            Completion::Offer { key, cluster, answer } => {
                self.entries.entry(key.clone()).or_default().state.offer_answered(&cluster, answer, now());
                self.dirty.push(key, Priority::Event);
            }
            Completion::PermitWait { queue, client, permit } => {
                if let Some(queue) = self.queue(&queue) {
                    queue.permit_arrived(&client, permit);
                }
            }
        }
    }

    fn member_answered(&mut self, key: Key, cluster: &str, answer: Answer) {
        self.informers.log_outage(cluster, &answer);
        let TypeContext { hub, config, federated, target, .. } = &*self.context;
        let entry = self.entries.entry(key.clone()).or_default();
        let owner =
            self.hub_objects.cache.objects.get(&key).and_then(Packed::unpack_metadata).or(entry.tombstone.clone());
        let owner = owner.filter(|owner| owner.metadata.uid.as_deref() == entry.state.uid());
        let reason = hub.versions.edit(federated, &target.kind, owner.as_ref(), |versions| {
            entry.state.answered(&config.target_type, cluster, answer, versions, now())
        });
        if let Some((reason, owner)) = reason.zip(owner) {
            hub.events.normal(federated, &owner, reason, format!("done in cluster {cluster}"));
        }
        self.dirty.push(key, Priority::Event);
    }

    /// Marks every known object as dirty.
    fn resync(&mut self) {
        self.dirty.extend(self.hub_objects.cache.objects.keys().chain(self.entries.keys()).cloned(), Priority::Resync);
    }

    /// Marks a member's copies and Workloads as dirty, since some may have no federated object.
    fn resync_member(&mut self, cluster: &str) {
        let Some(informer) = self.informers.get(cluster) else { return };
        let keys = informer.copies.by_key.keys().map(|key| &**key).chain(informer.workloads.by_job.keys());
        self.dirty.extend(keys.map(|key| self.context.hub_key(key.clone())), Priority::Resync);
    }
}

/// The work after each batch of events.
impl SyncController {
    pub(super) fn has_dirty(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub(super) async fn reconcile_dirty(&mut self) {
        let mut resynced = 0;
        while resynced < KEYS_AT_ONCE
            && let Some((key, priority)) = self.dirty.pop()
        {
            resynced += usize::from(priority == Priority::Resync);
            self.reconcile(key, priority, None);
            tokio::task::consume_budget().await;
        }
    }

    /// Gives each free permit to the next key in its queue. A queue that still has keys then waits for a permit.
    pub(super) fn serve_queues(&mut self) {
        let members = self.informers.iter().map(|(cluster, _)| Queue::Member(cluster.clone()));
        let names = Vec::from_iter([Queue::Hub, Queue::Status].into_iter().chain(members));
        for name in &names {
            for _ in 0..KEYS_AT_ONCE {
                let Some((key, priority)) = self.queue(name).and_then(WorkQueue::pop_with_permit) else { break };
                self.reconcile(key, priority, Some(name));
            }
        }
        for name in names {
            if let Some(client) = self.queue(&name).and_then(WorkQueue::end_round) {
                self.tasks.spawn(async move {
                    let permit = client.permit().await.ok();
                    Completion::PermitWait { queue: name, client, permit }
                });
            }
        }
    }

    pub(super) fn report_to_brake(&mut self) {
        let is_all_reconciled = match &self.hub_objects.cache.state {
            CacheState::Filling => false,
            CacheState::Synced => {
                self.dirty.is_empty() && self.context.namespace_placement("") != NamespacePlacement::Unknown
            }
            // A kind that is not served deletes nothing, and must not block the others. Other errors may be transient.
            CacheState::Failed(error) => error.is_forbidden_or_not_found(),
        };
        let is_complete = |name: &str, member: &MemberCluster| {
            is_all_reconciled
                && !matches!(
                    self.informers.state(name, &member.readiness),
                    MemberState::Unknown | MemberState::ListFailed { is_denied: false, .. }
                )
        };
        if self.braked.report(&self.members, is_complete) {
            self.brake_changed();
        }
    }

    /// When [`Self::brake_changed`] must be called, even if nothing else happens.
    pub(super) fn brake_deadline(&self) -> Option<Instant> {
        self.braked.deadline()
    }

    /// Publishes the number of requests that are in flight or wait for a permit.
    pub(super) fn report_outstanding(&self) {
        let members = self.informers.iter().map(|(_, informer)| &informer.queue);
        let queues = members.chain([&self.hub_objects.queue, &self.hub_objects.status_queue]);
        self.metrics.outstanding.set((self.tasks.len() + queues.map(WorkQueue::len).sum::<usize>()) as i64);
    }

    fn queue(&mut self, name: &Queue) -> Option<&mut WorkQueue> {
        match name {
            Queue::Member(cluster) => self.informers.get_mut(cluster).map(|informer| &mut informer.queue),
            Queue::Hub => Some(&mut self.hub_objects.queue),
            Queue::Status => Some(&mut self.hub_objects.status_queue),
        }
    }
}

fn now() -> Now {
    Now { instant: Instant::now(), timestamp: Timestamp::now() }
}
