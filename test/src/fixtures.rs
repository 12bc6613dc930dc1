//! Objects for tests to start from.

use std::{collections::BTreeMap, sync::LazyLock};

use hyperfed_validation::{KINDS, Kind};
use serde::Deserialize;
use serde_json::{Value, json};

/// An entry of `test/fixtures/kinds.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub good: Value,
    #[serde(rename = "break")]
    pub breakage: Value,
    pub field: String,
    pub status: Option<Box<Fixture>>,
    pub default: Option<Defaulted>,
}

#[derive(Deserialize)]
pub struct Defaulted {
    pub pointer: String,
    pub value: Value,
}

pub fn fixture(kind: &str) -> &'static Fixture {
    static ALL: LazyLock<BTreeMap<String, Fixture>> =
        LazyLock::new(|| serde_saphyr::from_str(include_str!("../fixtures/kinds.yaml")).unwrap());
    ALL.get(kind).unwrap_or_else(|| panic!("add {kind} to test/fixtures/kinds.yaml"))
}

pub fn kind(name: &str) -> &'static Kind {
    KINDS.iter().find(|kind| kind.kind == name).unwrap()
}

/// A valid object of a guarded kind. A job names the queue `research`.
pub fn good(kind_name: &str, namespace: &str) -> Value {
    let kind = kind(kind_name);
    let metadata = json!({"namespace": kind.namespaced.then_some(namespace)});
    merged(&fixture(kind_name).good, &json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata}))
}

pub fn broken(kind: &str, namespace: &str) -> Value {
    merged(&good(kind, namespace), &fixture(kind).breakage)
}

/// The object after a JSON merge patch.
pub fn merged(object: &Value, patch: &Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, patch);
    object
}

pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_str_multiple(yaml).unwrap()
}

/// The review of a CREATE.
pub fn review(object: &Value) -> Value {
    let kind = kind(object["kind"].as_str().unwrap());
    let gvk = json!({"group": kind.group(), "version": kind.version(), "kind": kind.kind});
    let request = json!({"uid": "review-1", "kind": gvk, "operation": "CREATE", "object": object});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}
