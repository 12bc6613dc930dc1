//! ReplicaSchedulingPreferences rewrite the placement and overrides of their targets.

mod look;
mod pass;
mod report;

use std::{collections::BTreeMap, time::Duration};

use futures::{StreamExt, stream};
use hyperfed_apis::{scheduling::ReplicaSchedulingPreference, type_config::FederatedTypeConfigSpec};
use report::Memory;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};

use crate::{
    cache::Cache,
    resource::{Key, Resource},
    types::Context,
    watch::changes,
};

/// Pods are not watched, so each preference is looked at this often.
const RECHECK: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 8;

pub(crate) fn can_schedule(config: &FederatedTypeConfigSpec) -> bool {
    config.target_type.group == "apps" && ["Deployment", "ReplicaSet"].contains(&config.target_type.kind.as_str())
}

/// `edits` are the targets whose spec has changed.
pub(crate) async fn run(mut context: Context, mut edits: mpsc::UnboundedReceiver<Key>) {
    let resource = Resource::of::<ReplicaSchedulingPreference>();
    let mut changes = changes(resource.api(&context.hub.gate.client, context.hub.scope()), "").ready_chunks(256);
    let mut namespaces = context.namespaces.changed.subscribe();
    let (mut cache, mut known) = (Cache::default(), BTreeMap::<Key, (Instant, Memory)>::new());
    loop {
        let next = known.values().map(|(due, _)| *due).min();
        let keys = tokio::select! {
            Some(changes) = changes.next() => changes.into_iter().flat_map(|change| cache.apply(change)).collect(),
            Some(key) = edits.recv() => [key].into_iter().chain(std::iter::from_fn(|| edits.try_recv().ok())).collect(),
            Ok(()) = context.members.changed() => known.keys().cloned().collect(),
            name = namespaces.recv() => {
                let name = name.ok().flatten();
                known.keys().filter(|key| name.as_ref().is_none_or(|name| key.0 == *name)).cloned().collect()
            }
            () = sleep_until(next.unwrap_or_else(Instant::now)), if next.is_some() => Vec::new(),
        };
        let now = Instant::now();
        for key in keys {
            match cache.objects.contains_key(&key) {
                true => known.entry(key).or_insert((now, Memory::default())).0 = now,
                false => _ = known.remove(&key),
            }
        }
        let (context, cache) = (&context, &cache);
        let due = stream::iter(known.iter_mut().filter(|(_, (due, _))| *due <= now));
        due.for_each_concurrent(AT_ONCE, async |(key, (due, memory))| {
            let pause = match cache.get(key) {
                Some(preference) => pass::run(context, key, &preference, memory).await,
                None => RECHECK,
            };
            *due = Instant::now() + pause;
        })
        .await;
    }
}
