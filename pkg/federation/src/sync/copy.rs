//! The state of one federated object in one member, and how events, answers and requests change it.

mod answer;

use std::{
    num::NonZeroU64,
    time::{Duration, Instant},
};

use hyperfed_jobs::descriptor::JobDescriptor;
use kube::core::DynamicObject;

use super::{
    backoff::{Backoff, Failure, RepairBackoff},
    io::{MemberState, ObservedMember, Queue, QueuePosition, ReconcileInput, ReconcileOutput},
    request::{Object, Request, Verb, WatchEvent, identity},
    selection::Selection,
    tracker::{RunInputs, RunTracker},
    view::View,
};
use crate::{
    fingerprint::fingerprint,
    jobs::{
        self,
        record::JobRecord,
        run::{Phase, Run},
    },
    labels,
    object::Federated,
    status::{ClusterState, PropagationError},
    summary::Omitted,
    versions::{Hashes, VersionRecord, version_of},
};

/// After this long in a queue, the status reports a request as timed out. It is still sent when its turn comes.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);
/// A repair that is due sooner than this does not show in the status.
const BRIEF_BACKOFF: Duration = Duration::from_secs(1);

/// The result of reconciling one copy.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum SyncResult {
    /// It is not known yet.
    Unknown,
    /// The copy may be out of sync, and a request is under way or due.
    Working,
    Absent,
    InSync,
    Failed(Failure),
}

/// What a reconcile has decided for one copy.
pub(super) enum Next {
    /// Nothing is to be sent.
    Report(SyncResult),
    /// The hub has yet to store the record that a write needs.
    AwaitRecord,
    Send {
        request: Request,
        inputs: ObservedInputs,
        purpose: Purpose,
    },
}

/// Why a request is sent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Sync,
    /// To undo drift in the member, which has a back-off of its own.
    Repair,
}

pub(super) fn failed(state: ClusterState, message: &str) -> SyncResult {
    SyncResult::Failed(PropagationError::new(state, message).into())
}

pub(super) fn cluster_wide(state: ClusterState, message: &str) -> SyncResult {
    SyncResult::Failed(Failure { error: PropagationError::new(state, message), is_cluster_wide: true })
}

pub(super) fn run_inputs<'a>(
    (input, federated, stored): (&'a ReconcileInput, &'a Federated<'a>, &'a JobRecord),
    member: &'a ObservedMember,
    view: &'a View,
    intent: Option<u64>,
) -> RunInputs<'a> {
    RunInputs {
        federated,
        cluster: member.name,
        labels: member.labels,
        origin: input.origin,
        stored: stored.runs.get(member.name),
        live: view.object(member.cached.as_ref()).filter(|_| !view.is_stale()).map(|copy| &**copy),
        is_answer: view.is_answer(),
        confirmed: intent.and_then(|intent| view.confirmed(intent)),
        cached: member.cached.as_deref(),
        now: input.now.timestamp,
    }
}

#[derive(Debug, Default)]
pub(super) struct CopyState {
    activity: Activity,
    pub(super) view: View,
    pub(super) backoff: Backoff,
    repairs: RepairBackoff,
    pub(super) last_in_sync: Option<InSyncCopy>,
    pub(super) selection: Selection,
    /// For the job kinds.
    pub(super) tracker: Option<Box<RunTracker>>,
    /// A job's whole copy, from the last watch event or answer. The informer keeps only a [summary](crate::summary),
    /// so this saves a read for as long as the copy is out of sync.
    pub(super) whole: Option<Object>,
    /// The fingerprint of the last failure for which an event was emitted.
    reported: Option<NonZeroU64>,
    /// The fields that the member dropped from this process's last write.
    pub(super) dropped: Option<Box<[String]>>,
    /// Whether those have changed since an event named them.
    pub(super) has_new_drops: bool,
    /// Whether this process has seen a federated object with this name.
    had_owner: bool,
}

#[derive(Debug, Default)]
enum Activity {
    #[default]
    Idle,
    /// A request is due and waits for a permit. It is planned again when the permit comes.
    Queued {
        since: Instant,
    },
    InFlight(Box<InFlight>),
}

#[derive(Debug)]
struct InFlight {
    verb: Verb,
    /// `None` if the federated object has been replaced since.
    inputs: Option<ObservedInputs>,
    hashes: Hashes,
    /// See [`Overrides::variant`](crate::overrides::Overrides::variant).
    variant: String,
    /// The body of a create or an update, as text, which takes a tenth of the memory.
    sent: Option<String>,
    /// The resourceVersion of the object that it was planned from.
    based_on: Option<String>,
    /// The last watch event since it was sent, which may be newer than the answer.
    watched: Option<WatchEvent>,
}

/// What a request was planned from, as fingerprints.
#[derive(Clone, Copy, Debug)]
pub(super) struct ObservedInputs {
    /// The desired state in this cluster.
    pub(super) intent: u64,
    /// The desired state and the version of the cached copy.
    pub(super) all: u64,
    /// Whether a read must return the member's resourceVersion, which a job's record needs.
    pub(super) needs_version: bool,
}

