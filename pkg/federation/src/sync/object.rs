//! Reconciling one federated object: its finalizer, its copies, a job's record and the status, in that order.

use std::collections::BTreeSet;

use hyperfed_apis::type_config::ApiResource;
use hyperfed_jobs::status::attempt;
use kube::{Resource, ResourceExt, core::DynamicObject};
use serde_json::{Value, json};

use super::{
    context::Context,
    copy::{CopyState, SyncResult},
    decide::CopyReconciler,
    details,
    hub::{HubAnswer, HubWrite, HubWriter, add_finalizer_patch, remove_finalizer_patch},
    io::{
        MemberState, Now, ObservedMember, OfferAnswer, Queue, QueuePosition, ReconcileInput, ReconcileOutput,
        ReconcileResult,
    },
    job_update::{self, Copies, Findings, JobUpdate},
    offers::{KnownCopy, Offers, Search},
    reporter::{Reporter, Tally},
    request::{Answer, WatchEvent},
    scope::Scope,
    selection::{self, NamespacePlacement, Placements},
};
use crate::{
    fingerprint::fingerprint,
    jobs::{self, record::JobRecord, run::Phase},
    json::set,
    labels,
    object::Federated,
    status::{Unplaced, report::Report},
    versions::VersionRecord,
};

/// The controller's state for one federated object's name.
#[derive(Debug, Default)]
pub struct ObjectState {
    uid: Option<String>,
    /// A job's attempt, which is to its copies what another UID is.
    attempt: u32,
    copies: Copies,
    /// For the job kinds.
    offers: Option<Box<Offers>>,
    /// Whether the last reconcile of every member could not yet tell if a job has ended everywhere.
    may_have_ended: bool,
    hub: HubWriter,
    /// The generation whose template has been warned about.
    warned_at: Option<i64>,
    reporter: Reporter,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// Every member, and the writes to the hub.
    WholeObject,
    OneMember,
}

/// How far a reconcile got.
enum Progress {
    /// The finalizer is missing, and this adds it.
    NeedsFinalizer(Value),
    /// There is nothing to report yet.
    Waiting,
    Reportable(Report),
}

/// Whether the object's copies are to outlive it.
pub fn asks_for_orphaning(object: &impl Resource) -> bool {
    object.annotations().get(labels::ORPHAN).is_some_and(|value| value == "true")
}

