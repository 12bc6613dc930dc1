//! Whether a type has a 32-bit `spec.replicas`, which its federated kind can then offer to retain.

use std::collections::BTreeMap;

use hyperfed_apis::{federated_type::qualified_name, type_config::ApiResource};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, Client, core::GroupVersion};
use serde::Deserialize;

use super::call::found;

#[derive(Default, Deserialize)]
#[serde(default)]
struct OpenApi {
    components: Components,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Components {
    schemas: BTreeMap<String, Schema>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Schema {
    #[serde(rename = "$ref")]
    reference: String,
    all_of: Vec<Schema>,
    properties: BTreeMap<String, Schema>,
    format: String,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<Kind>,
}

#[derive(Deserialize)]
struct Kind {
    kind: String,
}

pub(super) async fn exist_in(client: &Client, target: &ApiResource) -> anyhow::Result<bool> {
    let name = qualified_name(target);
    let action = format!("read the schema of {name}");
    // A new CRD takes a moment to reach the OpenAPI document.
    if let Some(crd) = found(&action, Api::<CustomResourceDefinition>::all(client.clone()).get(&name)).await? {
        let version = crd.spec.versions.into_iter().find(|version| version.name == target.version);
        let format =
            || version?.schema?.open_api_v3_schema?.properties?.remove("spec")?.properties?.remove("replicas")?.format;
        return Ok(format().is_some_and(|format| format == "int32"));
    }
    let root = if target.group.is_empty() { "api" } else { "apis" };
    let path = format!("/openapi/v3/{root}/{}", GroupVersion::gv(&target.group, &target.version).api_version());
    let document = found(&action, client.request::<OpenApi>(http::Request::get(path).body(Vec::new())?)).await?;
    let replicas = document.as_ref().and_then(|document| document.components.replicas(&target.kind));
    Ok(replicas.is_some_and(|replicas| replicas.format == "int32"))
}

impl Components {
    fn replicas(&self, kind: &str) -> Option<&Schema> {
        let root = self.schemas.values().find(|schema| schema.kinds.iter().any(|each| each.kind == kind))?;
        let spec = root.properties.get("spec")?;
        let named = spec.all_of.first().unwrap_or(spec).reference.strip_prefix("#/components/schemas/");
        named.map_or(Some(spec), |name| self.schemas.get(name))?.properties.get("replicas")
    }
}
