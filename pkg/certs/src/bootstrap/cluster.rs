//! Reading and writing the Secrets and the webhook configurations.

use anyhow::anyhow;
use k8s_openapi::{
    ByteString,
    api::{
        admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration},
        core::v1::{ConfigMap, Secret},
    },
};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, Patch, PatchParams},
};
use openssl::x509::X509;
use serde_json::json;

use super::{
    call::{ApiError, FIELD_MANAGER, RETRY_LIMIT, call, not_found_as_conflict, post_params},
    options::{ConfigurationName, Issuer, Options, Signer, WebhookType},
    ownership, secret,
    stored::{Configuration, Stored, Write},
    webhooks::{NotOurs, Webhooks},
};
use crate::roots::Roots;

pub(super) struct Cluster<'a> {
    pub(super) client: Client,
    /// The roots with which the client verifies the API server.
    client_roots: Roots,
    options: &'a Options,
}

/// The state, and the objects that it was read from.
pub(super) struct Snapshot {
    pub(super) stored: Stored,
    /// The serving Secret has another tool's `ca.key`, which must be kept.
    pub(super) keeps_ca_key: bool,
    serving: Option<Secret>,
    authority: Option<Secret>,
    /// In the order of [`Stored::configurations`].
    configurations: Vec<PatchTarget>,
}

struct PatchTarget {
    api: Api<DynamicObject>,
    name: String,
    version: Option<String>,
    /// The indexes of our webhooks.
    webhooks: Vec<usize>,
}

impl<'a> Cluster<'a> {
    pub(super) fn new(config: kube::Config, options: &'a Options) -> anyhow::Result<Self> {
        let client_roots = config.root_cert.iter().flatten().filter_map(|der| X509::from_der(der).ok()).collect();
        let client = hyperfed_client::retrying(&hyperfed_client::connect(&config)?, RETRY_LIMIT.min(options.timeout));
        Ok(Self { client, client_roots, options })
    }

    fn secrets(&self) -> Api<Secret> {
        Api::namespaced(self.client.clone(), &self.options.namespace)
    }

    pub(super) async fn signer_roots(&self, signer: &Signer) -> Result<Roots, ApiError> {
        let roots = match &signer.roots {
            Some(pem) => Roots::from_pem(pem),
            // Prefer the CA that pods get. The kubeconfig's may be a proxy's, so it is only a fallback.
            None => {
                let config_maps = Api::<ConfigMap>::namespaced(self.client.clone(), &self.options.namespace);
                match call("read the cluster's CA", config_maps.get("kube-root-ca.crt")).await {
                    Ok(ConfigMap { data, .. }) => {
                        Roots::from_pem(data.unwrap_or_default().remove("ca.crt").unwrap_or_default().as_bytes())
                    }
                    Err(ApiError::Fatal(_)) => self.client_roots.clone(),
                    Err(transient) => return Err(transient),
                }
            }
        };
        let problem = if signer.roots.is_some() {
            "--ca-file holds no PEM certificate"
        } else {
            "the cluster's CA is not known; give --ca-file"
        };
        if roots.is_empty() { Err(anyhow!(problem).into()) } else { Ok(roots) }
    }

