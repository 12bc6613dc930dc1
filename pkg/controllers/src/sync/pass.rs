//! One pass over one federated object: it decides, starts requests, and returns.

use std::collections::BTreeSet;

use hyperfed_apis::{Switch, config::Feature};
use hyperfed_federation::{
    Federated, jobs, marks,
    status::{ClusterEntry, Trouble, Unplaced},
};
use serde_json::json;
use tokio::time::Instant;

use super::{
    Entry, Sync,
    advance::{Pass, Stand},
    request::event_reason,
};
use crate::{hub::finalizer_patch, namespaces::Limit, resource::Key, watch::Object};

/// Their FederatedNamespaces limit their contents, but the Namespaces themselves are never touched.
const SYSTEM_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// The clusters, and why there are none if that is a fault.
type Selection = (BTreeSet<String>, Option<Unplaced>);

/// How an object stands in all clusters.
#[derive(Default)]
struct Tally {
    clusters: Vec<ClusterEntry>,
    pending: bool,
    troubled: bool,
}

impl Sync {
    pub(super) fn pass(&mut self, key: &Key) {
        let hub = self.context.hub.clone();
        let is_namespace = self.federated.namespaced && !self.target.namespaced;
        let untouchable = is_namespace && (SYSTEM_NAMESPACES.contains(&&*key.1) || key.1 == hub.namespace);
        // An unfilled cache would make every copy look like a stray.
        if self.hub_cache.synced().is_none() || self.members.is_none() || untouchable {
            return;
        }
        // Its finalizer is on the way, and the answer will bring another pass.
        if self.entries.get(key).is_some_and(|entry| entry.writing_hub && entry.lanes.is_empty()) {
            return;
        }
        let (started, object) = (Instant::now(), self.hub_cache.get(key));
        let mut entry = self.entries.remove(key).unwrap_or_default();
        // A new object of the same name takes the copies over.
        entry.departed.take_if(|_| object.is_some()).inspect(|departed| hub.versions.forget(departed));
        let Some(object) = object.or(entry.departed.clone()) else {
            self.release_strays(key, &mut entry);
            self.entries.extend((entry.writing_hub || !entry.lanes.is_empty()).then(|| (key.clone(), entry)));
            return;
        };
        let result = if is_namespace && key.0 != key.1 {
            if entry.warned_at.replace(0).is_none() {
                self.warn(&object, "InvalidName", "it must be named after its namespace");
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
        let context = self.context.clone();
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
            Ok(None) => return "not_synced",
            Err(cause) if !deleted => return self.give_up(key, object, entry, cause),
            Err(_) => (BTreeSet::new(), None),
        };
        if entry.warned_at != object.metadata.generation {
            entry.warned_at = object.metadata.generation;
            federated.dropped_fields().for_each(|(reason, text)| self.warn(object, reason, text));
        }

        let (record, finished_in) =
            (hub.versions.get(object), BTreeSet::from_iter(federated.finished_in().into_iter().map(str::to_owned)));
        let mut pass =
            Pass { key, object, federated: &federated, record: record.clone(), finished_in: finished_in.clone() };
        let Tally { clusters, pending, troubled } = self.advance_all(&mut pass, &selected, entry);
        if pass.record != record {
            hub.versions.put(&self.federated, &self.target.kind, object, pass.record);
        }

        if pass.finished_in != finished_in && !deleted {
            let annotations = json!({jobs::FINISHED_IN: Vec::from_iter(pass.finished_in).join(",")});
            let patch = json!({"metadata": {"uid": object.metadata.uid, "annotations": annotations}});
            self.write_hub(key, entry, "", patch);
        } else if pending {
            return "needs_recheck";
        } else if entry.departed.take_if(|_| clusters.is_empty()).is_some() {
            hub.versions.forget(object);
            self.wake(key, Instant::now());
        } else if let Some(patch) =
            finalizer_patch(object, marks::FINALIZER, false).filter(|_| deleted && clusters.is_empty())
        {
            self.write_hub(key, entry, "", patch);
        } else if self.write_status(key, object, entry, unplaced, &clusters) && unplaced.is_some() {
            let text = "its namespace has no FederatedNamespace, so it is placed nowhere and any copies are deleted";
            self.warn(object, "NamespaceNotFederated", text);
        }
        if troubled { "error" } else { "success" }
    }

    fn advance_all(&mut self, pass: &mut Pass, selected: &BTreeSet<String>, entry: &mut Entry) -> Tally {
        let (members, mut tally) = (self.members.clone().unwrap_or_default(), Tally::default());
        let collects = self.context.hub.config.has(Feature::RawResourceStatusCollection)
            && self.context.config.status_collection == Some(Switch::Enabled);
        for (name, member) in members.iter() {
            let lane = entry.lanes.entry(name.clone()).or_default();
            let trouble = match self.advance(pass, name, member, selected.contains(name), lane) {
                Stand::Pending => {
                    tally.pending = true;
                    continue;
                }
                Stand::Absent => continue,
                Stand::Right => None,
                Stand::Troubled(trouble) => Some(trouble),
            };
            if let Some(Trouble { state, message, .. }) = trouble.as_ref().filter(|_| lane.reported != trouble) {
                self.warn(pass.object, &event_reason(*state), format!("in cluster {name}: {message}"));
            }
            tally.troubled |= trouble.is_some();
            let feed = self.feeds.get(name).filter(|_| collects);
            let copy = feed.and_then(|feed| feed.cache.get(&self.copy_key(pass.key)));
            tally.clusters.push(ClusterEntry::new(name, trouble.as_ref(), copy.as_deref()));
            lane.reported = trouble;
        }
        // Memory follows the copies, and not the objects times the members.
        entry.lanes.retain(|name, lane| lane.busy.is_some() || (members.contains_key(name) && !lane.is_blank()));
        tally
    }

    /// Nothing is written or deleted for an object whose placement is not known.
    fn give_up(&mut self, key: &Key, object: &Object, entry: &mut Entry, cause: String) -> &'static str {
        if self.write_status(key, object, entry, Some(Unplaced::ComputePlacementFailed), &[]) {
            self.warn(object, "ComputePlacementFailed", cause);
        }
        "error"
    }

    /// `None` while the FederatedNamespaces are not known.
    fn select(&self, key: &Key, federated: &Federated) -> Result<Option<Selection>, String> {
        let labelled =
            || self.members.iter().flat_map(|all| all.iter()).map(|(name, member)| (name.as_str(), &member.labels));
        let mut selected = federated.placement.select(labelled()).map_err(|error| error.to_string())?;
        match self.target.namespaced.then(|| self.context.namespaces.limit(&key.0)) {
            // Each cluster that the object itself selects may hold a copy, and is asked.
            Some(Limit::Unknown) if federated.is_deleted() => {}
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
}
