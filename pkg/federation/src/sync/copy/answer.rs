//! How a member's answer changes the state of a copy: its view, its back-off and a job's run.

use std::time::Duration;

use hyperfed_apis::type_config::ApiResource;

use super::{Activity, CopyState, InFlight, ObservedInputs};
use crate::{
    dropped::dropped_fields,
    jobs,
    status::PropagationError,
    sync::{
        backoff::Failure,
        io::Now,
        request::{Answer, Snapshot, Verb},
        view::{UnconfirmedFailure, View},
    },
    versions::{VersionRecord, version_of},
};

/// A change to an immutable field will be refused again until the template or the copy changes.
const IMMUTABLE_BACKOFF: Duration = Duration::from_hours(1);
/// This many 429s in a row are retried without showing in the status.
const UNREPORTED_THROTTLES: u32 = 3;

impl CopyState {
    /// Applies an answer. For a successful write, returns the reason of the Normal event.
    pub(in crate::sync) fn answered(
        &mut self,
        answer: Answer,
        (target, cluster): (&ApiResource, &str),
        versions: &mut VersionRecord,
        now: Now,
    ) -> Option<&'static str> {
        let Activity::InFlight(request) = std::mem::take(&mut self.activity) else { return None };
        let Some(inputs) = request.inputs else {
            self.view = View::Stale(None);
            return None;
        };
        let (verb, strings) = (request.verb, request.verb.strings());
        let has_acted = matches!(answer, Answer::Written(_) | Answer::Accepted);
        let failure =
            |state, message: String| Failure { error: PropagationError::new(state, message), is_cluster_wide: true };
        match answer {
            Answer::Read(snapshot) => self.read(snapshot, inputs, now),
            Answer::History(events) => self.tracker.iter_mut().for_each(|tracker| tracker.replayed(events.as_deref())),
            Answer::Written(copy) => {
                versions.set(cluster, &request.hashes, Some(version_of(&copy) + &request.variant));
                let sent = request.sent.as_ref().and_then(|sent| serde_json::from_str(sent).ok());
                let dropped = sent.map(|sent| dropped_fields(&sent, &copy).into_boxed_slice());
                self.has_new_drops = dropped != self.dropped && dropped.iter().any(|fields| !fields.is_empty());
                self.dropped = dropped;
                self.note_in_sync(&copy, jobs::digest(target, &copy).map(Into::into), 0);
                self.last_in_sync.iter_mut().for_each(|last| last.was_written = true);
                if let Some(tracker) = &mut self.tracker {
                    tracker.created(&copy, now.timestamp);
                }
                self.view = View::Written(copy);
            }
            Answer::Accepted => {
                if let Some(tracker) = self.tracker.as_mut().filter(|_| verb == Verb::Delete) {
                    tracker.delete_accepted(now.timestamp);
                }
                self.fail_if_unchanged(
                    &request,
                    PropagationError::new(strings.failed, "the member accepts the request, and nothing changes"),
                );
            }
            Answer::Refused { code, message } => self.refused(&request, inputs, target, (code, message), now),
            Answer::TimedOut => {
                self.lost(verb, inputs, failure(strings.timed_out, "no answer in time".to_owned()), now)
            }
            Answer::Lost(cause) => self.lost(verb, inputs, failure(strings.failed, cause), now),
        }
        request
            .watched
            .iter()
            .filter(|_| verb == Verb::Read || has_acted)
            .for_each(|event| _ = self.view.watched(event));
        has_acted.then_some(strings.event)
    }

    fn read(&mut self, snapshot: Snapshot, inputs: ObservedInputs, now: Now) {
        if inputs.needs_version && snapshot.version.is_none() {
            // While the kind is not served, "not found" does not show that the job is gone.
            let error = PropagationError::new(Verb::Read.strings().failed, "the member does not serve this kind");
            return self.lost(Verb::Read, inputs, Failure { error, is_cluster_wide: true }, now);
        }
        let found = snapshot.object.as_ref().and_then(|object| object.metadata.resource_version.clone());
        let view = View::Read { snapshot: Box::new(snapshot), confirmed_for: Some(inputs.intent) };
        if let View::Stale(Some(unconfirmed)) = std::mem::replace(&mut self.view, view)
            && unconfirmed.based_on == found
        {
            self.backoff.fail(unconfirmed.verb, inputs.all, Some(unconfirmed.failure), now.instant);
        }
    }

    fn refused(
        &mut self,
        request: &InFlight,
        inputs: ObservedInputs,
        target: &ApiResource,
        (code, message): (u16, String),
        now: Now,
    ) {
        let is_immutable = ["immutable", "may not change"].iter().any(|text| message.contains(text));
        // A refusal may quote the object, and events are read by more people than Secrets are.
        let message = match target.kind == "Secret" {
            true => format!("the member refuses it with HTTP {code}"),
            false => format!("{message} (HTTP {code})"),
        };
        let (verb, error) = (request.verb, PropagationError::new(request.verb.strings().failed, message));
        // After a 5xx or a 408, the write may still reach etcd.
        if !(400..500).contains(&code) || code == 408 {
            return self.lost(verb, inputs, Failure { error, is_cluster_wide: true }, now);
        }
        if let Some(tracker) = self.tracker.as_mut().filter(|_| matches!(verb, Verb::Create | Verb::Update)) {
            tracker.create_refused(now.timestamp);
        }
        match code {
            409 if verb != Verb::Read => self.fail_if_unchanged(request, error),
            404 if !matches!(verb, Verb::Read | Verb::Create) => self.fail_if_unchanged(request, error),
            422 if is_immutable => {
                self.backoff.fail_until(verb, inputs.all, Some(error.into()), now.instant + IMMUTABLE_BACKOFF);
            }
            429 if self.backoff.failures() < UNREPORTED_THROTTLES => {
                self.backoff.fail(verb, inputs.all, None, now.instant)
            }
            _ => {
                self.backoff.fail(verb, inputs.all, Some(Failure { error, is_cluster_wide: code == 429 }), now.instant)
            }
        }
    }

    /// For a request with an unknown result. A write may have landed, so the copy must be read again.
    fn lost(&mut self, verb: Verb, inputs: ObservedInputs, failure: Failure, now: Now) {
        self.backoff.fail(verb, inputs.all, Some(failure), now.instant);
        if verb != Verb::Read {
            self.view = View::Stale(None);
        }
    }

    fn fail_if_unchanged(&mut self, request: &InFlight, error: PropagationError) {
        let unconfirmed =
            UnconfirmedFailure { verb: request.verb, based_on: request.based_on.clone(), failure: error.into() };
        self.view = View::Stale(Some(Box::new(unconfirmed)));
    }
}
