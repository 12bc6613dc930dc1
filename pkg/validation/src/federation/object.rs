//! Federated objects of every kind: what could never propagate, and what a member's job rules would refuse.

mod copies;
mod finding;
mod placement;

use std::collections::HashSet;

use finding::Findings;
use hyperfed_apis::{Scope, federated_type::DEFAULT_GROUP, type_config::ApiResource};
use hyperfed_federation::{Federated, marks::PROPAGATE_ANNOTATIONS};
use kube::core::DynamicObject;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use crate::{
    Lookup, Reason,
    faults::{Faults, clipped, quoted},
    rules::{Context, Rules, Whole},
    view::tree::{MAX_WEIGHT, OBJECT_WEIGHT, Tree},
};

/// Untyped, since the template passes through to members untouched.
#[derive(Default, Deserialize, PartialEq)]
pub(crate) struct Spec(Tree);

impl Rules for Spec {
    type Status = IgnoredAny;

    fn validate(new: &Whole<Self>, old: Option<&Whole<Self>>, context: &Context, faults: &mut Faults) -> Lookup<()> {
        let same_copies = |old: &Whole<Self>| {
            old.spec == new.spec && old.metadata.annotations.propagated == new.metadata.annotations.propagated
        };
        let is_too_large = |object: &Whole<Self>| object.spec == Some(Self(Tree::TooLarge));
        // What is wrong with a stored one that large is not known, and must not keep it from being edited.
        if old.is_some_and(|old| same_copies(old) || is_too_large(old)) {
            return Ok(());
        }
        let (group, kind) = (&*context.sent.group, &*context.sent.kind);
        let target = context.facts.target_type(group, kind)?;
        if target.is_none() {
            // A group of the user's own may hold other kinds too.
            if group != DEFAULT_GROUP && !kind.starts_with("Federated") {
                return Ok(());
            }
            let kind = quoted(kind);
            faults
                .warn(format!("no FederatedTypeConfig names {kind}: it is not propagated, and no job rules were run"));
        }

        if is_too_large(new) {
            let message = format_args!(
                "Too long: may have {MAX_WEIGHT} values, with each object counting as {OBJECT_WEIGHT} more"
            );
            faults.add(Reason::TooLong, "spec", message);
            return Ok(());
        }

        let Findings { faults: mut found, warnings } = examine(new, target.as_ref(), context);
        if let Some(old) = old.filter(|_| !found.is_empty()) {
            let stored = examine(old, target.as_ref(), context).faults;
            let excused: HashSet<_> = stored.iter().map(|finding| &finding.identity).collect();
            found.retain(|finding| !excused.contains(&finding.identity));
        }
        found.iter().for_each(|finding| finding.report(faults));
        warnings.into_iter().for_each(|warning| faults.warn(warning));
        Ok(())
    }
}

fn examine(view: &Whole<Spec>, target: Option<&ApiResource>, context: &Context) -> Findings {
    let mut findings = Findings::default();
    let (object, stand_in) = (as_stored(view, context), stand_in_target(context));
    match Federated::read(&object, target.unwrap_or(&stand_in)) {
        Ok(federated) => {
            let placed = placement::examine(&federated, target, view, context, &mut findings);
            copies::examine(&federated, target.is_some(), &placed, context, &mut findings);
        }
        Err((field, cause)) => {
            findings.in_spec(Reason::TypeInvalid, &field, format_args!("Invalid value: {}", clipped(&cause)));
        }
    }
    findings
}

/// Enough to apply overrides where no type config says what the target is.
fn stand_in_target(context: &Context) -> ApiResource {
    let kind = context.sent.kind.trim_start_matches("Federated").to_owned();
    let scope = if context.namespace.is_empty() || kind == "Namespace" { Scope::Cluster } else { Scope::Namespaced };
    ApiResource { group: String::new(), version: "v1".to_owned(), kind, plural_name: String::new(), scope }
}

/// As much of the object as goes into its copies.
fn as_stored(view: &Whole<Spec>, context: &Context) -> DynamicObject {
    let mut object = DynamicObject { types: None, metadata: Default::default(), data: json!({}) };
    object.metadata.name = Some(view.metadata.name.to_string());
    object.metadata.namespace = Some(context.namespace.to_owned());
    let propagated = view.metadata.annotations.propagated.to_string();
    object.metadata.annotations = Some([(PROPAGATE_ANNOTATIONS.to_owned(), propagated)].into());
    if let Some(Spec(Tree::Whole(spec))) = &view.spec {
        let mut spec = spec.clone();
        prune_nulls(&mut spec);
        object.data = Value::Object([("spec".to_owned(), spec)].into_iter().collect());
    }
    object
}

/// An API server does this before admission, but a file has them still.
fn prune_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune_nulls),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            let has_schema = |key: &str| !matches!(key, "template" | "value");
            fields.iter_mut().filter(|(key, _)| has_schema(key)).for_each(|(_, value)| prune_nulls(value));
        }
        _ => {}
    }
}
