//! Deciding the next request for one copy, from what is known now.

use std::time::Duration;

use hyperfed_jobs::{kueue, workload::can_adopt};
use kube::ResourceExt;
use serde_json::Value;

use super::{
    backoff::Backoff,
    context::Context,
    copy::{CopyState, Next, ObservedInputs, Purpose, SyncResult, cluster_wide, failed, run_inputs},
    io::{MemberState, ObservedMember},
    job_report::OUTCOME_UNKNOWN,
    request::{MAX_DEPTH, Object, Request, Verb, identity, is_deeper_than},
    scope::{Scope, Wish},
    selection::{self, Deselection, NamespacePlacement, Selection},
    tracker::Prerequisite,
    view::View,
    workload::workload_name,
};
use crate::{
    fingerprint::fingerprint,
    jobs::{self, run::Phase},
    json::set,
    labels,
    object::Federated,
    placement::CopyPresence,
    plan::{self, Action, Observed},
    status::{ClusterState, PropagationError},
    summary::Digest,
    versions::{RecordedVersion, version_of},
};

/// How soon to ask the driver again whether a namespace holds orphans.
const RECHECK: Duration = Duration::from_secs(1);

const SECOND_COPY: &str = "the job is bound to another cluster, and this one has a copy too, as can happen after a restore \
                           of the hub. Delete the one that you do not need";

/// What the placement and the taints ask of a cluster.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Copy,
    NoCopy,
}

/// One reconcile of one copy.
pub(super) struct CopyReconciler<'r, 'a> {
    pub(super) copy: &'r mut CopyState,
    pub(super) cx: &'r mut Context<'a>,
    pub(super) member: &'a ObservedMember<'a>,
}

impl CopyReconciler<'_, '_> {
    /// Starts at most one request.
    pub(super) fn reconcile(mut self) -> SyncResult {
        let queued_since = self.copy.take_queued();
        let next = self.decide();
        let is_write_due = match &next {
            Next::Send { request, .. } => request.verb() != Verb::Read,
            Next::AwaitRecord => true,
            Next::Report(_) => false,
        };
        self.copy.tracker.iter_mut().filter(|_| !is_write_due).for_each(|tracker| tracker.cancel_pending());
        let (input, federated) = (self.cx.input, Some(self.cx.federated));
        let result = self.copy.carry_out(next, queued_since, (input, federated), self.member, self.cx.output);
        self.copy.whole.take_if(|_| matches!(result, SyncResult::InSync | SyncResult::Absent));
        result
    }

