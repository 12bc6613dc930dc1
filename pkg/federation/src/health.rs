//! Whether a copy is healthy, by the conventions of kstatus, which `kubectl wait`, Flux and kpt share.

use hyperfed_apis::type_config::ApiResource;
use hyperfed_jobs::status::find_condition;
use kube::core::DynamicObject;
use serde_json::Value;

use crate::json::get;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Health {
    #[default]
    Healthy,
    InProgress(String),
    /// It will not become healthy by itself.
    Failed(String),
}

/// The pods that a workload should have, and those that are ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Replicas {
    pub(crate) wanted: i64,
    pub(crate) ready: i64,
}

/// A copy's `spec` and `status`.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a Value);

pub(crate) fn replicas(target: &ApiResource, copy: &DynamicObject) -> Option<Replicas> {
    let fields = Fields(&copy.data);
    match (&*target.group, &*target.kind) {
        ("apps", "DaemonSet") => {
            Some(Replicas { wanted: fields.count("desiredNumberScheduled"), ready: fields.count("numberReady") })
        }
        ("apps", "Deployment" | "ReplicaSet" | "StatefulSet") => {
            Some(Replicas { wanted: fields.wanted(), ready: fields.count("readyReplicas") })
        }
        _ => None,
    }
}

pub(crate) fn health(target: &ApiResource, copy: &DynamicObject) -> Health {
    check(target, copy).err().unwrap_or_default()
}

fn check(target: &ApiResource, copy: &DynamicObject) -> Result<(), Health> {
    let fields = Fields(&copy.data);
    let observed = get(fields.0, &["status", "observedGeneration"]).and_then(Value::as_i64);
    let is_behind = observed.zip(copy.metadata.generation).is_some_and(|(observed, current)| observed != current);
    require(copy.metadata.deletion_timestamp.is_none(), "it is being deleted")?;
    require(!is_behind, "its controller has not seen the latest change")?;
    require(fields.is("Reconciling") != Some(true), &fields.explain("Reconciling"))?;
    if fields.is("Stalled") == Some(true) {
        return Err(Health::Failed(fields.explain("Stalled")));
    }
    let wanted = fields.wanted();
    match (&*target.group, &*target.kind) {
        ("apps", "Deployment") => deployment(fields),
        ("apps", "StatefulSet") => stateful_set(fields),
        ("apps", "DaemonSet") => {
            require(observed.is_some(), "its controller has not seen it yet")?;
            let counts =
                [("numberReady", "ready"), ("updatedNumberScheduled", "updated"), ("numberAvailable", "available")];
            fields.reach(fields.count("desiredNumberScheduled"), &counts)
        }
        ("apps", "ReplicaSet") => {
            require(fields.is("ReplicaFailure") != Some(true), &fields.explain("ReplicaFailure"))?;
            fields.reach(wanted, &[("readyReplicas", "ready"), ("availableReplicas", "available")])?;
            fields.no_extra_pods()
        }
        ("", "Pod") => pod(fields),
        ("", "PersistentVolumeClaim") => require(fields.text("/status/phase") == "Bound", "it is not bound"),
        ("", "Service") if fields.text("/spec/type") == "LoadBalancer" => {
            require(!fields.text("/spec/clusterIP").is_empty(), "it has no cluster IP")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") if fields.is("NamesAccepted") == Some(false) => {
            Err(Health::Failed(fields.explain("NamesAccepted")))
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            require(fields.is("Established") == Some(true), "it is not established")
        }
        _ => require(fields.is("Ready") != Some(false), &fields.explain("Ready")),
    }
}

fn deployment(fields: Fields) -> Result<(), Health> {
    let progress = find_condition(fields.0, "Progressing").and_then(|it| it.get("reason")?.as_str());
    if progress == Some("ProgressDeadlineExceeded") {
        return Err(Health::Failed(fields.explain("Progressing")));
    }
    require(fields.is("ReplicaFailure") != Some(true), &fields.explain("ReplicaFailure"))?;
    let counts = [("readyReplicas", "ready"), ("updatedReplicas", "updated"), ("availableReplicas", "available")];
    fields.reach(fields.wanted(), &counts)?;
    fields.no_extra_pods()?;
    // With no deadline, the controller does not report progress.
    let deadline = get(fields.0, &["spec", "progressDeadlineSeconds"]).and_then(Value::as_i64);
    let has_rolled_out =
        progress == Some("NewReplicaSetAvailable") || deadline.is_none_or(|it| it == i64::from(i32::MAX));
    require(has_rolled_out && fields.is("Available") == Some(true), "its rollout has not finished")
}

fn stateful_set(fields: Fields) -> Result<(), Health> {
    if fields.text("/spec/updateStrategy/type") == "OnDelete" {
        return Ok(());
    }
    fields.reach(fields.wanted(), &[("readyReplicas", "ready")])?;
    fields.no_extra_pods()?;
    match get(fields.0, &["spec", "updateStrategy", "rollingUpdate", "partition"]).and_then(Value::as_i64) {
        Some(partition) => fields.reach(fields.wanted().saturating_sub(partition), &[("updatedReplicas", "updated")]),
        None => {
            let is_current = fields.text("/status/currentRevision") == fields.text("/status/updateRevision");
            require(is_current, "its rollout has not finished")
        }
    }
}

