//! `federate`.

use std::fs;

use hyperfed_e2e::{
    becomes,
    fixtures::{documents, merged},
    plane::Plane,
    process::hyperfed,
};
use serde_json::{Value, json};

use super::{CORE, Federation, cluster_wide};

impl Federation<'_> {
    /// Creates `original` on the hub, and then in the member from the template that `federate` makes of it.
    fn copy_through_template(&self, original: &Value) -> Value {
        self.hub.create(original).ok();
        let (kind, name) = (original["kind"].as_str().unwrap(), original["metadata"]["name"].as_str().unwrap());
        let printed = documents(&self.ctl(&format!("federate {kind} {name} -n $NS -o yaml")).success());
        self.member.create(&cluster_wide("v1", "Namespace", &self.namespace)).ok();
        let identity = self.named(original["apiVersion"].as_str().unwrap(), kind, name);
        self.member.create(&merged(&printed[0]["spec"]["template"], &identity)).ok()
    }
}

#[test]
fn a_headless_service_stays_headless() {
    let federation = Federation::new();
    let service = federation.object("v1", "Service", "peers", json!({"spec": {"clusterIP": "None"}}));
    assert_eq!(federation.copy_through_template(&service)["spec"]["clusterIP"], "None");
}

#[test]
fn a_member_accepts_a_job_and_gives_it_a_selector_of_its_own() {
    let federation = Federation::new();
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "train"}]});
    let job =
        federation.object("batch/v1", "Job", "train", json!({"spec": {"suspend": true, "template": {"spec": pod}}}));
    let copy = federation.copy_through_template(&job);
    assert_eq!(copy["spec"]["selector"]["matchLabels"]["batch.kubernetes.io/controller-uid"], copy["metadata"]["uid"]);
}

#[test]
fn contents_leave_out_what_is_owned_generated_or_skipped() {
    let federation = Federation::new();
    let (hub, space) = (federation.hub, Plane::shared().new_namespace(&json!({})));
    let inside =
        |kind: &str, name: &str| federation.object("v1", kind, name, json!({"metadata": {"namespace": space}}));
    let settings = hub.create(&inside("ConfigMap", "settings")).ok();
    let owner =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": settings["metadata"]["uid"]});
    hub.create(&merged(&inside("ConfigMap", "owned"), &json!({"metadata": {"ownerReferences": [owner]}}))).ok();
    hub.create(&inside("Secret", "private")).ok();
    for generated in [inside("ConfigMap", "kube-root-ca.crt"), inside("ServiceAccount", "default")] {
        becomes(200, || hub.reread(&generated).code);
    }
    for target in ["namespaces", "configmaps"] {
        federation.ctl(&format!("enable {target} --federated-group $GROUP")).success();
    }
    let federated = || {
        ["federatednamespaces", "federatedconfigmaps"].map(|plural| {
            let list = hub.get(&format!("/apis/{}/v1beta1/namespaces/{space}/{plural}", federation.group())).ok();
            list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].clone()).collect::<Value>()
        })
    };

    let command = format!("federate ns {space} -c");
    federation.ctl(&command).assert_fails_with("not enabled: secrets;");
    federation.ctl(&format!("{command} -s secrts")).assert_fails_with("cannot skip");
    assert!(federation.steps(&format!("{command} -t --dry-run")).contains("would create FederatedSecret private"));
    assert_eq!(federated(), [json!([]), json!([])]);
    for _ in 0..2 {
        federation.steps(&format!("{command} -s secrets,apps"));
        assert_eq!(federated(), [json!([space]), json!(["settings"])]);
    }
}

#[test]
fn a_type_can_be_enabled_on_the_way() {
    let federation = Federation::new();
    // The default group is shared, so this takes a type that no other test enables.
    federation.hub.create(&federation.named("v1", "LimitRange", "limits")).ok();
    federation.steps("federate limitrange limits -n $NS -t");
    federation.hub.reread(&federation.named(CORE, "FederatedTypeConfig", "limitranges")).ok();
    let stored = federation.hub.reread(&federation.named("types.kubefed.io/v1beta1", "FederatedLimitRange", "limits"));
    assert_eq!(stored.ok()["spec"]["placement"], json!({"clusterSelector": {"matchLabels": {}}}));
}

#[test]
fn a_file_is_converted_with_no_cluster() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let convert = |text: &str| {
        fs::write(&file, text).unwrap();
        hyperfed(&["kubefedctl", "federate", "--kubeconfig=/nowhere", "-f", file.path().to_str().unwrap()])
    };
    let printed = documents(
        &convert(
            "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n\
             {kind: List, items: [{apiVersion: a.io/v1, kind: Disk, metadata: {name: b}, mode: 0644, word: 'no'}]}",
        )
        .success(),
    );
    assert_eq!(printed[0]["metadata"], json!({"name": "a", "namespace": "a"}));
    assert_eq!(printed[1]["kind"], "FederatedDisk");
    assert_eq!(printed[1]["spec"]["template"], json!({"mode": 0o644, "word": "no"}));
    convert("{metadata: {name: a}}").assert_fails_with("object 1 needs");
    convert("{apiVersion: v1, kind: configmap, metadata: {name: a}}").assert_fails_with("reads like ConfigMap");
    convert("# nothing\n").assert_fails_with("holds no object");
}