    fn decide(&mut self) -> Next {
        let (federated, cached) = (self.cx.federated, self.member.cached.as_ref());
        let (deleted, live) = (federated.is_deleted(), self.copy.view.object(cached));
        let is_recorded = self.cx.versions.get(self.member.name, &federated.hashes) != RecordedVersion::Unknown
            || self.copy.phase().is_active();
        let has_copy = match self.member.state {
            MemberState::Synced => live.is_some_and(|copy| labels::is_managed(copy)),
            _ => is_recorded,
        };
        let presence =
            if has_copy || self.copy.phase().has_ended() { CopyPresence::Present } else { CopyPresence::Absent };
        let is_placed = self.cx.placed.contains(self.member.name) && federated.tolerates(self.member.taints, presence);
        let wish = self.cx.scope.wish((federated, self.cx.stored), self.member.name, is_placed, self.copy.phase());
        let selected = wish == Wish::Copy;
        if let Some(result) = self.left_alone(wish, live, is_recorded).filter(|_| !deleted) {
            return Next::Report(result);
        }
        let may_have_copy = is_recorded
            || live.is_some()
            || self.copy.is_in_flight()
            || self.copy.view.is_stale()
            // If listing failed for an outage, the cache may be missing a copy.
            || (deleted && matches!(self.member.state, MemberState::ListFailed { is_denied: false, .. }));
        if selected {
            self.cx.selected.insert(self.member.name);
            self.copy.selection = Selection::Selected { placements: self.cx.placements };
        } else if !may_have_copy {
            self.copy.forget_copy(cached);
            // A deletion waits for the first list, which may show a copy.
            let is_known = !deleted || self.member.state != MemberState::Unknown;
            return Next::Report(if is_known { SyncResult::Absent } else { SyncResult::Unknown });
        }

        let unreachable = match &self.member.state {
            MemberState::Unknown => return Next::Report(SyncResult::Unknown),
            MemberState::NotReady => Some(cluster_wide(ClusterState::ClusterNotReady, "the cluster is not ready")),
            // The member is up, so this is no outage, and each object that is placed there gets its own warning.
            MemberState::ListFailed { message, is_denied: true } if !deleted => {
                Some(failed(ClusterState::CachedRetrievalFailed, message))
            }
            MemberState::ListFailed { message, .. } if !deleted => {
                Some(cluster_wide(ClusterState::CachedRetrievalFailed, message))
            }
            // A deletion reads from the member directly, so it needs no informer.
            MemberState::ListFailed { .. } | MemberState::Synced => None,
        };
        if let Some(result) = unreachable {
            // A deselected copy in an unreachable cluster is deleted later, and is no failure in the status.
            return Next::Report(if selected || deleted { result } else { SyncResult::Absent });
        }

        // This must come before any read: the brake treats a kind's count as complete once each object has been
        // reconciled.
        let would_delete =
            |copy: &Object| labels::is_ours(copy, self.cx.input.origin) && copy.metadata.deletion_timestamp.is_none();
        if wish == Wish::Deselected
            && !deleted
            && live.is_some_and(would_delete)
            && let Some(result) = self.held_by_brake()
        {
            return Next::Report(result);
        }

        let intent = fingerprint((self.cx.desired, selected, federated.overrides.variant(Some(self.member.labels))));
        let all = fingerprint((intent, cached.map(|copy| version_of(copy))));
        let inputs = ObservedInputs { intent, all, needs_version: federated.is_job() && !deleted };
        self.copy.backoff.keep_only_for(all);
        if self.copy.is_in_flight() {
            Next::Report(self.copy.while_working())
        } else if self.copy.view.is_stale() {
            self.copy.unless_backing_off(
                Request::Read,
                inputs,
                Purpose::Sync,
                self.cx.input.now.instant,
                self.cx.output,
            )
        } else {
            self.decide_from_view(if selected { Wanted::Copy } else { Wanted::NoCopy }, inputs)
        }
    }

    /// The result for a cluster in which a copy may be neither created nor deleted.
    fn left_alone(&self, wish: Wish, live: Option<&Object>, is_recorded: bool) -> Option<SyncResult> {
        let may_be_restored = |copy: &Object| {
            !is_recorded
                && self.cx.input.predates_hub(copy)
                && labels::hub_uid(copy) != self.cx.federated.stamp().as_deref()
        };
        let is_running = live.is_some_and(|copy| labels::is_managed(copy) && !self.cx.is_superseded(copy));
        match (wish, self.cx.scope) {
            // In a restore, the FederatedNamespace may come after the object.
            (Wish::Deselected, _)
                if self.cx.input.namespace == NamespacePlacement::NotFederated && live.is_some_and(may_be_restored) =>
            {
                Some(SyncResult::Absent)
            }
            (Wish::Undecided, _) => Some(SyncResult::Unknown),
            // The job is about to be bound to this cluster.
            (Wish::NoCopy, Scope::Unbound) if is_running && self.cx.stored.attempt == 1 => Some(SyncResult::Unknown),
            (Wish::NoCopy, Scope::Bound(_)) if is_running => Some(failed(ClusterState::AlreadyExists, SECOND_COPY)),
            _ => None,
        }
    }