fn pod(fields: Fields) -> Result<(), Health> {
    let mut containers =
        get(fields.0, &["status", "containerStatuses"]).and_then(Value::as_array).into_iter().flatten();
    if matches!(fields.text("/status/phase"), "Succeeded" | "Failed") || fields.is("Ready") == Some(true) {
        Ok(())
    } else if containers.any(|each| Fields(each).text("/state/waiting/reason") == "CrashLoopBackOff") {
        Err(Health::Failed("a container keeps crashing".to_owned()))
    } else {
        require(false, "it is not ready")
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Health> {
    if holds { Ok(()) } else { Err(Health::InProgress(otherwise.to_owned())) }
}

impl<'a> Fields<'a> {
    fn text(self, pointer: &str) -> &'a str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn wanted(self) -> i64 {
        get(self.0, &["spec", "replicas"]).and_then(Value::as_i64).unwrap_or(1)
    }

    fn count(self, key: &str) -> i64 {
        self.0.get("status").and_then(|status| status.get(key)?.as_i64()).unwrap_or(0)
    }

    /// Whether the condition is True; `None` if there is none.
    fn is(self, type_: &str) -> Option<bool> {
        find_condition(self.0, type_).map(|condition| Self(condition).text("/status") == "True")
    }

    fn explain(self, type_: &str) -> String {
        let Some(condition) = find_condition(self.0, type_).map(Self) else { return String::new() };
        let words = ["/message", "/reason"].into_iter().map(|key| condition.text(key)).find(|text| !text.is_empty());
        words.map_or_else(|| format!("its condition {type_} is {}", condition.text("/status")), str::to_owned)
    }

    /// `counts` has keys in the status, each with the word for what it counts.
    fn reach(self, wanted: i64, counts: &[(&str, &str)]) -> Result<(), Health> {
        let short = counts.iter().map(|(key, word)| (self.count(key), word)).find(|(count, _)| *count < wanted);
        short.map_or(Ok(()), |(count, word)| require(false, &format!("{count} of {wanted} pods are {word}")))
    }

    fn no_extra_pods(self) -> Result<(), Health> {
        require(self.count("replicas") <= self.wanted(), "some old pods have not ended")
    }
}

#[cfg(test)]
mod tests {
    use hyperfed_apis::Scope;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_is_read_as_kstatus_reads_it() {
        let condition = |type_, status, reason| json!({"type": type_, "status": status, "reason": reason});
        let with = |conditions: &[Value]| json!({"conditions": conditions});
        let rolled_out =
            [condition("Available", "True", ""), condition("Progressing", "True", "NewReplicaSetAvailable")];
        let pods = |all, ready, updated| {
            json!({
                "observedGeneration": 2, "replicas": all, "readyReplicas": ready, "availableReplicas": ready,
                "updatedReplicas": updated, "conditions": rolled_out,
            })
        };
        let (two, none) = (json!({"replicas": 2, "progressDeadlineSeconds": 600}), json!({}));
        let partitioned = json!({"replicas": 2, "updateStrategy": {"rollingUpdate": {"partition": 1}}});
        let stuck = with(&[condition("Progressing", "False", "ProgressDeadlineExceeded")]);
        let crashing = json!({"containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
        for (kind, spec, status, expected) in [
            ("apps/Deployment", &two, json!({}), "0 of 2 pods are ready"),
            ("apps/Deployment", &two, pods(2, 2, 2), ""),
            ("apps/Deployment", &two, pods(3, 2, 1), "1 of 2 pods are updated"),
            ("apps/Deployment", &two, pods(3, 2, 2), "some old pods have not ended"),
            (
                "apps/Deployment",
                &two,
                json!({"observedGeneration": 1}),
                "its controller has not seen the latest change",
            ),
            ("apps/Deployment", &two, stuck, "failed: ProgressDeadlineExceeded"),
            ("apps/Deployment", &json!({"replicas": 0}), json!({}), "its rollout has not finished"),
            ("apps/StatefulSet", &partitioned, pods(2, 2, 1), ""),
            ("apps/StatefulSet", &partitioned, pods(2, 2, 0), "0 of 1 pods are updated"),
            ("apps/StatefulSet", &json!({"updateStrategy": {"type": "OnDelete"}}), json!({}), ""),
            ("apps/ReplicaSet", &two, pods(2, 1, 0), "1 of 2 pods are ready"),
            ("apps/DaemonSet", &none, json!({}), "its controller has not seen it yet"),
            ("apps/DaemonSet", &none, json!({"observedGeneration": 2, "desiredNumberScheduled": 0}), ""),
            ("/Pod", &none, json!({"phase": "Succeeded"}), ""),
            ("/Pod", &none, crashing, "failed: a container keeps crashing"),
            ("/PersistentVolumeClaim", &none, json!({"phase": "Pending"}), "it is not bound"),
            ("/ConfigMap", &none, Value::Null, ""),
            ("a.io/Deployment", &two, json!({"conditions": "odd"}), ""),
            ("a.io/Thing", &none, with(&[condition("Ready", "Unknown", "")]), "its condition Ready is Unknown"),
            ("a.io/Thing", &none, with(&[condition("Reconciling", "True", "Copying")]), "Copying"),
            ("a.io/Thing", &none, with(&[condition("Stalled", "True", "NoDisk")]), "failed: NoDisk"),
        ] {
            let (group, name) = kind.split_once('/').unwrap();
            let [group, version, name, plural_name] = [group, "v1", name, ""].map(str::to_owned);
            let target = ApiResource { group, version, kind: name, plural_name, scope: Scope::Namespaced };
            let copy = json!({"metadata": {"generation": 2}, "spec": spec, "status": status});
            let actual = match health(&target, &serde_json::from_value(copy).unwrap()) {
                Health::Healthy => String::new(),
                Health::InProgress(message) => message,
                Health::Failed(message) => format!("failed: {message}"),
            };
            assert_eq!(actual, expected, "{kind} {status}");
        }
    }
}
