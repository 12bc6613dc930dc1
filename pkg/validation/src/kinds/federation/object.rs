//! Federated objects of every kind: what could never propagate, and what a member's job rules would refuse.

mod clusters;
mod copies;
mod edit;
mod namespace;
mod once;
mod overrides;
mod pause;
mod placement;
mod running;
mod selectors;
mod status;
mod variants;

use std::collections::BTreeSet;

use copies::TargetType;
use edit::Edit;
use hyperfed_apis::{
    Scope,
    federated_type::{DEFAULT_GROUP, qualified_name},
    type_config::ApiResource,
};
use hyperfed_federation::{Federated, labels::PROPAGATE_ANNOTATIONS};
use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::{
    cause::Reason,
    common_rules::{TOO_LARGE, WRONG_TYPE},
    facts::Lookup,
    findings::Findings,
    message::{clipped, quoted},
    object::Metadata,
    path::{FieldPath, SPEC},
    rule::{RuleSets, rules},
    validator::{Context, Origin, StoredFaults, Validator, Whole},
    view::{
        View,
        slot::Slot,
        tree::{MAX_WEIGHT, OBJECT_WEIGHT, Tree},
    },
};

rules! {
    /// The object is not propagated, and only its placement and overrides are checked. Enable the type with
    /// `kubefedctl enable`. Outside `types.kubefed.io`, only kinds whose names start with `Federated` are checked.
    NO_TYPE_CONFIG = warn("federated/no-type-config", "No FederatedTypeConfig names the object's kind.");

    /// A copy does not get the template's finalizers. It gets the template's annotations only if it is a job, or if
    /// the federated object has the annotation `hyperfed/propagate-annotations: "true"`.
    DROPPED_METADATA = warn("federated/dropped-metadata", "The template has annotations or finalizers that its copies will not get.");
}

/// Untyped, since the template passes through to members untouched.
#[derive(Default, PartialEq)]
pub(crate) struct Spec(Tree);

impl View for Spec {
    fn slot(&mut self) -> Slot<'_> {
        self.0.slot()
    }
}

impl Validator for Spec {
    type Status = status::Status;

    const RULES: RuleSets = &[
        RULES,
        copies::RULES,
        edit::RULES,
        namespace::RULES,
        once::RULES,
        overrides::RULES,
        pause::RULES,
        placement::RULES,
        selectors::RULES,
    ];
    // The scheduler and the controller must be able to edit a stored object, whatever is wrong with it.
    const STORED_FAULTS: StoredFaults = StoredFaults::Excused;

    fn validate(view: &Whole<Self>, context: &Context, findings: &mut Findings) -> Lookup<()> {
        let (group, kind) = (&*context.sent.group, &*context.sent.kind);
        let target = context.facts.target_type(group, kind)?;
        if target.is_none() {
            if !looks_federated(context) {
                return Ok(());
            }
            let kind = quoted(kind);
            let message = format_args!(
                "no FederatedTypeConfig was found for {kind}: it needs one, and its template was not checked"
            );
            findings.advise(NO_TYPE_CONFIG, "kind", message);
        }
        pause::check(&view.metadata, context, findings);
        if is_too_large(view) {
            let message = format_args!(
                "Too long: may have {MAX_WEIGHT} values, with each object counting as {OBJECT_WEIGHT} more"
            );
            findings.add(TOO_LARGE, SPEC, Reason::TooLong, message);
        } else {
            check_spec(view, target.as_ref(), context, findings);
        }
        Ok(())
    }

    fn skips_update(new: &Whole<Self>, old: &Whole<Self>) -> bool {
        let (annotations, old_annotations) = (&new.metadata.annotations, &old.metadata.annotations);
        let has_same_copies = new.spec == old.spec && annotations.propagated == old_annotations.propagated;
        // The faults of a stored object that is too large are not known, so none could be shown to be new.
        has_same_copies || is_too_large(old)
    }

