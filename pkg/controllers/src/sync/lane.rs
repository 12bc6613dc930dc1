//! What is remembered of one federated object in one member.

use std::time::Duration;

use hyperfed_federation::status::{ClusterState, Trouble};
use tokio::time::Instant;

use crate::{gate::backoff, watch::Object};

/// What a decision was based on. When it changes, the decision is stale.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Basis {
    pub(super) uid: Option<String>,
    pub(super) generation: Option<i64>,
    pub(super) selected: bool,
    /// The version of the cached copy.
    pub(super) copy: Option<String>,
}

/// An object as the member had it when asked.
#[derive(PartialEq)]
pub(super) struct Fetched {
    pub(super) object: Option<Object>,
    pub(super) is_hubs_namespace: bool,
}

/// A failure, which stands until its basis changes or its time is up.
#[derive(PartialEq)]
pub(super) struct Hold {
    pub(super) basis: Basis,
    pub(super) trouble: Trouble,
    pub(super) until: Instant,
}

/// A request that is queued or under way.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Busy {
    pub(super) overdue: Instant,
    /// What the status says from then on.
    pub(super) state: ClusterState,
}

#[derive(Default, PartialEq)]
pub(super) struct Lane {
    pub(super) busy: Option<Busy>,
    pub(super) fetched: Option<(Basis, Fetched)>,
    pub(super) hold: Option<Hold>,
    pub(super) failures: u32,
    /// The last trouble that an event told of.
    pub(super) reported: Option<Trouble>,
    pub(super) written_here: bool,
    /// If the copy was seen to go, whether it was a finished job.
    pub(super) left_finished: Option<bool>,
    /// For a job, the digest of the copy when it was last written or found right.
    pub(super) right_digest: Option<String>,
    /// Repairs of drift in quick succession, and the time of the last.
    repairs: Option<(u32, Instant)>,
}

impl Lane {
    /// For a cluster that has no copy. Only the proof of that is kept.
    pub(super) fn emptied(fetched: Option<(Basis, Fetched)>) -> Self {
        Self { fetched, ..Self::default() }
    }

    pub(super) fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn reconnected(&mut self) {
        (self.fetched, self.hold, self.failures) = (None, None, 0);
    }

    /// Holds for a time that doubles with each failure, or else for `length`.
    pub(super) fn fail(&mut self, basis: Basis, trouble: Trouble, length: Option<Duration>) {
        let until = Instant::now() + length.unwrap_or(backoff(self.failures));
        (self.hold, self.fetched) = (Some(Hold { basis, trouble, until }), None);
        self.failures += 1;
    }

    /// Counts a repair, or says when it may be made: something in the member that undoes each must not set the pace.
    pub(super) fn begin_repair(&mut self) -> Result<(), Instant> {
        const FORGOTTEN_AFTER: Duration = Duration::from_secs(10);
        let recent = self
            .repairs
            .map(|(count, last)| (count, last + backoff(count)))
            .filter(|(_, due)| due.elapsed() < FORGOTTEN_AFTER);
        match recent {
            Some((_, due)) if Instant::now() < due => return Err(due),
            _ => self.repairs = Some((recent.map_or(0, |(count, _)| count + 1), Instant::now())),
        }
        Ok(())
    }
}
