//! Removes the sync controller's finalizer from the objects of a disabled type.

use anyhow::{bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use hyperfed_apis::{
    Scope,
    federated_type::qualified_name,
    type_config::{ApiResource, FederatedTypeConfig},
};
use hyperfed_federation::labels::FINALIZER;
use kube::{
    Api, ResourceExt,
    api::{ListParams, ObjectMeta, Patch},
    core::DeserializeGuard,
};
use serde_json::json;

use crate::kubefedctl::{
    call::{PAGE_SIZE, call, found, objects, patch_params, unless},
    session::Session,
};

const IN_FLIGHT: usize = 8;
/// An object that changed after it was listed is left for the next round.
const ROUNDS: usize = 5;

/// Which objects lose the finalizer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selection {
    All,
    BeingDeleted,
}

/// The copies are not touched, and are no longer deleted with their federated objects.
pub(super) async fn remove(
    session: &Session,
    config_name: &str,
    resource: &ApiResource,
    selection: Selection,
) -> anyhow::Result<()> {
    let name = qualified_name(resource);
    let namespace =
        (session.scope_of(&session.namespace).await? == Some(Scope::Namespaced)).then_some(&*session.namespace);
    let Some(foreign) = foreign_namespaces(session, config_name, &name, namespace).await? else { return Ok(()) };
    if namespace.is_some() && resource.scope == Scope::Cluster {
        return Ok(());
    }
    for round in 0..=ROUNDS {
        let mut held = list_held(session, resource, namespace).await?;
        held.retain(|object| !object.namespace.as_ref().is_some_and(|namespace| foreign.contains(namespace)));
        let total = held.len();
        held.retain(|object| selection == Selection::All || object.deletion_timestamp.is_some());
        if round == 0 && held.len() < total {
            let kept = total - held.len();
            session.say(&format!("keep the finalizer {FINALIZER} on {kept} of {name}; --remove-finalizers removes it"));
        }
        if held.is_empty() {
            break;
        }
        ensure!(round < ROUNDS, "the finalizer {FINALIZER} keeps coming back on {name}: a controller still runs");
        let action = format!("remove the finalizer {FINALIZER} from {} of {name}, whose copies stay", held.len());
        if session.dry_run {
            session.say(&format!("would {action}"));
            break;
        }
        session.say(&action);
        let patches = stream::iter(&held).map(|object| release(session, resource, object));
        patches.buffer_unordered(IN_FLIGHT).try_collect::<()>().await?;
    }
    Ok(())
}

/// The namespaces in which other control planes propagate the same federated kind. `None` if one does so everywhere.
async fn foreign_namespaces(
    session: &Session,
    config_name: &str,
    kind: &str,
    within: Option<&str>,
) -> anyhow::Result<Option<Vec<String>>> {
    let client = session.hub.client.clone();
    let api: Api<DeserializeGuard<FederatedTypeConfig>> =
        if within.is_some() { session.system() } else { Api::all(client) };
    let configs = found("list the FederatedTypeConfigs", api.list(&ListParams::default())).await?;
    let configs = configs.into_iter().flatten().filter_map(|config| config.0.ok());
    let mut namespaces = Vec::new();
    for config in configs.filter(|config| qualified_name(&config.spec.federated_type) == kind) {
        let (namespace, name) = (config.namespace().unwrap_or_default(), config.name_any());
        if namespace == session.namespace && name == config_name {
            continue;
        }
        if namespace == session.namespace || !matches!(session.scope_of(&namespace).await, Ok(Some(Scope::Namespaced)))
        {
            session
                .say(&format!("keep the finalizers on {kind}: the FederatedTypeConfig {namespace}/{name} uses them"));
            return Ok(None);
        }
        namespaces.push(namespace);
    }
    Ok(Some(namespaces))
}

async fn list_held(
    session: &Session,
    resource: &ApiResource,
    namespace: Option<&str>,
) -> anyhow::Result<Vec<ObjectMeta>> {
    let (api, action) =
        (objects(&session.hub.client, resource, namespace), format!("list {}", qualified_name(resource)));
    let (mut held, mut params) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    while let Some(page) = found(&action, api.list_metadata(&params)).await? {
        let objects = page.items.into_iter().filter(|object| object.finalizers().iter().any(|each| each == FINALIZER));
        held.extend(objects.map(|object| ObjectMeta { annotations: None, managed_fields: None, ..object.metadata }));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            break;
        }
    }
    Ok(held)
}

async fn release(session: &Session, resource: &ApiResource, object: &ObjectMeta) -> anyhow::Result<()> {
    let Some(name) = &object.name else { bail!("the hub listed an object with no name") };
    let others = Vec::from_iter(object.finalizers.iter().flatten().filter(|each| *each != FINALIZER));
    let patch = Patch::Merge(json!({"metadata": {"finalizers": others, "resourceVersion": object.resource_version}}));
    let (api, params) = (objects(&session.hub.client, resource, object.namespace.as_deref()), patch_params());
    let request = unless(404, unless(409, api.patch_metadata(name, &params, &patch)));
    call(&format!("remove the finalizer from the {} {name}", resource.kind), request).await.map(drop)
}
