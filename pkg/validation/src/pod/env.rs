//! Containers' environment variables.

use hyperfed_apis::names::Syntax;

use super::{
    downward_api::{FIELDS_FOR_VARIABLES, check_field_ref, check_resource_ref},
    subject::Pod,
    values::{check_choice, check_optional},
    view::container::{EnvFrom, EnvSource, EnvVar},
};
use crate::{findings::Findings, path::Path, rule::rules, view::excerpt::Setting};

rules! {
    /// The pod could not be created. A variable has a name without `=`, and either a `value` or one source under
    /// `valueFrom`. A Secret or a ConfigMap is named in lower case.
    INVALID_ENV = deny("pod/invalid-env", "An entry of `env` or `envFrom` is malformed.");
}

pub(super) fn check(pod: &Pod, findings: &mut Findings) {
    pod.for_each_container(|container, _, path| {
        let list = path.field("env");
        for (index, variable) in container.env.iter().enumerate() {
            check_variable(variable, list.index(index), findings);
        }
        let list = path.field("envFrom");
        for (index, import) in container.env_from.iter().enumerate() {
            check_import(import, list.index(index), findings);
        }
    });
}

fn check_variable(variable: &EnvVar, path: Path, findings: &mut Findings) {
    // The name is not shown, since `NAME=value` may hold a secret.
    if variable.name.as_bytes().contains(&b'=') {
        let detail = "must not contain \"=\"; put what follows it under value";
        findings.invalid_unshown(INVALID_ENV, path.field("name"), detail);
    } else {
        findings.named(INVALID_ENV, path.field("name"), &variable.name, Syntax::VariableName);
    }
    let Some(source) = &variable.value_from else { return };
    if variable.value != Setting::Empty {
        findings.forbidden(INVALID_ENV, path.field("valueFrom"), "value and valueFrom are both set; keep one");
    }
    check_source(source, path.field("valueFrom"), findings);
}

fn check_source(source: &EnvSource, path: Path, findings: &mut Findings) {
    let choices = [
        ("fieldRef", source.field_ref.is_some()),
        ("resourceFieldRef", source.resource_field_ref.is_some()),
        ("configMapKeyRef", source.config_map_key_ref.is_some()),
        ("secretKeyRef", source.secret_key_ref.is_some()),
    ];
    // An API server drops `fileKeyRef` unless a feature gate is on, so it conflicts with nothing.
    if source.file_key_ref.is_none() {
        check_choice(INVALID_ENV, path, &choices, findings);
    }
    if let Some(reference) = &source.field_ref {
        check_field_ref(INVALID_ENV, path.field("fieldRef"), reference, FIELDS_FOR_VARIABLES, findings);
    }
    if let Some(reference) = &source.resource_field_ref {
        check_resource_ref(INVALID_ENV, path.field("resourceFieldRef"), reference, findings);
    }
    for (field, reference) in
        [("configMapKeyRef", &source.config_map_key_ref), ("secretKeyRef", &source.secret_key_ref)]
    {
        let Some(reference) = reference else { continue };
        let path = path.field(field);
        findings.named(INVALID_ENV, path.field("name"), &reference.name, Syntax::Subdomain);
        findings.named(INVALID_ENV, path.field("key"), &reference.key, Syntax::DataKey);
    }
}

fn check_import(import: &EnvFrom, path: Path, findings: &mut Findings) {
    check_optional(INVALID_ENV, path.field("prefix"), &import.prefix, Syntax::VariableName, findings);
    let references = [("configMapRef", &import.config_map_ref), ("secretRef", &import.secret_ref)];
    check_choice(INVALID_ENV, path, &references.map(|(field, reference)| (field, reference.is_some())), findings);
    for (field, reference) in references {
        // An API server checks these names as if they were prefixes, and so lets them end in "-".
        let Some(reference) = reference.as_ref().filter(|reference| !reference.name.ends_with('-')) else { continue };
        findings.named(INVALID_ENV, path.field(field).field("name"), &reference.name, Syntax::Subdomain);
    }
}
