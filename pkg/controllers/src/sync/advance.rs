//! Moving one federated object on in one member.

use std::collections::BTreeSet;

use hyperfed_federation::{
    Federated, jobs, marks,
    plan::{Situation, Step},
    status::{ClusterState, Trouble},
    versions::{Hashes, Record, Standing, version_of},
};
use tokio::time::Instant;

use super::{
    Entry, Sync,
    lane::{Basis, Lane},
};
use crate::{
    cache::Health,
    clusters::{Member, Reach},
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

impl Sync {
    /// Moves one lane on by at most one request.
    pub(super) fn advance(
        &mut self,
        pass: &mut Pass,
        cluster: &str,
        member: &Member,
        selected: bool,
        lane: &mut Lane,
    ) -> Stand {
        let Pass { key, object, federated, .. } = *pass;
        let (hub, feed) = (self.context.hub.clone(), self.feeds.get(cluster));
        let cached = feed.and_then(|feed| feed.cache.get(&self.copy_key(key)));
        let (standing, deleted) = (pass.record.standing(cluster, &federated.hashes), federated.is_deleted());
        let recorded = standing != Standing::Unknown;
        let synced = feed.is_some_and(|feed| feed.cache.health == Health::Synced);
        let placed = selected;
        let selected = placed && federated.gets_past(&member.taints, if synced { cached.is_some() } else { recorded });
        if !(selected || recorded || cached.is_some() || lane.busy.is_some() || (deleted && lane.failures > 0)) {
            // Unless a list that is under way is about to show a copy.
            let filling =
                member.reach == Reach::Unknown || feed.is_some_and(|feed| feed.cache.health == Health::Filling);
            return if deleted && filling { Stand::Pending } else { Stand::Absent };
        }
        // A copy that is merely deselected can wait for its cluster without troubling the status.
        let unreachable = |state, cause: String| {
            if selected || deleted { Stand::Troubled(Trouble::new(state, cause)) } else { Stand::Absent }
        };
        let gate = match (feed, &member.reach) {
            (None, Reach::Unknown) => return Stand::Pending,
            (None, _) => return unreachable(ClusterState::ClusterNotReady, "the cluster is not ready".to_owned()),
            (Some(feed), _) => match &feed.cache.health {
                Health::Filling => return Stand::Pending,
                Health::Failed(failure) if !deleted => {
                    return unreachable(ClusterState::CachedRetrievalFailed, failure.to_string());
                }
                _ => feed.gate.clone(),
            },
        };

        let (uid, generation) = (object.metadata.uid.clone(), object.metadata.generation);
        let basis = Basis { uid, generation, selected, copy: cached.as_deref().map(version_of) };
        lane.hold.take_if(|hold| hold.basis != basis);
        match &lane.hold {
            // Through a retry too, so that the status does not wait for it.
            Some(hold) if lane.busy.is_some() => return Stand::Troubled(hold.trouble.clone()),
            Some(hold) if Instant::now() < hold.until => {
                self.wake(key, hold.until);
                return Stand::Troubled(hold.trouble.clone());
            }
            _ if let Some(busy) = lane.busy => {
                if Instant::now() >= busy.overdue {
                    return Stand::Troubled(Trouble::new(busy.state, "the member has not answered yet"));
                }
                self.wake(key, busy.overdue);
                return Stand::Pending;
            }
            _ => {}
        }
        lane.fetched.take_if(|(fetched_for, _)| *fetched_for != basis);
        let fetched = lane.fetched.as_ref().map(|(_, fetched)| fetched);
        let live = fetched.map_or(cached, |fetched| fetched.object.clone());

        // A job that expires and went unseen has most likely finished, and must not run twice.
        let finished = live.as_deref().map_or_else(
            || recorded && lane.left_finished.unwrap_or_else(|| federated.expires(cluster)),
            jobs::is_finished,
        );
        if finished
            && placed
            && federated.is_job()
            && live.as_ref().is_none_or(|live| marks::is_ours(live, &hub.origin))
        {
            pass.finished_in.insert(cluster.to_owned());
        }
        let mut situation = Situation::default();
        (situation.cluster, situation.origin, situation.adopt) = (cluster, &hub.origin, hub.config.adopt);
        (situation.selected, situation.live, situation.confirmed) = (selected, live.as_deref(), fetched.is_some());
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

    /// A managed object that no federated object claims loses its label. It is never deleted.
    pub(super) fn release_strays(&mut self, key: &Key, entry: &mut Entry) {
        let (copy_key, origin) = (self.copy_key(key), &self.context.hub.origin);
        let strays = self.feeds.iter().filter_map(|(name, feed)| {
            let copy = feed.cache.get(&copy_key).filter(|copy| marks::is_ours(copy, origin))?;
            Some((name.clone(), feed.gate.clone(), copy))
        });
        let strays = Vec::from_iter(strays);
        entry.lanes.retain(|name, lane| lane.busy.is_some() || strays.iter().any(|(cluster, ..)| cluster == name));
        for (cluster, gate, copy) in strays {
            let (lane, basis) = (
                entry.lanes.entry(cluster.clone()).or_default(),
                Basis { copy: copy.metadata.resource_version.clone(), ..Basis::default() },
            );
            let answered = lane.fetched.as_ref().is_some_and(|(fetched_for, _)| *fetched_for == basis);
            match &lane.hold {
                _ if lane.busy.is_some() || answered => {}
                Some(hold) if hold.basis == basis && Instant::now() < hold.until => self.wake(key, hold.until),
                _ => {
                    let release = Step::Release(marks::release(&copy));
                    lane.busy = Some(self.send(key, &cluster, gate, release, basis, Hashes::default()));
                }
            }
        }
    }
}
