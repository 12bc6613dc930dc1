//! Which pods belong to a job, and which of their containers have a log.

use hyperfed_jobs::descriptor::{JobDescriptor, PodSets};
use k8s_openapi::{api::core::v1::PodStatus, apimachinery::pkg::apis::meta::v1::LabelSelector};
use kube::{
    ResourceExt,
    api::DynamicObject,
    core::{Object, Selector},
};
use serde::Deserialize;
use serde_json::Value;

const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

/// A pod with only the names of its containers. The code that reads a whole `spec` would add 400 KB to the binary.
pub(super) type ListedPod = Object<PodOutline, PodStatus>;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct PodOutline {
    #[serde(default)]
    containers: Vec<Named>,
}

#[derive(Clone, Debug, Deserialize)]
struct Named {
    name: String,
}

/// One run of a container. After a restart it is another, with a log of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Container {
    pub(super) pod: String,
    pub(super) name: String,
    pod_uid: Option<String>,
    restart_count: i32,
}

/// The label selectors of a job's pods, from the labels that its operator sets. `copy` is the job in the member.
pub(super) fn selectors(kind: &JobDescriptor, name: &str, copy: Option<&DynamicObject>) -> Vec<String> {
    let field = |pointer| copy.and_then(|copy| copy.data.pointer(pointer));
    let (of_batch_job, of_ray_cluster) =
        (format!("batch.kubernetes.io/job-name={name}"), |cluster: &str| format!("ray.io/cluster={cluster}"));
    match kind.pod_sets {
        PodSets::ReplicaSpecs { .. } => {
            // The training operator has a controller for each kind. MPIJob has an operator of its own.
            let operator = match kind.controller.rsplit('/').next() {
                Some("training-operator") | None => format!("{}-controller", kind.names.kind.to_lowercase()),
                Some(own) => own.to_owned(),
            };
            vec![format!("training.kubeflow.org/job-name={name},training.kubeflow.org/operator-name={operator}")]
        }
        PodSets::Template => {
            // With `manualSelector`, the pods lack the usual label.
            let own = field("/spec/selector").and_then(|selector| LabelSelector::deserialize(selector).ok());
            let own = own.and_then(|selector| Selector::try_from(selector).ok()).filter(|it| !it.selects_all());
            vec![own.map_or(of_batch_job, |selector| selector.to_string())]
        }
        PodSets::Components => vec![format!("workload.codeflare.dev/appwrapper={name}")],
        // A runtime makes a JobSet with the job's name.
        PodSets::ReplicatedJobs | PodSets::Runtime => vec![format!("jobset.sigs.k8s.io/jobset-name={name}")],
        PodSets::RayGroups { has_submitter: false, .. } => vec![of_ray_cluster(name)],
        // The submitter is a batch Job with the job's name. A cluster that the job only selects runs other jobs too.
        PodSets::RayGroups { has_submitter: true, .. } => {
            let is_shared = field("/spec/clusterSelector").and_then(Value::as_object).is_some_and(|it| !it.is_empty());
            let cluster = field("/status/rayClusterName").and_then(Value::as_str);
            let own = cluster.filter(|cluster| !is_shared && !cluster.is_empty());
            [of_batch_job].into_iter().chain(own.map(of_ray_cluster)).collect()
        }
    }
}

/// The named container or else the pod's default one, and whether it is running. `None` if it has never started.
pub(super) fn started_container(pod: &ListedPod, named: Option<&str>) -> Option<(Container, bool)> {
    let status = pod.status.as_ref()?;
    let find = |name: &str| {
        let lists = [&status.container_statuses, &status.init_container_statuses];
        lists.into_iter().flatten().flatten().find(|each| each.name == name)
    };
    let container = match named {
        Some(name) => find(name)?,
        None => {
            let annotated = pod.annotations().get(DEFAULT_CONTAINER).and_then(|name| find(name));
            annotated.or_else(|| find(&pod.spec.containers.first()?.name))?
        }
    };
    let is_running = container.state.as_ref().is_some_and(|state| state.running.is_some());
    let has_run = [&container.state, &container.last_state].into_iter().flatten().any(|it| it.terminated.is_some());
    let (name, restart_count) = (container.name.clone(), container.restart_count);
    (is_running || has_run)
        .then(|| (Container { pod: pod.name_any(), name, pod_uid: pod.uid(), restart_count }, is_running))
}

#[cfg(test)]
mod tests {
    use hyperfed_jobs::kinds::*;

    use super::*;

    fn parse<T: serde::de::DeserializeOwned>(yaml: &str) -> T {
        serde_json::from_value(serde_saphyr::from_str(yaml).unwrap()).unwrap()
    }

    #[test]
    fn each_kind_has_its_operators_labels() {
        let kubeflow = |by: &str| format!("training.kubeflow.org/job-name=a,training.kubeflow.org/operator-name={by}");
        for (kind, copy, expected) in [
            (&PYTORCH_JOB, "{}", &*kubeflow("pytorchjob-controller")),
            (&XGBOOST_JOB, "{}", &kubeflow("xgboostjob-controller")),
            (&MPI_JOB, "{}", &kubeflow("mpi-operator")),
            (&APP_WRAPPER, "{}", "workload.codeflare.dev/appwrapper=a"),
            (&BATCH_JOB, "{spec: {selector: {}}}", "batch.kubernetes.io/job-name=a"),
            (&BATCH_JOB, "{spec: {selector: {matchLabels: {b: c}}}}", "b=c"),
            (&JOB_SET, "{}", "jobset.sigs.k8s.io/jobset-name=a"),
            (&TRAIN_JOB, "{}", "jobset.sigs.k8s.io/jobset-name=a"),
            (&RAY_CLUSTER, "{}", "ray.io/cluster=a"),
            (&RAY_JOB, "{status: {rayClusterName: b}}", "batch.kubernetes.io/job-name=a ray.io/cluster=b"),
            (
                &RAY_JOB,
                "{spec: {clusterSelector: {c: b}}, status: {rayClusterName: b}}",
                "batch.kubernetes.io/job-name=a",
            ),
        ] {
            assert_eq!(selectors(kind, "a", Some(&parse(copy))).join(" "), expected);
        }
    }

    #[test]
    fn a_container_has_a_log_once_it_has_started() {
        let status = "{initContainerStatuses: [{name: init, state: {terminated: {exitCode: 0}}}], containerStatuses: [
            {name: crashing, state: {waiting: {}}, lastState: {terminated: {exitCode: 1}}},
            {name: main, state: {running: {}}}, {name: pulling, state: {waiting: {}}}]}";
        for (default, named, expected) in [
            ("absent", None, Some(("main", true))),
            ("crashing", None, Some(("crashing", false))),
            ("crashing", Some("init"), Some(("init", false))),
            ("main", Some("pulling"), None),
            ("main", Some("absent"), None),
        ] {
            let metadata = format!("{{annotations: {{{DEFAULT_CONTAINER}: {default}}}}}");
            let pod =
                parse(&format!("{{metadata: {metadata}, spec: {{containers: [{{name: main}}]}}, status: {status}}}"));
            let found = started_container(&pod, named);
            assert_eq!(found.as_ref().map(|(container, is_running)| (&*container.name, *is_running)), expected);
        }
    }
}
