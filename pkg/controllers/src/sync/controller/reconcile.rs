//! One reconcile: it collects what is known about one key, asks the state machine, and performs the actions that it
//! returns.

use std::time::Instant;

use hyperfed_federation::{
    placement::is_system_namespace,
    sync::{ObservedMember, ObservedQueue, Queue, QueuePosition, ReconcileInput, ReconcileOutput, WarningEvent},
};
use kube::{ResourceExt, runtime::scheduler::ScheduleRequest};

use super::{Completion, SyncController, now};
use crate::{
    events::Urgency,
    object::{Key, Object, is_being_deleted},
    sync::{
        entry::Entry,
        offer,
        queue::{Priority, Turn},
        request,
    },
};

impl SyncController {
    /// `popped_from` is the work queue that has just reserved a permit for this key. If that is a member's queue, only
    /// the copy in that member is reconciled.
    pub(super) fn reconcile(&mut self, key: Key, priority: Priority, popped_from: Option<&Queue>) {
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
