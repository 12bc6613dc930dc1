//! kubefedctl, against a hub and a member on which no controller runs.

mod federating;
mod joining;
mod types;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use hyperfed_e2e::{
    api::Api,
    fixtures::merged,
    plane::Plane,
    process::{Finished, binary, finish},
};
use kube::config::Kubeconfig;
use serde_json::{Value, json};

const CORE: &str = "core.kubefed.io/v1beta1";

/// A control plane's namespace of its own on a hub. Its kubeconfig has the contexts `hub` and `member`.
struct Federation<'a> {
    hub: &'a Api,
    member: &'a Api,
    namespace: String,
    kubeconfig: PathBuf,
}

impl<'a> Federation<'a> {
    fn new() -> Self {
        Self::between(Plane::shared(), Plane::member(0))
    }

    fn between(hub: &'a Plane, member: &'a Plane) -> Self {
        let namespace = hub.new_namespace(&json!({}));
        let both = context_for("hub", &hub.kubeconfig).merge(context_for("member", &member.kubeconfig)).unwrap();
        let kubeconfig = hub.folder().join(format!("{namespace}.kubeconfig"));
        fs::write(&kubeconfig, json!(both).to_string()).unwrap();
        Self { hub: &hub.api, member: &member.api, namespace, kubeconfig }
    }

    /// In `words`, `$NS` is the namespace and `$GROUP` a federated group that no other test uses.
    fn ctl(&self, words: &str) -> Finished {
        let words = words.replace("$NS", &self.namespace).replace("$GROUP", &self.group());
        let mut command = Command::new(binary());
        command.args(["kubefedctl", "--kubefed-namespace", &self.namespace]).args(words.split_whitespace());
        finish(command.env("KUBECONFIG", &self.kubeconfig))
    }

    /// The steps that a successful command showed.
    #[track_caller]
    fn steps(&self, words: &str) -> String {
        let finished = self.ctl(words);
        let steps = finished.stderr.clone();
        assert_eq!(finished.success(), "");
        steps
    }

    fn group(&self) -> String {
        format!("{}.example.com", self.namespace)
    }

    /// An object in the namespace, with `rest` merged in.
    fn object(&self, api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
        let metadata = json!({"namespace": self.namespace, "name": name});
        merged(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), &rest)
    }

    fn named(&self, api_version: &str, kind: &str, name: &str) -> Value {
        self.object(api_version, kind, name, json!({}))
    }
}

fn cluster_wide(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn context_for(name: &str, kubeconfig: &Path) -> Kubeconfig {
    let mut file = json!(Kubeconfig::read_from(kubeconfig).unwrap());
    for list in ["clusters", "users", "contexts"] {
        file[list][0]["name"] = name.into();
    }
    file["contexts"][0]["context"] = json!({"cluster": name, "user": name});
    file["current-context"] = name.into();
    serde_json::from_value(file).unwrap()
}

#[test]
fn a_malformed_kubeconfig_is_never_quoted() {
    let federation = Federation::new();
    for text in ["users: hunter2", "users:\n- name: a\n  user: {token: hunter2", "users: [{user: *hunter2}]"] {
        fs::write(&federation.kubeconfig, text).unwrap();
        let finished = federation.ctl("enable configmaps");
        finished.assert_fails_with("the kubeconfig is malformed");
        assert!(!finished.stderr.contains("hunter2"), "{finished:?}");
    }
    assert!(federation.ctl("version").success().starts_with("kubefedctl version: "));
}
