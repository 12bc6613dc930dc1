//! When an object's status is worth a write. Changes of health wait, so that pod churn cannot flood the hub.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::context::Context;
use crate::{
    fingerprint::fingerprint,
    status::{
        self,
        report::{Report, StatusChange},
    },
};

/// A Propagation condition that is wrongly True is corrected after this long, even if some members have not answered.
const CORRECTION_DELAY: Duration = Duration::from_secs(2);
/// The least time from one write of the status to the next, by what the next one changes.
const READINESS_INTERVAL: Duration = Duration::from_secs(1);
const DETAIL_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Reporter {
    /// Since when the status has said True although a copy is out of sync, while an answer is awaited.
    stale_since: Option<Instant>,
    written_at: Option<Instant>,
    /// A fingerprint of the excluded clusters that an event has last named.
    excluded: Option<u64>,
}

/// How a reconcile of all copies has gone.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) is_awaited: bool,
    pub(super) is_out_of_sync: bool,
    pub(super) has_failed: bool,
}

impl Reporter {
    /// Whether enough is known to write the status.
    pub(super) fn may_report(&mut self, cx: &mut Context, tally: &Tally) -> bool {
        let is_stale = tally.is_awaited && tally.is_out_of_sync && status::says_propagated(cx.federated.object);
        self.stale_since = self.stale_since.or(Some(cx.input.now.instant)).filter(|_| is_stale);
        match self.stale_since {
            Some(since) => has_come(since + CORRECTION_DELAY, cx),
            None => !tally.is_awaited,
        }
    }

    /// The patch of the status, if one is due. `is_free` says that the status is being written anyway.
    pub(super) fn patch(&self, cx: &mut Context, report: &Report, is_free: bool) -> Option<Value> {
        let (change, patch) = report.patch(cx.federated.object, cx.input.now.timestamp)?;
        let interval = match change {
            StatusChange::Propagation => Duration::ZERO,
            StatusChange::Readiness => READINESS_INTERVAL,
            StatusChange::Detail => DETAIL_INTERVAL,
        };
        (is_free || self.written_at.is_none_or(|at| has_come(at + interval, cx))).then_some(patch)
    }

    pub(super) fn written(&mut self, now: Instant) {
        self.written_at = Some(now);
    }

    /// Emits one event for all excluded clusters when they change. A restart is no change.
    pub(super) fn announce_exclusions(&mut self, cx: &mut Context, report: &Report) {
        let current = fingerprint(&report.excluded);
        let is_new = self.excluded.replace(current).map_or(!cx.federated.is_observed(), |last| last != current);
        if is_new && !report.excluded.is_empty() {
            let all = report.excluded.iter().map(|each| format!("no copy in cluster {}: {}", each.name, each.message));
            cx.output.warn("ClusterExcluded", Vec::from_iter(all).join("; "));
        }
    }
}

/// If the time has not come, asks to be woken then.
fn has_come(time: Instant, cx: &mut Context) -> bool {
    let has_come = time <= cx.input.now.instant;
    if !has_come {
        cx.output.wake(time);
    }
    has_come
}
