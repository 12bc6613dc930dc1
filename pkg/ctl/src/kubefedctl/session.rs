//! What every verb shares: the connection to the hub, progress output, and dry runs.

use std::{fmt::Debug, path::PathBuf};

use anyhow::{Context as _, ensure};
use hyperfed_apis::{Scope, config::KubeFedConfig, names::Syntax, type_config::FederatedTypeConfig};
pub(super) use hyperfed_federation::placement::is_system_namespace;
use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Resource,
    api::{ApiResource, DeleteParams, DynamicObject, ListParams},
    config::Kubeconfig,
    core::DeserializeGuard,
};
use serde::de::DeserializeOwned;

use super::{
    call::{call, found},
    kubeconfig::{self, Context},
    printing::printable,
};

/// What all verbs share.
#[non_exhaustive]
pub struct Options {
    /// `None` means `$KUBECONFIG`, or else `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// The hub's context. `None` means the current one.
    pub host_context: Option<String>,
    /// The control plane's namespace.
    pub namespace: String,
    /// Show the steps, and write nothing.
    pub dry_run: bool,
    /// Called with a line for each step, without a newline.
    pub progress: fn(&str),
}

impl Options {
    /// For the control plane in `namespace` of the current context.
    pub fn new(namespace: String, progress: fn(&str)) -> Self {
        Self { kubeconfig: None, host_context: None, namespace, dry_run: false, progress }
    }
}

/// A connection to the hub, and the means to reach members.
pub struct Session {
    pub(super) hub: Context,
    pub(super) namespace: String,
    pub(super) dry_run: bool,
    kubeconfig: Kubeconfig,
    progress: fn(&str),
}

impl Session {
    /// Reads the kubeconfig. No request is made yet.
    pub async fn open(options: Options) -> anyhow::Result<Self> {
        let Options { kubeconfig, host_context, namespace, dry_run, progress } = options;
        check_name("--kubefed-namespace", &namespace, Syntax::DnsLabel)?;
        let kubeconfig = hyperfed_client::kubeconfig::read(kubeconfig.as_deref())?;
        let hub = kubeconfig::connect(&kubeconfig, host_context.as_deref())?;
        Ok(Self { hub, namespace, dry_run, kubeconfig, progress })
    }

    pub(super) fn connect(&self, context: &str) -> anyhow::Result<Context> {
        kubeconfig::connect(&self.kubeconfig, Some(context))
    }

    /// Shows a line without its control characters, since it may quote a member's error or an object's name.
    pub(super) fn say(&self, line: &str) {
        (self.progress)(&printable(line));
    }

    /// The objects of a kind in the control plane's namespace.
    pub(super) fn system<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.hub.client.clone(), &self.namespace)
    }

    /// The namespace that the user named, or else that of the hub's context.
    pub(super) fn namespace_or_default<'a>(&'a self, named: Option<&'a str>) -> anyhow::Result<&'a str> {
        let namespace = named.unwrap_or(&self.hub.config.default_namespace);
        check_name("the namespace", namespace, Syntax::DnsLabel)?;
        Ok(namespace)
    }

    /// Shows a write and makes it. A dry run only shows it, and returns `None`.
    pub(super) async fn write<T>(
        &self,
        action: &str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> anyhow::Result<Option<T>> {
        if self.dry_run {
            self.say(&format!("would {action}"));
            return Ok(None);
        }
        self.say(action);
        call(action, request).await.map(Some)
    }

    /// Deletes an object, and returns whether it existed. `what` names it for the user.
    pub(super) async fn delete<K>(&self, api: &Api<K>, name: &str, what: &str) -> anyhow::Result<bool>
    where
        K: Resource + Clone + Debug + DeserializeOwned,
    {
        let exists = found(&format!("read {what}"), api.get_metadata(name)).await?.is_some();
        if exists {
            let params = DeleteParams::default();
            self.write(&format!("delete {what}"), super::call::unless(404, api.delete(name, &params))).await?;
        }
        Ok(exists)
    }

    /// The scope of the control plane in a namespace. `None` if it has no KubeFedConfig.
    pub(super) async fn scope_of(&self, namespace: &str) -> anyhow::Result<Option<Scope>> {
        let Some(config) = self.config_in(namespace).await? else { return Ok(None) };
        let scope = config.data.pointer("/spec/scope").cloned().unwrap_or_default();
        serde_json::from_value(scope).map(Some).context("the KubeFedConfig's spec.scope is invalid")
    }

    /// The KubeFedConfig of the control plane in a namespace.
    pub(super) async fn config_in(&self, namespace: &str) -> anyhow::Result<Option<DynamicObject>> {
        // Untyped: a stored one may hold what the strict type refuses, such as a retired feature gate.
        let resource = ApiResource::erase::<KubeFedConfig>(&());
        let configs = Api::<DynamicObject>::namespaced_with(self.hub.client.clone(), namespace, &resource);
        found("read the KubeFedConfig", configs.get("kubefed")).await
    }

    /// Leaves out any that is invalid, which no controller acts on either.
    pub(super) async fn type_configs(&self) -> anyhow::Result<Vec<FederatedTypeConfig>> {
        let api = self.system::<DeserializeGuard<FederatedTypeConfig>>();
        let configs = found("list the FederatedTypeConfigs", api.list(&ListParams::default())).await?;
        Ok(configs.into_iter().flatten().filter_map(|config| config.0.ok()).collect())
    }
}

/// Names go into URLs, where a stray `/` or `?` would address something else.
pub(super) fn check_name(what: &str, name: &str, syntax: Syntax) -> anyhow::Result<()> {
    ensure!(syntax.accepts(name), "{what} {name:?} must be {}", syntax.description());
    Ok(())
}

/// A looser check that suits every kind. RBAC names, for example, contain colons.
pub(super) fn check_object_name(name: &str) -> anyhow::Result<()> {
    let fits = !matches!(name, "" | "." | "..") && !name.contains(['/', '%', '?', '#']);
    ensure!(fits, "{name:?} cannot be an object's name");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::OnceLock;

    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_step_is_shown_without_control_characters() {
        static SHOWN: OnceLock<String> = OnceLock::new();
        let kubeconfig = serde_json::from_value(json!({
            "clusters": [{"name": "hub", "cluster": {"server": "https://hub.invalid"}}],
            "users": [{"name": "hub", "user": {}}],
            "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "hub"}}],
        }))
        .unwrap();
        let hub = kubeconfig::connect(&kubeconfig, Some("hub")).unwrap();
        let progress = |line: &str| SHOWN.set(line.to_owned()).unwrap();
        let session = Session { hub, namespace: String::new(), dry_run: false, kubeconfig, progress };
        session.say("going on although: no\u{1b}[2J\nroute");
        assert_eq!(SHOWN.get().unwrap(), "going on although: no [2J route");
    }
}
