//! Starting the controllers when the lock is won, and stopping them before it can be lost.

use std::{net::TcpListener, num::NonZeroU32, pin::pin, sync::Arc, time::Duration};

use hyperfed_apis::{
    Scope,
    config::{Feature, KubeFedConfig},
};
use kube::api::DynamicObject;
use serde_json::Value;
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{Instant, timeout},
};

use crate::{
    behind::{self, Events, Versions},
    clusters,
    config::Config,
    gate::{Gate, Pace},
    hub::Hub,
    leader::Lock,
    metrics::Metrics,
    resource::Resource,
    types,
};

const HUB_IN_FLIGHT: usize = 12;
const SIDE_IN_FLIGHT: usize = 8;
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
    /// The type configs to create where they are absent, out of KubeFed's default ones and the job kinds'.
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
    let mut errands = JoinSet::new();
    errands.spawn(store_config(hub.clone()));
    let (finish, finishing) = watch::channel(false);
    let mut writer = JoinSet::new();
    writer.spawn(behind::keep_writing(hub.clone(), finishing));
    if hub.config.has(Feature::PushReconciler) {
        controllers.spawn(types::run(hub.clone(), members, default_types));
    }
    tokio::select! {
        ended = controllers.join_next() => anyhow::bail!("a controller ended: {ended:?}"),
        () = stop => log::info!("stopping"),
    }
    controllers.shutdown().await;
    finish.send_replace(true);
    _ = timeout(FLUSH_DEADLINE, writer.join_next()).await;
    Ok(())
}

/// Stores the default KubeFedConfig, once the webhook lets it.
async fn store_config(hub: Arc<Hub>) {
    if let Some(config) = &hub.config.unstored {
        hub.create_if_absent(&Resource::of::<KubeFedConfig>(), config).await;
    }
}

/// The namespace and the hub's identity, which every leader must find the same.
async fn origin(hub: &Hub) -> String {
    // In Namespaced scope no Namespace may be read. Every namespace has this ConfigMap for as long as it exists.
    let path = match hub.config.namespaced {
        true => format!("/api/v1/namespaces/{}/configmaps/kube-root-ca.crt", hub.namespace),
        false => "/api/v1/namespaces/kube-system".to_owned(),
    };
    let started = Instant::now();
    let identity = loop {
        match hub.gate.get::<DynamicObject>(&path).await {
            Ok(Some(object)) => break object.metadata.uid,
            // It comes a moment after its namespace, on any hub that runs kube-controller-manager.
            Ok(None) if started.elapsed() < Duration::from_secs(10) => {}
            Ok(None) => break None,
            Err(failure) if failure.code() == Some(403) => break None,
            Err(failure) => log::warn!("cannot read the hub's identity: {failure}"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    format!("{}/{}", hub.namespace, identity.unwrap_or_default())
}
