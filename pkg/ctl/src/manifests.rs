//! The CRDs and the webhook configurations, as YAML.

mod chart_table;
mod kinds;
mod scope;

use std::str::FromStr;

use anyhow::{Context, ensure};
use hyperfed_apis::names::Syntax;
use hyperfed_validation::{Kind, Route, Stage};
use k8s_openapi::{
    ByteString,
    api::admissionregistration::v1::{
        MutatingWebhook, MutatingWebhookConfiguration, RuleWithOperations, ServiceReference, ValidatingWebhook,
        ValidatingWebhookConfiguration, WebhookClientConfig,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use openssl::x509::X509;
use serde::Serialize;

#[doc(hidden)]
pub use self::kinds::KindSelection;

const CONFIGURATION_NAME: &str = "hyperfed";

/// Where an API server finds the webhook.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint(Address);

#[derive(Clone, Debug, PartialEq)]
enum Address {
    Url(String),
    Service { namespace: String, name: String, port: u16 },
}

impl Endpoint {
    /// From an https URL, to which each route's path is added.
    pub fn url(url: &str) -> anyhow::Result<Self> {
        let parsed = http::Uri::from_str(url).ok().filter(|parsed| parsed.scheme_str() == Some("https"));
        ensure!(
            parsed.is_some() && !url.contains(['@', '?', '#']),
            "must be an https URL with no user, query or fragment, such as https://127.0.0.1:8443"
        );
        Ok(Self(Address::Url(url.trim_end_matches('/').to_owned())))
    }

    /// From `NAMESPACE/NAME:PORT`. The port may be left out, and is then 443.
    pub fn service(text: &str) -> anyhow::Result<Self> {
        let (service, port) = text.split_once(':').unwrap_or((text, "443"));
        let (namespace, name) = service
            .split_once('/')
            .filter(|(namespace, name)| Syntax::DnsLabel.accepts(namespace) && Syntax::DnsLabel.accepts(name))
            .context("must be NAMESPACE/NAME:PORT, such as hyperfed-system/hyperfed:443")?;
        let port = port.parse().ok().filter(|&port| port > 0).context("the port must be from 1 to 65535")?;
        Ok(Self(Address::Service { namespace: namespace.to_owned(), name: name.to_owned(), port }))
    }

    /// The namespace that the webhook runs in, if it runs in the cluster.
    fn namespace(&self) -> Option<&str> {
        match &self.0 {
            Address::Url(_) => None,
            Address::Service { namespace, .. } => Some(namespace),
        }
    }

    fn client_config(&self, path: &str, ca_bundle: Option<ByteString>) -> WebhookClientConfig {
        match self.0.clone() {
            Address::Url(base) => WebhookClientConfig { ca_bundle, service: None, url: Some(base + path) },
            Address::Service { namespace, name, port } => {
                let service =
                    ServiceReference { namespace, name, path: Some(path.to_owned()), port: Some(port.into()) };
                WebhookClientConfig { ca_bundle, service: Some(service), url: None }
            }
        }
    }
}

/// The CRDs of the kinds that hyperfed owns.
pub fn crds() -> anyhow::Result<String> {
    hyperfed_apis::crds().iter().map(document).collect()
}

/// The CRDs of the federated kinds that are enabled by default.
pub fn types() -> anyhow::Result<String> {
    hyperfed_apis::federated_type::default_crds().iter().map(document).collect()
}

/// The CRDs of the federated job kinds, apart from those that are installed only on request.
pub fn job_types() -> anyhow::Result<String> {
    hyperfed_jobs::federated::crds_of(|job| !job.is_federated_on_request).iter().map(document).collect()
}

/// The CRDs of these federated job kinds, out of those that [`job_types`] leaves out.
#[doc(hidden)]
pub fn requested_job_types(names: &[String]) -> anyhow::Result<String> {
    let jobs = kinds::requested_jobs(names)?;
    hyperfed_jobs::federated::crds_of(|job| jobs.contains(&job)).iter().map(document).collect()
}

/// The lists that the chart's templates read.
#[doc(hidden)]
pub fn chart_table() -> anyhow::Result<String> {
    document(&chart_table::ChartTable::new())
}

/// One validating and one mutating configuration that send every guarded kind to `endpoint`, apart from the kinds that
/// are guarded only on request.
pub fn webhooks(endpoint: &Endpoint, ca_pem: Option<&[u8]>) -> anyhow::Result<String> {
    webhooks_for_groups(endpoint, ca_pem, &[])
}

/// As [`webhooks`], with further API groups of federated kinds.
pub fn webhooks_for_groups(endpoint: &Endpoint, ca_pem: Option<&[u8]>, groups: &[String]) -> anyhow::Result<String> {
    webhooks_for_kinds(endpoint, ca_pem, groups, &KindSelection::default())
}

/// As [`webhooks_for_groups`], with further kinds.
#[doc(hidden)]
pub fn webhooks_for_kinds(
    endpoint: &Endpoint,
    ca_pem: Option<&[u8]>,
    groups: &[String],
    selection: &KindSelection,
) -> anyhow::Result<String> {
    let kinds = selection.kinds()?;
    for group in groups {
        let is_domain = group.contains('.') && Syntax::Subdomain.accepts(group);
        ensure!(is_domain, "the federated group {group:?} must be a domain with a dot, such as types.example.com");
    }
    let ca_bundle = ca_pem.map(only_certificates).transpose()?;
    let of_stage = |stage| {
        let routes = kinds.iter().flat_map(|&kind| kind.routes().map(move |route| (kind, route)));
        let routes = routes.filter(move |(_, route)| route.stage == stage);
        routes.flat_map(|(kind, route)| {
            let webhook = webhook(kind, &route, groups, endpoint.client_config(&route.path, ca_bundle.clone()));
            scope::narrow(kind, webhook, endpoint.namespace())
        })
    };
    let metadata = ObjectMeta { name: Some(CONFIGURATION_NAME.to_owned()), ..ObjectMeta::default() };
    let validating = ValidatingWebhookConfiguration {
        metadata: metadata.clone(),
        webhooks: Some(of_stage(Stage::Validate).collect()),
    };
    let mutating =
        MutatingWebhookConfiguration { metadata, webhooks: Some(of_stage(Stage::Mutate).map(mutating).collect()) };
    Ok(document(&validating)? + &document(&mutating)?)
}

/// A PEM file may hold a key too, which must not end up in a cluster-wide object.
fn only_certificates(pem: &[u8]) -> anyhow::Result<ByteString> {
    let certificates = X509::stack_from_pem(pem).unwrap_or_default();
    ensure!(!certificates.is_empty(), "the CA file holds no PEM certificate");
    Ok(ByteString(certificates.iter().map(|each| each.to_pem()).collect::<Result<Vec<_>, _>>()?.concat()))
}

fn webhook(
    kind: &Kind,
    route: &Route,
    federated_groups: &[String],
    client_config: WebhookClientConfig,
) -> ValidatingWebhook {
    let (version, scope) = match kind {
        _ if kind.is_wildcard() => ("*", "*"),
        Kind { namespaced: true, .. } => (kind.version(), "Namespaced"),
        Kind { namespaced: false, .. } => (kind.version(), "Cluster"),
    };
    let others = federated_groups.iter().filter(|group| kind.is_wildcard() && *group != kind.group());
    let rule = RuleWithOperations {
        api_groups: Some([kind.group().to_owned()].into_iter().chain(others.cloned()).collect()),
        api_versions: Some(vec![version.to_owned()]),
        operations: Some(route.operations.iter().map(|operation| operation.wire_name().to_owned()).collect()),
        resources: Some(route.resources.clone()),
        scope: Some(scope.to_owned()),
    };
    ValidatingWebhook {
        name: format!("{}.{}.{CONFIGURATION_NAME}", kinds::name(kind), route.stage.verb()),
        admission_review_versions: vec!["v1".to_owned()],
        client_config,
        failure_policy: Some("Fail".to_owned()),
        rules: Some(vec![rule]),
        side_effects: "None".to_owned(),
        ..ValidatingWebhook::default()
    }
}

fn mutating(webhook: ValidatingWebhook) -> MutatingWebhook {
    MutatingWebhook {
        name: webhook.name,
        admission_review_versions: webhook.admission_review_versions,
        client_config: webhook.client_config,
        failure_policy: webhook.failure_policy,
        namespace_selector: webhook.namespace_selector,
        object_selector: webhook.object_selector,
        timeout_seconds: webhook.timeout_seconds,
        rules: webhook.rules,
        side_effects: webhook.side_effects,
        // A later webhook, AppWrapper's for one, may give the job its queue; it must still be suspended.
        reinvocation_policy: Some("IfNeeded".to_owned()),
        ..MutatingWebhook::default()
    }
}

pub(crate) fn document(object: &impl Serialize) -> anyhow::Result<String> {
    Ok(format!("---\n{}", serde_saphyr::to_string(object)?))
}