impl ObjectState {
    /// The UID of the federated object that was last reconciled.
    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }

    /// Whether it holds nothing, and so can be dropped.
    pub fn is_blank(&self) -> bool {
        self.uid.is_none() && self.copies.is_empty() && self.offers.is_none() && !self.hub.is_in_flight()
    }

    /// Applies a member's watch event, and returns whether a reconcile is due.
    pub fn watched(&mut self, target: &ApiResource, cluster: &str, event: &WatchEvent) -> bool {
        let job = jobs::descriptor(target);
        if job.is_some() && !matches!(event, WatchEvent::Relisted) {
            self.copy(cluster);
        }
        self.copies.get_mut(cluster).is_none_or(|copy| copy.watched(event, job))
    }

    /// Applies a member's answer, after which a reconcile is due. Returns the reason of a Normal event to emit, if any.
    ///
    /// `versions` is the record of the object with [`Self::uid`].
    pub fn answered(
        &mut self,
        target: &ApiResource,
        cluster: &str,
        answer: Answer,
        versions: &mut VersionRecord,
        now: Now,
    ) -> Option<&'static str> {
        self.copies.get_mut(cluster)?.answered(answer, (target, cluster), versions, now)
    }

    /// Applies a member's answer to an offer, after which a reconcile is due.
    pub fn offer_answered(&mut self, cluster: &str, answer: OfferAnswer, now: Now) {
        if let Some(offers) = &mut self.offers {
            offers.answered(cluster, answer, now.instant);
        }
    }

    /// Applies the hub's answer, after which a reconcile is due.
    pub fn hub_answered(&mut self, answer: HubAnswer, now: Now) {
        self.hub.answered(answer, now.instant);
    }

    /// Decides what to do now. `input` must have every member.
    pub fn reconcile(&mut self, input: &ReconcileInput, versions: &mut VersionRecord) -> ReconcileOutput {
        let output = self.reconcile_extent(input, versions, Extent::WholeObject);
        // Drop empty states, so that memory grows with the copies and not with objects times members.
        let is_member = |name: &str| input.members.binary_search_by_key(&name, |member| member.name).is_ok();
        self.copies
            .retain(|name, copy| !copy.is_blank() && (is_member(name) || copy.is_in_flight() || copy.run().is_some()));
        self.offers.iter_mut().for_each(|offers| offers.retain(is_member, input.object.is_some()));
        self.offers.take_if(|offers| offers.is_blank());
        output
    }

    /// As [`Self::reconcile`], for the one member in `input`, which now has a permit. It writes nothing to the hub.
    pub fn reconcile_cluster(&mut self, input: &ReconcileInput, versions: &mut VersionRecord) -> ReconcileOutput {
        self.reconcile_extent(input, versions, Extent::OneMember)
    }

    fn reconcile_extent(
        &mut self,
        input: &ReconcileInput,
        versions: &mut VersionRecord,
        extent: Extent,
    ) -> ReconcileOutput {
        let mut output = ReconcileOutput::default();
        self.reset_if_replaced(input.object);
        let Some(object) = input.object else {
            for member in input.members {
                self.copy(member.name).release_unowned(input, member, &mut output);
                if self.offers.is_some() || member.queue.workload.is_some() {
                    self.offers.get_or_insert_default().remove_unowned(input, member, &mut output);
                }
            }
            return output;
        };
        // Even with an unreadable spec, a deletion must proceed and a job's outcome must be recorded.
        let without_spec;
        let (federated, unreadable) = match Federated::new(object, input.target) {
            Ok(federated) => (federated, None),
            Err(cause) => {
                let data = json!({"status": object.data.get("status")});
                without_spec = DynamicObject { types: None, metadata: object.metadata.clone(), data };
                let Ok(federated) = Federated::new(&without_spec, input.target) else { return output };
                (federated, Some(cause))
            }
        };

        output.selectors = federated.cluster_selectors();
        let stored =
            if federated.is_job() { JobRecord::stored(object, federated.is_once()) } else { JobRecord::new(1) };
        if let Some(kind) = federated.job.filter(|_| federated.is_job()) {
            for member in input.members {
                self.copy(member.name).observe_job(kind, (input, &federated, &stored), member, versions);
            }
        }
        let mut cx = Context {
            input,
            federated: &federated,
            placed: BTreeSet::new(),
            placements: Placements { own: fingerprint(&federated.placement), namespace: fingerprint(&input.namespace) },
            desired: fingerprint((&self.uid, object.metadata.generation, federated.is_deleted(), object.annotations())),
            stored: &stored,
            scope: self.scope((input, &federated, &stored), extent),
            selected: BTreeSet::new(),
            versions,
            output: &mut output,
        };
        let (progress, findings) = match self.place(&mut cx, unreadable) {
            Ok(unplaced) if extent == Extent::WholeObject => self.sync_copies(&mut cx, unplaced),
            Ok(_) => {
                input.members.iter().for_each(|member| _ = self.reconcile_member(&mut cx, member));
                (Progress::Waiting, None)
            }
            Err(progress) => {
                self.copies.values_mut().for_each(|copy| copy.cancel_queued());
                let findings = match &progress {
                    Progress::Reportable(report) => {
                        Some(Findings { unplaced: report.why_unplaced(), ..Findings::default() })
                    }
                    _ => None,
                };
                (progress, findings)
            }
        };
        if extent == Extent::WholeObject {
            let job = federated.is_job().then(|| JobUpdate::new(&mut cx, &self.copies, findings.as_ref()));
            self.write_hub(&mut cx, object, progress, job);
        }
        output
    }

    fn copy(&mut self, cluster: &str) -> &mut CopyState {
        self.copies.get_or_default(cluster)
    }

    fn reset_if_replaced(&mut self, object: Option<&DynamicObject>) {
        let (uid, attempt) = (object.and_then(ResourceExt::uid), object.map_or(1, |object| attempt(&object.data)));
        if self.uid.is_some() && (&self.uid, self.attempt) != (&uid, attempt) {
            self.copies.values_mut().for_each(|copy| copy.reset_for_new_object());
            self.hub.reset_for_new_object();
            (self.warned_at, self.reporter, self.may_have_ended) = Default::default();
        }
        (self.uid, self.attempt) = (uid, attempt);
    }

    fn scope<'a>(&mut self, job: (&ReconcileInput, &Federated, &'a JobRecord), extent: Extent) -> Scope<'a> {
        let (input, federated, stored) = job;
        let is_listing = |cluster: &str| match extent {
            Extent::WholeObject => {
                input.members.iter().any(|it| it.name == cluster && it.state == MemberState::Unknown)
            }
            Extent::OneMember => self.may_have_ended,
        };
        let scope = Scope::of(federated, stored, |cluster| {
            let phase = self.copies.get(cluster).map_or(stored.phase(cluster), |copy| copy.phase());
            Some(phase).filter(|phase| !phase.is_active() || !is_listing(cluster))
        });
        if extent == Extent::WholeObject {
            self.may_have_ended = scope == Scope::MayHaveEnded;
        }
        scope
    }

    /// Returns the copy's result, and whether a Workload has yet to be deleted.
    fn reconcile_member<'a>(&mut self, cx: &mut Context<'a>, member: &'a ObservedMember<'a>) -> (SyncResult, bool) {
        let result = CopyReconciler { copy: self.copy(member.name), cx, member }.reconcile();
        if cx.federated.is_once() || member.queue.workload.is_some() {
            self.offers.get_or_insert_default();
        }
        let Some(offers) = &mut self.offers else { return (result, false) };
        let (copy, cached) = (self.copies.get(member.name), member.cached.as_ref());
        let live = copy
            .and_then(|copy| copy.view.object(cached))
            .filter(|live| labels::is_ours(live, cx.input.origin) && !cx.is_superseded(live));
        let known = KnownCopy {
            phase: copy.map_or(&Phase::NotCreated, |copy| copy.phase()),
            live: live.map(|live| &**live),
            failures: copy.map_or(0, |copy| copy.backoff.failures()),
        };
        (result, offers.reconcile(cx, member, known))
    }

    /// Sets `cx.placed`. Returns why the object is not placed, if it is not. `Err` means that no copy may be touched.
    fn place(&mut self, cx: &mut Context, unreadable: Option<String>) -> Result<Option<(Unplaced, String)>, Progress> {
        let Context { input, federated, .. } = *cx;
        let (object, deleted) = (federated.object, federated.is_deleted());
        let stop =
            |unplaced, text| Progress::Reportable(Report { unplaced: Some((unplaced, text)), ..Report::default() });
        match add_finalizer_patch(object, labels::FINALIZER) {
            Some(_) if deleted => return Err(Progress::Waiting),
            Some(patch) => {
                cx.output.verdict = ReconcileResult::NeedsRecheck;
                return Err(Progress::NeedsFinalizer(patch));
            }
            None if job_update::has_new_command(federated, cx.stored) => return Err(Progress::Waiting),
            None => {}
        }
        // These need no placement to stay where they are, to stop, or to leave the queues.
        let goes_on = unreadable.is_none() && (federated.is_once() || cx.scope == Scope::Cancelled);
        let labelled = input.members.iter().map(|member| (member.name, member.labels));
        match unreadable.map_or_else(|| selection::select(federated, &input.namespace, labelled), Err) {
            Ok(placed) => cx.placed = placed,
            Err(_) if deleted => {}
            Err(cause) if goes_on => return Ok(Some((Unplaced::ComputePlacementFailed, cause))),
            Err(cause) => {
                cx.output.verdict = ReconcileResult::Error;
                return Err(stop(Unplaced::ComputePlacementFailed, cause));
            }
        }
        if self.warned_at != object.metadata.generation {
            self.warned_at = object.metadata.generation;
            federated.dropped_fields().for_each(|(reason, text)| cx.output.warn(reason, text));
        }
        let text = |fate| format!("its namespace has no FederatedNamespace, so it is placed nowhere and {fate}");
        match input.namespace {
            // A deletion does not wait for the namespace: it asks every cluster that the object itself selects.
            NamespacePlacement::Unknown if !deleted => {
                cx.output.verdict = ReconcileResult::NotSynced;
                Err(Progress::Waiting)
            }
            NamespacePlacement::NotFederated if !deleted && !goes_on && asks_for_orphaning(object) => {
                Err(stop(Unplaced::NamespaceNotFederated, text("its copies are left as they are")))
            }
            NamespacePlacement::NotFederated if federated.is_once() => {
                Ok(Some((Unplaced::NamespaceNotFederated, text("can be bound to no cluster"))))
            }
            NamespacePlacement::NotFederated => {
                Ok(Some((Unplaced::NamespaceNotFederated, text("any copies are deleted"))))
            }
            _ => Ok(None),
        }
    }

    fn sync_copies<'a>(
        &mut self,
        cx: &mut Context<'a>,
        unplaced: Option<(Unplaced, String)>,
    ) -> (Progress, Option<Findings<'a>>) {
        let (input, mut clusters) = (cx.input, Vec::new());
        let is_searching = cx.scope == Scope::Unbound && !cx.federated.is_deleted();
        let search = is_searching.then(|| self.offers.get_or_insert_default().search(cx));
        let is_awaited = !matches!(search, None | Some(Search::Waiting { is_provisional: false, .. }));
        let (mut tally, mut has_workloads) = (Tally { is_awaited, ..Tally::default() }, false);
        for member in input.members {
            let (result, has_workload) = self.reconcile_member(cx, member);
            has_workloads |= has_workload;
            clusters.extend(details::cluster_entry(cx, self.copy(member.name), member, result, &mut tally));
        }
        cx.output.is_finalized = cx.federated.is_deleted() && clusters.is_empty() && !has_workloads;
        cx.output.verdict = match tally {
            Tally { is_awaited: true, .. } => ReconcileResult::NeedsRecheck,
            Tally { has_failed: true, .. } => ReconcileResult::Error,
            _ => ReconcileResult::Success,
        };

        let wants_no_copy = cx.federated.placement.named().is_some_and(|named| named.is_empty());
        let mut report = Report { unplaced, clusters, excluded: Vec::new(), wants_no_copy };
        let is_job = cx.federated.is_job();
        let findings =
            is_job.then(|| Findings { search, clusters: report.clusters.clone(), unplaced: report.why_unplaced() });
        if !self.reporter.may_report(cx, &tally) {
            return (Progress::Waiting, findings);
        }
        if report.unplaced.is_none() {
            report.excluded = details::excluded(cx);
            self.reporter.announce_exclusions(cx, &report);
        }
        (Progress::Reportable(report), findings)
    }

    /// Starts the most urgent write that is due and not in back-off.
    fn write_hub(&mut self, cx: &mut Context, object: &DynamicObject, progress: Progress, job: Option<JobUpdate>) {
        if self.hub.is_busy(object) || cx.input.is_tombstone {
            return;
        }
        let (finalizer, report) = match progress {
            _ if cx.output.is_finalized => (remove_finalizer_patch(object, labels::FINALIZER), None),
            Progress::NeedsFinalizer(patch) => (Some(patch), None),
            Progress::Waiting => (None, None),
            Progress::Reportable(report) => (None, Some(report)),
        };

        let unplaced = report.as_ref().and_then(|report| report.unplaced.as_ref());
        let now = cx.input.now.timestamp;
        let stored_job = job.as_ref().map(|job| (&job.record, job.report.as_ref().map(|report| json!(report))));
        let content = fingerprint((object.metadata.generation, &report, stored_job));
        let is_new = !self.hub.has_written(object, content);
        let is_job_due = job.as_ref().is_some_and(|job| job.is_report_due || job.record != *cx.stored);
        let status = report.as_ref().filter(|_| is_new).and_then(|report| self.reporter.patch(cx, report, is_job_due));
        let is_reporting = status.is_some();
        let (record, annotations, status) = match job {
            None => (None, None, status),
            Some(JobUpdate { record, report, annotations, .. }) => {
                let is_due = is_new && (is_reporting || is_job_due);
                let patch = is_due.then(|| record.patch(object, report.as_ref(), status, now));
                if record == *cx.stored { (None, annotations, patch) } else { (patch, annotations, None) }
            }
        };
        // A new job's first annotations are written with its finalizer.
        let (finalizer, annotations) = match (finalizer, annotations) {
            (Some(mut both), Some(annotations)) => {
                let all = annotations.pointer("/metadata/annotations").cloned().unwrap_or_default();
                set(&mut both, &["metadata", "annotations"], all);
                (Some(both), None)
            }
            apart => apart,
        };

        let due = [
            (HubWrite::JobRecord, record),
            (HubWrite::Finalizer, finalizer),
            (HubWrite::JobAnnotations, annotations),
            (HubWrite::Status, status),
        ];
        for (kind, patch) in due.into_iter().filter_map(|(kind, patch)| Some((kind, patch?))) {
            if let Some(until) = self.hub.retry_at(kind, object, cx.input.now.instant) {
                cx.output.wake(until);
                continue;
            }
            let (queue, has_permit) = match kind {
                HubWrite::Status => (Queue::Status, cx.input.has_status_permit),
                _ => (Queue::Hub, cx.input.has_hub_permit),
            };
            if !has_permit {
                let position = if kind == HubWrite::JobRecord { QueuePosition::Front } else { QueuePosition::Back };
                return cx.output.wait_for_permit(queue, position);
            }
            if let Some((why, text)) = unplaced.filter(|_| is_reporting && kind.is_to_status()) {
                cx.output.warn(&format!("{why:?}"), text);
            }
            if kind.is_to_status() {
                self.reporter.written(cx.input.now.instant);
            }
            self.hub.sent(kind, object, if kind.is_to_status() { content } else { 0 });
            return cx.output.hub_write = Some((kind, patch));
        }
    }
}
