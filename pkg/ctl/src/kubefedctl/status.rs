//! `status`: the members' health, or the state of federated objects in each cluster. It reads only the hub.

mod fields;
mod members;
mod objects;
mod plan;
mod report;

use std::collections::HashMap;

use anyhow::ensure;
use hyperfed_apis::{Scope, cluster::FederatedCluster, scheduling::TARGET_KINDS, type_config::ApiResource};
use hyperfed_federation::Federated;
use k8s_openapi::api::core::v1::Event;
use kube::{
    Api, Resource,
    api::{DynamicObject, ListParams},
};
use members::MemberRow;
use objects::ObjectRow;
use plan::Plan;
pub use report::Report;

use super::{
    call::{self, call},
    enabled::{self, EnabledType, federated_type},
    membership::cluster_kinds,
    preferences,
    session::{Session, check_object_name, is_system_namespace},
};

const FEDERATED_NAMESPACE: &str = "FederatedNamespace";

/// What to report on.
#[derive(Default)]
#[non_exhaustive]
pub struct Options {
    /// A federated type or its target, by any of their names. `None` means the members.
    pub type_name: Option<String>,
    /// One object. `None` means all.
    pub name: Option<String>,
    /// `None` means the context's namespace.
    pub namespace: Option<String>,
    /// Without a name: every namespace instead.
    pub all_namespaces: bool,
    /// Only the objects that have these labels.
    pub label_selector: Option<String>,
    /// Only the members and the objects that are not ready.
    pub failing: bool,
    /// Without a type: the objects of every enabled type, as well as the members.
    pub every_type: bool,
}

/// An unhealthy member or a failed copy is part of the report, not an error.
pub async fn read(session: &Session, options: &Options) -> anyhow::Result<Report> {
    let (mut members, mut objects) = match &options.type_name {
        Some(word) => (None, Some(read_type(session, word, options).await?)),
        None if options.every_type => read_everything(session, options).await?,
        None => (Some(read_members(session).await?), None),
    };
    if options.failing {
        members.iter_mut().for_each(|rows| rows.retain(|row| row.ready != Some(true)));
        let is_system = |row: &ObjectRow| {
            row.kind == FEDERATED_NAMESPACE && is_system_namespace(&row.name, Some(&session.namespace))
        };
        objects.iter_mut().for_each(|rows| rows.retain(|row| row.is_failing() && !is_system(row)));
    }
    let which = if options.failing { "failing " } else { "" };
    if members.as_ref().is_some_and(Vec::is_empty) {
        session.say(&format!("found no {which}members in the namespace {}", session.namespace));
    }
    if objects.as_ref().is_some_and(Vec::is_empty) {
        let is_implied = options.type_name.is_none() && options.namespace.is_none() && !options.all_namespaces;
        let hint = if is_implied { " in the context's namespace; -A looks in all" } else { "" };
        session.say(&format!("found no {which}objects{hint}"));
    }
    Ok(Report { members, objects, has_every_type: options.type_name.is_none() })
}

/// With no filter, only the members must be readable, as in the first release. With one, only the objects must be.
async fn read_everything(
    session: &Session,
    options: &Options,
) -> anyhow::Result<(Option<Vec<MemberRow>>, Option<Vec<ObjectRow>>)> {
    let skip = |error: &anyhow::Error| session.say(&format!("{error:#}"));
    if options.label_selector.is_some() {
        Ok((None, Some(read_every_type(session, options).await?)))
    } else if options.failing || options.all_namespaces || options.namespace.is_some() {
        let objects = read_every_type(session, options).await?;
        Ok((read_members(session).await.inspect_err(skip).ok(), Some(objects)))
    } else {
        Ok((Some(read_members(session).await?), read_every_type(session, options).await.inspect_err(skip).ok()))
    }
}

async fn read_every_type(session: &Session, options: &Options) -> anyhow::Result<Vec<ObjectRow>> {
    let (types, mut rows) = (enabled::types(session, |_| true).await?, Vec::new());
    let namespace = session.namespace_or_default(options.namespace.as_deref())?;
    let namespace = (!options.all_namespaces).then_some(namespace);
    let list =
        async |of: &EnabledType| call::list(&of.api(session, namespace), options.label_selector.as_deref()).await;
    for (of, stored) in enabled::ask_each(session, "list", &Vec::from_iter(&types), |of| &of.federated, list).await? {
        let resource = &of.federated.resource;
        rows.extend(rows_of(session, resource, namespace.filter(|_| resource.scope != Scope::Cluster), &stored).await);
    }
    rows.sort_by(|left, right| (&left.namespace, &left.kind).cmp(&(&right.namespace, &right.kind)));
    Ok(rows)
}