    /// Reads in the reverse order of writing, so that a run that sees a new root in a bundle also sees its Secret.
    pub(super) async fn read(&self) -> Result<Snapshot, ApiError> {
        let Options { namespace, secret, ca_secret, .. } = self.options;
        let (mut configurations, mut targets, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for wanted in &self.options.configurations {
            let before = targets.len();
            for webhook_type in WebhookType::BOTH
                .into_iter()
                .filter(|&webhook_type| wanted.only.is_none_or(|only| only == webhook_type))
            {
                if let Some((configuration, target)) = self.read_configuration(webhook_type, &wanted.name).await? {
                    configurations.push(configuration);
                    targets.push(target);
                }
            }
            if targets.len() == before && !self.options.allow_absent_configurations {
                absent.push(wanted.clone());
            }
        }
        let serving = self.read_secret(secret).await?;
        let is_self_signed = matches!(self.options.issuer, Issuer::SelfSigned);
        let authority = if is_self_signed { self.read_secret(ca_secret).await? } else { None };
        if ownership::serving_pair_is_a_ca(serving.as_ref(), authority.as_ref(), &self.options.names()) {
            let advice = "name another Secret in --secret";
            return Err(anyhow!("Secret {namespace}/{secret} holds a CA's key, which would be lost; {advice}").into());
        }

        let stored = Stored {
            authority: secret::pair(authority.as_ref()).and_then(secret::able_to_sign),
            foreign_authority: !ownership::may_replace_authority(authority.as_ref(), &self.options.names()),
            leaf: secret::pair(serving.as_ref()),
            trust: secret::trust(serving.as_ref()),
            exposes_ca_key: ownership::has_spare_ca_key(serving.as_ref(), authority.as_ref()),
            configurations,
            absent,
        };
        let keeps_ca_key = !stored.exposes_ca_key && secret::entry(serving.as_ref(), "ca.key").is_some();
        Ok(Snapshot { stored, keeps_ca_key, serving, authority, configurations: targets })
    }

    /// `None` only for a 404, so that a Secret that cannot be read is never replaced.
    async fn read_secret(&self, name: &str) -> Result<Option<Secret>, ApiError> {
        call(&format!("read Secret {}/{name}", self.options.namespace), self.secrets().get_opt(name)).await
    }

    async fn read_configuration(
        &self,
        webhook_type: WebhookType,
        name: &str,
    ) -> Result<Option<(Configuration, PatchTarget)>, ApiError> {
        let resource = match webhook_type {
            WebhookType::Validating => ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
            WebhookType::Mutating => ApiResource::erase::<MutatingWebhookConfiguration>(&()),
        };
        let (api, title) = (
            Api::<DynamicObject>::all_with(self.client.clone(), &resource),
            ConfigurationName { only: Some(webhook_type), name: name.to_owned() },
        );
        let Some(object) = call(&format!("read the {title}"), api.get_opt(name)).await? else { return Ok(None) };
        let found = Webhooks::of(&object, self.options)?;
        let serving = if found.needs_serving_secret() { self.read_secret(&self.options.secret).await? } else { None };
        let Options { namespace, service, allow_absent_configurations, .. } = self.options;
        let (webhooks, bundles) = match found.ours(serving.as_ref()) {
            Ok(ours) => ours.into_iter().unzip(),
            Err(NotOurs::OtherServers) => {
                let callees = format!("the Service {namespace}/{service}, or a host in --dns-name or --ip-address");
                return Err(anyhow!("no webhook of the {title} calls {callees}").into());
            }
            // When the issuer changes, this run comes before the upgrade that removes the annotation.
            Err(NotOurs::Injected(_)) if *allow_absent_configurations => return Ok(None),
            Err(NotOurs::Injected(key)) => {
                return Err(anyhow!("another controller fills the {title}; remove its annotation {key} first").into());
            }
        };
        let target = PatchTarget { api, name: name.to_owned(), version: object.resource_version(), webhooks };
        Ok(Some((Configuration { name: title, bundles }, target)))
    }

    pub(super) async fn write(&self, snapshot: &Snapshot, write: &Write) -> Result<(), ApiError> {
        match write {
            Write::Authority(authority) => {
                let mut secret = snapshot.authority.clone().unwrap_or_else(|| secret::new(&self.options.ca_secret));
                secret::set_pair(&mut secret, authority)?;
                self.put(secret).await
            }
            Write::Serving { leaf, trust } => {
                let mut secret = snapshot.serving.clone().unwrap_or_else(|| secret::new(&self.options.secret));
                if let Some(leaf) = leaf {
                    secret::set_pair(&mut secret, leaf)?;
                }
                secret::set_trust(&mut secret, trust);
                if snapshot.stored.exposes_ca_key {
                    secret::remove_ca_key(&mut secret);
                }
                self.put(secret).await
            }
            Write::Bundles { configuration, roots } => {
                let target = snapshot.configurations.get(*configuration).ok_or(anyhow!("no such configuration"))?;
                let bundle = ByteString(roots.to_pem());
                // The resourceVersion makes this a compare-and-swap, so the indexes cannot have shifted.
                let version = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": target.version});
                let bundles = target.webhooks.iter().map(|index| {
                    json!({"op": "add", "path": format!("/webhooks/{index}/clientConfig/caBundle"), "value": bundle})
                });
                let patch = Patch::<()>::Json(serde_json::from_value([version].into_iter().chain(bundles).collect())?);
                let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
                let request = async { not_found_as_conflict(target.api.patch(&target.name, &params, &patch).await) };
                call(&format!("patch the webhook configuration {}", target.name), request).await.map(drop)
            }
        }
    }

    /// Creates the Secret, or replaces exactly the version that was read.
    async fn put(&self, secret: Secret) -> Result<(), ApiError> {
        let (secrets, name) = (self.secrets(), secret.name_any());
        let request = async {
            match secret.resource_version() {
                Some(_) => not_found_as_conflict(secrets.replace(&name, &post_params(), &secret).await),
                None => secrets.create(&post_params(), &secret).await,
            }
        };
        call(&format!("write Secret {}/{name}", self.options.namespace), request).await.map(drop)
    }
}
