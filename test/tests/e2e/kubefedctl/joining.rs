//! `join` and `unjoin`. The cluster is named after the namespace, since its roles are cluster-wide.

use base64::prelude::*;
use hyperfed_e2e::{
    api::{Api, collection_of},
    becomes,
    fixtures::{documents, merged},
    pki::KeyPair,
    plane::Plane,
    process::{finish, hyperfed},
    proxy,
};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{CORE, Federation, cluster_wide};
use crate::connecting::server_of;

const JOIN: &str = "join $NS --cluster-context member";
const UNJOIN: &str = "unjoin $NS --cluster-context member";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

impl Federation<'_> {
    fn cluster(&self, kind: &str) -> Value {
        self.named(CORE, kind, &self.namespace)
    }

    fn hub_secrets(&self) -> Vec<Value> {
        self.hub.get(&format!("/api/v1/namespaces/{}/secrets", self.namespace)).ok()["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Registers the member a second time, with the same Secret.
    fn register_twin(&self) {
        let spec = self.hub.reread(&self.cluster("FederatedCluster")).ok()["spec"].take();
        self.hub.create(&self.object(CORE, "KubeFedCluster", "twin", json!({"spec": spec}))).ok();
    }

    fn account(&self) -> String {
        format!("{}-hub", self.namespace)
    }

    /// The HTTP codes for the account, its Secret, and Cluster scope's role and binding.
    fn access(&self) -> [u16; 4] {
        let role = format!("kubefed-controller-manager:{}", self.account());
        let objects = [
            self.named("v1", "ServiceAccount", &self.account()),
            self.named("v1", "Secret", &self.account()),
            cluster_wide(RBAC, "ClusterRole", &role),
            cluster_wide(RBAC, "ClusterRoleBinding", &role),
        ];
        objects.map(|object| self.member.reread(&object).code)
    }

    fn keeps_namespace(&self, cluster: &Api) -> bool {
        cluster.reread(&cluster_wide("v1", "Namespace", &self.namespace)).body["status"]["phase"] == "Active"
    }

    fn token(&self) -> String {
        let secret = &self.hub_secrets()[0];
        String::from_utf8(BASE64_STANDARD.decode(secret["data"]["token"].as_str().unwrap()).unwrap()).unwrap()
    }

    /// The member, as a controller would reach it from what the hub holds.
    fn as_controller(&self) -> Api {
        let spec = &self.hub.reread(&self.cluster("FederatedCluster")).ok()["spec"];
        let cluster = json!({"server": spec["apiEndpoint"], "certificate-authority-data": spec["caBundle"]});
        let file = json!({
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": {"token": self.token()}}],
        });
        let path = self.kubeconfig.with_extension("controller");
        std::fs::write(&path, file.to_string()).unwrap();
        Api::from_kubeconfig(&path)
    }
}

#[test]
fn join_gives_working_credentials_and_unjoin_takes_everything_back() {
    let federation = Federation::new();
    let steps = federation.steps(JOIN);
    assert!(steps.contains("assuming Cluster scope") && !steps.contains(&federation.token()), "{steps}");
    assert_eq!(federation.access(), [200; 4]);
    let controller = federation.as_controller();
    becomes(200, || controller.get("/api/v1/secrets").code);
    federation.ctl(JOIN).assert_fails_with("already exists");

    for _ in 0..2 {
        federation.steps(UNJOIN);
        assert_eq!(federation.access(), [404; 4]);
        assert_eq!(federation.hub.reread(&federation.cluster("FederatedCluster")).code, 404);
        assert!(federation.hub_secrets().is_empty() && !federation.keeps_namespace(federation.member));
    }
    // The namespace is still being deleted.
    federation.steps(JOIN);
    assert_eq!(federation.access(), [200; 4]);
}

#[test]
fn a_namespaced_member_may_be_probed_and_nothing_more() {
    let federation = Federation::new();
    federation
        .hub
        .create(&federation.object(CORE, "KubeFedConfig", "kubefed", json!({"spec": {"scope": "Namespaced"}})))
        .ok();
    federation.steps(JOIN);
    let name = format!("kubefed-controller-manager:{}:healthcheck-{}", federation.namespace, federation.account());
    let health = cluster_wide(RBAC, "ClusterRole", &name);
    let rule = json!({"verbs": ["get"], "nonResourceURLs": ["/healthz", "/readyz"]});
    assert_eq!(federation.member.reread(&health).ok()["rules"][0], rule);
    let controller = federation.as_controller();
    let own = format!("/api/v1/namespaces/{}/configmaps", federation.namespace);
    becomes([200, 200, 403], || {
        [own.as_str(), "/api/v1/nodes", "/api/v1/secrets"].map(|path| controller.get(path).code)
    });

    federation.steps(UNJOIN);
    assert_eq!(federation.member.reread(&health).code, 404);
}

#[test]
fn joining_again_mends_what_kubefed_left_and_reuses_its_secret() {
    let federation = Federation::new();
    let annotated = json!({"metadata": {"annotations": {"kubernetes.io/enforce-mountable-secrets": "true"}}});
    let account = federation.object("v1", "ServiceAccount", &federation.account(), annotated);
    federation.member.create(&cluster_wide("v1", "Namespace", &federation.namespace)).ok();
    federation.member.create(&account).ok();
    federation.hub.create(&federation.object("v1", "Secret", "old", json!({"stringData": {"token": "stale"}}))).ok();
    let spec = json!({"apiEndpoint": "https://127.0.0.1:1", "secretRef": {"name": "old"}});
    let old = merged(&federation.cluster("KubeFedCluster"), &json!({"metadata": {"labels": {"a": "b"}}, "spec": spec}));
    federation.hub.create(&old).ok();

    federation.steps(&format!("{JOIN} --error-on-existing=false"));
    let stored = federation.hub.reread(&old).ok();
    assert_ne!(stored["spec"]["apiEndpoint"], spec["apiEndpoint"]);
    assert_eq!((&stored["spec"]["secretRef"], &stored["metadata"]["labels"]["a"]), (&spec["secretRef"], &json!("b")));
    assert_eq!(federation.hub.reread(&federation.cluster("FederatedCluster")).code, 404);
    assert!(federation.hub_secrets().len() == 1 && federation.token() != "stale");
    assert_eq!(federation.member.reread(&account).ok()["metadata"]["annotations"], Value::Null);

    assert!(federation.steps(UNJOIN).contains("join did not make it"));
    assert_eq!(federation.hub.reread(&old).code, 404);
    assert!(federation.keeps_namespace(federation.member));
}

#[test]
fn a_hub_with_only_kubefeds_kind_gets_that_kind() {
    let hub = Plane::start();
    let crds = documents(&hyperfed(&["manifests", "crds"]).success());
    hub.install_crds(&crds.iter().find(|crd| crd["spec"]["names"]["kind"] == "KubeFedCluster").unwrap().to_string());
    let federation = Federation::between(&hub, Plane::member(0));
    federation.steps(JOIN);
    federation.hub.reread(&federation.cluster("KubeFedCluster")).ok();
}

#[test]
fn a_join_that_was_cut_off_is_finished_by_the_same_command() {
    for command in [JOIN.to_owned(), format!("{JOIN} --secret-name chosen")] {
        let federation = Federation::new();
        federation.steps(&command);
        // The cluster object is the last thing written.
        let cluster = federation.hub.reread(&federation.cluster("FederatedCluster")).ok();
        federation.hub.delete(&cluster).ok();
        federation.steps(&command);
        assert_eq!(federation.hub.reread(&cluster).ok()["spec"], cluster["spec"]);
        assert_eq!(federation.hub_secrets().len(), 1);
    }
}

#[test]
fn a_join_that_cannot_work_leaves_the_member_alone() {
    let federation = Federation::new();
    federation.hub.create(&federation.named("v1", "Secret", "taken")).ok();
    for (flags, complaint) in [
        ("--secret-name taken", "the Secret taken already exists"),
        ("--host-cluster-name arn:aws/hub", "--host-cluster-name"),
        ("--cluster-context absent", "no context \"absent\""),
        ("--kubefed-namespace absent", "\"absent\" not found"),
    ] {
        federation.ctl(&format!("{JOIN} {flags}")).assert_fails_with(complaint);
        assert_eq!(federation.access(), [404; 4]);
    }
}

#[test]
fn unjoin_keeps_a_namespace_that_holds_anything_else() {
    let federation = Federation::new();
    federation.steps(JOIN);
    federation.member.create(&federation.named("kubeflow.org/v1", "PyTorchJob", "precious")).ok();
    assert!(federation.steps(UNJOIN).contains("it holds the PyTorchJob precious"));
    assert!(federation.keeps_namespace(federation.member));
    assert_eq!(federation.access(), [404; 4]);
}

#[test]
fn unjoin_keeps_a_secret_that_only_has_the_name_of_the_token() {
    let federation = Federation::new();
    federation.steps(JOIN);
    let secret = federation.named("v1", "Secret", &format!("{}-hub", federation.namespace));
    federation.member.delete(&secret).ok();
    federation.member.create(&secret).ok();
    assert!(federation.steps(UNJOIN).contains("it holds the Secret"));
    federation.member.reread(&secret).ok();
}

#[test]
fn unjoin_never_deletes_the_hubs_own_namespace() {
    let federation = Federation::new();
    let as_if_by_join = json!({"metadata": {"labels": {"kubefed.io/created-by": "kubefedctl"}}});
    federation.hub.patch(&cluster_wide("v1", "Namespace", &federation.namespace), &as_if_by_join).ok();
    federation.steps("join $NS --cluster-context hub");
    assert!(federation.steps("unjoin $NS --cluster-context hub").contains("it is the hub's own"));
    assert!(federation.keeps_namespace(federation.hub));
}

#[test]
fn only_force_unjoins_a_member_that_cannot_be_reached() {
    let federation = Federation::new();
    federation.steps(JOIN);
    federation.ctl("unjoin $NS --cluster-context gone").assert_fails_with("--force");
    federation.hub.reread(&federation.cluster("FederatedCluster")).ok();
    federation.steps("unjoin $NS --cluster-context gone --force");
    assert_eq!(federation.hub.reread(&federation.cluster("FederatedCluster")).code, 404);
    assert!(federation.hub_secrets().is_empty());
}

#[test]
fn dry_runs_neither_join_nor_unjoin() {
    let federation = Federation::new();
    assert!(federation.steps(&format!("{JOIN} --dry-run")).contains("would create FederatedCluster"));
    assert!(federation.hub_secrets().is_empty() && !federation.keeps_namespace(federation.member));
    assert_eq!(federation.access(), [404; 4]);

    federation.steps(JOIN);
    assert!(federation.steps(&format!("{UNJOIN} --dry-run")).contains("would delete Namespace"));
    assert!(federation.hub_secrets().len() == 1 && federation.keeps_namespace(federation.member));
    assert_eq!(federation.access(), [200; 4]);
    federation.hub.reread(&federation.cluster("FederatedCluster")).ok();
}

#[test]
fn unjoin_keeps_a_secret_until_no_cluster_uses_it() {
    let federation = Federation::new();
    federation.steps(JOIN);
    federation.register_twin();
    let steps = federation.steps("unjoin twin --cluster-context member");
    assert!(steps.contains("uses it") && steps.contains("found no access to remove"), "{steps}");
    assert_eq!((federation.hub_secrets().len(), federation.access()), (1, [200; 4]));

    federation.register_twin();
    let steps = federation.steps(UNJOIN);
    assert!(steps.contains("the KubeFedCluster twin uses it") && !steps.contains("found no access"), "{steps}");
    federation.steps("unjoin twin --cluster-context member");
    assert!(federation.hub_secrets().is_empty());
}

#[test]
fn join_never_overwrites_a_token_that_another_cluster_uses() {
    let federation = Federation::new();
    federation.steps(JOIN);
    federation.register_twin();
    let secret = federation.hub_secrets().remove(0);
    let again = "join twin --cluster-context member --host-cluster-name $NS --error-on-existing=false";
    let name = secret["metadata"]["name"].as_str().unwrap();
    federation.ctl(&format!("{again} --secret-name {name}")).assert_fails_with("uses the Secret");
    federation.steps(again);
    let secrets = federation.hub_secrets();
    assert!(secrets.len() == 2 && secrets.contains(&secret));
}

#[test]
fn unjoin_deletes_kubefeds_secrets_and_keeps_the_users() {
    for (manager, name, stays) in [("helm", "theirs", true), ("kubefedctl", "named", false), ("velero", "", false)] {
        let federation = Federation::new();
        let generated = name.is_empty().then(|| format!("{}-", federation.namespace));
        let secret = json!({"metadata": {"generateName": generated}, "stringData": {"token": "stale"}});
        let secret = federation.object("v1", "Secret", name, secret);
        let path = format!("{}?fieldManager={manager}", collection_of(&secret));
        let secret = federation.hub.send("POST", &path, secret.to_string()).ok();
        let name = secret["metadata"]["name"].as_str().unwrap();
        federation.steps(&format!("{JOIN} --secret-name {name} --error-on-existing=false"));
        let steps = federation.steps(UNJOIN);
        let said = steps.contains(&format!("keep Secret {name} on the hub: join did not make it"));
        assert_eq!((federation.hub.reread(&secret).code == 200, said), (stays, stays), "{manager}: {steps}");
    }
}

#[test]
fn join_stores_nothing_that_does_not_work_unless_told_to() {
    let federation = Federation::new();
    let member = Plane::member(0);
    let front = KeyPair::authority_in(member.folder()).issue("front", Timestamp::MAX);
    // Only the trial reads the account.
    let refusing = proxy::start_tls(&member.api, &front, |method, path| {
        (method == "GET" && path.contains("/serviceaccounts/")).then_some(401)
    });
    let tunnel = proxy::tunnel(&server_of(member));
    let renamed = json!({"server": proxy::TUNNELLED, "proxy-url": tunnel, "tls-server-name": "localhost"});
    for (cluster, complaint) in [
        (json!({"server": refusing}), "refuses the token of the account"),
        (renamed, "certificate verify failed: hostname mismatch (a cluster object cannot hold"),
    ] {
        federation.edit_context("member", &cluster, &json!({}));
        federation.ctl(JOIN).assert_fails_with(complaint);
        assert_eq!(federation.hub.reread(&federation.cluster("FederatedCluster")).code, 404);
        assert!(federation.hub_secrets().is_empty());
    }
    federation.steps(&format!("{JOIN} --skip-connection-check"));
    let stored = federation.hub.reread(&federation.cluster("FederatedCluster")).ok();
    assert_eq!(stored["spec"]["apiEndpoint"], format!("https://{}", proxy::TUNNELLED));
}

#[test]
fn join_stores_no_ca_for_a_member_that_only_the_systems_roots_verify() {
    let federation = Federation::new();
    // The hub's CA stands in for a public one.
    let public = KeyPair::authority_in(Plane::shared().folder()).issue("public", Timestamp::MAX);
    let front = proxy::start_tls(federation.member, &public.issue("front", Timestamp::MAX), |_, _| None);
    federation.edit_context("member", &json!({"server": front, "certificate-authority-data": null}), &json!({}));
    let roots = federation.kubeconfig.with_extension("roots");
    std::fs::write(&roots, public.certificate_pem()).unwrap();
    finish(federation.command(JOIN).env("SSL_CERT_FILE", roots)).success();
    assert_eq!(federation.hub.reread(&federation.cluster("FederatedCluster")).ok()["spec"]["caBundle"], Value::Null);
}
