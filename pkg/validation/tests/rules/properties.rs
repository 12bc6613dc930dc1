//! What holds for any object, tried on seeded corruptions of the tables' objects.

use fastrand::Rng;
use hyperfed_validation::{Refusal, Settings, Stage};
use serde_json::{Value, json};

use crate::{Request, causes, federated::Hub, kind_of, merged, patched, tables::tables};

fn samples() -> Vec<Value> {
    let of_table =
        |table: crate::tables::Table| table.cases.into_values().map(move |case| merged(&table.base, &case.new));
    tables().into_iter().flat_map(of_table).collect()
}

/// Replaces one value somewhere inside.
fn corrupt(value: &mut Value, random: &mut Rng) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.iter_mut().filter(|(key, _)| *key != "kind").map(|(_, child)| child).collect(),
        _ => Vec::new(),
    };
    let Some(child) = random.choice(children) else { return };
    if (child.is_array() || child.is_object()) && random.u8(..5) > 0 {
        return corrupt(child, random);
    }
    let text: String =
        (0..random.usize(..12)).filter_map(|_| random.choice(Vec::from_iter("a0-./:%[]@e é\n\0".chars()))).collect();
    let values =
        [json!(null), json!([]), json!([null]), json!({}), json!(true), json!(0.5), json!(i64::MIN), json!(-1)];
    let values =
        [values.to_vec(), vec![json!(u64::MAX), json!(i32::MIN), json!("é".repeat(300)), json!(text), json!(text)]];
    *child = random.choice(values.concat()).unwrap();
}

fn corruptions(seed: u64) -> impl Iterator<Item = (Value, Value)> {
    let (samples, mut random) = (samples(), Rng::with_seed(seed));
    (0..4000).map(move |_| {
        let sample = random.choice(&samples).unwrap();
        let mut corrupted = sample.clone();
        (0..random.u8(1..4)).for_each(|_| corrupt(&mut corrupted, &mut random));
        (sample.clone(), corrupted)
    })
}

#[test]
fn any_object_gets_a_verdict_and_warn_only_waives_exactly_the_refusals() {
    let mut warn_only = Settings::default();
    warn_only.warn_only = true;
    for (sample, corrupted) in corruptions(1) {
        for (new, old) in [(&corrupted, None), (&corrupted, Some(&sample)), (&sample, Some(&corrupted))] {
            let request = Request { old, ..Request::create(new) };
            let (strict, lenient) =
                (request.admit(Stage::Validate), request.admit_in(Stage::Validate, &warn_only, &Hub));
            assert_eq!((lenient.refusal, lenient.waived), (None, strict.refusal), "{new}");
            assert!(!lenient.warnings.concat().contains(char::is_control), "{new}");
        }
    }
}

#[test]
fn every_patch_applies_and_leaves_nothing_to_patch() {
    let mut settings = Settings::default();
    settings.manage_jobs_without_queue_name = true;
    let mutate = |object: &Value| Request::create(object).admit_in(Stage::Mutate, &settings, &Hub);
    let mut patches = 0;
    for (_, object) in corruptions(2) {
        let verdict = mutate(&object);
        if verdict.refusal.is_none() && !verdict.patch.is_empty() {
            patches += 1;
            let again = mutate(&patched(&object, &verdict));
            assert!(again.refusal.is_none() && again.patch.is_empty(), "{object}");
        }
    }
    assert!(patches > 100, "only {patches} objects were patched");
}

#[test]
fn the_order_of_keys_does_not_matter() {
    fn reversed(value: &Value) -> String {
        match value {
            Value::Object(fields) => {
                let fields = fields.iter().rev().map(|(key, value)| format!("{}:{}", json!(key), reversed(value)));
                format!("{{{}}}", Vec::from_iter(fields).join(","))
            }
            Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(reversed)).join(",")),
            scalar => scalar.to_string(),
        }
    }
    for (_, object) in corruptions(3) {
        let request = Request::create(&object);
        let review = kind_of(&object).read(reversed(&request.body()).as_bytes()).unwrap();
        let verdict = review.admit(Stage::Validate, &Settings::default(), &Hub).unwrap();
        assert_eq!(verdict, request.admit(Stage::Validate), "{object}");
    }
}