/// The copy when it was last written or found in sync.
#[derive(Debug)]
pub(super) struct InSyncCopy {
    /// A fingerprint of its UID, since an object that replaced it may have the same generation.
    pub(super) uid: u64,
    /// For a job.
    pub(super) digest: Option<Box<str>>,
    /// A fingerprint of the desired state and the copy's version that were compared, or 0 after a write.
    pub(super) compared: u64,
    /// Whether this process has written it.
    pub(super) was_written: bool,
}

impl CopyState {
    pub(super) fn is_in_flight(&self) -> bool {
        matches!(self.activity, Activity::InFlight(_))
    }

    /// Whether it holds nothing, and so can be dropped.
    pub(super) fn is_blank(&self) -> bool {
        matches!((&self.activity, &self.view), (Activity::Idle, View::Cached))
            && (self.backoff.failures(), self.selection, self.reported) == (0, Selection::Unknown, None)
            && self.last_in_sync.is_none()
            && self.tracker.as_ref().is_none_or(|tracker| tracker.is_blank())
    }

    /// The record of a job's run that the hub should store.
    pub(super) fn run(&self) -> Option<&Run> {
        self.tracker.as_ref()?.record()
    }

    /// Called when the federated object is deleted or replaced. Only what is known of the member is kept.
    pub(super) fn reset_for_new_object(&mut self) {
        let Self { mut activity, view, .. } = std::mem::take(self);
        if let Activity::InFlight(request) = &mut activity {
            request.inputs = None;
        }
        *self = Self { activity, view, had_owner: true, ..Self::default() };
    }

    /// Cancels a request that has not been sent, for a reconcile that can decide nothing.
    pub(super) fn cancel_queued(&mut self) {
        self.take_queued();
        self.tracker.iter_mut().for_each(|tracker| tracker.cancel_pending());
    }

    pub(super) fn take_queued(&mut self) -> Option<Instant> {
        let Activity::Queued { since } = self.activity else { return None };
        self.activity = Activity::Idle;
        Some(since)
    }

    /// Records the current failure, and returns whether it differs from the last one.
    pub(super) fn report(&mut self, failure: Option<&Failure>) -> bool {
        let current =
            failure.and_then(|failure| NonZeroU64::new(fingerprint((failure.error.state, &failure.error.message))));
        std::mem::replace(&mut self.reported, current) != current
    }

    /// Applies a watch event, and returns whether a reconcile is due.
    pub(super) fn watched(&mut self, event: &WatchEvent, job: Option<&'static JobDescriptor>) -> bool {
        if let Some(kind) = job.filter(|kind| jobs::runs_once(kind)) {
            self.tracker.get_or_insert_with(|| Box::new(RunTracker::new(kind)));
        }
        self.tracker.iter_mut().for_each(|tracker| tracker.watched(event));
        if matches!(event, WatchEvent::Relisted) {
            self.backoff = Backoff::default();
        }
        if let Activity::InFlight(request) = &mut self.activity
            && !matches!(request.watched, Some(WatchEvent::Relisted))
        {
            request.watched = Some(event.clone());
        }
        let is_news = self.view.watched(event);
        self.whole = match event {
            WatchEvent::Applied(copy) if is_news && job.is_some() => Some(copy.clone()),
            _ => None,
        };
        // The answer to a request in flight causes a reconcile anyway. A job does not wait for it, since the event may
        // show an outcome that the hub should record at once.
        is_news && (job.is_some() || !self.is_in_flight())
    }

    pub(super) fn note_in_sync(&mut self, copy: &DynamicObject, digest: Option<Box<str>>, compared: u64) {
        let was_written = self.last_in_sync.as_ref().is_some_and(|last| last.was_written);
        self.last_in_sync = Some(InSyncCopy { uid: fingerprint(&copy.metadata.uid), digest, compared, was_written });
        self.backoff = Backoff::default();
    }

