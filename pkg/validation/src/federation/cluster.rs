//! KubeFedCluster, and FederatedCluster, which adds taints.

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, GeneralPurposeConfig},
};
use hyperfed_apis::{
    Word,
    cluster::{ClusterAspect, ConditionStatus, TlsValidation},
    names::Syntax,
};
use jiff::{Timestamp, fmt::temporal::Pieces};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{
    taints::{self, Taint},
    url::{self, Url},
};
use crate::{
    Lookup, Reason,
    faults::{Faults, quoted},
    rules::{Context, Rules, Whole},
    view::{List, Scalar, Text, view},
};

/// Padded, but like Go careless of the bits after the last byte.
const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// `0001-01-01T00:00:00Z`, which Go writes for a time that was never set.
const GO_ZERO_TIME: Timestamp = Timestamp::constant(-62_135_596_800, 0);

pub(crate) type KubeFedSpec = Spec<IgnoredAny>;
pub(crate) type FederatedSpec = Spec<List<Taint>>;

view! {
    pub(crate) struct Spec<T> {
        api_endpoint: Text,
        secret_ref: SecretRef,
        #[serde(rename = "disabledTLSValidations")]
        disabled_tls_validations: List<Text>,
        #[serde(rename = "proxyURL")]
        proxy_url: Text,
        ca_bundle: Option<Scalar>,
        taints: T,
    }

    struct SecretRef {
        name: Text,
    }

    pub(crate) struct Status {
        conditions: List<Condition>,
    }

    struct Condition {
        r#type: Text,
        status: Text,
        last_probe_time: Text,
    }
}

/// What `spec.taints` is to a kind: a list to check, or an unknown field.
pub(crate) trait Taints: DeserializeOwned + Default + 'static {
    fn check(&self, _faults: &mut Faults) {}
}

impl Taints for IgnoredAny {}

impl Taints for List<Taint> {
    fn check(&self, faults: &mut Faults) {
        taints::check(self, faults);
    }
}

impl<T: Taints> Rules for Spec<T> {
    type Status = Status;

    fn validate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, faults: &mut Faults) -> Lookup<()> {
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        check_endpoint(&spec.api_endpoint, faults);
        faults.named("spec.secretRef.name", &spec.secret_ref.name, Syntax::Subdomain);
        check_disabled_validations(&spec.disabled_tls_validations, faults);
        url::check_proxy(&spec.proxy_url, faults);
        let is_base64 = |text: &str| GO_BASE64.decode(text.replace(['\r', '\n'], "")).is_ok();
        if spec.ca_bundle.as_ref().is_some_and(|bundle| !bundle.as_str().is_some_and(is_base64)) {
            faults.invalid_unshown("spec.caBundle", "must be the PEM certificates encoded as padded base64");
        }
        spec.taints.check(faults);
        Ok(())
    }

    fn validate_status(status: &Status, faults: &mut Faults) {
        for (index, condition) in status.conditions.iter().enumerate() {
            let path = format_args!("status.conditions[{index}]");
            faults.one_of(format_args!("{path}.type"), &condition.r#type, ClusterAspect::WORDS);
            faults.one_of(format_args!("{path}.status"), &condition.status, ConditionStatus::WORDS);
            let (path, time) = (format_args!("{path}.lastProbeTime"), &condition.last_probe_time);
            let detail = "must be the time of the probe, such as 2026-01-31T12:00:00Z";
            match time.parse::<Timestamp>() {
                Ok(time) if time != GO_ZERO_TIME => {}
                // The last day of the year 9999 is past the range of a Timestamp.
                Err(_) if Pieces::parse(&**time).is_ok_and(|pieces| pieces.offset().is_some()) => {}
                Err(_) if !time.is_empty() => faults.invalid(path, quoted(time), detail),
                _ => faults.required(path, detail),
            }
        }
    }
}

fn check_endpoint(endpoint: &str, faults: &mut Faults) {
    const PATH: &str = "spec.apiEndpoint";
    const ACCEPTED: &str = "must be a URL such as https://api.example.com:6443, or a host with an optional port";
    if endpoint.is_empty() {
        return faults.required(PATH, ACCEPTED);
    }
    let with_scheme = format!("https://{endpoint}");
    let whole = Url::parse(endpoint).filter(|url| !url.scheme.is_empty() && url.has_host());
    let Some(url) = whole.or_else(|| Url::parse(&with_scheme).filter(|url| matches!(url.path, "" | "/"))) else {
        return faults.invalid(PATH, url::shown(endpoint), ACCEPTED);
    };
    if !url.has_scheme(&["http", "https"]) {
        let message = format_args!("Unsupported value: {}: the scheme must be http or https", url::shown(endpoint));
        faults.add(Reason::NotSupported, PATH, message);
    }
    if !url.port.is_empty() && !url.port.parse::<u16>().is_ok_and(|port| port > 0) {
        faults.invalid(PATH, url::shown(endpoint), "the port must be from 1 to 65535");
    }
}

fn check_disabled_validations(disabled: &[Text], faults: &mut Faults) {
    const PATH: &str = "spec.disabledTLSValidations";
    for (index, validation) in disabled.iter().enumerate() {
        faults.one_of(format_args!("{PATH}[{index}]"), validation, TlsValidation::WORDS);
    }
    if disabled.len() > 1 && disabled.iter().any(|validation| &**validation == TlsValidation::All.word()) {
        faults.invalid_unshown(PATH, "\"*\" disables every check, so it must be the only entry");
    }
}
