//! `orphaning-deletion`: whether a federated object's copies outlive it.

use hyperfed_apis::Switch;
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, Patch},
};
use serde_json::json;

use super::{
    call::{call, objects, patch_params},
    enabled::federated_type,
    session::{Session, check_object_name},
};

const ORPHAN: &str = "kubefed.io/orphan";

/// Names a federated object.
#[derive(Default)]
#[non_exhaustive]
pub struct Object {
    /// The federated type or its target, by any of their names.
    pub type_name: String,
    /// The object's name.
    pub name: String,
    /// `None` means the context's namespace.
    pub namespace: Option<String>,
}

/// Whether the copies stay when the object is deleted.
pub async fn status(session: &Session, object: &Object) -> anyhow::Result<Switch> {
    Ok(find(session, object).await?.1)
}

/// Switches orphaning on or off.
pub async fn set(session: &Session, object: &Object, wanted: Switch) -> anyhow::Result<()> {
    let (api, present) = find(session, object).await?;
    let (name, value) = (&object.name, (wanted == Switch::Enabled).then_some("true"));
    if present == wanted {
        session.say(&format!("nothing to change on {name}"));
        return Ok(());
    }
    let action =
        if value.is_some() { format!("set {ORPHAN} on {name}") } else { format!("remove {ORPHAN} from {name}") };
    let patch = Patch::Merge(json!({"metadata": {"annotations": {ORPHAN: value}}}));
    session.write(&action, api.patch(name, &patch_params(), &patch)).await?;
    Ok(())
}

async fn find(session: &Session, object: &Object) -> anyhow::Result<(Api<DynamicObject>, Switch)> {
    check_object_name(&object.name)?;
    let resource = federated_type(session, &object.type_name).await?;
    let api = objects(&session.hub.client, &resource, Some(session.namespace_or_default(object.namespace.as_deref())?));
    let stored = call(&format!("read the {} {}", resource.kind, object.name), api.get_metadata(&object.name)).await?;
    let orphans = stored.annotations().get(ORPHAN).is_some_and(|value| value == "true");
    Ok((api, if orphans { Switch::Enabled } else { Switch::Disabled }))
}
