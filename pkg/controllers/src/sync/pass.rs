//! One pass over one federated object: it decides, starts requests, and returns.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use http::Method;
use hyperfed_apis::{Switch, config::Feature};
use hyperfed_federation::{
    Federated, jobs, marks,
    plan::{Situation, Step},
    status::{self, ClusterEntry, ClusterState, Trouble, Unplaced},
    versions::{Hashes, Record, Standing, version_of},
};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    Done, Entry, Sync,
    lane::{Basis, Lane},
    request::event_reason,
};
use crate::{
    clusters::{Member, Reach},
    hub::finalizer_patch,
    namespaces::Limit,
    resource::Key,
    watch::{Health, Object, slim},
};

/// Their FederatedNamespaces limit their contents, but the Namespaces themselves are never touched.
const SYSTEM_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// The clusters, and why there are none if that is a fault.
type Selection = (BTreeSet<String>, Option<Unplaced>);

/// How an object stands in one cluster.
enum Stand {
    /// An answer is on its way.
    Pending,
    Absent,
    Right,
    Troubled(Trouble),
}

/// What all of an object's lanes share in one pass.
struct Pass<'a> {
    key: &'a Key,
    object: &'a Object,
    federated: &'a Federated<'a>,
    record: Record,
    finished_in: BTreeSet<String>,
}

impl Sync {
    pub(super) fn pass(&mut self, key: &Key) {
        let hub = self.context.hub.clone();
        let is_namespace = self.federated.namespaced && !self.target.namespaced;
        let untouchable = is_namespace && (SYSTEM_NAMESPACES.contains(&&*key.1) || key.1 == hub.namespace);
        // An unfilled cache would make every copy look like a stray.
        let (Some(objects), true, false) = (self.hub_cache.synced(), self.members.is_some(), untouchable) else {
            return;
        };
        let (started, object) = (Instant::now(), objects.get(key).cloned());
        let mut entry = self.entries.remove(key).unwrap_or_default();
        let Some(object) = object else {
            self.release_strays(key, &mut entry);
            self.entries.extend((entry.writing_hub || !entry.lanes.is_empty()).then(|| (key.clone(), entry)));
            return;
        };
        let result = if is_namespace && key.0 != key.1 {
            if entry.warned_at.replace(0).is_none() {
                hub.events.warn(
                    &self.federated,
                    &object,
                    "InvalidName",
                    "it must be named after its namespace".to_owned(),
                );
            }
            "success"
        } else {
            self.reconcile(key, &object, &mut entry)
        };
        self.entries.insert(key.clone(), entry);
        hub.metrics.count_pass(&self.federated.kind.to_ascii_lowercase(), result, started.elapsed());
    }

    /// Gives the `result` label of the metric.
    fn reconcile(&mut self, key: &Key, object: &Object, entry: &mut Entry) -> &'static str {
        let (context, members) = (self.context.clone(), self.members.clone().unwrap_or_default());
        let (hub, deleted) = (&context.hub, object.metadata.deletion_timestamp.is_some());
        match (finalizer_patch(object, marks::FINALIZER, true), deleted) {
            (None, _) => {}
            (Some(_), true) => return "success",
            (Some(patch), false) => {
                self.write_hub(key, entry, "", patch);
                return "needs_recheck";
            }
        }
        let federated = match Federated::new(object, &context.config.target_type) {
            Ok(federated) => federated,
            Err(cause) => return self.give_up(key, object, entry, cause),
        };
        let (selected, unplaced) = match self.select(key, &federated) {
            Ok(Some(selection)) => selection,
            Ok(None) if !deleted => return "not_synced",
            Err(cause) if !deleted => return self.give_up(key, object, entry, cause),
            _ => (BTreeSet::new(), None),
        };
        if entry.warned_at != object.metadata.generation {
            entry.warned_at = object.metadata.generation;
            federated
                .dropped_fields()
                .for_each(|(reason, text)| hub.events.warn(&self.federated, object, reason, text.to_owned()));
        }

