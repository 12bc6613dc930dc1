//! Karmada's Cluster.

use hyperfed_apis::names::Syntax;
use serde::de::IgnoredAny;

use super::{
    resource_models::{self, Model},
    taints::{self, Taint},
    url::{self, Url},
};
use crate::{
    Lookup,
    faults::{Faults, quoted},
    rules::{Context, Rules, Whole},
    view::{List, Text, view},
};

/// Karmada names a namespace after each cluster, with a prefix.
const MAX_NAME_BYTES: usize = 48;

view! {
    pub(crate) struct Spec {
        sync_mode: Text,
        api_endpoint: Text,
        secret_ref: Option<SecretRef>,
        impersonator_secret_ref: Option<SecretRef>,
        #[serde(rename = "proxyURL")]
        proxy_url: Text,
        provider: Text,
        region: Text,
        zone: Text,
        zones: List<Text>,
        taints: List<Taint>,
        resource_models: List<Model>,
    }

    struct SecretRef {
        namespace: Text,
        name: Text,
    }
}

impl Rules for Spec {
    type Status = IgnoredAny;

    fn validate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, faults: &mut Faults) -> Lookup<()> {
        let (name, empty) = (&new.metadata.name, Self::default());
        let spec = new.spec.as_ref().unwrap_or(&empty);
        if name.len() > MAX_NAME_BYTES {
            faults.invalid("metadata.name", quoted(name), format_args!("may have at most {MAX_NAME_BYTES} characters"));
        } else {
            faults.named("metadata.name", name, Syntax::DnsLabel);
        }
        faults.one_of("spec.syncMode", &spec.sync_mode, &["Push", "Pull"]);
        check_endpoint(&spec.api_endpoint, faults);
        for (field, secret) in
            [("secretRef", &spec.secret_ref), ("impersonatorSecretRef", &spec.impersonator_secret_ref)]
        {
            let parts = secret.iter().flat_map(|secret| [("namespace", &secret.namespace), ("name", &secret.name)]);
            for (part, _) in parts.filter(|(_, value)| value.is_empty()) {
                faults.required(format_args!("spec.{field}.{part}"), format_args!("give the Secret's {part}"));
            }
        }
        url::check_proxy(&spec.proxy_url, faults);
        spec.check_location(faults);
        taints::check(&spec.taints, faults);
        resource_models::check(&spec.resource_models, faults);
        Ok(())
    }
}

impl Spec {
    fn check_location(&self, faults: &mut Faults) {
        faults.syntax("spec.provider", &self.provider, Syntax::LabelValue);
        faults.syntax("spec.region", &self.region, Syntax::LabelValue);
        if !self.zone.is_empty() && !self.zones.is_empty() {
            return faults.invalid("spec.zone", quoted(&self.zone), "cannot be set beside spec.zones; move it there");
        }
        faults.syntax("spec.zone", &self.zone, Syntax::LabelValue);
        for (index, zone) in self.zones.iter().enumerate() {
            faults.syntax(format_args!("spec.zones[{index}]"), zone, Syntax::LabelValue);
        }
    }
}

fn check_endpoint(endpoint: &str, faults: &mut Faults) {
    let is_plain = |url: Url| url.has_host() && url.user.is_none() && url.query.is_empty() && url.fragment.is_empty();
    if !endpoint.is_empty() && !Url::parse(endpoint).is_some_and(is_plain) {
        let detail = "must be a URL with a host and no user, query or fragment, such as https://api.example.com:6443";
        faults.invalid("spec.apiEndpoint", url::shown(endpoint), detail);
    }
}