    /// Tells Kueue to start a bound job from the Workload that was admitted for it. `None` while that is not known.
    fn with_workload(&self, mut copy: Value) -> Option<Value> {
        let (federated, queue) = (self.cx.federated, &self.member.queue);
        let Some(kind) = federated.job.filter(|_| federated.is_once()) else { return Some(copy) };
        if matches!(queue.state, MemberState::Unknown | MemberState::ListFailed { is_denied: false, .. }) {
            return None;
        }
        if queue.workload.is_some_and(|workload| workload.is_for(&federated.digest())) && can_adopt(kind, &copy) {
            let name = workload_name(kind, &federated.object.name_any());
            set(&mut copy, &["metadata", "labels", kueue::PREBUILT_WORKLOAD], name.into());
        }
        Some(copy)
    }

    fn decide_from_view(&mut self, wanted: Wanted, inputs: ObservedInputs) -> Next {
        let (now, job) = (self.cx.input.now.instant, (self.cx.input, self.cx.federated, self.cx.stored));
        let mut is_leftover = false;
        if let Some(tracker) = self.copy.tracker.as_mut().filter(|_| inputs.needs_version) {
            let (run, was_active) =
                (run_inputs(job, self.member, &self.copy.view, Some(inputs.intent)), tracker.phase().is_active());
            if let Err(prerequisite) = tracker.resolve(run) {
                return self.satisfy(prerequisite, inputs);
            } else if was_active && *tracker.phase() == Phase::OutcomeUnknown && wanted == Wanted::NoCopy {
                self.cx.output.warn("OutcomeUnknown", format!("in cluster {}: {OUTCOME_UNKNOWN}", self.member.name));
            }
            is_leftover = run.live.is_some_and(|live| tracker.is_leftover(live, run));
        }
        if is_leftover {
            self.copy.backoff.forget(Verb::Update);
        }

        let (cached, recorded) =
            (self.member.cached.as_ref(), self.cx.versions.get(self.member.name, &self.cx.federated.hashes));
        let live = self.copy.view.object(cached).cloned();
        if self.cx.federated.job.is_some() && self.copy.view.is_answer() {
            self.copy.whole.clone_from(&live);
        }
        let was_in_sync = matches!(recorded, RecordedVersion::InSyncAt(_));
        let request = match self.plan(if is_leftover { Wanted::NoCopy } else { wanted }, recorded, inputs) {
            Action::InSync(version) => return Next::Report(self.in_sync(version, live, inputs)),
            Action::Absent => {
                self.cx.versions.set(self.member.name, &self.cx.federated.hashes, None);
                // While the object is being deleted, keep the read that confirmed that its copy is gone.
                if !self.cx.federated.is_deleted() {
                    self.copy.forget_copy(cached);
                }
                return Next::Report(SyncResult::Absent);
            }
            Action::Blocked(error) => return Next::Report(self.blocked(error, inputs)),
            Action::Create(copy) | Action::Update(copy) if is_too_deep(self.cx.federated, &copy) => {
                let message = format!("it is nested more than {MAX_DEPTH} levels deep");
                return Next::Report(failed(ClusterState::ComputeResourceFailed, &message));
            }
            Action::Update(_) | Action::Delete(_) | Action::Release(_) if self.is_paused(live.as_ref()) => {
                self.copy.view.expire_read(cached);
                let change = if wanted == Wanted::Copy { "an update" } else { "its removal" };
                return Next::Report(failed(ClusterState::Paused, &format!("{} holds back {change}", labels::PAUSED)));
            }
            Action::Read => Request::Read,
            Action::Create(copy) => match self.with_workload(copy) {
                Some(copy) => Request::Create(copy),
                None => return Next::Report(SyncResult::Working),
            },
            Action::Update(copy) => Request::Update(copy),
            Action::Release(patch) => Request::Release(patch),
            Action::Delete(options) if !self.cx.federated.is_deleted() => Request::Delete(options),
            Action::Delete(options) => match self.instead_of_delete(live.as_ref()) {
                Some(Ok(release)) => release,
                Some(Err(result)) => return Next::Report(result),
                None => Request::Delete(options),
            },
        };

        let is_repair = was_in_sync
            && matches!(request.verb(), Verb::Create | Verb::Update)
            && matches!(self.copy.view, View::Cached | View::Written(_))
            && self.copy.backoff.failures() == 0;
        let purpose = if is_repair { Purpose::Repair } else { Purpose::Sync };
        let next = self.copy.unless_backing_off(request, inputs, purpose, now, self.cx.output);
        let Next::Send { request, .. } = &next else {
            // The last read will be out of date when the back-off ends.
            self.copy.view.expire_read(cached);
            return next;
        };
        let run = run_inputs(job, self.member, &self.copy.view, Some(inputs.intent));
        match self.copy.tracker.as_mut().filter(|_| inputs.needs_version).map(|tracker| tracker.prepare(request, run)) {
            Some(Err(prerequisite)) => self.satisfy(prerequisite, inputs),
            _ => next,
        }
    }

