//! The corners of the rules that read the cluster, which are awkward to set up on an API server.

use hyperfed_validation::{Facts, Lookup, Owner, OwnerKey, Refusal, Settings, Stage, Verdict};
use serde_json::{Value, json};

use crate::{Request, patched};

const QUEUE: &str = "kueue.x-k8s.io/queue-name";

/// Has a LocalQueue of every name, and owners named by their place in the list.
struct Cluster(Vec<Owner>);

impl Facts for Cluster {
    fn local_queue(&self, _: &str, _: &str) -> Lookup<Option<String>> {
        Ok(Some("shared".to_owned()))
    }

    fn owner(&self, key: &OwnerKey) -> Lookup<Option<&Owner>> {
        Ok(self.0.get(key.name.parse::<usize>().unwrap()))
    }
}

fn reference(kind: &str, index: usize) -> Value {
    json!([{"apiVersion": "apps/v1", "kind": kind, "name": index.to_string(), "uid": index.to_string(), "controller": true}])
}

fn owner(index: usize, queue: &str, owners: Value) -> Owner {
    let metadata = json!({"uid": index.to_string(), "labels": {QUEUE: queue}, "ownerReferences": owners});
    serde_json::from_value(json!({"metadata": metadata})).unwrap()
}

fn job(owners: Value) -> Value {
    json!({"kind": "AppWrapper", "metadata": {"ownerReferences": owners}})
}

fn mutate(job: &Value, settings: &Settings, owners: Vec<Owner>) -> Verdict {
    Request::create(job).judge_in(Stage::Mutate, settings, &Cluster(owners))
}

#[test]
fn ten_ancestors_are_the_limit() {
    let chain = |length: usize| {
        let above = |index: usize| if index + 1 < length { reference("ReplicaSet", index + 1) } else { Value::Null };
        let owners = (0..length).map(|index| owner(index, "", above(index))).collect();
        mutate(&job(reference("ReplicaSet", 0)), &Settings::default(), owners).refusal
    };
    assert_eq!(chain(10), None);
    assert!(matches!(chain(11), Some(Refusal::Undecidable(reason)) if reason.contains("more than 10")));
}

#[test]
fn a_cycle_is_refused() {
    let owners = vec![owner(0, "", reference("ReplicaSet", 1)), owner(1, "", reference("ReplicaSet", 0))];
    let refusal = mutate(&job(reference("ReplicaSet", 0)), &Settings::default(), owners).refusal;
    assert!(matches!(refusal, Some(Refusal::Undecidable(reason)) if reason.contains("its own owners")));
}

#[test]
fn what_a_job_gets_depends_on_its_owner_and_the_settings() {
    // The owner's kind and queue, the frameworks, the flag; then the job's queue and whether it is suspended.
    for (kind, owners_queue, frameworks, flag, expected) in [
        ("Deployment", "a", "deployment", false, (None, false)),
        ("Deployment", "", "deployment", false, (None, false)),
        ("Deployment", "", "deployment", true, (None, false)),
        ("Deployment", "a", "pod", false, (Some("default"), true)),
        ("ReplicaSet", "a", "deployment", true, (Some("default"), true)),
        ("DaemonSet", "a", "deployment", false, (Some("default"), true)),
    ] {
        let mut settings = Settings::default();
        settings.frameworks =
            [frameworks, "workload.codeflare.dev/appwrapper"].map(|name| name.parse().unwrap()).into();
        settings.manage_jobs_without_queue_name = flag;
        let job = job(reference(kind, 0));
        let job = patched(&job, &mutate(&job, &settings, vec![owner(0, owners_queue, Value::Null)]));
        let actual = (job["metadata"]["labels"][QUEUE].as_str(), job["spec"]["suspend"] == true);
        assert_eq!(actual, expected, "{kind} {owners_queue:?} {frameworks} {flag}");
    }
}

#[test]
fn kueues_own_namespaces_are_left_alone_by_default() {
    let job = job(Value::Null);
    let mut settings = Settings::default();
    settings.manage_jobs_without_queue_name = true;
    for (namespace, changed) in [("kube-system", false), ("kueue-system", false), ("default", true)] {
        let mut body = Request::create(&job).body();
        body["request"]["namespace"] = namespace.into();
        let review = crate::kind_of(&job).read(body.to_string().as_bytes()).unwrap();
        let verdict = review.judge(Stage::Mutate, &settings, &Cluster(Vec::new())).unwrap();
        assert_eq!(!verdict.patch.is_empty(), changed, "{namespace}");
    }
}
