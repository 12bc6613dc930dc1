//! ReplicaSchedulingPreferences rewrite the placement and overrides of their targets.

use std::{collections::BTreeMap, time::Duration};

use futures::StreamExt;
use http::Method;
use hyperfed_apis::{
    scheduling::{ReplicaSchedulingPreference, ReplicaSchedulingPreferenceSpec},
    type_config::FederatedTypeConfigSpec,
};
use hyperfed_federation::{
    Federated,
    replicas::{self, Load},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::core::v1::{Pod, PodCondition},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{
    Api,
    api::{DynamicObject, ListParams},
    core::Selector,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{MissedTickBehavior, interval, timeout};

use crate::{
    cache::Cache,
    clusters::Reach,
    gate::Gate,
    namespaces::Limit,
    resource::{Key, Resource},
    types::Context,
    watch::{Object, changes},
};

/// Pods are not watched, so each preference is looked at this often.
const RECHECK: Duration = Duration::from_secs(10);
const UNSCHEDULABLE_FOR: SignedDuration = SignedDuration::from_secs(60);
const AT_ONCE: usize = 8;

pub(crate) fn can_schedule(config: &FederatedTypeConfigSpec) -> bool {
    config.target_type.group == "apps" && ["Deployment", "ReplicaSet"].contains(&config.target_type.kind.as_str())
}

pub(crate) async fn run(mut context: Context) {
    let resource = Resource::of::<ReplicaSchedulingPreference>();
    let mut changes = changes(resource.api(&context.hub.gate.client, context.hub.scope()), "");
    let (mut cache, mut ticks) = (Cache::default(), interval(RECHECK));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let keys = tokio::select! {
            Some(change) = changes.next() => cache.apply(change),
            Ok(()) = context.members.changed() => cache.objects.keys().cloned().collect(),
            _ = ticks.tick() => cache.objects.keys().cloned().collect(),
        };
        let due: BTreeMap<_, _> = keys.into_iter().filter_map(|key| Some((key.clone(), cache.get(&key)?))).collect();
        let (context, resource) = (&context, &resource);
        let each = async |(key, preference): (Key, Object)| match timeout(RECHECK, schedule(context, &key, &preference))
            .await
        {
            Ok(Ok(Some(plan))) => context.hub.events.normal(resource, &preference, "Scheduled", plan),
            Ok(Ok(None)) => {}
            Ok(Err(error)) => {
                log::warn!(namespace = key.0.as_str(), name = key.1.as_str(); "cannot schedule: {error:#}")
            }
            Err(_) => {
                log::warn!(namespace = key.0.as_str(), name = key.1.as_str(); "cannot schedule: no answer in time")
            }
        };
        futures::stream::iter(due).for_each_concurrent(AT_ONCE, each).await;
    }
}

/// Gives the plan, in words, if it changed the target.
async fn schedule(context: &Context, key: &Key, preference: &Object) -> anyhow::Result<Option<String>> {
    let Context { hub, config, .. } = context;
    let spec = ReplicaSchedulingPreferenceSpec::deserialize(preference.data.get("spec").unwrap_or(&Value::Null))?;
    let members =
        context.members.borrow().clone().filter(|all| all.values().all(|member| member.reach != Reach::Unknown));
    let Some(members) = members.filter(|_| spec.target_kind == config.federated_type.kind) else { return Ok(None) };
    let path = Resource::from(&config.federated_type).path(key);
    let Some(object) = hub.gate.get::<DynamicObject>(&path).await? else { return Ok(None) };
    let target = Federated::new(&object, &config.target_type).map_err(anyhow::Error::msg)?;

    let labelled = || members.iter().map(|(name, member)| (name.as_str(), &member.labels));
    let mut allowed = match context.namespaces.limit(&key.0) {
        Limit::Placed(placement) => placement.map_err(anyhow::Error::msg)?.select(labelled())?,
        Limit::NotFederated if hub.config.namespaced => labelled().map(|(name, _)| name).collect(),
        Limit::NotFederated | Limit::Unknown => return Ok(None),
    };
    if spec.intersect_with_cluster_selector {
        allowed = &allowed & &target.placement.select_by_labels(labelled())?;
    }
    let (copies, mut candidates) = (Resource::from(&config.target_type), BTreeMap::new());
    for (name, member) in members.iter().filter(|(name, _)| allowed.contains(name.as_str())) {
        if let Reach::Ready(gate) = &member.reach {
            let copy = gate.get::<DynamicObject>(&copies.path(key)).await?;
            if target.gets_past(&member.taints, copy.is_some()) {
                candidates.insert(name.as_str(), load(gate, &key.0, copy).await?);
            }
        }
    }
    let plan = replicas::plan(&spec, &format!("{}/{}", key.0, key.1), &candidates);
    let patch = replicas::spec_patch(object.data.get("spec").unwrap_or(&Value::Null), &plan);
    let Some(patch) = patch.filter(|_| !plan.is_empty() && !target.is_deleted()) else { return Ok(None) };
    let patch = json!({"metadata": {"resourceVersion": object.metadata.resource_version}, "spec": patch});
    match hub.gate.write(Method::PATCH, &path, &patch).await {
        // The propagation controller writes a new object's finalizer and status at about the same time.
        Err(failure) if failure.code() == Some(409) => Box::pin(schedule(context, key, preference)).await,
        result => {
            Ok(result.map(|()| Some(format!("set the replicas of each cluster, over any retainReplicas: {plan:?}")))?)
        }
    }
}

async fn load(gate: &Gate, namespace: &str, copy: Option<DynamicObject>) -> anyhow::Result<Load> {
    let mut load = Load::default();
    let Some(copy) = copy.map(|copy| copy.data) else { return Ok(load) };
    let count = |pointer| copy.pointer(pointer).and_then(Value::as_i64).unwrap_or(0);
    let replicas = count("/spec/replicas");
    if count("/status/readyReplicas") == replicas {
        load.current = replicas;
        return Ok(load);
    }
    let selector =
        Selector::try_from(LabelSelector::deserialize(copy.pointer("/spec/selector").unwrap_or(&Value::Null))?)?;
    let pods = Api::<Pod>::namespaced(gate.client.clone(), namespace)
        .list(&ListParams::default().labels_from(&selector))
        .await?;
    let pods_with = |matches: &dyn Fn(&PodCondition) -> bool| {
        let conditions = pods.iter().filter_map(|pod| pod.status.as_ref()?.conditions.as_ref());
        conditions.filter(|conditions| conditions.iter().any(matches)).count() as i64
    };
    load.current = pods_with(&|condition| condition.type_ == "Ready" && condition.status == "True");
    let unschedulable = pods_with(&|condition| {
        condition.reason.as_deref() == Some("Unschedulable")
            && condition
                .last_transition_time
                .as_ref()
                .is_some_and(|since| Timestamp::now().duration_since(since.0) > UNSCHEDULABLE_FOR)
    });
    load.capacity = (unschedulable > 0).then_some(replicas - unschedulable);
    Ok(load)
}
