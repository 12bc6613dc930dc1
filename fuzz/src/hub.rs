//! What the targets that send reviews share: good objects, a cluster, and the promises of every verdict.

use std::{collections::BTreeMap, sync::LazyLock};

use hyperfed_apis::{federated_type::default_configs, selector::Labels, type_config::ApiResource};
use hyperfed_validation::{Facts, Kind, Lookup, Refusal, Review, Settings, Stage, Verdict};
use serde_json::{Value, json};

pub(crate) const NAMESPACE: &str = "team";
pub(crate) const MEMBERS: [&str; 2] = ["oslo", "lima"];

/// Every type that can be federated without `kubefedctl enable`.
pub(crate) static TARGETS: LazyLock<Vec<ApiResource>> = LazyLock::new(|| {
    default_configs()
        .into_iter()
        .chain(hyperfed_jobs::federated::type_configs())
        .map(|each| each.spec.target_type)
        .collect()
});

/// The end-to-end tests' objects, so that a new kind is fuzzed as soon as it has one.
static FIXTURES: LazyLock<Value> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../../test/fixtures/kinds.yaml")).unwrap());

/// A valid object of a guarded kind, and a stand-in for any other.
pub(crate) fn good(kind: &str) -> Value {
    let stand_in = || json!({"metadata": {"name": "job"}, "spec": {"ports": [{"port": 80}]}});
    FIXTURES.get(kind).map_or_else(stand_in, |fixture| fixture["good"].clone())
}

pub(crate) fn federated(template: Value) -> Value {
    let spec = json!({"template": template, "placement": {"clusterSelector": {}}});
    json!({"metadata": {"name": "job", "namespace": NAMESPACE}, "spec": spec})
}

/// The item with this name. Any other text picks one too, so that a mutation reaches them all.
pub(crate) fn pick<'a, T>(items: &'a [T], text: &str, name: impl Fn(&T) -> &str) -> &'a T {
    let any = &items[text.bytes().map(usize::from).sum::<usize>() % items.len()];
    items.iter().find(|item| name(item) == text).unwrap_or(any)
}

/// JSON, or else a string.
pub(crate) fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// The body of a review. `name` differs from the kind's own for a federated kind.
pub(crate) fn body(kind: &Kind, name: &str, new: &Value, old: Option<&Value>, subresource: &str) -> Vec<u8> {
    let request = json!({
        "uid": "1", "namespace": NAMESPACE, "object": new, "oldObject": old, "subResource": subresource,
        "kind": {"group": kind.group(), "version": kind.version(), "kind": name},
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string().into()
}

pub(crate) fn validate(kind: &'static Kind, name: &str, object: &Value) -> Verdict {
    admit(&kind.read(&body(kind, name, object, None, "")).unwrap(), Stage::Validate)
}

/// Whether the rules read the whole object, and every finding is listed.
pub(crate) fn is_complete(verdict: &Verdict) -> bool {
    matches!(verdict.refusal, None | Some(Refusal::Invalid(_)))
        && verdict.findings.len() == verdict.totals.denials + verdict.totals.warnings
}

/// Admits a review, and asserts what must hold for every verdict.
pub(crate) fn admit(review: &Review, stage: Stage) -> Verdict {
    let mut settings = Settings::default();
    settings.manage_jobs_without_queue_name = review.name().len() % 2 == 1;
    let verdict = review.admit(stage, &settings, &Hub).unwrap();
    assert!(verdict.patch.is_empty() || (stage == Stage::Mutate && verdict.refusal.is_none()));
    if let Some(Refusal::Invalid(causes)) = &verdict.refusal {
        assert!((1..=100).contains(&causes.listed.len()));
        assert!(causes.listed.iter().all(|cause| !cause.field.is_empty() && !cause.message.is_empty()), "{causes:?}");
    }

    settings.warn_only = true;
    let lenient = review.admit(stage, &settings, &Hub).unwrap();
    assert!(matches!(lenient.refusal, None | Some(Refusal::BadRequest(_))));
    if stage == Stage::Validate {
        assert_eq!(lenient.waived.or(lenient.refusal), verdict.refusal);
    }
    // An API server drops such a warning.
    assert!(!lenient.warnings.concat().contains(char::is_control), "{:?}", lenient.warnings);
    verdict
}

struct Hub;

impl Facts for Hub {
    fn local_queue(&self, _: &str, name: &str) -> Lookup<Option<String>> {
        Ok(["default", "research"].contains(&name).then(|| name.to_owned()))
    }

    fn admission_checks(&self, cluster_queue: &str) -> Lookup<Vec<String>> {
        Ok(vec![cluster_queue.to_owned()])
    }

    fn check_controller(&self, check: &str) -> Lookup<Option<String>> {
        Ok((check == "research").then(|| "kueue.x-k8s.io/multikueue".to_owned()))
    }

    fn target_type(&self, _: &str, kind: &str) -> Lookup<Option<ApiResource>> {
        Ok(TARGETS.iter().find(|target| kind.strip_prefix("Federated") == Some(&target.kind)).cloned())
    }

    fn members(&self) -> Option<BTreeMap<String, Labels>> {
        Some(MEMBERS.map(|name| (name.to_owned(), Labels::from([("city".to_owned(), name.to_owned())]))).into())
    }
}
