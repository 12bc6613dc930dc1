//! Moving one federated object on in one member.

use std::{collections::BTreeSet, sync::Arc};

use hyperfed_federation::{
    Federated, jobs, marks,
    plan::{Situation, Step},
    status::{ClusterState, Trouble},
    versions::{Record, Standing, version_of},
};
use tokio::time::Instant;

use super::{
    Sync,
    lane::{Basis, Lane},
};
use crate::{
    cache::Health,
    clusters::{Member, Reach},
    gate::Gate,
    resource::Key,
    watch::Object,
};

/// How an object stands in one cluster.
pub(super) enum Stand {
    /// An answer is on its way.
    Pending,
    Absent,
    Right,
    Troubled(Trouble),
}

/// What all of an object's lanes share in one pass.
pub(super) struct Pass<'a> {
    pub(super) key: &'a Key,
    pub(super) object: &'a Object,
    pub(super) federated: &'a Federated<'a>,
    pub(super) record: Record,
    pub(super) finished_in: BTreeSet<String>,
}

impl Pass<'_> {
    fn standing(&self, cluster: &str) -> Standing {
        self.record.standing(cluster, &self.federated.hashes)
    }

    /// Notes that a job has run its course in a cluster, if it has.
    fn note_finish(&mut self, cluster: &str, lane: &Lane, live: Option<&Object>, origin: &str) {
        let finished = match live {
            Some(live) => jobs::is_finished(live) && marks::is_ours(live, origin),
            // A job that expires and went unseen has most likely finished, and must not run twice.
            None => {
                self.standing(cluster) != Standing::Unknown
                    && lane.left_finished.unwrap_or_else(|| self.federated.expires(cluster))
            }
        };
        if finished {
            self.finished_in.insert(cluster.to_owned());
        }
    }
}

impl Sync {
    /// Moves one lane on by at most one request.
    pub(super) fn advance(
        &mut self,
        pass: &mut Pass,
        cluster: &str,
        member: &Member,
        placed: bool,
        lane: &mut Lane,
    ) -> Stand {
        let Pass { key, object, federated, .. } = *pass;
        let feed = self.feeds.get(cluster);
        let (health, cached) =
            (feed.map(|feed| &feed.cache.health), feed.and_then(|feed| feed.cache.get(&self.copy_key(key))));
        let (recorded, deleted) = (pass.standing(cluster) != Standing::Unknown, federated.is_deleted());
        let has_copy = if health == Some(&Health::Synced) { cached.is_some() } else { recorded };
        let selected = placed && federated.gets_past(&member.taints, has_copy);
        // A failed write may have landed, and a list that an outage has cut off may hide a copy.
        let may_hide_copy =
            lane.failures > 0 || matches!(health, Some(Health::Failed(failure)) if !failure.is_denial());
        if !(selected || recorded || cached.is_some() || lane.busy.is_some() || (deleted && may_hide_copy)) {
            // Unless a list that is under way is about to show a copy.
            let filling = member.reach == Reach::Unknown || health == Some(&Health::Filling);
            return if deleted && filling { Stand::Pending } else { Stand::Absent };
        }
        let gate = match self.way_to(cluster, member, deleted) {
            Ok(gate) => gate,
            // A copy that is merely deselected can wait for its cluster without troubling the status.
            Err(Stand::Troubled(_)) if !selected && !deleted => return Stand::Absent,
            Err(stand) => return stand,
        };

        let (uid, generation) = (object.metadata.uid.clone(), object.metadata.generation);
        let basis = Basis { uid, generation, selected, copy: cached.as_deref().map(version_of) };
        lane.hold.take_if(|hold| hold.basis != basis);
        if let Some(stand) = self.waiting(key, lane) {
            return stand;
        }
        lane.fetched.take_if(|(fetched_for, _)| *fetched_for != basis);
        let live = lane.fetched.as_ref().map_or(cached, |(_, fetched)| fetched.object.clone());
        if placed && federated.is_job() {
            pass.note_finish(cluster, lane, live.as_ref(), &self.context.hub.origin);
        }
        self.take_step(pass, cluster, gate, lane, basis, live)
    }

