//! What the table of federated objects cannot say: warnings, messages, limits and agreement with the controller.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use hyperfed_apis::{Scope, selector::Labels, type_config::ApiResource};
use hyperfed_federation::{
    Federated,
    plan::{Action, Observed, next_action},
};
use hyperfed_validation::{
    EmptyCluster, Facts, Kind, Lookup, Presence, Refusal, RuntimeKey, Settings, Stage, TrainingRuntime, Verdict,
    rules::Level,
};
use serde_json::{Value, json};

use crate::{Request, causes, merged, tables::tables};

pub(crate) struct Hub;

fn target(group: &str, kind: &str) -> ApiResource {
    let (group, version, kind) = (group.to_owned(), "v1".to_owned(), kind.to_owned());
    ApiResource { group, version, kind, plural_name: String::new(), scope: Scope::Namespaced }
}

impl Facts for Hub {
    fn target_type(&self, _: &str, kind: &str) -> Lookup<Option<ApiResource>> {
        Ok(match kind {
            "FederatedObject" => Some(target("kubeflow.org", "PyTorchJob")),
            "FederatedService" => Some(target("", "Service")),
            _ => None,
        })
    }

    fn members(&self) -> Option<BTreeMap<String, Labels>> {
        Some([("oslo".into(), [("side".into(), "north".into())].into()), ("lima".into(), Labels::new())].into())
    }

    fn training_runtime(&self, key: &RuntimeKey) -> Presence<Arc<TrainingRuntime>> {
        crate::trainer::runtime(key)
    }

    fn is_federated(&self, namespace: &str) -> Option<bool> {
        Some(namespace == "team")
    }
}

fn job(spec: Value) -> Value {
    static BASE: LazyLock<Value> =
        LazyLock::new(|| tables().into_iter().find(|table| table.base["kind"] == "FederatedObject").unwrap().base);
    merged(&BASE, &json!({"spec": spec}))
}

/// `request` is merged into the review's.
fn admit(object: &Value, request: Value, facts: &dyn Facts) -> Verdict {
    let body = merged(&Request::create(object).body(), &json!({"request": request})).to_string();
    Kind::federated().read(body.as_bytes()).unwrap().admit(Stage::Validate, &Settings::default(), facts).unwrap()
}

fn overriding(cluster: &str, steps: Value) -> Value {
    json!({"overrides": [{"clusterName": cluster, "clusterOverrides": steps}]})
}

#[test]
fn what_may_yet_come_right_is_a_warning() {
    let queued = json!({"template": {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "elsewhere"}}}});
    for (spec, request, expected) in [
        (queued, json!({}), None),
        (
            json!({"placement": {"clusters": [{"name": "oslo"}, {"name": "olso"}]}}),
            json!({}),
            Some("unknown cluster \"olso\""),
        ),
        (json!({"placement": {"clusterSelector": {"matchLabels": {"a": "b"}}}}), json!({}), Some("selects no cluster")),
        (json!({"placement": null}), json!({}), Some("selects no cluster")),
        (json!({}), json!({"namespace": "other"}), Some("namespace \"other\" is not federated")),
        (
            json!({}),
            json!({"kind": {"kind": "FederatedGadget"}}),
            Some("no FederatedTypeConfig was found for \"FederatedGadget\""),
        ),
        (json!({"placement": 1}), json!({"kind": {"group": "example.com", "kind": "Gadget"}}), None),
        (overriding("oslo", json!([{"path": "/metadata/finalizers/0"}])), json!({}), Some("but not create one")),
    ] {
        let verdict = admit(&job(spec.clone()), request, &Hub);
        assert_eq!((verdict.refusal, verdict.warnings.len()), (None, expected.iter().len()), "{spec}");
        assert!(verdict.warnings.concat().contains(expected.unwrap_or_default()), "{:?}", verdict.warnings);
    }
}

#[test]
fn with_no_type_config_the_overrides_are_still_checked() {
    let object = job(overriding("oslo", json!([{"path": "/spec/a/b"}])));
    assert_eq!(causes(&admit(&object, json!({}), &EmptyCluster)), ["Invalid spec.overrides[0].clusterOverrides[0]"]);
}

#[test]
fn a_cause_names_its_cluster_and_the_templates_is_given_once() {
    let spec = merged(
        &overriding("oslo", json!([{"path": "/spec/runPolicy", "value": {"managedBy": "me"}}])),
        &json!({"template": {"spec": {"pytorchReplicaSpecs": {"Master": {"replicas": 2}}}}}),
    );
    let Some(Refusal::Invalid(causes)) = admit(&job(spec), json!({}), &Hub).refusal else { panic!("it was allowed") };
    let [by_override, by_template] = &*causes.listed else { panic!("{causes:#?}") };
    assert!(by_override.message.starts_with("in the copy, spec.runPolicy.managedBy: Unsupported value: \"me\""));
    assert!(by_override.message.ends_with("(in cluster \"oslo\") [kubeflow/invalid-managed-by]"));
    assert_eq!(
        by_template.message,
        r#"Forbidden: there must be exactly 1 Master, not 2 (in clusters "lima", "oslo") [kubeflow/master-replicas]"#
    );
}

