//! Reading the kubeconfig, and connecting to one of its contexts.

use std::path::Path;

use anyhow::{Context as _, anyhow};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
};

/// One context, connected.
pub(super) struct Context {
    pub(super) name: String,
    pub(super) client: Client,
    pub(super) config: Config,
    /// The proxy that the file names. The one in `config` may come from this shell's environment.
    pub(super) proxy_url: Option<String>,
}

/// The file at `path`, or else those in `$KUBECONFIG`, or else `~/.kube/config`.
pub(super) fn read(path: Option<&Path>) -> anyhow::Result<Kubeconfig> {
    path.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(|error| match error {
        // Even the first line of a YAML error can quote the file, which holds keys.
        KubeconfigError::Parse(error) => {
            let place = error.location().map(|place| format!(" at line {}", place.line()));
            anyhow!("the kubeconfig is malformed{}", place.unwrap_or_default())
        }
        other => anyhow!("{other}"),
    })
}

/// `None` is the current context.
pub(super) async fn connect(file: &Kubeconfig, name: Option<&str>) -> anyhow::Result<Context> {
    let name = name.or(file.current_context.as_deref()).filter(|name| !name.is_empty());
    let name = name.context("the kubeconfig has no current context: give --host-cluster-context")?.to_owned();
    let context = file.contexts.iter().find(|each| each.name == name).and_then(|each| each.context.as_ref());
    let context = context.with_context(|| {
        let known: Vec<_> = file.contexts.iter().map(|each| &each.name).collect();
        format!("the kubeconfig has no context {name:?}, only {known:?}")
    })?;
    let cluster = file.clusters.iter().find(|each| each.name == context.cluster);
    let proxy_url = cluster.and_then(|each| each.cluster.as_ref()?.proxy_url.clone());

    let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(file.clone(), &options).await;
    let mut config = config.map_err(|error| anyhow!("cannot use the context {name}: {error}"))?;
    // kube's own retries last minutes.
    config.default_retry = false;
    let client = Client::try_from(config.clone()).map_err(|error| match error {
        // These quote what a credential plugin printed.
        kube::Error::Auth(_) => anyhow!("cannot get the credentials of the context {name}; try it with kubectl"),
        other => anyhow!("cannot use the context {name}: {}", hyperfed_apis::explain(&other)),
    })?;
    Ok(Context { name, client, config, proxy_url })
}
