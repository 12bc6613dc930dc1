//! The members: FederatedClusters and KubeFedClusters as one list, each with a probe of its own.

mod connect;
mod health;
mod probe;

use std::{collections::BTreeMap, sync::Arc};

use futures::StreamExt;
use hyperfed_apis::{
    cluster::{FederatedCluster, FederatedClusterSpec, KubeFedCluster, Taint},
    selector::Labels,
};
use kube::ResourceExt;
pub(crate) use probe::MEMBER_IN_FLIGHT;
use probe::{Probe, Report};
use serde::Deserialize;
use serde_json::json;
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
};

use crate::{
    cache::Cache,
    gate::Gate,
    hub::Hub,
    resource::Resource,
    watch::{Change, Object, changes},
};

/// `None` until both kinds have been listed.
pub(crate) type Members = Option<Arc<BTreeMap<String, Member>>>;

#[derive(Clone, PartialEq)]
pub(crate) struct Member {
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) reach: Reach,
}

#[derive(Clone)]
pub(crate) enum Reach {
    /// Its first probe is under way.
    Unknown,
    NotReady,
    Ready(Arc<Gate>),
}

impl PartialEq for Reach {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ready(left), Self::Ready(right)) => Arc::ptr_eq(left, right),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// What a probe is started for. Any change to it starts another.
#[derive(PartialEq)]
struct Subject {
    uid: Option<String>,
    access: Result<hyperfed_apis::cluster::KubeFedClusterSpec, String>,
}

struct Watched {
    subject: Subject,
    report: Option<Report>,
    /// Dropping it stops the probe.
    _task: JoinSet<()>,
}

pub(crate) async fn run(hub: Arc<Hub>, members: watch::Sender<Members>) {
    // A FederatedCluster comes first, and so wins a name.
    let resources = [Resource::of::<FederatedCluster>(), Resource::of::<KubeFedCluster>()];
    let streams = resources.iter().enumerate().map(|(index, resource)| {
        changes(resource.api(&hub.gate.client, &hub.namespace), "").map(move |change| (index, change))
    });
    let mut streams = futures::stream::select_all(streams);
    let (mut caches, mut watched) = ([Cache::default(), Cache::default()], BTreeMap::<(String, usize), Watched>::new());
    let (reporter, mut reports) = mpsc::unbounded_channel::<((String, usize), Report)>();
    loop {
        tokio::select! {
            Some((index, change)) = streams.next() => {
                let change = match change {
                    // KubeFed's CRDs and rights do not have FederatedCluster. But members that were seen do not vanish
                    // so: an object that is being deleted would be let go, and its copies left behind.
                    Change::Failed(failure)
                        if (failure.code() == Some(404) || (index == 0 && failure.code() == Some(403)))
                            && caches.get(index).is_some_and(|cache| cache.objects.is_empty()) =>
                    {
                        Change::Listed(BTreeMap::new())
                    }
                    // What was last known of the members stays in force.
                    Change::Failed(failure) => {
                        log::warn!("cannot list the member clusters: {failure}");
                        continue;
                    }
                    other => other,
                };
                caches.get_mut(index).map(|cache| cache.apply(change));
            }
            Some((id, report)) = reports.recv() => {
                watched.entry(id).and_modify(|watched| watched.report = Some(report));
            }
        }
        let [Some(federated), Some(plain)] = caches.each_ref().map(Cache::synced) else { continue };

        let (mut current, mut list) = (BTreeMap::new(), BTreeMap::new());
        for (index, (resource, objects)) in resources.iter().zip([federated, plain]).enumerate() {
            for (name, object) in objects.iter().filter_map(|((_, name), packed)| Some((name, packed.unpack()?))) {
                let shadowed = list.contains_key(name);
                let spec = if shadowed {
                    Err("a FederatedCluster of the same name counts instead".to_owned())
                } else {
                    read(resource, &object)
                };
                let (id, taints) =
                    ((name.clone(), index), spec.as_ref().map(|spec| spec.taints.clone()).unwrap_or_default());
                let subject = Subject { uid: object.uid(), access: spec.map(|spec| spec.access) };
                let running = match watched.remove(&id) {
                    Some(running) if running.subject == subject => running,
                    previous => {
                        let (reporter, id) = (reporter.clone(), id.clone());
                        let probe = Probe::new(hub.clone(), resource.clone(), object.clone(), previous.is_none());
                        let mut task = JoinSet::new();
                        task.spawn(
                            probe.run(subject.access.clone(), move |report| _ = reporter.send((id.clone(), report))),
                        );
                        Watched { subject, report: None, _task: task }
                    }
                };
                if !shadowed {
                    let reach = running.report.as_ref().map_or(Reach::Unknown, |report| report.reach.clone());
                    hub.metrics.set_cluster(name, running.report.as_ref().map(|report| report.state));
                    list.insert(name.clone(), Member { labels: object.labels().clone(), taints, reach });
                }
                current.insert(id, running);
            }
        }
        let gone = std::mem::replace(&mut watched, current).into_keys();
        gone.filter(|(name, _)| !list.contains_key(name)).for_each(|(name, _)| hub.metrics.set_cluster(&name, None));
        hub.metrics.joined.set(list.len() as i64);
        if members.borrow().as_deref() != Some(&list) {
            members.send_replace(Some(Arc::new(list)));
        }
    }
}

/// By the webhook's rules, in case it was stored while the webhook was off.
fn read(resource: &Resource, object: &Object) -> Result<FederatedClusterSpec, String> {
    let spec = object.data.get("spec").cloned().unwrap_or_default();
    hyperfed_validation::admit(json!({"apiVersion": resource.api_version, "kind": resource.kind, "spec": spec}))?;
    FederatedClusterSpec::deserialize(spec).map_err(|_| "the spec cannot be read".to_owned())
}