    /// The gate of a member that can be written to, or else how an object stands there.
    fn way_to(&self, cluster: &str, member: &Member, deleted: bool) -> Result<Arc<Gate>, Stand> {
        let troubled = |state, cause: &str| Err(Stand::Troubled(Trouble::new(state, cause)));
        match self.feeds.get(cluster).map(|feed| (&feed.cache.health, &feed.gate)) {
            None if member.reach == Reach::Unknown => Err(Stand::Pending),
            None => troubled(ClusterState::ClusterNotReady, "the cluster is not ready"),
            Some((Health::Filling, _)) => Err(Stand::Pending),
            // A deletion asks the member itself, and needs no list.
            Some((Health::Failed(failure), _)) if !deleted => {
                troubled(ClusterState::CachedRetrievalFailed, &failure.to_string())
            }
            Some((_, gate)) => Ok(gate.clone()),
        }
    }

    /// How a lane stands while it waits for an answer, or for the pause after a failure to end.
    fn waiting(&self, key: &Key, lane: &Lane) -> Option<Stand> {
        match (&lane.hold, lane.busy) {
            // Through a retry too, so that the status does not wait for it.
            (Some(hold), Some(_)) => Some(Stand::Troubled(hold.trouble.clone())),
            (Some(hold), None) if Instant::now() < hold.until => {
                self.wake(key, hold.until);
                Some(Stand::Troubled(hold.trouble.clone()))
            }
            (None, Some(busy)) if Instant::now() < busy.overdue => {
                self.wake(key, busy.overdue);
                Some(Stand::Pending)
            }
            (None, Some(busy)) => Some(Stand::Troubled(Trouble::new(busy.state, "the member has not answered yet"))),
            (_, None) => None,
        }
    }

    fn take_step(
        &mut self,
        pass: &mut Pass,
        cluster: &str,
        gate: Arc<Gate>,
        lane: &mut Lane,
        basis: Basis,
        live: Option<Object>,
    ) -> Stand {
        let Pass { key, federated, .. } = *pass;
        let (hub, standing) = (self.context.hub.clone(), pass.standing(cluster));
        let fetched = lane.fetched.as_ref().map(|(_, fetched)| fetched);
        let mut situation = Situation::default();
        (situation.cluster, situation.origin, situation.adopt) = (cluster, &hub.origin, hub.config.adopt);
        (situation.selected, situation.live, situation.confirmed) =
            (basis.selected, live.as_deref(), fetched.is_some());
        situation.is_hubs_namespace = fetched.is_some_and(|fetched| fetched.is_hubs_namespace);
        (situation.written_here, situation.finished) = (lane.written_here, pass.finished_in.contains(cluster));
        let is_repair = matches!(standing, Standing::RightAt(_)) && fetched.is_none();
        (situation.standing, situation.right_digest) = (standing, lane.right_digest.as_deref());

        match federated.plan(&situation) {
            Step::Right(version) => {
                if version.is_some() {
                    pass.record.set(cluster, &federated.hashes, version);
                }
                lane.right_digest = live.and_then(|live| jobs::digest(&self.context.config.target_type, &live));
                (lane.hold, lane.fetched, lane.failures) = (None, None, 0);
                Stand::Right
            }
            Step::Absent => {
                pass.record.set(cluster, &federated.hashes, None);
                *lane = Lane::emptied(lane.fetched.take());
                Stand::Absent
            }
            Step::Stuck(trouble) => {
                // No watch shows an unmanaged object, or anything if it is forbidden, so look again later.
                if situation.confirmed {
                    lane.fail(basis, trouble.clone(), None);
                    lane.hold.iter().for_each(|hold| self.wake(key, hold.until));
                }
                Stand::Troubled(trouble)
            }
            Step::Create(_) | Step::Update(_) if is_repair && let Err(due) = lane.begin_repair() => {
                self.wake(key, due);
                Stand::Right
            }
            step => {
                let busy = self.send(key, cluster, gate, step, basis, federated.hashes.clone());
                (lane.busy, lane.fetched) = (Some(busy), None);
                self.wake(key, busy.overdue);
                lane.hold.as_ref().map_or(Stand::Pending, |hold| Stand::Troubled(hold.trouble.clone()))
            }
        }
    }
}