    fn may_be_pruned(new: &Whole<Self>) -> Vec<String> {
        let number = (has_number_of_clusters(new) == Some(false)).then(|| once::POINTER.to_owned());
        number.into_iter().chain(entry_without_cluster(new).map(selectors::pointer)).collect()
    }

    fn validate_change(
        new: &Whole<Self>,
        old: Option<&Whole<Self>>,
        context: &Context,
        findings: &mut Findings,
    ) -> Lookup<()> {
        let has_new_pause = old.is_some_and(|old| new.metadata.annotations.paused != old.metadata.annotations.paused);
        let is_skipped = match old {
            Some(old) => Self::skips_update(new, old),
            None => context.pruned.is_empty() || context.origin != Origin::ApiServer,
        };
        if is_skipped && !has_new_pause {
            return Ok(());
        }
        let target = match context.facts.target_type(&context.sent.group, &context.sent.kind) {
            // A change of the pause alone only gets warnings, and must work when little else does.
            Err(_) if is_skipped => None,
            target => target?,
        };
        if target.is_none() && !looks_federated(context) {
            return Ok(());
        }
        let Some(old) = old else {
            once::check_not_pruned(target.as_ref(), context, findings);
            selectors::check_not_pruned(entry_without_cluster(new), target.as_ref(), context, findings);
            return Ok(());
        };
        match (has_number_of_clusters(new), has_number_of_clusters(old)) {
            _ if is_skipped => pause::check(&new.metadata, context, findings),
            (Some(has), Some(had)) if has != had => once::report_added_or_removed(has, findings),
            _ => _ = target.as_ref().and_then(|target| check_edit(new, old, target, context, findings)),
        }
        if let Some(target) = &target {
            namespace::check_update(new, old, target, context, findings);
        }
        Ok(())
    }

    fn warn_of_deletion(old: &Whole<Self>, context: &Context, findings: &mut Findings) {
        if let Ok(Some(target)) = context.facts.target_type(&context.sent.group, &context.sent.kind) {
            namespace::check_deletion(old, &target, context, findings);
        }
    }
}

/// A group of the user's own may hold other kinds too.
fn looks_federated(context: &Context) -> bool {
    &*context.sent.group == DEFAULT_GROUP || context.sent.kind.starts_with("Federated")
}

/// `None` if the object is too large to tell.
fn has_number_of_clusters(view: &Whole<Spec>) -> Option<bool> {
    match &view.spec {
        Some(Spec(Tree::Whole(spec))) => {
            Some(spec.pointer("/placement/numberOfClusters").is_some_and(|it| !it.is_null()))
        }
        Some(Spec(Tree::TooLarge)) => None,
        None => Some(false),
    }
}

/// The index of the first entry of `spec.overrides` that has neither a name nor a selector.
fn entry_without_cluster(view: &Whole<Spec>) -> Option<usize> {
    let Some(Spec(Tree::Whole(spec))) = &view.spec else { return None };
    let lacks_both = |entry: &Value| ["clusterName", "clusterSelector"].iter().all(|key| entry.get(key).is_none());
    spec.get("overrides")?.as_array()?.iter().position(lacks_both)
}

fn pruned_detail(effect: &str, target: Option<&ApiResource>) -> String {
    format!(
        "the annotation kubectl.kubernetes.io/last-applied-configuration has it, but an outdated CRD has pruned it, \
         so {effect}; upgrade the CRD with `helm upgrade` if the chart installed it, or else with \
         `kubefedctl enable {}`",
        clipped(&target.map_or("TYPE".to_owned(), qualified_name))
    )
}