    /// A deletion of the object, a cancel and a rerun are orders for this copy, and no pause holds them back.
    fn is_paused(&self, live: Option<&Object>) -> bool {
        let is_ordered = self.cx.federated.is_deleted()
            || self.cx.scope == Scope::Cancelled
            || live.is_some_and(|copy| self.cx.is_superseded(copy));
        !is_ordered && labels::is_paused(self.cx.federated.object, self.member.name)
    }

    fn satisfy(&mut self, prerequisite: Prerequisite, inputs: ObservedInputs) -> Next {
        let now = self.cx.input.now.instant;
        match prerequisite {
            Prerequisite::Ask(request) => {
                self.copy.unless_backing_off(request, inputs, Purpose::Sync, now, self.cx.output)
            }
            Prerequisite::Watch => Next::Report(self.copy.while_working()),
            Prerequisite::Record => Next::AwaitRecord,
        }
    }

    fn plan(&self, wanted: Wanted, recorded: RecordedVersion, inputs: ObservedInputs) -> Action {
        let ((live, omitted), confirmed) = (self.copy.fullest(self.member), self.copy.view.confirmed(inputs.intent));
        let last = self.copy.last_in_sync.as_ref();
        // An event in one member reconciles every copy, and the others need not be rendered again.
        if let RecordedVersion::InSyncAt(version) = &recorded
            && wanted == Wanted::Copy
            && last.zip(live).is_some_and(|(last, live)| last.compared == comparison(inputs, live))
        {
            return Action::InSync(Some(version.clone()));
        }
        let is_replaced = last.zip(live).is_some_and(|(last, live)| last.uid != fingerprint(&live.metadata.uid));
        plan::next_action(
            self.cx.federated,
            &Observed {
                cluster: self.member.name,
                labels: Some(self.member.labels),
                origin: self.cx.input.origin,
                adopt: self.cx.input.adopt,
                selected: wanted == Wanted::Copy,
                live: live.map(|copy| &**copy),
                omitted,
                confirmed: confirmed.is_some(),
                is_hubs_namespace: confirmed.is_some_and(|snapshot| snapshot.is_hubs_namespace),
                recorded: match recorded {
                    // The recorded version is another object's, so it must match nothing.
                    RecordedVersion::InSyncAt(_) if is_replaced => RecordedVersion::InSyncAt(String::new()),
                    other => other,
                },
                written_here: last.is_some_and(|last| last.was_written),
                finished: self.copy.phase().has_ended(),
                in_sync_digest: last.filter(|_| !is_replaced).and_then(|last| last.digest.as_deref()),
            },
        )
    }

