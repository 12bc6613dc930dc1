//! Copies that no federated object claims.

use std::{collections::BTreeMap, sync::Arc};

use hyperfed_federation::{marks, plan::Step, versions::Hashes};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{ResourceExt, api::DynamicObject};
use tokio::time::Instant;

use super::{Entry, Sync, lane::Basis};
use crate::{resource::Key, watch::Object};

/// An API server looks for finalizers before it deletes, and overlooks one that is added meanwhile. The last state of
/// an object that went so is given as being deleted, since its copies are no strays.
pub(super) fn as_departed(last: &Object) -> Option<Object> {
    let was_held = last.finalizers().iter().any(|each| each == marks::FINALIZER);
    (was_held && last.metadata.deletion_timestamp.is_none()).then(|| {
        let mut departed = DynamicObject::clone(last);
        departed.metadata.deletion_timestamp = Some(Time(Timestamp::now()));
        Arc::new(departed)
    })
}

impl Sync {
    /// A managed object that no federated object claims loses its label. It is never deleted.
    pub(super) fn release_strays(&mut self, key: &Key, entry: &mut Entry) {
        let (copy_key, origin) = (self.copy_key(key), &self.context.hub.origin);
        let strays = self.feeds.iter().filter_map(|(name, feed)| {
            let copy = feed.cache.get(&copy_key).filter(|copy| marks::is_ours(copy, origin))?;
            Some((name.clone(), (feed.gate.clone(), copy)))
        });
        let strays = BTreeMap::from_iter(strays);
        entry.lanes.retain(|name, lane| lane.busy.is_some() || strays.contains_key(name));
        for (cluster, (gate, copy)) in strays {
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
