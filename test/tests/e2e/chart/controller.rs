//! The controller manager, as the chart installs it and under the chart's RBAC.

use std::{fs, process::Command};

use hyperfed_e2e::{becomes, eventually, plane::Plane, process::hyperfed, repository};
use serde_json::json;

use super::{
    CONTROLLER, NAMESPACE,
    lifecycle::{Cluster, UNPRIVILEGED, on_a_new_cluster},
};

const TYPE_STATES: &str = "get federatedtypeconfigs -o jsonpath={.items[*].status.propagationController}";

/// Waits until there are just the ten default type configs, and all of them run.
pub(super) fn await_default_types(cluster: &Cluster) {
    becomes(["Running"; 10].join(" "), || cluster.kubectl(TYPE_STATES));
}

fn join(hub: &Plane, member: &Plane, name: &str) {
    let config = json!(hub.as_context("hub").merge(member.as_context(name)).unwrap());
    let file = hub.folder().join("both.kubeconfig");
    fs::write(&file, config.to_string()).unwrap();
    let file = file.to_str().unwrap();
    hyperfed(&["kubefedctl", "join", name, "--kubeconfig", file, "--kubefed-namespace", NAMESPACE]).success();
}

#[test]
fn the_default_types_run_at_the_first_try_and_an_object_propagates() {
    on_a_new_cluster(|cluster| {
        let (hub, member) = (&cluster.plane.api, Plane::member(0));
        cluster.helm(&format!("install CHART {UNPRIVILEGED} {CONTROLLER}"));
        await_default_types(cluster);

        join(cluster.plane, member, "member-1");
        let example = |verb: &str, name: &str| {
            let mut command = Command::new("kubectl");
            command.args([verb, "--filename"]).arg(repository("docs/examples/federation").join(name));
            cluster.run(command);
        };
        example("create", "namespace.yaml");
        example("create", "greeting.yaml");
        let copy = || member.api.get("/api/v1/namespaces/demo/configmaps/greeting");
        assert_eq!(eventually("the copy", || copy().result())["data"], json!({"text": "bonjour"}));

        // The controller gets by without the rights to these, so only their absence would show it.
        let first = |path: &str| hub.get(path).ok()["items"][0].clone();
        let clusters = |path| first(path)["status"].to_string().contains("member-1");
        becomes(true, || clusters("/apis/types.kubefed.io/v1beta1/namespaces/demo/federatedconfigmaps"));
        becomes(true, || clusters("/apis/core.kubefed.io/v1alpha1/namespaces/demo/propagatedversions"));
        becomes(true, || first("/api/v1/namespaces/demo/events").is_object());
        becomes(true, || first("/apis/core.kubefed.io/v1beta1/kubefedconfigs")["spec"]["scope"] == "Cluster");
        cluster.kubectl("get lease kubefed-controller-manager");

        // The hub lacks the job kinds' CRDs, and needs none.
        cluster.helm("upgrade CHART --reuse-values --set=controllerManager.federateJobs=true");
        becomes(["Running"; 17].join(" "), || cluster.kubectl(TYPE_STATES));
        example("create", "pytorchjob.yaml");
        let job = || member.api.get("/apis/kubeflow.org/v1/namespaces/demo/pytorchjobs/finetune").result();
        assert_eq!(eventually("the job", job)["spec"]["pytorchReplicaSpecs"]["Worker"]["replicas"], 3);
        example("delete", "pytorchjob.yaml");

        example("delete", "greeting.yaml");
        assert_eq!(copy().code, 404);
        assert_eq!(cluster.report.troubles(), [""; 0]);
    });
}