async fn read_members(session: &Session) -> anyhow::Result<Vec<MemberRow>> {
    let (kinds, mut rows) = (cluster_kinds(session).await?, Vec::new());
    ensure!(!kinds.is_empty(), "the hub serves neither FederatedClusters nor KubeFedClusters");
    for resource in kinds {
        let clusters = list(session, &resource, Some(&session.namespace), None).await?;
        rows.extend(clusters.iter().map(|cluster| MemberRow::new(&resource.kind, cluster)));
    }
    rows.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(rows)
}

async fn read_type(session: &Session, word: &str, options: &Options) -> anyhow::Result<Vec<ObjectRow>> {
    options.name.as_deref().map(check_object_name).transpose()?;
    let resource = federated_type(session, word).await?;
    let kind = &resource.kind;
    ensure!(
        resource.group != FederatedCluster::group(&()),
        "{kind} is not propagated; give no TYPE to see the members"
    );
    let everywhere = resource.scope == Scope::Cluster || (options.all_namespaces && options.name.is_none());
    // A FederatedNamespace is in the namespace that it federates.
    let named = options.namespace.as_ref().or(options.name.as_ref().filter(|_| kind == FEDERATED_NAMESPACE));
    let namespace = (!everywhere).then(|| session.namespace_or_default(named.map(String::as_str))).transpose()?;
    let stored = match &options.name {
        Some(name) => {
            let api = call::objects(&session.hub.client, &resource, namespace);
            vec![call(&format!("read the {kind} {name}"), api.get(name)).await?]
        }
        None => list(session, &resource, namespace, options.label_selector.as_deref()).await?,
    };
    Ok(rows_of(session, &resource, namespace, &stored).await)
}

async fn rows_of(
    session: &Session,
    resource: &ApiResource,
    namespace: Option<&str>,
    stored: &[DynamicObject],
) -> Vec<ObjectRow> {
    let kind = &resource.kind;
    let mut rows = Vec::from_iter(stored.iter().map(|object| ObjectRow::new(kind, object)));
    if rows.iter().any(ObjectRow::lacks_message) {
        let events = warnings(session, kind, namespace).await;
        rows.iter_mut().for_each(|row| row.explain(&events));
    }
    if !stored.is_empty() && TARGET_KINDS.contains(&kind.as_str()) {
        // The report is still useful if the plans cannot be read.
        let all = preferences::list(session, namespace).await.inspect_err(|error| session.say(&error.to_string()));
        let own = all.iter().flatten().filter(|preference| preference.target_kind == *kind);
        let own: HashMap<_, _> = own.map(|preference| (key(&preference.object), preference)).collect();
        for (row, object) in rows.iter_mut().zip(stored) {
            let planned = own.get(&key(object)).zip(Federated::new(object, resource).ok());
            row.plan = planned.map(|(preference, target)| Plan::new(preference, &target.shares()));
        }
    }
    rows
}

fn key(object: &DynamicObject) -> (Option<&str>, Option<&str>) {
    (object.metadata.namespace.as_deref(), object.metadata.name.as_deref())
}

async fn list(
    session: &Session,
    resource: &ApiResource,
    namespace: Option<&str>,
    label_selector: Option<&str>,
) -> anyhow::Result<Vec<DynamicObject>> {
    let (api, action) =
        (call::objects(&session.hub.client, resource, namespace), format!("list {}", resource.plural_name));
    call::list(&api, label_selector).await.map_err(|error| call::cannot(&action, &error))
}

/// Empty if they cannot be read, since the report is still useful without them.
async fn warnings(session: &Session, kind: &str, namespace: Option<&str>) -> Vec<Event> {
    let client = session.hub.client.clone();
    let api: Api<Event> = match namespace {
        Some(namespace) => Api::namespaced(client, namespace),
        None => Api::all(client),
    };
    let params = ListParams::default().fields(&format!("type=Warning,involvedObject.kind={kind}"));
    call("list events", api.list(&params)).await.map(|events| events.items).unwrap_or_default()
}
