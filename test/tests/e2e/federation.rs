//! One test's own corner of a shared hub.

use std::{fs, path::PathBuf, process::Command};

use hyperfed_e2e::{
    api::Api,
    fixtures::merged,
    plane::Plane,
    process::{Finished, binary, finish},
};
use kube::config::Kubeconfig;
use serde_json::{Value, json};

pub(crate) const CORE: &str = "core.kubefed.io/v1beta1";

/// A control plane's namespace of its own on a hub. Its kubeconfig has the contexts `hub` and `member`.
pub(crate) struct Federation<'a> {
    pub(crate) hub: &'a Api,
    pub(crate) member: &'a Api,
    pub(crate) namespace: String,
    pub(crate) kubeconfig: PathBuf,
}

impl<'a> Federation<'a> {
    pub(crate) fn new() -> Self {
        Self::between(Plane::shared(), Plane::member(0))
    }

    pub(crate) fn between(hub: &'a Plane, member: &'a Plane) -> Self {
        let namespace = hub.new_namespace(&json!({}));
        let both = hub.as_context("hub").merge(member.as_context("member")).unwrap();
        let kubeconfig = hub.folder().join(format!("{namespace}.kubeconfig"));
        fs::write(&kubeconfig, json!(both).to_string()).unwrap();
        Self { hub: &hub.api, member: &member.api, namespace, kubeconfig }
    }

    pub(crate) fn add_context(&self, name: &str, plane: &Plane) {
        let all = Kubeconfig::read_from(&self.kubeconfig).unwrap().merge(plane.as_context(name)).unwrap();
        fs::write(&self.kubeconfig, json!(all).to_string()).unwrap();
    }

    /// In `words`, `$NS` is the namespace and `$GROUP` a federated group that no other test uses.
    pub(crate) fn ctl(&self, words: &str) -> Finished {
        let words = words.replace("$NS", &self.namespace).replace("$GROUP", &self.group());
        let mut command = Command::new(binary());
        command.args(["kubefedctl", "--kubefed-namespace", &self.namespace]).args(words.split_whitespace());
        finish(command.env("KUBECONFIG", &self.kubeconfig))
    }

    /// The steps that a successful command showed.
    #[track_caller]
    pub(crate) fn steps(&self, words: &str) -> String {
        let finished = self.ctl(words);
        let steps = finished.stderr.clone();
        assert_eq!(finished.success(), "");
        steps
    }

    pub(crate) fn group(&self) -> String {
        format!("{}.example.com", self.namespace)
    }

    /// An object in the namespace, with `rest` merged in.
    pub(crate) fn object(&self, api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
        let metadata = json!({"namespace": self.namespace, "name": name});
        merged(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), &rest)
    }

    pub(crate) fn named(&self, api_version: &str, kind: &str, name: &str) -> Value {
        self.object(api_version, kind, name, json!({}))
    }
}

pub(crate) fn cluster_wide(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}
