//! Starting the controllers when the lock is won, and stopping them before it can be lost.

use std::{net::TcpListener, num::NonZeroU32, pin::pin, sync::Arc, time::Duration};

use hyperfed_apis::{Scope, config::Feature};
use serde_json::Value;
use tokio::{sync::watch, task::JoinSet, time::timeout};

use crate::{
    behind::{self, Events, Versions},
    clusters,
    config::Config,
    gate::{Gate, Pace},
    hub::Hub,
    leader::Lock,
    metrics::Metrics,
    types,
};

const HUB_IN_FLIGHT: usize = 24;
const SIDE_IN_FLIGHT: usize = 16;
/// For the versions and events that are still queued at the end.
const FLUSH_DEADLINE: Duration = Duration::from_secs(3);

/// How to run the controller manager.
#[derive(Default)]
#[non_exhaustive]
pub struct Options {
    /// The control plane's namespace.
    pub namespace: String,
    /// A KubeFedConfig to use instead of the stored one.
    pub config: Option<Value>,
    /// A scope that overrules the KubeFedConfig's.
    pub scope: Option<Scope>,
    /// The names of those of KubeFed's default type configs to create where they are absent.
    pub default_types: Vec<String>,
    /// The least time between requests to the hub, and how many may come at once after a pause.
    pub pace: Option<(Duration, NonZeroU32)>,
    /// Each serves `/healthz` and `/metrics`.
    pub listeners: Vec<TcpListener>,
}

/// Runs until `stop` resolves, and then gives up the lock. Losing the lock is an error.
pub async fn run(client: kube::Client, mut options: Options, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    types::check_default_names(&options.default_types)?;
    let metrics = Arc::new(Metrics::default());
    if !options.listeners.is_empty() {
        tokio::spawn(metrics.clone().serve(std::mem::take(&mut options.listeners))?);
    }
    // Of its own, so that a renewal never queues behind other work.
    let lock_gate = Gate::new(client.clone(), 1, None);
    let mut stop = pin!(stop);
    let config = tokio::select! {
        config = Config::load(&lock_gate, &options) => config?,
        () = &mut stop => return Ok(()),
    };
    let mut lock = Lock::new(&lock_gate, &options.namespace, config.election);
    tokio::select! {
        () = lock.acquire() => {}
        () = &mut stop => {
            // An attempt that was just abandoned may have won.
            lock.release().await;
            return Ok(());
        }
    }

    let pace = options.pace.map(|(interval, burst)| Arc::new(Pace::new(interval, burst)));
    let gate = |in_flight| {
        let mut gate = Gate::new(client.clone(), in_flight, Some(lock.mandate.clone()));
        gate.pace = pace.clone();
        gate
    };
    let hub = Hub {
        gate: gate(HUB_IN_FLIGHT),
        side_gate: gate(SIDE_IN_FLIGHT),
        mandate: lock.mandate.clone(),
        namespace: options.namespace,
        origin: String::new(),
        config,
        events: Events::default(),
        versions: Versions::default(),
        metrics,
    };
    tokio::select! {
        result = lead(hub, options.default_types, stop) => result?,
        lost = lock.hold() => return Err(lost),
    }
    lock.release().await;
    Ok(())
}

async fn lead(mut hub: Hub, default_types: Vec<String>, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let mut stop = pin!(stop);
    hub.origin = tokio::select! {
        origin = origin(&hub) => origin,
        () = &mut stop => return Ok(()),
    };
    let (hub, (publisher, members)) = (Arc::new(hub), watch::channel(None));
    let mut controllers = JoinSet::new();
    controllers.spawn(clusters::run(hub.clone(), publisher));
    controllers.spawn(behind::keep_writing(hub.clone()));
    if hub.config.has(Feature::PushReconciler) {
        controllers.spawn(types::run(hub.clone(), members, default_types));
    }
    tokio::select! {
        ended = controllers.join_next() => anyhow::bail!("a controller ended: {ended:?}"),
        () = stop => log::info!("stopping"),
    }
    controllers.shutdown().await;
    _ = timeout(FLUSH_DEADLINE, async { while behind::write_batch(&hub).await {} }).await;
    Ok(())
}

/// The namespace and the hub's identity. In Namespaced scope only the KubeFedConfig's UID can be read.
async fn origin(hub: &Hub) -> String {
    let identity = loop {
        if hub.config.namespaced {
            break None;
        }
        match hub.gate.get::<Value>("/api/v1/namespaces/kube-system").await {
            Ok(found) => {
                break found.and_then(|namespace| Some(namespace.pointer("/metadata/uid")?.as_str()?.to_owned()));
            }
            Err(failure) if failure.code() == Some(403) => break None,
            Err(failure) => log::warn!("cannot read the hub's identity: {failure}"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    format!("{}/{}", hub.namespace, identity.as_ref().unwrap_or(&hub.config.uid))
}
