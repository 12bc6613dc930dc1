//! Turning an object into a federated one. Its body stays JSON, so that fields of any type pass through.

use hyperfed_apis::type_config::ApiResource;
use hyperfed_federation::labels::MANAGED;
use hyperfed_jobs::{descriptor::PodSets, kinds, kueue::RUNTIME_PATCH_MANAGER};
use kube::{
    ResourceExt,
    api::{DynamicObject, ObjectMeta, TypeMeta},
};
use serde_json::{Value, json};

use super::access::TOKEN_TYPE;

const JOB_LABELS: [&str; 4] =
    ["controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"];

/// An object of `federated` that places `object`, of the type `target`, in every cluster.
pub(super) fn federate(target: &ApiResource, federated: &ApiResource, object: DynamicObject) -> DynamicObject {
    let (name, kind) = (object.name_any(), (target.group.as_str(), target.kind.as_str()));
    let namespace = if kind == ("", "Namespace") { Some(name.clone()) } else { object.namespace() };
    let spec = json!({"template": template(kind, object), "placement": {"clusterSelector": {"matchLabels": {}}}});
    new_object(federated, namespace, &name, spec)
}

pub(super) fn new_object(resource: &ApiResource, namespace: Option<String>, name: &str, spec: Value) -> DynamicObject {
    let api_version = format!("{}/{}", resource.group, resource.version);
    DynamicObject {
        types: Some(TypeMeta { api_version, kind: resource.kind.clone() }),
        metadata: ObjectMeta { name: Some(name.to_owned()), namespace, ..ObjectMeta::default() },
        data: json!({"spec": spec}),
    }
}

/// The object without the fields that its cluster assigned, which another cluster would refuse or must assign itself.
fn template(group_and_kind: (&str, &str), object: DynamicObject) -> Value {
    let (mut body, mut labels) = (object.data, object.metadata.labels.unwrap_or_default());
    remove(&mut body, "", &["status"]);
    labels.remove(MANAGED);
    match group_and_kind {
        ("", "Namespace") => {
            remove(&mut body, "/spec", &["finalizers"]);
            labels.remove("kubernetes.io/metadata.name");
        }
        ("", "PersistentVolume") => remove(&mut body, "/spec", &["claimRef"]),
        ("", "PersistentVolumeClaim") => remove(&mut body, "/spec", &["volumeName"]),
        ("", "Pod") => strip_pod(&mut body),
        ("", "Secret") if is(&body, "/type", TOKEN_TYPE) => remove(&mut body, "", &["data"]),
        ("", "Service") => strip_service(&mut body),
        ("", "ServiceAccount") => remove(&mut body, "", &["secrets"]),
        ("batch", "Job") if !is(&body, "/spec/manualSelector", true) => {
            remove(&mut body, "/spec", &["selector"]);
            remove(&mut body, "/spec/template/metadata/labels", &JOB_LABELS);
            labels.retain(|key, _| !JOB_LABELS.contains(&key.as_str()));
        }
        ("rbac.authorization.k8s.io", "ClusterRole") if body.get("aggregationRule").is_some() => {
            remove(&mut body, "", &["rules"]);
        }
        (group, kind) if kinds::find(group, kind).is_some_and(|job| job.pod_sets == PodSets::Runtime) => {
            strip_runtime_patches(&mut body);
        }
        _ => {}
    }
    if let Some(fields) = body.as_object_mut().filter(|_| !labels.is_empty()) {
        fields.insert("metadata".to_owned(), json!({"labels": labels}));
    }
    body
}

fn strip_service(service: &mut Value) {
    if is(service, "/spec/clusterIP", "None") || is(service, "/spec/clusterIPs/0", "None") {
        // Keep `None`: it makes the Service headless, and is not an assigned address.
        remove(service, "/spec", &["ipFamilies"]);
    } else {
        remove(service, "/spec", &["clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort"]);
    }
    for port in list(service, "/spec/ports").into_iter().flatten() {
        remove(port, "", &["nodePort"]);
    }
}

/// The member's Kueue adds its own patch, and a second one with that manager would be refused.
fn strip_runtime_patches(job: &mut Value) {
    if let Some(patches) = list(job, "/spec/runtimePatches") {
        patches.retain(|patch| !is(patch, "/manager", RUNTIME_PATCH_MANAGER));
        patches.iter_mut().for_each(|patch| remove(patch, "", &["time"]));
    }
}

