//! Kubeflow Trainer's runtimes. The cache only saves GETs: before a job is refused, its runtime is read again.

use std::sync::{Arc, OnceLock};

use hyperfed_apis::names::Syntax;
use hyperfed_client::{call, retrying};
use hyperfed_validation::{Presence, RuntimeKey, TrainingRuntime, Verdict};
use kube::{
    Api, Client,
    api::{ApiResource, GroupVersionKind},
};
use tokio::time::Instant;

use super::{
    cache::{Cache, Need, Source, Watcher},
    watched::DeeplyWatched,
};

const VERSION: &str = "v1alpha1";
const NAMESPACED: Source = source("trainingruntimes");
const CLUSTER_SCOPED: Source = source("clustertrainingruntimes");
/// A larger runtime is read for each review. Trainer's own take about 2 KiB at most.
const MAX_CACHED_BYTES: usize = 8 << 10;

const fn source(resource: &'static str) -> Source {
    Source { group: TrainingRuntime::GROUP, versions: &[VERSION], resource }
}

/// A value of `None` is a runtime that is too large to keep.
pub(super) struct Runtimes {
    namespaced: Arc<Cache<Option<Arc<TrainingRuntime>>>>,
    cluster_scoped: Arc<Cache<Option<Arc<TrainingRuntime>>>>,
}

impl Runtimes {
    pub(super) fn watch(watcher: Watcher) -> Self {
        let watcher = Watcher { need: Need::Optional, ..watcher };
        let keep = |object| Some(runtime(object)).filter(|runtime| runtime.bytes() <= MAX_CACHED_BYTES);
        Self {
            namespaced: watcher.watch_deeply(NAMESPACED, keep),
            cluster_scoped: watcher.watch_deeply(CLUSTER_SCOPED, keep),
        }
    }

    fn get(&self, key: &RuntimeKey) -> Option<Arc<TrainingRuntime>> {
        let cache = if key.namespace.is_some() { &self.namespaced } else { &self.cluster_scoped };
        cache.presence(key.namespace.as_deref().unwrap_or_default(), &key.name, Option::clone).present()
    }
}

fn runtime(object: DeeplyWatched) -> Arc<TrainingRuntime> {
    Arc::new(TrainingRuntime::new(&object.metadata.labels.unwrap_or_default(), &object.spec))
}

/// The one runtime that a review reads.
#[derive(Default)]
pub(super) struct RuntimeLookup {
    /// What the rules have asked for, and what the cache had then.
    asked: OnceLock<(RuntimeKey, Option<Arc<TrainingRuntime>>)>,
    fetched: Option<Presence<Arc<TrainingRuntime>>>,
}

impl RuntimeLookup {
    pub(super) fn get(&self, key: &RuntimeKey, cache: &Runtimes) -> Presence<Arc<TrainingRuntime>> {
        let (asked, cached) = self.asked.get_or_init(|| (key.clone(), cache.get(key)));
        match (&self.fetched, cached) {
            _ if asked != key => Presence::Unknown,
            (Some(Presence::Present(runtime)), _) | (None, Some(runtime)) => Presence::Present(runtime.clone()),
            (Some(Presence::Absent), _) => Presence::Absent,
            (Some(Presence::Unknown), _) | (None, None) => Presence::Unknown,
        }
    }

    /// Whether the verdict must wait for a GET. The same `kubectl apply` may have just created or mended the runtime.
    pub(super) fn needs_fetch(&self, verdict: &Verdict) -> bool {
        self.fetched.is_none()
            && self.asked.get().is_some_and(|(_, cached)| cached.is_none() || verdict.totals.denials > 0)
    }

    pub(super) async fn fetch(&mut self, client: &Client, deadline: Instant) {
        if let Some((key, _)) = self.asked.get() {
            self.fetched = Some(fetch(client, key, deadline).await);
        }
    }
}

async fn fetch(client: &Client, key: &RuntimeKey, deadline: Instant) -> Presence<Arc<TrainingRuntime>> {
    // Both go into a URL, and the job's author chose the name. No object has an invalid name.
    if !Syntax::Subdomain.accepts(&key.name) {
        return Presence::Absent;
    }
    let time_left = deadline.saturating_duration_since(Instant::now());
    let client = retrying(client, time_left);
    let kind = GroupVersionKind::gvk(TrainingRuntime::GROUP, VERSION, key.kind());
    let resource = |source: Source| ApiResource::from_gvk_with_plural(&kind, source.resource);
    let api: Api<DeeplyWatched> = match &key.namespace {
        Some(namespace) if !Syntax::DnsLabel.accepts(namespace) => return Presence::Unknown,
        Some(namespace) => Api::namespaced_with(client, namespace, &resource(NAMESPACED)),
        None => Api::all_with(client, &resource(CLUSTER_SCOPED)),
    };
    let read = async {
        match api.get(&key.name).await {
            Ok(object) => Ok(Presence::Present(runtime(object))),
            // The 404 for a kind that is not served names no object.
            Err(kube::Error::Api(status))
                if status.code == 404 && status.details.as_ref().is_some_and(|details| details.name == key.name) =>
            {
                Ok(Presence::Absent)
            }
            Err(error) => Err(error),
        }
    };
    call(time_left, read).await.unwrap_or_else(|error| {
        log::debug!(cause = error.cause(); "cannot read a TrainJob's runtime, so the rules that need it are left out");
        Presence::Unknown
    })
}