        let (record, finished_in) =
            (hub.versions.get(object), BTreeSet::from_iter(federated.finished_in().into_iter().map(str::to_owned)));
        let mut pass =
            Pass { key, object, federated: &federated, record: record.clone(), finished_in: finished_in.clone() };
        let collects = hub.config.has(Feature::RawResourceStatusCollection)
            && context.config.status_collection == Some(Switch::Enabled);
        let (mut clusters, mut pending, mut troubled) = (Vec::new(), false, false);
        for (name, member) in members.iter() {
            let lane = entry.lanes.entry(name.clone()).or_default();
            let stand = self.advance(&mut pass, name, member, selected.contains(name), lane);
            let trouble = match stand {
                Stand::Pending | Stand::Absent => {
                    pending |= matches!(stand, Stand::Pending);
                    continue;
                }
                Stand::Right => None,
                Stand::Troubled(trouble) => Some(trouble),
            };
            if let Some(Trouble { state, message, .. }) = trouble.as_ref().filter(|_| lane.reported != trouble) {
                hub.events.warn(
                    &self.federated,
                    object,
                    &event_reason(*state),
                    format!("in cluster {name}: {message}"),
                );
            }
            troubled |= trouble.is_some();
            let copy =
                self.feeds.get(name).and_then(|feed| feed.cache.objects.get(&self.copy_key(key))).filter(|_| collects);
            clusters.push(ClusterEntry::new(name, trouble.as_ref(), copy.map(|copy| &**copy)));
            lane.reported = trouble;
        }
        entry.lanes.retain(|name, lane| lane.busy || members.contains_key(name));
        if pass.record != record {
            hub.versions.put(&self.federated, &self.target.kind, object, pass.record);
        }

