//! FederatedTypeConfig.

use hyperfed_apis::{Scope, Switch, Word, names::Syntax, type_config::ControllerState};

use crate::{
    Lookup,
    faults::{Faults, quoted},
    rules::{Context, Rules, Whole},
    view::{Text, view},
};

view! {
    pub(crate) struct Spec {
        target_type: Resource,
        federated_type: Resource,
        status_type: Option<Resource>,
        propagation: Text,
        status_collection: Option<Text>,
    }

    struct Resource {
        group: Text,
        version: Text,
        kind: Text,
        plural_name: Text,
        scope: Text,
    }

    pub(crate) struct Status {
        observed_generation: Option<i64>,
        propagation_controller: Text,
        status_controller: Option<Text>,
    }
}

impl Rules for Spec {
    type Status = Status;

    fn validate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, faults: &mut Faults) -> Lookup<()> {
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        let name = match (&*spec.target_type.plural_name, &*spec.target_type.group) {
            (plural, "") => plural.to_owned(),
            (plural, group) => format!("{plural}.{group}"),
        };
        if *new.metadata.name != name {
            let detail = format_args!("must be {}, the target type's pluralName and group", quoted(&name));
            faults.invalid("metadata.name", quoted(&new.metadata.name), detail);
        }
        spec.target_type.check("spec.targetType", faults);
        spec.federated_type.check_custom("spec.federatedType", faults);
        if let Some(status_type) = &spec.status_type {
            status_type.check_custom("spec.statusType", faults);
        }
        faults.one_of("spec.propagation", &spec.propagation, Switch::WORDS);
        if let Some(collection) = &spec.status_collection {
            faults.one_of("spec.statusCollection", collection, Switch::WORDS);
        }
        Ok(())
    }

    fn validate_status(status: &Status, faults: &mut Faults) {
        faults.at_least("status.observedGeneration", status.observed_generation.unwrap_or(0), 0);
        faults.one_of("status.propagationController", &status.propagation_controller, ControllerState::WORDS);
        if let Some(state) = &status.status_controller {
            faults.one_of("status.statusController", state, ControllerState::WORDS);
        }
    }
}

impl Resource {
    fn check(&self, path: &str, faults: &mut Faults) {
        if !self.group.is_empty() {
            faults.syntax(format_args!("{path}.group"), &self.group, Syntax::Subdomain);
        }
        faults.named(format_args!("{path}.version"), &self.version, Syntax::LetterLabel);
        let kind = format_args!("{path}.kind");
        if self.kind.is_empty() {
            faults.required(kind, "name the kind, such as Deployment");
        } else if !Syntax::LetterLabel.accepts(&self.kind.to_ascii_lowercase()) {
            let detail = "must be 1 to 63 letters, digits or '-', starting with a letter and not ending with '-'";
            faults.invalid(kind, quoted(&self.kind), detail);
        }
        faults.named(format_args!("{path}.pluralName"), &self.plural_name, Syntax::LetterLabel);
        faults.one_of(format_args!("{path}.scope"), &self.scope, Scope::WORDS);
    }

    /// A type that a CRD defines, whose group must therefore be a domain.
    fn check_custom(&self, path: &str, faults: &mut Faults) {
        let (group, detail) = (format_args!("{path}.group"), "must be a domain with a dot, such as types.kubefed.io");
        if self.group.is_empty() {
            faults.required(group, detail);
        } else if !self.group.contains('.') {
            faults.invalid(group, quoted(&self.group), detail);
        }
        self.check(path, faults);
    }
}
