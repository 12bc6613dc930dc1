//! The federated types of a hub.

use std::collections::BTreeSet;

use anyhow::Context;
use futures::future::join_all;
use hyperfed_apis::{
    Switch,
    federated_type::{DEFAULT_GROUP, DEFAULT_VERSION, default_configs, qualified_name, type_config},
    type_config::{ApiResource, FederatedTypeConfig, FederatedTypeConfigSpec},
};
use hyperfed_client::CallError;
use hyperfed_jobs::kinds;
use kube::{Api, api::DynamicObject, core::DeserializeGuard};

use super::{
    call::{self, cannot},
    catalog::Served,
    discovery,
    session::Session,
};

#[derive(Clone)]
pub(super) struct EnabledType {
    pub(super) target: ApiResource,
    pub(super) federated: Served,
    pub(super) is_propagated: bool,
}

/// A type config, without what only discovery can tell.
impl From<FederatedTypeConfigSpec> for EnabledType {
    fn from(spec: FederatedTypeConfigSpec) -> Self {
        let is_propagated = spec.propagation == Switch::Enabled;
        Self { target: spec.target_type, federated: spec.federated_type.into(), is_propagated }
    }
}

impl EnabledType {
    /// Whether the word names the federated type or its target. The hub need not serve the target.
    pub(super) fn is_named(&self, word: &str) -> bool {
        self.federated.is_named(word) || Served::from(self.target.clone()).is_named(word)
    }

    pub(super) fn targets(&self, core_kind: &str) -> bool {
        self.target.group.is_empty() && self.target.kind == core_kind
    }

    pub(super) fn api(&self, session: &Session, namespace: Option<&str>) -> Api<DynamicObject> {
        call::objects(&session.hub.client, &self.federated.resource, namespace)
    }
}

/// The default types and the job types, under their default names.
pub(super) fn well_known() -> Vec<EnabledType> {
    let mut configs = default_configs();
    for target in kinds::JOBS.iter().map(|job| job.names.api_resource()) {
        if configs.iter().all(|config| config.spec.target_type != target) {
            configs.push(type_config(target, DEFAULT_GROUP, DEFAULT_VERSION));
        }
    }
    configs.into_iter().map(|config| config.spec.into()).collect()
}

/// The types that have a type config, whose target is `wanted`, and whose federated kind the hub serves.
pub(super) async fn types(session: &Session, wanted: fn(&ApiResource) -> bool) -> anyhow::Result<Vec<EnabledType>> {
    let mut types: Vec<EnabledType> =
        match call::list(&session.system::<DeserializeGuard<FederatedTypeConfig>>(), None).await {
            Ok(configs) => configs.into_iter().filter_map(|config| Some(config.0.ok()?.spec.into())).collect(),
            // People who only use a namespace often have no access to the control plane's.
            Err(error) if error.code() == Some(403) => well_known(),
            Err(error) if error.code() == Some(404) => Vec::new(),
            Err(error) => return Err(cannot("list the FederatedTypeConfigs", &error)),
        };
    types.retain(|each| wanted(&each.target));
    let (mut served, resources) = (Vec::new(), types.iter().map(|each| &each.federated.resource));
    for (group, version) in BTreeSet::from_iter(resources.map(|it| (&it.group, &it.version))) {
        served.extend(discovery::types_in(&session.hub.client, group, version).await?);
    }
    let with_names = |each: EnabledType| {
        let federated = served.iter().find(|it| it.resource == each.federated.resource)?.clone();
        Some(EnabledType { federated, ..each })
    };
    Ok(types.into_iter().filter_map(with_names).collect())
}

/// Asks for all types at once. A type that is forbidden is skipped with a note, unless all are.
pub(super) async fn ask_each<'a, K, T>(
    session: &Session,
    verb: &str,
    types: &[&'a K],
    federated: fn(&K) -> &Served,
    ask: impl AsyncFn(&K) -> Result<T, CallError>,
) -> anyhow::Result<Vec<(&'a K, T)>> {
    let results = join_all(types.iter().map(|each| ask(each))).await;
    let has_answer = results.iter().any(Result::is_ok);
    let (mut answers, mut forbidden) = (Vec::new(), Vec::new());
    for (&each, result) in types.iter().zip(results) {
        let plural = federated(each).resource.plural_name.as_str();
        match result {
            Ok(answer) => answers.push((each, answer)),
            Err(error) if error.code() == Some(403) && has_answer => forbidden.push(plural),
            Err(error) => return Err(cannot(&format!("{verb} {plural}"), &error)),
        }
    }
    if !forbidden.is_empty() {
        session.say(&format!("skip what you may not {verb}: {}", forbidden.join(", ")));
    }
    Ok(answers)
}

/// The federated type that a word names, either directly or by its target.
pub(super) async fn federated_type(session: &Session, word: &str) -> anyhow::Result<ApiResource> {
    let resource = discovery::catalog(&session.hub.client).await?.resolve(word, None)?.resource.clone();
    if resource.kind.starts_with("Federated") {
        return Ok(resource);
    }
    let name = qualified_name(&resource);
    let mut specs = session.type_configs().await?.into_iter().map(|config| config.spec);
    let spec = specs.find(|spec| [&spec.target_type, &spec.federated_type].map(qualified_name).contains(&name));
    Ok(spec.with_context(|| format!("{name} is neither a federated type nor an enabled one"))?.federated_type)
}