    /// The newest known copy in its fullest form, and what that leaves out.
    pub(super) fn fullest<'a>(&'a self, member: &'a ObservedMember) -> (Option<&'a Object>, Option<&'a Omitted>) {
        let live = self.view.object(member.cached.as_ref());
        let is_current = |whole: &&Object| live.is_some_and(|live| identity(live) == identity(whole));
        match self.whole.as_ref().filter(is_current) {
            Some(whole) => (Some(whole), None),
            None => (live, self.view.omitted(member.omitted)),
        }
    }

    /// Records a job's progress. This comes first in a reconcile, so that no failure or back-off can hide an outcome.
    pub(super) fn observe_job(
        &mut self,
        kind: &'static JobDescriptor,
        job: (&ReconcileInput, &Federated, &JobRecord),
        member: &ObservedMember,
        versions: &VersionRecord,
    ) {
        let run = run_inputs(job, member, &self.view, None);
        let tracker = self.tracker.get_or_insert_with(|| Box::new(RunTracker::new(kind)));
        tracker.load(run, versions);
        // Wait for the answer to a create or a delete. It shows whether our delete made the job fail, and until then
        // the view is out of date.
        if !matches!(&self.activity, Activity::InFlight(request) if matches!(request.verb, Verb::Create | Verb::Delete))
        {
            tracker.observe(run);
        }
    }

    /// Removes the managed label from a copy that has no federated object. Such a copy is never deleted, and one that
    /// may be waiting for a restore of its object is left as it is.
    pub(super) fn release_unowned(
        &mut self,
        input: &ReconcileInput,
        member: &ObservedMember,
        output: &mut ReconcileOutput,
    ) {
        let (queued_since, cached) = (self.take_queued(), member.cached.as_ref());
        (self.tracker, self.whole) = (None, None);
        if self.is_in_flight() {
            return;
        }
        let inputs =
            ObservedInputs { intent: 0, all: fingerprint(cached.map(|it| version_of(it))), needs_version: false };
        self.backoff.keep_only_for(inputs.all);
        let request = match self.view.object(cached).filter(|copy| labels::is_ours(copy, input.origin)) {
            _ if member.state != MemberState::Synced => return *self = Self::default(),
            _ if self.view.is_stale() => Request::Read,
            Some(copy) if !self.had_owner && input.predates_hub(copy) => return self.forget_copy(cached),
            Some(copy) => Request::Release(labels::release_patch(copy)),
            None => return self.forget_copy(cached),
        };
        let next = self.unless_backing_off(request, inputs, Purpose::Sync, input.now.instant, output);
        self.carry_out(next, queued_since, (input, None), member, output);
    }

    pub(super) fn carry_out(
        &mut self,
        next: Next,
        queued_since: Option<Instant>,
        (input, federated): (&ReconcileInput, Option<&Federated>),
        member: &ObservedMember,
        output: &mut ReconcileOutput,
    ) -> SyncResult {
        let (now, is_mid_sequence) = (input.now.instant, !matches!(self.view, View::Cached | View::Written(_)));
        match next {
            Next::Report(result) => return result,
            Next::AwaitRecord => {}
            Next::Send { request, .. } if !member.has_permit => {
                let since = queued_since.unwrap_or(now);
                self.activity = Activity::Queued { since };
                let position = if is_mid_sequence { QueuePosition::Front } else { QueuePosition::Back };
                output.wait_for_permit(Queue::Member(member.name.to_owned()), position);
                if now < since + QUEUE_TIMEOUT {
                    output.wake(since + QUEUE_TIMEOUT);
                } else if self.backoff.failure().is_none() {
                    return cluster_wide(request.verb().strings().timed_out, "the member has not answered yet");
                }
            }
            Next::Send { request, inputs, purpose } => {
                let based_on =
                    self.view.object(member.cached.as_ref()).and_then(|it| it.metadata.resource_version.clone());
                let verb = request.verb();
                let sent = if let Request::Create(copy) | Request::Update(copy) = &request {
                    serde_json::to_string(copy).ok()
                } else {
                    None
                };
                self.activity = Activity::InFlight(Box::new(InFlight {
                    verb,
                    inputs: Some(inputs),
                    hashes: federated.map(|it| it.hashes.clone()).unwrap_or_default(),
                    variant: federated.map(|it| it.overrides.variant(Some(member.labels))).unwrap_or_default(),
                    sent,
                    based_on,
                    watched: None,
                }));
                if purpose == Purpose::Repair {
                    self.repairs.count(now);
                }
                if verb != Verb::Read {
                    self.tracker.iter_mut().for_each(|tracker| tracker.sent());
                    self.view.expire_read(member.cached.as_ref());
                }
                output.requests.push((member.name.to_owned(), request));
            }
        }
        self.while_working()
    }

    /// The last failure is still reported during its retry, so that the status need not wait for the answer.
    pub(super) fn while_working(&self) -> SyncResult {
        self.backoff.failure().cloned().map_or(SyncResult::Working, SyncResult::Failed)
    }

    pub(super) fn unless_backing_off(
        &self,
        request: Request,
        inputs: ObservedInputs,
        purpose: Purpose,
        now: Instant,
        output: &mut ReconcileOutput,
    ) -> Next {
        if let Some(until) = self.backoff.retry_at(request.verb(), now) {
            output.wake(until);
            return Next::Report(self.while_working());
        }
        let Some(until) = self.repairs.retry_at(now).filter(|_| purpose == Purpose::Repair) else {
            return Next::Send { request, inputs, purpose };
        };
        output.wake(until);
        Next::Report(match until <= now + BRIEF_BACKOFF {
            true => SyncResult::Working,
            false => failed(ClusterState::WaitingForRepair, "something in the member keeps changing or deleting it"),
        })
    }

    pub(super) fn phase(&self) -> &Phase {
        self.tracker.as_ref().map_or(&Phase::NotCreated, |tracker| tracker.phase())
    }

    /// Resets the state for a cluster that has no copy and should have none.
    pub(super) fn forget_copy(&mut self, cached: Option<&Object>) {
        self.view.expire_read(cached);
        let Self { view, tracker, .. } = std::mem::take(self);
        *self = Self { view, tracker, ..Self::default() };
    }
}
