//! `disable`: stop a type's controller, then delete its CRD if asked, and last its type config.

use std::time::Duration;

use anyhow::{Context, bail};
use hyperfed_apis::{
    Scope, Switch,
    federated_type::{DEFAULT_GROUP, qualified_name},
    names::Syntax,
    type_config::{ApiResource, ControllerState, FederatedTypeConfig},
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api, ResourceExt,
    api::{ListParams, Patch},
    core::DeserializeGuard,
};
use serde_json::json;

use super::{
    Session,
    call::{call, found, objects, patch_params, poll, unless},
    discovery,
    enable::check_unshared,
    session::check_name,
};

const CONTROLLER_PATIENCE: Duration = Duration::from_secs(10);
const FINALIZER: &str = "core.kubefed.io/federated-type-config";

/// An invalid config must be removable too.
type Configs = Api<DeserializeGuard<FederatedTypeConfig>>;

/// A type to disable.
#[derive(Default)]
#[non_exhaustive]
pub struct Options {
    /// The target type. A name with a dot is the type config's, and need not be served any more.
    pub target: String,
    /// The version in which to look the target up.
    pub target_version: Option<String>,
    /// Delete the federated kind's CRD too, provided that it has no objects.
    pub delete_crd: bool,
    /// The CRD's group, if the type config is gone. `None` means `types.kubefed.io`.
    pub federated_group: Option<String>,
}

/// Ends the propagation of a type. Federated objects and their copies stay.
pub async fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let name = config_name(session, options).await?;
    let what = format!("FederatedTypeConfig {name}");
    let configs: Configs = session.system();
    let stored = found(&format!("read {what}"), configs.get(&name)).await?;
    let valid = stored.as_ref().and_then(|config| config.0.as_ref().ok());
    let crd = if options.delete_crd { unused_crd(session, options, &name, valid).await? } else { None };

    let mut patience = CONTROLLER_PATIENCE;
    if stored.is_none() {
        session.say(&format!("{} has no {what}", session.namespace));
    } else if valid.is_some() && !stop(session, &configs, &name).await? {
        session.say("no controller answered");
        patience = Duration::ZERO;
    }
    if let Some(crd) = crd {
        let crds = Api::<CustomResourceDefinition>::all(session.hub.client.clone());
        // An object may have arrived during the wait, and would go with its CRD.
        check_empty(session, &crd).await?;
        session.delete(&crds, &crd.name_any(), &format!("CRD {}", crd.name_any())).await?;
    }
    session.delete(&configs, &name, &what).await?;
    if session.dry_run { Ok(()) } else { finish_deletion(session, &configs, &name, patience).await }
}

async fn config_name(session: &Session, options: &Options) -> anyhow::Result<String> {
    if options.target.contains('.') {
        let name = options.target.to_ascii_lowercase();
        return check_name("the type", &name, Syntax::Subdomain).map(|()| name);
    }
    let catalog = discovery::catalog(&session.hub.client).await?;
    Ok(qualified_name(&catalog.resolve(&options.target, options.target_version.as_deref())?.resource))
}

/// The type's CRD, if it exists. It is an error if anything still needs it.
async fn unused_crd(
    session: &Session,
    options: &Options,
    name: &str,
    config: Option<&FederatedTypeConfig>,
) -> anyhow::Result<Option<CustomResourceDefinition>> {
    let plural = name.split('.').next().unwrap_or(name);
    let by_convention = format!("federated{plural}.{}", options.federated_group.as_deref().unwrap_or(DEFAULT_GROUP));
    let crd_name = config.map_or(by_convention, |config| qualified_name(&config.spec.federated_type));
    check_name("the CRD's name", &crd_name, Syntax::Subdomain)?;
    check_unshared(&session.type_configs().await?, &crd_name, name)?;
    let crds = Api::<CustomResourceDefinition>::all(session.hub.client.clone());
    let crd = found(&format!("read the CRD {crd_name}"), crds.get(&crd_name)).await?;
    let crd = crd.filter(|crd| crd.metadata.deletion_timestamp.is_none());
    match &crd {
        Some(crd) => check_empty(session, crd).await?,
        None => session.say(&format!("the hub has no CRD {crd_name}")),
    }
    Ok(crd)
}

async fn check_empty(session: &Session, crd: &CustomResourceDefinition) -> anyhow::Result<()> {
    let (name, spec) = (crd.name_any(), &crd.spec);
    let version = spec.versions.iter().find(|version| version.served);
    let resource = ApiResource {
        group: spec.group.clone(),
        version: version.with_context(|| format!("cannot list {name}: no version is served"))?.name.clone(),
        kind: spec.names.kind.clone(),
        plural_name: spec.names.plural.clone(),
        scope: Scope::Cluster,
    };
    let (api, one) = (objects(&session.hub.client, &resource, None), ListParams::default().limit(1));
    match call(&format!("list {name}"), api.list_metadata(&one)).await?.items.first() {
        Some(object) => bail!("the CRD {name} still has objects, such as {}; delete them first", object.name_any()),
        None => Ok(()),
    }
}

/// False if the status still says Running when patience ends.
async fn stop(session: &Session, configs: &Configs, name: &str) -> anyhow::Result<bool> {
    let patch = Patch::Merge(json!({"spec": {"propagation": Switch::Disabled}}));
    let action = format!("switch off the propagation of {name}");
    let Some(patched) = session.write(&action, configs.patch(name, &patch_params(), &patch)).await? else {
        return Ok(true);
    };
    let is_running = |config: DeserializeGuard<FederatedTypeConfig>| {
        let status = config.0.ok().and_then(|config| config.status);
        status.is_some_and(|status| status.propagation_controller == ControllerState::Running)
    };
    if !is_running(patched) {
        return Ok(true);
    }
    session.say("wait for its controller to stop");
    let stopped = poll(CONTROLLER_PATIENCE, async || {
        let config = found(&format!("read FederatedTypeConfig {name}"), configs.get(name)).await?;
        Ok((!config.is_some_and(is_running)).then_some(()))
    });
    Ok(stopped.await?.is_some())
}

/// With no controller to drop its finalizer, the config would linger and stand in the way of `enable`.
async fn finish_deletion(session: &Session, configs: &Configs, name: &str, patience: Duration) -> anyhow::Result<()> {
    let held = async || {
        let config = found(&format!("read FederatedTypeConfig {name}"), configs.get_metadata(name)).await?;
        anyhow::Ok(config.filter(|config| config.finalizers().iter().any(|each| each == FINALIZER)))
    };
    poll(patience, async || Ok(held().await?.is_none().then_some(()))).await?;
    let Some(mut config) = held().await? else { return Ok(()) };
    config.finalizers_mut().retain(|each| each != FINALIZER);
    let metadata = json!({"finalizers": config.finalizers(), "resourceVersion": config.resource_version()});
    let (action, patch) = (format!("remove its finalizer {FINALIZER}"), Patch::Merge(json!({"metadata": metadata})));
    session.write(&action, unless(404, configs.patch(name, &patch_params(), &patch))).await?;
    Ok(())
}
