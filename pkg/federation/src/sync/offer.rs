//! Offering a job to one member, and taking the offer back.
//!
//! No safety rests on an offer: a Workload starts no pod, and only the binding on the hub lets a copy be created. So
//! the Workload informer is trusted, and a request that is lost or repeated costs only time.

use std::time::{Duration, Instant};

use hyperfed_jobs::descriptor::JobDescriptor;
use kube::core::DynamicObject;
use serde_json::json;

use super::{
    backoff::delay,
    choice::Reply,
    io::{
        MemberState, ObservedMember, OfferAnswer, OfferRequest, Queue, QueuePosition, ReconcileInput, ReconcileOutput,
    },
    workload::{self, Workload, WorkloadState},
};
use crate::{
    fingerprint::fingerprint,
    jobs::admission,
    object::Federated,
    render::{RenderOptions, render},
    status::{ClusterState, PropagationError},
};

/// How long an informer has to show the result of a request, before that request is sent again.
const WATCH_WAIT: Duration = Duration::from_secs(5);

/// What is to be sent about a job's Workload in one member.
#[derive(Clone, Copy)]
pub(super) enum Due<'a> {
    /// Ask the member to take the job with this digest.
    Place(&'a str),
    Delete(&'a Workload),
    /// Let Kueue make a Workload of its own for this copy.
    Detach(&'a DynamicObject),
}

#[derive(Debug, Default)]
pub(super) struct Offer {
    /// Whether it is this member's turn, or has been.
    pub(super) is_asked: bool,
    /// The fingerprint of the request that is in flight.
    in_flight: Option<u64>,
    last: Option<Answered>,
    failures: u32,
}

#[derive(Debug)]
struct Answered {
    /// The fingerprint of the request.
    request: u64,
    answer: OfferAnswer,
    retry_at: Instant,
}

impl Due<'_> {
    fn fingerprint(self, member: &ObservedMember) -> u64 {
        match self {
            Self::Place(digest) => fingerprint((digest, member.queue.state == MemberState::Synced)),
            Self::Delete(workload) => fingerprint((&workload.uid, &workload.version)),
            Self::Detach(copy) => fingerprint((&copy.metadata.uid, &copy.metadata.resource_version)),
        }
    }
}

impl Offer {
    pub(super) fn is_in_flight(&self) -> bool {
        self.in_flight.is_some()
    }

    pub(super) fn answered(&mut self, answer: OfferAnswer, now: Instant) {
        let Some(request) = self.in_flight.take() else { return };
        let has_failed = matches!(answer, OfferAnswer::Failed(_));
        let retry_at = now + if has_failed { delay(self.failures) } else { WATCH_WAIT };
        self.failures = if has_failed { self.failures.saturating_add(1) } else { 0 };
        self.last = Some(Answered { request, answer, retry_at });
    }

    fn answer_to(&self, due: Due, member: &ObservedMember) -> Option<&Answered> {
        self.last.as_ref().filter(|last| last.request == due.fingerprint(member))
    }

    /// What a reachable candidate has said of the job with this digest.
    pub(super) fn reply(&self, digest: &str, member: &ObservedMember) -> Reply {
        let answer = self.answer_to(Due::Place(digest), member).map(|last| &last.answer);
        match (member.queue.workload, answer) {
            (Some(workload), _) if workload.is_for(digest) => match &workload.state {
                WorkloadState::Admitted => Reply::Yes,
                WorkloadState::Promised(reason) => Reply::Soon(reason.clone()),
                WorkloadState::Waiting(reason) => Reply::No(reason.clone()),
                _ => Reply::Awaited,
            },
            (_, Some(OfferAnswer::AtOnce)) => Reply::Yes,
            (_, Some(OfferAnswer::Failed(cause))) => Reply::No(cause.clone()),
            _ if self.is_asked => Reply::Awaited,
            _ => Reply::NotAsked,
        }
    }

    /// Sends the request unless it must wait. `build` is called only if it is sent.
    pub(super) fn send(
        &mut self,
        due: Due,
        build: impl FnOnce() -> Result<OfferRequest, PropagationError>,
        (member, now): (&ObservedMember, Instant),
        output: &mut ReconcileOutput,
    ) {
        match self.answer_to(due, member) {
            _ if self.is_in_flight() => return,
            Some(last) if last.answer == OfferAnswer::AtOnce => return,
            Some(last) if now < last.retry_at => return output.wake(last.retry_at),
            _ => {}
        }
        if !member.has_permit || output.requests.iter().any(|(cluster, _)| cluster == member.name) {
            // A Workload that has lost holds quota, so it is deleted ahead of new work.
            let position = if matches!(due, Due::Place(_)) { QueuePosition::Back } else { QueuePosition::Front };
            return output.wait_for_permit(Queue::Member(member.name.to_owned()), position);
        }
        self.in_flight = Some(due.fingerprint(member));
        match build() {
            Ok(request) => output.offers.push((member.name.to_owned(), request)),
            Err(error) => {
                self.answered(OfferAnswer::Failed(error.message), now);
                output.wake(now);
            }
        }
    }
}

pub(super) fn request(
    due: Due,
    kind: &JobDescriptor,
    (input, federated): (&ReconcileInput, &Federated),
    member: &ObservedMember,
) -> Result<OfferRequest, PropagationError> {
    let options = RenderOptions::new_copy(member.name, Some(member.labels), Some(input.origin));
    match due {
        Due::Place(_) => {
            let workload = match &member.queue.state {
                MemberState::ListFailed { message, .. } => {
                    Err(format!("Kueue's Workloads cannot be listed: {message}"))
                }
                _ => Ok(Box::new(workload::outline(kind, federated, input.origin))),
            };
            Ok(OfferRequest::Place { copy: render(federated, &options)?, workload })
        }
        Due::Delete(workload) => Ok(OfferRequest::Delete(workload.delete_options())),
        Due::Detach(live) => {
            let mut live = json!(live);
            admission::forget(kind, &mut live);
            let live = serde_json::from_value(live)
                .map_err(|error| PropagationError::new(ClusterState::ComputeResourceFailed, error.to_string()))?;
            render(federated, &RenderOptions { live: Some(&live), ..options }).map(OfferRequest::Detach)
        }
    }
}
