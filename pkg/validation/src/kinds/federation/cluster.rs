//! KubeFedCluster, and FederatedCluster, which adds taints.

use hyperfed_apis::{
    StringEnum,
    cluster::{ClusterAspect, ConditionStatus, TlsValidation},
    names::Syntax,
};
use jiff::{Timestamp, fmt::temporal::Pieces};
use serde::de::IgnoredAny;

use super::{
    taints::{self, Taint},
    url::{self, Url},
};
use crate::{
    cause::Reason,
    facts::Lookup,
    findings::Findings,
    go::is_base64,
    message::quoted,
    path::Path,
    rule::{RuleSets, rules},
    validator::{Context, Validator, Whole},
    view::{List, Scalar, Text, View, view},
};

rules! {
    /// The controller could not reach the cluster. Use an http or https URL, or a host with an optional port and no
    /// path. A port is from 1 to 65535.
    INVALID_ENDPOINT = deny("cluster/invalid-endpoint", "`spec.apiEndpoint` is missing or malformed.");

    /// The controller reads the cluster's token from this Secret. Give its name, which is a DNS subdomain.
    INVALID_SECRET_REF = deny("cluster/invalid-secret-ref", "`spec.secretRef.name` is missing or malformed.");

    /// The controller could not verify the cluster. Encode the PEM certificates as padded base64.
    INVALID_CA_BUNDLE = deny("cluster/invalid-ca-bundle", "`spec.caBundle` is not base64.");

    /// Use `*` alone, or any of `SubjectName` and `ValidityPeriod`.
    INVALID_TLS_VALIDATIONS = deny("cluster/invalid-tls-validations", "`spec.disabledTLSValidations` has an unknown or a redundant entry.");

    /// Each condition needs a `type` of `Ready`, `Offline` or `ConfigMalformed`, a `status` of `True`, `False` or
    /// `Unknown`, and a `lastProbeTime`.
    INVALID_STATUS = deny("cluster/invalid-status", "A write to `status` has a malformed condition.");
}

/// `0001-01-01T00:00:00Z`, which Go writes for a time that was never set.
const GO_ZERO_TIME: Timestamp = Timestamp::constant(-62_135_596_800, 0);

pub(crate) type KubeFedSpec = Spec<IgnoredAny>;
pub(crate) type FederatedSpec = Spec<List<Taint>>;

view! {
    pub(crate) struct Spec<T> {
        api_endpoint: Text,
        secret_ref: SecretRef,
        disabled_tls_validations: List<Text> = "disabledTLSValidations",
        proxy_url: Text = "proxyURL",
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
pub(crate) trait Taints: View + Default + 'static {
    fn check(&self, _findings: &mut Findings) {}
}

impl Taints for IgnoredAny {}

impl Taints for List<Taint> {
    fn check(&self, findings: &mut Findings) {
        taints::check(self, findings);
    }
}

impl<T: Taints> Validator for Spec<T> {
    type Status = Status;

    const RULES: RuleSets = &[RULES, taints::RULES, url::RULES];

    fn validate(new: &Whole<Self>, _: &Context, findings: &mut Findings) -> Lookup<()> {
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        check_endpoint(&spec.api_endpoint, findings);
        findings.named(INVALID_SECRET_REF, "spec.secretRef.name", &spec.secret_ref.name, Syntax::Subdomain);
        check_disabled_validations(&spec.disabled_tls_validations, findings);
        url::check_proxy(&spec.proxy_url, findings);
        if spec.ca_bundle.as_ref().is_some_and(|bundle| !bundle.as_str().is_some_and(is_base64)) {
            findings.invalid_unshown(
                INVALID_CA_BUNDLE,
                "spec.caBundle",
                "must be the PEM certificates encoded as padded base64",
            );
        }
        spec.taints.check(findings);
        Ok(())
    }

    fn validate_status(status: &Status, findings: &mut Findings) {
        let conditions = Path::new("status.conditions");
        for (index, condition) in status.conditions.iter().enumerate() {
            let path = conditions.index(index);
            findings.one_of(INVALID_STATUS, path.field("type"), &condition.r#type, ClusterAspect::VALUES);
            findings.one_of(INVALID_STATUS, path.field("status"), &condition.status, ConditionStatus::VALUES);
            let (path, time) = (path.field("lastProbeTime"), &condition.last_probe_time);
            let detail = "must be the time of the probe, such as 2026-01-31T12:00:00Z";
            match time.parse::<Timestamp>() {
                Ok(time) if time != GO_ZERO_TIME => {}
                // The last day of the year 9999 is past the range of a Timestamp.
                Err(_) if Pieces::parse(&**time).is_ok_and(|pieces| pieces.offset().is_some()) => {}
                Err(_) if !time.is_empty() => findings.invalid(INVALID_STATUS, path, quoted(time), detail),
                _ => findings.required(INVALID_STATUS, path, detail),
            }
        }
    }
}

fn check_endpoint(endpoint: &str, findings: &mut Findings) {
    const PATH: &str = "spec.apiEndpoint";
    const ACCEPTED: &str = "must be a URL such as https://api.example.com:6443, or a host with an optional port";
    if endpoint.is_empty() {
        return findings.required(INVALID_ENDPOINT, PATH, ACCEPTED);
    }
    let with_scheme = format!("https://{endpoint}");
    let whole = Url::parse(endpoint).filter(|url| !url.scheme.is_empty() && url.has_host());
    let Some(url) = whole.or_else(|| Url::parse(&with_scheme).filter(|url| matches!(url.path, "" | "/"))) else {
        return findings.invalid(INVALID_ENDPOINT, PATH, url::shown(endpoint), ACCEPTED);
    };
    if !url.has_scheme(&["http", "https"]) {
        let message = format_args!("Unsupported value: {}: the scheme must be http or https", url::shown(endpoint));
        findings.add(INVALID_ENDPOINT, PATH, Reason::NotSupported, message);
    }
    if !url.port.is_empty() && !url.port.parse::<u16>().is_ok_and(|port| port > 0) {
        findings.invalid(INVALID_ENDPOINT, PATH, url::shown(endpoint), "the port must be from 1 to 65535");
    }
}

fn check_disabled_validations(disabled: &[Text], findings: &mut Findings) {
    const PATH: Path = Path::new("spec.disabledTLSValidations");
    for (index, validation) in disabled.iter().enumerate() {
        findings.one_of(INVALID_TLS_VALIDATIONS, PATH.index(index), validation, TlsValidation::VALUES);
    }
    if disabled.len() > 1 && disabled.iter().any(|validation| &**validation == TlsValidation::All.as_str()) {
        findings.invalid_unshown(
            INVALID_TLS_VALIDATIONS,
            PATH,
            "\"*\" disables every check, so it must be the only entry",
        );
    }
}