/// Knows the types, and no member.
struct Offline;

impl Facts for Offline {
    fn target_type(&self, group: &str, kind: &str) -> Lookup<Option<ApiResource>> {
        Hub.target_type(group, kind)
    }
}

fn selecting(side: &str, path: &str, value: Value) -> Value {
    json!({"clusterSelector": {"matchLabels": {"side": side}}, "clusterOverrides": [{"path": path, "value": value}]})
}

#[test]
fn with_no_members_only_what_no_combination_corrects_is_denied() {
    let masters = |count| selecting("a", "/spec/pytorchReplicaSpecs/Master/replicas", json!(count));
    let parent = selecting("b", "/spec/runPolicy", json!({}));
    let child = selecting("c", "/spec/runPolicy/backoffLimit", json!(1));
    let by_name = merged(&masters(1), &json!({"clusterName": "oslo", "clusterSelector": null}));
    let many = Value::from_iter([masters(2)].into_iter().chain(vec![parent.clone(); 70]));
    for (entries, expected) in [
        (json!([parent, masters(1)]), None),
        (json!([masters(2), parent]), Some("kubeflow/master-replicas")),
        (json!([masters(1), masters(2)]), Some("kubeflow/master-replicas")),
        (json!([masters(2), masters(1)]), Some("federated/depends-on-labels")),
        (json!([by_name, masters(2)]), Some("federated/depends-on-labels")),
        (json!([parent, child]), Some("federated/depends-on-labels")),
        (json!([child, parent]), Some("federated/invalid-override")),
        (json!([parent, selecting("c", "/kind", json!("A"))]), Some("federated/forbidden-override")),
        (many, Some("federated/depends-on-labels")),
    ] {
        let verdict = admit(&job(json!({"overrides": entries})), json!({}), &Offline);
        let rules = Vec::from_iter(verdict.findings.iter().map(|finding| finding.rule.id));
        assert_eq!(rules, expected.as_slice(), "{entries}");
    }
}

