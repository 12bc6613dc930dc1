//! Handling one type's events, and reconciling its objects.
//!
//! An event only updates what is known and marks keys as dirty. A reconcile then collects what is known about one key,
//! asks the state machine, and performs the actions that it returns.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use futures::channel::mpsc::UnboundedSender;
use hyperfed_apis::selector::Selector;
use hyperfed_client::CallError;
use hyperfed_federation::{
    placement::is_system_namespace,
    sync::{
        Answer, HubWrite, MemberState, NamespacePlacement, Now, ObservedMember, ObservedQueue, OfferAnswer, Queue,
        QueuePosition, ReconcileInput, ReconcileOutput, WarningEvent,
    },
};
use jiff::Timestamp;
use kube::{ResourceExt, runtime::scheduler::ScheduleRequest};
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    braked_copies::BrakedCopies,
    entry::Entry,
    failure_ledger::FailureLedger,
    hub_objects::HubObjects,
    informers::{Applied, CopyEvent, Informers, MemberEvent},
    interner::Interner,
    job_ledger::JobLedger,
    offer,
    queue::{KeyQueue, Priority, Turn, WorkQueue},
    request,
    workloads::Changed,
};
use crate::{
    cache::{CacheState, Change},
    cluster_client::{ClusterClient, Permit},
    events::Urgency,
    members::{MemberCluster, Members, relabelled},
    metrics::ControllerMetrics,
    object::{Key, Object, is_being_deleted, key_of},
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

/// One reconcile.
impl SyncController {
    /// `popped_from` is the work queue that has just reserved a permit for this key. If that is a member's queue, only
    /// the copy in that member is reconciled.
    fn reconcile(&mut self, key: Key, priority: Priority, popped_from: Option<&Queue>) {
        // With an unsynced cache, every copy would look unowned. A resync follows when it has synced.
        if !self.hub_objects.cache.is_synced() || self.members.is_none() {
            return;
        }
        let (context, started) = (self.context.clone(), Instant::now());
        let mut entry = self.entries.remove(&key).unwrap_or_default();
        let stored = self.hub_objects.cache.get(&key);
        if context.is_for_namespaces() {
            let (namespace, name) = &key;
            if namespace != name {
                return self.warn_of_wrong_name(key, &entry, stored);
            }
            if is_system_namespace(name, Some(&context.hub.namespace)) {
                return;
            }
        }
        if stored.is_some() {
            // A new object of the same name takes over the copies.
            entry.tombstone = None;
        }
        let object = stored.or(entry.tombstone.clone());
        let uid = object.as_ref().and_then(|object| object.uid());
        if let Some(earlier_uid) = entry.state.uid()
            && Some(earlier_uid) != uid.as_deref()
        {
            context.hub.versions.forget(earlier_uid);
        }

        let mut output = self.decide(&key, &mut entry, object.as_ref(), popped_from);
        let is_one_cluster = matches!(popped_from, Some(Queue::Member(_)));
        if !is_one_cluster {
            let selectors = std::mem::take(&mut output.selectors);
            entry.selectors = (!selectors.is_empty()).then(|| self.selectors.intern(selectors));
            self.braked.set(&key, std::mem::take(&mut output.braked));
            self.failures.update(&key, object.as_deref());
            self.jobs.update(&key, object.as_ref(), std::mem::take(&mut output.loads));
        } else if output.requests.is_empty() && output.offers.is_empty() {
            // No answer will arrive to trigger the full reconcile that updates the status.
            self.dirty.push(key.clone(), priority);
        }
        if output.is_finalized && entry.tombstone.is_some() {
            entry.tombstone = None;
            self.dirty.push(key.clone(), priority);
        }
        if object.is_some() && !is_one_cluster {
            self.metrics.count_reconcile(output.verdict, started.elapsed());
        }
        self.perform(&key, priority, object.as_ref(), output);
        if !entry.state.is_blank() {
            self.entries.insert(key, entry);
        }
    }

    fn warn_of_wrong_name(&mut self, key: Key, entry: &Entry, stored: Option<Object>) {
        let Some(object) = stored else { return };
        if !entry.is_misnamed {
            let message = "it must be named after its namespace".to_owned();
            self.context.warn(&object, Urgency::Immediate, "InvalidName", message);
        }
        self.entries.insert(key, Box::new(Entry { is_misnamed: true, ..Entry::default() }));
    }

    /// Asks the state machine. Permits are reserved first, since it plans only what can be sent at once.
    fn decide(
        &mut self,
        key: &Key,
        entry: &mut Entry,
        object: Option<&Object>,
        popped_from: Option<&Queue>,
    ) -> ReconcileOutput {
        let (context, hub) = (&*self.context, &self.context.hub);
        let turn = |is_popped: bool| if is_popped { Turn::Now } else { Turn::AfterWaitingKeys };
        let only_cluster = if let Some(Queue::Member(cluster)) = popped_from { Some(cluster) } else { None };
        let copy_key = context.copy_key(key);
        let is_job = context.job_kind().is_some();

        let all = self.members.iter().flat_map(|all| all.iter());
        let chosen = all.filter(|(name, _)| only_cluster.is_none_or(|only| only == *name));
        let reserve = |(name, _): (&String, _)| {
            self.informers.get_mut(name).is_some_and(|informer| informer.queue.reserve(turn(only_cluster.is_some())))
        };
        let permits = Vec::from_iter(chosen.clone().map(reserve));
        let members = Vec::from_iter(chosen.zip(permits).map(|((name, member), has_permit)| {
            let informer = self.informers.get(name);
            let queue = informer.filter(|_| is_job).map(|informer| ObservedQueue {
                state: informer.workloads.state.clone(),
                workload: informer.workloads.by_job.get(key),
                load: hub.coordination.loads.of(name),
            });
            let copy = informer.and_then(|informer| informer.copies.by_key.get(&copy_key));
            ObservedMember {
                name,
                labels: &member.labels,
                taints: &member.taints,
                revision: member.revision,
                state: self.informers.state(name, &member.readiness),
                cached: copy.and_then(|copy| copy.unpack(&copy_key)),
                omitted: copy.and_then(|copy| copy.omitted.as_ref()),
                has_permit,
                brake: self.braked.state(name),
                queue: queue.unwrap_or_default(),
            }
        }));
        let is_deleted_namespace =
            context.is_for_namespaces() && object.is_some_and(|it| is_being_deleted(&it.metadata));
        let input = ReconcileInput {
            has_hub_permit: self.hub_objects.queue.reserve(turn(popped_from == Some(&Queue::Hub))),
            has_status_permit: self.hub_objects.status_queue.reserve(turn(popped_from == Some(&Queue::Status))),
            target: &context.config.target_type,
            origin: &hub.origin,
            enabled_at: context.enabled_at,
            adopt: hub.config.adopt,
            collect_status: context.collects_status(),
            object: object.map(|object| &**object),
            is_tombstone: entry.tombstone.is_some(),
            namespace: context.namespace_placement(&key.0),
            holds_orphans: if is_deleted_namespace { hub.coordination.orphans.any_in(&key.0) } else { Some(false) },
            members: &members,
            now: now(),
        };
        hub.versions.edit(&context.federated, &context.target.kind, object, |versions| match only_cluster {
            Some(_) => entry.state.reconcile_cluster(&input, versions),
            None => entry.state.reconcile(&input, versions),
        })
    }

    fn perform(&mut self, key: &Key, priority: Priority, object: Option<&Object>, output: ReconcileOutput) {
        for (cluster, request) in output.requests {
            let (member, context, key) = (self.informers.take_reserved(&cluster), self.context.clone(), key.clone());
            self.tasks.spawn(async move {
                let answer = request::send(&context, member, &key, request).await;
                Completion::MemberRequest { key, cluster, answer }
            });
        }
        for (cluster, request) in output.offers {
            let (member, context, key) = (self.informers.take_reserved(&cluster), self.context.clone(), key.clone());
            self.tasks.spawn(async move {
                let answer = offer::send(&context, member, &key, request).await;
                Completion::Offer { key, cluster, answer }
            });
        }
        if let Some((write, patch)) = output.hub_write {
            let (written, key) = (self.hub_objects.write(key, write, &patch), key.clone());
            self.tasks.spawn(async move { Completion::HubWrite { key, write, result: Box::new(written.await) } });
        }
        for (queue, position) in output.requeue {
            // FollowUp applies to one step. The object's later steps do not inherit it.
            let priority =
                if position == QueuePosition::Front { Priority::FollowUp } else { priority.max(Priority::Event) };
            if let Some(queue) = self.queue(&queue) {
                queue.push(key.clone(), priority);
            }
        }
        if let Some(at) = output.wake_at {
            _ = self.timers.unbounded_send(ScheduleRequest { message: key.clone(), run_at: at.into() });
        }
        let Some(object) = object else { return };
        for WarningEvent { reason, message, is_cluster_wide } in output.warnings {
            let urgency = if is_cluster_wide { Urgency::Outage } else { Urgency::Immediate };
            self.context.warn(object, urgency, &reason, message);
        }
    }
}

fn now() -> Now {
    Now { instant: Instant::now(), timestamp: Timestamp::now() }
}
