//! What the table of TrainJobs cannot say: quotas, messages and Kueue's patch.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use hyperfed_apis::selector::Labels;
use hyperfed_validation::{Facts, Inventory, Presence, QuotaFacts, RuntimeKey, Settings, Stage, TrainingRuntime};
use serde_json::{Value, json};

use crate::{Request, merged, patched};

pub(crate) fn runtime(key: &RuntimeKey) -> Presence<Arc<TrainingRuntime>> {
    static SPECS: LazyLock<BTreeMap<String, Value>> =
        LazyLock::new(|| serde_saphyr::from_str(include_str!("trainer/runtimes.yaml")).unwrap());
    let labels = Labels::from([("trainer.kubeflow.org/support".to_owned(), key.name.clone())]);
    match SPECS.get(&key.name) {
        Some(spec) => Presence::Present(Arc::new(TrainingRuntime::new(&labels, spec))),
        None if key.name == "gone" => Presence::Absent,
        None => Presence::Unknown,
    }
}

/// Its queue `q` has 8 CPUs, and nothing else.
struct Cluster(Inventory);

impl Facts for Cluster {
    fn training_runtime(&self, key: &RuntimeKey) -> Presence<Arc<TrainingRuntime>> {
        runtime(key)
    }

    fn quotas(&self) -> Option<&dyn QuotaFacts> {
        Some(&self.0)
    }

    fn knows_local_queues(&self) -> bool {
        false
    }
}

fn job(runtime: &str, trainer: Value) -> Value {
    let metadata = json!({"name": "a", "labels": {"kueue.x-k8s.io/queue-name": "q"}});
    let spec = json!({"runtimeRef": {"name": runtime}, "suspend": true, "trainer": trainer});
    json!({"kind": "TrainJob", "metadata": metadata, "spec": spec})
}

fn findings(request: Request) -> Vec<String> {
    let flavors = json!([{"name": "plain", "resources": [{"name": "cpu", "nominalQuota": 8}]}]);
    let quota = json!({"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]});
    let mut inventory = Inventory::default();
    for (kind, spec) in [("LocalQueue", json!({"clusterQueue": "q"})), ("ClusterQueue", quota)] {
        inventory.add("kueue.x-k8s.io", kind, "team", "q", &json!({"spec": spec}).to_string());
    }
    let found = request.admit_in(Stage::Validate, &Settings::default(), &Cluster(inventory)).findings;
    found.iter().map(|finding| format!("{}: {}", finding.field, finding.message)).collect()
}

#[test]
fn quotas_count_the_patched_runtime_and_messages_name_its_part() {
    let each = |resources| json!({"numNodes": 3, "resourcesPerNode": {"limits": resources}});
    for (runtime, trainer, expected) in [
        ("torch", json!({"numNodes": 4}), ""),
        ("elsewhere", each(json!({"cpu": 64})), ""),
        ("torch", json!({"numNodes": 5}), "spec.trainer.numNodes: the job needs 10 cpu"),
        ("mpi", each(json!({"cpu": 3})), "spec.trainer.resourcesPerNode: the job needs 9 cpu"),
        ("torch", each(json!({"a.b/gpu": 1})), "spec.trainer.resourcesPerNode.limits[a.b/gpu]: these pods need 3"),
        ("broken", json!({}), r#"(in spec.restartPolicy of job "node" of ClusterTrainingRuntime "broken")"#),
        ("torch", each(json!({"cpu": 1})), r#"(in spec.containers[1].resources.requests[cpu] of job "node" of"#),
    ] {
        let found = findings(Request::create(&job(runtime, trainer)));
        assert!(found.len() == usize::from(!expected.is_empty()) && found.concat().contains(expected), "{found:?}");
    }
}

#[test]
fn a_patched_runtime_past_the_limit_on_memory_is_not_judged() {
    let judged = |variables| {
        let env = Vec::from_iter((0..variables).map(|index| json!({"name": format!("V{index}")})));
        findings(Request::create(&job(
            "mpi",
            json!({"numNodes": 9, "env": env, "resourcesPerNode": {"limits": {"cpu": 3}}}),
        )))
        .len()
    };
    assert_eq!([judged(1000), judged(16_000)], [1, 0]);
}

#[test]
fn an_update_repeats_a_quota_warning_only_for_another_queue() {
    let large = job("torch", json!({"numNodes": 5}));
    let updated = |patch| findings(Request { old: Some(&merged(&large, &patch)), ..Request::create(&large) }).len();
    assert_eq!(updated(json!({"spec": {"runtimePatches": [{"manager": "kueue.x-k8s.io/manager"}]}})), 0);
    assert_eq!(updated(json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "other"}}})), 1);
}

#[test]
fn the_patch_that_kueues_own_webhook_repeats_is_dropped() {
    let patch = |manager, spec| json!({"manager": manager, "trainingRuntimeSpec": {"template": {"spec": spec}}});
    let kueue = &patch("kueue.x-k8s.io/manager", json!({}));
    let filled = &patch("kueue.x-k8s.io/manager", json!({"replicatedJobs": [{"name": "node"}]}));
    let own = &patch("example.com/platform", json!({}));
    for (sent, kept) in [
        (json!([kueue, kueue]), json!([kueue])),
        (json!([own, kueue, kueue, own, kueue]), json!([own, kueue, own])),
        (json!([filled, kueue]), json!([filled])),
        (json!([kueue, filled]), json!([kueue, filled])),
    ] {
        let job = merged(&job("torch", json!({})), &json!({"spec": {"runtimePatches": sent}}));
        let mutated = patched(&job, &Request::create(&job).admit(Stage::Mutate));
        assert_eq!(mutated["spec"]["runtimePatches"], kept);
    }
}