#[test]
fn a_null_role_lacks_its_container_and_is_otherwise_absent() {
    let job = json!({"kind": "XGBoostJob", "metadata": {"name": "a"}, "spec": {"xgbReplicaSpecs": {"Master": null}}});
    let master = "Required spec.xgbReplicaSpecs[Master]";
    let expected = [master.to_owned(), format!("{master}.template.spec.containers")];
    assert_eq!(causes(&Request::create(&job).admit(Stage::Validate)), expected);
}

#[test]
fn the_limit_on_nesting_is_exactly_120_levels() {
    for metadata in [json!({}), json!({"deletionTimestamp": "2026-01-01T00:00:00Z"})] {
        let admit = |levels: usize| {
            // The envelope, the request and the object are the first three.
            let unread = (3..levels).fold(json!(1), |inner, _| json!([inner]));
            let object = json!({"kind": "AppWrapper", "metadata": metadata, "unread": unread});
            Request::create(&object).admit(Stage::Validate).refusal
        };
        assert_eq!(admit(120), None);
        assert!(matches!(admit(121), Some(Refusal::BadRequest(reason)) if reason.contains("120 levels")));
    }
}

#[test]
fn a_patch_stays_small_whatever_the_job() {
    let limits: serde_json::Map<_, _> = (0..5000).map(|index| (index.to_string(), json!(0.5))).collect();
    let role = json!({"template": {"spec": {"containers": [{"resources": {"limits": limits}}]}}});
    let job = json!({"kind": "TFJob", "spec": {"tfReplicaSpecs": {"W".repeat(40_000): role, "Worker": role}}});
    let patch = json!(Request::create(&job).admit(Stage::Mutate).patch);
    assert_eq!(patch.as_array().unwrap().len(), 1000);
    assert!(patch.to_string().len() < 200_000);
}

#[test]
fn ten_fields_of_the_wrong_type_are_named_and_a_huge_number_is_no_such_field() {
    let containers = vec![json!({"image": 1}); 25];
    let job = json!({"kind": "TFJob", "spec": {"tfReplicaSpecs": {"PS": {"template": {"spec": {"containers": containers}}}}}});
    assert_eq!(causes(&Request::create(&job).admit(Stage::Validate)).len(), 10);

    let models = json!([{"ranges": [{"max": "HUGE"}]}]);
    let cluster =
        json!({"kind": "Cluster", "metadata": {"name": "a"}, "spec": {"syncMode": "Push", "resourceModels": models}});
    let body = Request::create(&cluster).body().to_string().replace("\"HUGE\"", "100000000000000000000");
    let verdict = kind_of(&cluster).read(body.as_bytes()).unwrap().admit(Stage::Validate, &Settings::default(), &Hub);
    assert_eq!(verdict.unwrap().refusal, None);
}

#[test]
fn a_review_past_the_limit_on_memory_is_refused_and_spoils_no_later_one() {
    let job = |field: &str, count| {
        let role = json!({"template": {"spec": {field: vec![json!({}); count]}}});
        json!({"kind": "TFJob", "spec": {"tfReplicaSpecs": {"PS": role}}})
    };
    let is_too_large = |request: Request| matches!(request.admit(Stage::Validate).refusal, Some(Refusal::BadRequest(reason)) if reason.contains("20 MiB"));
    let huge = job("containers", 200_000);
    assert!(is_too_large(Request::create(&huge)));
    assert!(is_too_large(Request::create(&merged(&huge, &json!({"metadata": {"name": 1}})))));
    assert!(!is_too_large(Request::create(&job("containers", 10_000))));
    assert!(!is_too_large(Request::create(&job("imagePullSecrets", 200_000))));
    let jobs = json!({"template": {"spec": {"replicatedJobs": vec![Value::Null; 100_000]}}});
    assert!(is_too_large(Request::create(&json!({"kind": "TrainingRuntime", "spec": jobs}))));
    let deleted = merged(&huge, &json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    assert_eq!(Request { old: Some(&deleted), ..Request::create(&deleted) }.admit(Stage::Validate).refusal, None);
}