        if pass.finished_in != finished_in && !deleted {
            let annotations = json!({jobs::FINISHED_IN: Vec::from_iter(pass.finished_in).join(",")});
            self.write_hub(
                key,
                entry,
                "",
                json!({"metadata": {"uid": object.metadata.uid, "annotations": annotations}}),
            );
        } else if pending {
            return "needs_recheck";
        } else if let Some(patch) =
            finalizer_patch(object, marks::FINALIZER, false).filter(|_| deleted && clusters.is_empty())
        {
            self.write_hub(key, entry, "", patch);
        } else if self.write_status(key, object, entry, unplaced, &clusters) && unplaced.is_some() {
            let text = "its namespace has no FederatedNamespace, so it is placed nowhere and any copies are deleted";
            hub.events.warn(&self.federated, object, "NamespaceNotFederated", text.to_owned());
        }
        if troubled { "error" } else { "success" }
    }

    /// Nothing is written or deleted for an object whose placement is not known.
    fn give_up(&mut self, key: &Key, object: &Object, entry: &mut Entry, cause: String) -> &'static str {
        if self.write_status(key, object, entry, Some(Unplaced::ComputePlacementFailed), &[]) {
            self.context.hub.events.warn(&self.federated, object, "ComputePlacementFailed", cause);
        }
        "error"
    }

    /// `None` while the FederatedNamespaces are not known.
    fn select(&self, key: &Key, federated: &Federated) -> Result<Option<Selection>, String> {
        let labelled =
            || self.members.iter().flat_map(|all| all.iter()).map(|(name, member)| (name.as_str(), &member.labels));
        let mut selected = federated.placement.select(labelled()).map_err(|error| error.to_string())?;
        match self.target.namespaced.then(|| self.context.namespaces.limit(&key.0)) {
            Some(Limit::Unknown) => return Ok(None),
            Some(Limit::NotFederated) if !self.context.hub.config.namespaced => {
                return Ok(Some((BTreeSet::new(), Some(Unplaced::NamespaceNotFederated))));
            }
            Some(Limit::Placed(placement)) => {
                let limit =
                    placement.and_then(|placement| placement.select(labelled()).map_err(|error| error.to_string()));
                selected = &selected & &limit.map_err(|cause| format!("in the FederatedNamespace: {cause}"))?;
            }
            Some(Limit::NotFederated) | None => {}
        }
        Ok(Some((selected.into_iter().map(str::to_owned).collect(), None)))
    }

    /// Moves one lane on by at most one request.
    fn advance(&mut self, pass: &mut Pass, cluster: &str, member: &Member, selected: bool, lane: &mut Lane) -> Stand {
        let Pass { key, object, federated, .. } = *pass;
        let (hub, feed) = (self.context.hub.clone(), self.feeds.get(cluster));
        let cached = feed.and_then(|feed| feed.cache.objects.get(&self.copy_key(key))).cloned();
        let (standing, deleted) = (pass.record.standing(cluster, &federated.hashes), federated.is_deleted());
        let recorded = standing != Standing::Unknown;
        let synced = feed.is_some_and(|feed| feed.cache.health == Health::Synced);
        let selected =
            selected && federated.gets_past(&member.taints, if synced { cached.is_some() } else { recorded });
        if !(selected || recorded || cached.is_some() || lane.busy || (deleted && lane.failures > 0)) {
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
            Some(hold) if lane.busy => return Stand::Troubled(hold.trouble.clone()),
            Some(hold) if Instant::now() < hold.until => {
                self.wake(key, hold.until);
                return Stand::Troubled(hold.trouble.clone());
            }
            _ if lane.busy => return Stand::Pending,
            _ => {}
        }
        lane.fetched.take_if(|(fetched_for, _)| *fetched_for != basis);
        let fetched = lane.fetched.as_ref().map(|(_, fetched)| fetched);
        let live = fetched.map_or(cached, |fetched| fetched.object.clone());

        // A job that expires and went unseen has most likely finished, and must not run twice.
        let finished = live
            .as_deref()
            .map_or_else(|| lane.left_finished.unwrap_or(recorded && federated.expires()), jobs::is_finished);
        if finished
            && selected
            && federated.is_job()
            && live.as_ref().is_none_or(|live| marks::is_ours(live, &hub.origin))
        {
            if pass.finished_in.insert(cluster.to_owned()) {
                lane.left_finished = lane.left_finished.or(live.is_none().then_some(true));
            } else if live.is_none() {
                // It is recorded. If the user now removes that record, the job runs again.
                lane.left_finished = Some(false);
            }
        }
        let mut situation = Situation::default();
        (situation.cluster, situation.origin, situation.adopt) = (cluster, &hub.origin, hub.config.adopt);
        (situation.selected, situation.live, situation.confirmed) = (selected, live.as_deref(), fetched.is_some());
        situation.is_hubs_namespace = fetched.is_some_and(|fetched| fetched.is_hubs_namespace);
        (situation.written_here, situation.finished) = (lane.written_here, pass.finished_in.contains(cluster));
        let is_repair = matches!(standing, Standing::RightAt(_)) && fetched.is_none();
        situation.standing = standing;

        match federated.plan(&situation) {
            Step::Right(version) => {
                if version.is_some() {
                    pass.record.set(cluster, &federated.hashes, version);
                }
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
                (lane.busy, lane.fetched) = (true, None);
                self.send(key, cluster, gate, step, basis, federated.hashes.clone());
                lane.hold.as_ref().map_or(Stand::Pending, |hold| Stand::Troubled(hold.trouble.clone()))
            }
        }
    }

    /// A managed object that no federated object claims loses its label. It is never deleted.
    fn release_strays(&mut self, key: &Key, entry: &mut Entry) {
        let (copy_key, origin) = (self.copy_key(key), &self.context.hub.origin);
        let strays = self.feeds.iter().filter_map(|(name, feed)| {
            let copy = feed.cache.objects.get(&copy_key).filter(|copy| marks::is_ours(copy, origin))?;
            Some((name.clone(), feed.gate.clone(), copy.clone()))
        });
        let strays = Vec::from_iter(strays);
        entry.lanes.retain(|name, lane| lane.busy || strays.iter().any(|(cluster, ..)| cluster == name));
        for (cluster, gate, copy) in strays {
            let (lane, basis) = (
                entry.lanes.entry(cluster.clone()).or_default(),
                Basis { copy: copy.metadata.resource_version.clone(), ..Basis::default() },
            );
            let answered = lane.fetched.as_ref().is_some_and(|(fetched_for, _)| *fetched_for == basis);
            match &lane.hold {
                _ if lane.busy || answered => {}
                Some(hold) if hold.basis == basis && Instant::now() < hold.until => self.wake(key, hold.until),
                _ => {
                    lane.busy = true;
                    self.send(key, &cluster, gate, Step::Release(marks::release(&copy)), basis, Hashes::default());
                }
            }
        }
    }

    /// Gives whether a write was started.
    fn write_status(
        &mut self,
        key: &Key,
        object: &Object,
        entry: &mut Entry,
        unplaced: Option<Unplaced>,
        clusters: &[ClusterEntry],
    ) -> bool {
        let hash =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((object.metadata.generation, unplaced, clusters));
        let written = entry
            .status_written
            .as_ref()
            .is_some_and(|(last, version)| *last == hash && *version == object.metadata.resource_version);
        let patch = (!written).then(|| status::patch(object, unplaced, clusters, Timestamp::now())).flatten();
        let started = patch.is_some_and(|patch| self.write_hub(key, entry, "/status", patch));
        if started {
            entry.status_written = Some((hash, None));
        }
        started
    }

    /// Gives whether a write was started. If not, another pass will follow.
    fn write_hub(&mut self, key: &Key, entry: &mut Entry, subresource: &str, patch: Value) -> bool {
        if let Some(until) = entry.hub_pause.filter(|until| Instant::now() < *until) {
            self.wake(key, until);
            return false;
        } else if entry.writing_hub {
            return false;
        }
        (entry.writing_hub, entry.status_written) = (true, None);
        let (hub, key, path) = (self.context.hub.clone(), key.clone(), self.federated.path(key) + subresource);
        self.requests.spawn(async move { Done::Hub(key, hub.gate.call(Method::PATCH, &path, &patch).await.map(slim)) });
        true
    }
}
