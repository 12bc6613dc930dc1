//! Copies that no federated object claims.

use std::collections::BTreeMap;

use hyperfed_federation::{marks, plan::Step, versions::Hashes};
use tokio::time::Instant;

use super::{Entry, Sync, lane::Basis};
use crate::resource::Key;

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