    fn in_sync(&mut self, version: Option<String>, live: Option<Object>, inputs: ObservedInputs) -> SyncResult {
        let omitted = self.copy.view.omitted(self.member.omitted);
        self.copy.view.expire_read(self.member.cached.as_ref());
        self.copy.backoff = Backoff::default();
        if let (Some(live), Some(_)) = (live, &version) {
            self.cx.versions.set(self.member.name, &self.cx.federated.hashes, version);
            let compared = comparison(inputs, &live);
            if self.copy.last_in_sync.as_ref().is_none_or(|last| last.compared != compared) {
                let digest = match omitted.map(|omitted| &omitted.digest) {
                    Some(Digest::Job(digest)) => Some(digest.clone()),
                    _ => jobs::digest(self.cx.input.target, &live).map(Into::into),
                };
                self.copy.note_in_sync(&live, digest, compared);
            }
        } else if *self.copy.phase() == Phase::OutcomeUnknown {
            return failed(ClusterState::OutcomeUnknown, OUTCOME_UNKNOWN);
        }
        SyncResult::InSync
    }

    fn blocked(&mut self, error: PropagationError, inputs: ObservedInputs) -> SyncResult {
        let (now, live) = (self.cx.input.now.instant, self.copy.view.object(self.member.cached.as_ref()));
        // No watch event will come for an unmanaged object or without a synced informer, so poll with back-off.
        if self.member.state != MemberState::Synced || live.is_some_and(|object| !labels::is_managed(object)) {
            self.copy.backoff.fail(Verb::Read, inputs.all, Some(error.clone().into()), now);
            self.copy.backoff.retry_at(Verb::Read, now).into_iter().for_each(|until| self.cx.output.wake(until));
            self.copy.view = View::Stale(None);
        } else {
            self.copy.view.expire_read(self.member.cached.as_ref());
        }
        SyncResult::Failed(error.into())
    }

    /// A Namespace is not deleted while it may hold orphans. Returns the release or the wait to use instead; `None` if
    /// the delete may go ahead.
    fn instead_of_delete(&mut self, live: Option<&Object>) -> Option<Result<Request, SyncResult>> {
        match self.cx.input.holds_orphans {
            Some(false) => None,
            Some(true) => {
                let text = "the namespace is kept, since an object in it asks for orphaning";
                if self.member.has_permit {
                    self.cx.output.warn("NamespaceKept", format!("in cluster {}: {text}", self.member.name));
                }
                live.map(|namespace| Ok(Request::Release(labels::release_patch(namespace))))
            }
            None => {
                self.cx.output.wake(self.cx.input.now.instant + RECHECK);
                Some(Err(SyncResult::Unknown))
            }
        }
    }

    /// The result for a deselected copy whose deletion the brake holds back; `None` if it may be deleted.
    fn held_by_brake(&mut self) -> Option<SyncResult> {
        let could_return = selection::could_select(self.cx.federated, &self.cx.input.namespace, self.member.name);
        let caused_at = self.copy.selection.deselect(Deselection {
            placements: self.cx.placements,
            revision: self.member.revision,
            is_edited: !self.cx.federated.is_observed(),
            could_return,
        });
        caused_at.filter(|at| *at > self.member.brake.released)?;
        self.cx.output.braked.push(self.member.name.to_owned());
        Some(match self.member.brake.is_engaged {
            true => cluster_wide(
                ClusterState::WaitingForRemoval,
                "a change to the cluster has deselected many copies at once, so their deletion is delayed",
            ),
            false => SyncResult::Working,
        })
    }
}

fn comparison(inputs: ObservedInputs, live: &Object) -> u64 {
    fingerprint((inputs.intent, identity(live)))
}

/// The driver truncates deeper nesting when it reads an object, so a spec this deep may be incomplete.
fn is_too_deep(federated: &Federated, copy: &Value) -> bool {
    is_deeper_than(copy, MAX_DEPTH)
        || federated.object.data.get("spec").is_some_and(|it| is_deeper_than(it, MAX_DEPTH - 1))
}