/// Warns of what an update does to a job that has not ended. `None` if there was nothing to look at.
fn check_edit(
    new: &Whole<Spec>,
    old: &Whole<Spec>,
    target: &ApiResource,
    context: &Context,
    findings: &mut Findings,
) -> Option<()> {
    let status = &old.status;
    let kind = hyperfed_jobs::kinds::find(&target.group, &target.kind)?;
    if findings.has_denials() || status.has_ended() {
        return None;
    }
    let objects = [new, old].map(|view| as_stored(view, context));
    let [new, old] = objects.each_ref().map(|object| Federated::parse(object, target).ok());
    let (new, old, running) = (&new?, &old?, status.running_clusters());
    let selected = placement::selected(&new.placement, context);
    let placed: BTreeSet<&str> = match (status.bound_cluster(), &selected) {
        (Some(bound), _) => {
            once::check_binding(new, old, bound, context, findings);
            [bound].into()
        }
        (None, Some(selected)) => selected.iter().map(String::as_str).collect(),
        (None, None) => running.clone(),
    };
    let weight = objects.iter().map(|object| copies::weight(&object.data)).sum();
    Edit { kind, new, old, context }.check(&placed, &running, weight, findings);
    Some(())
}

fn is_too_large(view: &Whole<Spec>) -> bool {
    view.spec == Some(Spec(Tree::TooLarge))
}

fn check_spec(view: &Whole<Spec>, target: Option<&ApiResource>, context: &Context, findings: &mut Findings) {
    let (object, stand_in) = (as_stored(view, context), stand_in_target(context));
    let federated = match Federated::parse(&object, target.unwrap_or(&stand_in)) {
        Ok(federated) => federated,
        Err(error) => {
            let (field, cause) = (FieldPath::from_serde(error.path()), error.inner().to_string());
            return findings.add(
                WRONG_TYPE,
                &field,
                Reason::TypeInvalid,
                format_args!("Invalid value: {}", clipped(&cause)),
            );
        }
    };
    if let Some(target) = target {
        placement::check_namespace(target, &view.metadata.name, context, findings);
    }
    once::check(&federated, target, findings);
    // The status in a file is dropped when the object is created.
    let bound = view.status.bound_cluster().filter(|_| context.origin == Origin::ApiServer);
    let mut placed = placement::check(&federated, bound, context, findings);
    if let Some(bound) = bound {
        placed.insert(bound.to_owned());
    } else if target.is_some_and(|target| target.scope == Scope::Namespaced) {
        placement::check_within_namespace(&federated, &placed, context, findings);
    }
    if target.is_some() {
        check_dropped_metadata(&federated, &object, &view.metadata, findings);
    }
    overrides::check_conflicts(&federated, findings);
    overrides::check_clusters(&federated, context, findings);
    selectors::check(&federated, &object.data, context, findings);
    let target_type = if target.is_some() { TargetType::Known } else { TargetType::Unknown };
    copies::check(&federated, target_type, &placed, context, findings);
}

fn check_dropped_metadata(federated: &Federated, object: &DynamicObject, metadata: &Metadata, findings: &mut Findings) {
    // An exported object has these, and no copy should.
    let is_bookkeeping = |key: &String| {
        ["kubectl.kubernetes.io/", "deployment.kubernetes.io/"].iter().any(|prefix| key.starts_with(prefix))
    };
    let annotations = object.data.pointer("/spec/template/metadata/annotations").and_then(Value::as_object);
    let is_intended =
        &*metadata.annotations.propagated == "false" || annotations.is_some_and(|all| all.keys().all(is_bookkeeping));
    for (reason, message) in federated.dropped_fields() {
        match reason {
            "AnnotationsNotSupported" if is_intended => {}
            "AnnotationsNotSupported" => {
                findings.advise(DROPPED_METADATA, "spec.template.metadata.annotations", message)
            }
            _ => findings.advise(DROPPED_METADATA, "spec.template.metadata.finalizers", message),
        }
    }
}

/// A guess at the target type, good enough to apply overrides when no type config names the kind.
fn stand_in_target(context: &Context) -> ApiResource {
    let kind = context.sent.kind.trim_start_matches("Federated").to_owned();
    let scope = if context.namespace.is_empty() || kind == "Namespace" { Scope::Cluster } else { Scope::Namespaced };
    ApiResource { group: String::new(), version: "v1".to_owned(), kind, plural_name: String::new(), scope }
}

/// The parts of the object that go into its copies.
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

/// An API server prunes nulls before admission, but an object from a file still has them.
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