fn strip_pod(pod: &mut Value) {
    let drop_injected = |holder: &mut Value, pointer| {
        let name_of = |item: &Value| item.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        if let Some(items) = list(holder, pointer) {
            items.retain(|item| !name_of(item).starts_with("kube-api-access-"));
        }
    };
    remove(pod, "/spec", &["nodeName", "ephemeralContainers"]);
    drop_injected(pod, "/spec/volumes");
    for containers in ["/spec/containers", "/spec/initContainers"] {
        for container in list(pod, containers).into_iter().flatten() {
            drop_injected(container, "/volumeMounts");
        }
    }
}

fn is<T>(body: &Value, pointer: &str, expected: T) -> bool
where
    Value: PartialEq<T>,
{
    body.pointer(pointer).is_some_and(|value| *value == expected)
}

fn list<'a>(body: &'a mut Value, pointer: &str) -> Option<&'a mut Vec<Value>> {
    body.pointer_mut(pointer)?.as_array_mut()
}

fn remove(body: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(fields) = body.pointer_mut(pointer).and_then(Value::as_object_mut) {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_keeps_only_what_every_cluster_can_take() {
        for (kind, object, expected) in [
            (
                "ConfigMap",
                "{apiVersion: v1, kind: ConfigMap, status: {}, data: {a: b},
                  metadata: {name: c, annotations: {d: e}, labels: {f: g, kubefed.io/managed: 'true'}}}",
                "{data: {a: b}, metadata: {labels: {f: g}}}",
            ),
            (
                "Namespace",
                "{metadata: {labels: {kubernetes.io/metadata.name: a}}, spec: {finalizers: [kubernetes]}}",
                "{spec: {}}",
            ),
            (
                "Service",
                "{spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4], healthCheckNodePort: 1,
                  ports: [{port: 80, nodePort: 30080}]}}",
                "{spec: {ports: [{port: 80}]}}",
            ),
            ("Service", "{spec: {clusterIP: None, ipFamilies: [IPv4, IPv6]}}", "{spec: {clusterIP: None}}"),
            ("Service", "{spec: {ports: [7]}}", "{spec: {ports: [7]}}"),
            ("example.com/Service", "{spec: {clusterIP: a}}", "{spec: {clusterIP: a}}"),
            (
                "batch/Job",
                "{metadata: {labels: {job-name: a}},
                  spec: {selector: {}, template: {metadata: {labels: {controller-uid: b, c: d}}}}}",
                "{spec: {template: {metadata: {labels: {c: d}}}}}",
            ),
            (
                "batch/Job",
                "{spec: {manualSelector: true, selector: {}}}",
                "{spec: {manualSelector: true, selector: {}}}",
            ),
            (
                "Pod",
                "{spec: {nodeName: a, volumes: [{name: b}, {name: kube-api-access-c}],
                  containers: [{volumeMounts: [{name: kube-api-access-c}]}]}}",
                "{spec: {volumes: [{name: b}], containers: [{volumeMounts: []}]}}",
            ),
            (
                "trainer.kubeflow.org/TrainJob",
                "{spec: {runtimePatches: [{manager: a.io/b, time: c}, {manager: kueue.x-k8s.io/manager}]}}",
                "{spec: {runtimePatches: [{manager: a.io/b}]}}",
            ),
            ("PersistentVolumeClaim", "{spec: {volumeName: a}}", "{spec: {}}"),
            ("PersistentVolume", "{spec: {claimRef: {}}}", "{spec: {}}"),
            ("ServiceAccount", "{secrets: [{name: a}]}", "{}"),
            ("Secret", "{type: Opaque, data: {}}", "{type: Opaque, data: {}}"),
            ("Secret", &format!("{{type: {TOKEN_TYPE}, data: {{}}}}"), &format!("{{type: {TOKEN_TYPE}}}")),
            ("rbac.authorization.k8s.io/ClusterRole", "{aggregationRule: {}, rules: []}", "{aggregationRule: {}}"),
        ] {
            let parse = |yaml: &str| serde_saphyr::from_str::<Value>(yaml).unwrap();
            let object = serde_json::from_value(parse(object)).unwrap();
            assert_eq!(template(kind.split_once('/').unwrap_or(("", kind)), object), parse(expected), "{kind}");
        }
    }
}