#[test]
fn the_hub_combines_entries_as_the_controller_does() {
    let (mut random, service, mut outcomes) = (fastrand::Rng::with_seed(7), target("", "Service"), [0; 2]);
    let selectors = [json!({}), json!({"matchLabels": {"side": "north"}})];
    for _ in 0..1000 {
        let entries: Value = (0..random.u8(1..5))
            .map(|_| {
                let path = random.choice(["/spec/a", "/spec/a", "/spec/a/b"]);
                let steps = json!([{"op": random.choice(["add", "add", "remove"]), "path": path, "value": {}}]);
                match random.choice(["oslo", "lima", "", "", ""]).unwrap() {
                    "" => json!({"clusterSelector": random.choice(&selectors), "clusterOverrides": steps}),
                    name => json!({"clusterName": name, "clusterOverrides": steps}),
                }
            })
            .collect();
        let object = job(json!({"overrides": entries}));
        let stored = serde_json::from_value(object.clone()).unwrap();
        let creates = Hub.members().unwrap().iter().all(|(name, labels)| {
            let mut observed = Observed::default();
            (observed.cluster, observed.labels, observed.selected) = (name, Some(labels), true);
            matches!(next_action(&Federated::new(&stored, &service).unwrap(), &observed), Action::Create(_))
        });
        let is_denied = |facts: &dyn Facts| {
            let verdict = admit(&object, json!({"kind": {"kind": "FederatedService"}}), facts);
            verdict.findings.iter().any(|it| it.level == Level::Deny && it.rule.group() == "federated")
        };
        assert_eq!(is_denied(&Hub), !creates, "{entries}");
        assert!(!(creates && is_denied(&Offline)), "{entries}");
        outcomes[usize::from(creates)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
}

#[test]
fn only_a_job_can_run_in_one_cluster_and_its_clusters_are_candidates() {
    let once = job(json!({"placement": {"numberOfClusters": 1}}));
    let of_kind = |kind| causes(&admit(&once, json!({"kind": {"kind": kind}}), &Hub));
    assert_eq!(of_kind("FederatedService"), ["Forbidden spec.placement.numberOfClusters"]);
    assert_eq!(of_kind("FederatedGadget"), [""; 0], "it may be a job");

    let broken =
        merged(&once, &json!({"spec": {"template": {"spec": {"pytorchReplicaSpecs": {"Master": {"replicas": 2}}}}}}));
    let message = &admit(&broken, json!({}), &Hub).findings[0].message;
    assert!(message.ends_with(r#"(in candidate clusters "lima", "oslo")"#), "{message}");
}

#[test]
fn a_thousand_clusters_are_checked_and_endless_work_is_refused() {
    let step = json!([{"path": "/spec/pytorchReplicaSpecs/Master/replicas", "value": 2}]);
    let entries: Value =
        (0..1000).map(|index| json!({"clusterName": index.to_string(), "clusterOverrides": step})).collect();
    let object = job(json!({"overrides": entries}));
    let Some(Refusal::Invalid(all)) = admit(&object, json!({}), &Hub).refusal else { panic!("it was allowed") };
    assert_eq!((all.listed.len(), all.unlisted), (100, 900));

    let entries: Value = (0..1000).map(|index| json!({"clusterName": index.to_string()})).collect();
    let object = job(json!({"overrides": entries, "template": {"ballast": vec![0; 3000]}}));
    assert_eq!(
        causes(&admit(&object, json!({"kind": {"kind": "FederatedService"}}), &Hub)),
        ["TooLong spec.overrides"]
    );
}

#[test]
fn names_times_selectors_are_bounded() {
    struct Fleet;

    impl Facts for Fleet {
        fn members(&self) -> Option<BTreeMap<String, Labels>> {
            Some((0..1000).map(|index| (index.to_string(), Labels::new())).collect())
        }
    }

    let admit_with = |name_of: fn(usize) -> String| {
        let named = (0..1000).map(|index| json!({"clusterName": name_of(index)}));
        let entries: Value = named.chain(vec![json!({"clusterSelector": {}}); 1500]).collect();
        admit(&job(json!({"overrides": entries})), json!({}), &Fleet)
    };
    assert_eq!(causes(&admit_with(|index| index.to_string())), ["TooLong spec.overrides"]);
    // The selectors are not applied again for each repeat, so the repeats are the only fault.
    let repeated = admit_with(|_| "0".to_owned());
    assert!(causes(&repeated).iter().all(|cause| cause.starts_with("Duplicate ")));
    assert_eq!(repeated.totals.denials, 999);
}

#[test]
fn the_hub_objects_to_exactly_the_overrides_that_stop_the_controller() {
    let paths = "/kind /metadata /metadata/name /metadata/labels /metadata/labels/a /metadata/annotations/a /apiVersion \
                 /spec /spec/a /spec/a/b /spec/clusterIP /spec/ports/0 /spec/ports/-1/nodePort /spec/ports/1/port /spec/ports/- x";
    let values = [json!(1), json!("v2"), json!({}), json!({"name": "a", "namespace": "team"}), json!([{}])];
    let (mut random, service, mut outcomes) = (fastrand::Rng::with_seed(6), target("", "Service"), [0; 2]);
    for _ in 0..3000 {
        let steps: Value = (0..random.u8(1..4))
            .map(|_| {
                let path = random.choice(Vec::from_iter(paths.split(' ')));
                json!({"op": random.choice(["add", "remove", "replace", ""]), "path": path, "value": random.choice(&values)})
            })
            .collect();
        let spec = merged(&overriding("oslo", steps), &json!({"template": {"spec": {"ports": [{"port": 80}]}}}));
        let object = merged(&job(spec), &json!({"metadata": {"namespace": "team"}}));
        let verdict = admit(&object, json!({"kind": {"kind": "FederatedService"}}), &Hub);

        let stored = serde_json::from_value(object.clone()).unwrap();
        let mut observed = Observed::default();
        (observed.cluster, observed.selected) = ("oslo", true);
        let creates = matches!(next_action(&Federated::new(&stored, &service).unwrap(), &observed), Action::Create(_));
        // The copy's own fields are for the member to refuse, and not for the controller.
        let objects = verdict.findings.iter().any(|finding| finding.rule.group() != "object");
        assert_eq!(!objects, creates, "{}: {verdict:?}", object["spec"]["overrides"]);
        outcomes[usize::from(creates)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 300), "{outcomes:?}");
}

#[test]
fn overrides_cannot_nest_a_copy_without_end() {
    let nested = (0..60).fold(json!(1), |inner, _| json!({"": inner}));
    let stacked = |count: usize| {
        let steps: Value = (1..=count).map(|n| json!({"path": "/".repeat(60 * n - 59), "value": nested})).collect();
        causes(&admit(&job(overriding("oslo", steps)), json!({"kind": {"kind": "FederatedService"}}), &Hub))
    };
    assert_eq!(stacked(2), [""; 0]);
    assert_eq!(stacked(3), ["Invalid spec.overrides[0].clusterOverrides[2]"]);
    assert!(!stacked(300).is_empty());
}
