//! Where a federated object goes. Clusters and namespaces may come later, so their absence is only a warning.

use std::collections::BTreeSet;

use hyperfed_apis::{Scope, type_config::ApiResource};
use hyperfed_federation::Federated;

use super::{
    Spec,
    finding::{Findings, clusters},
};
use crate::{
    Reason,
    faults::{clipped, quoted},
    rules::{Context, Whole},
};

const SELECTOR: &str = "spec.placement.clusterSelector";

/// Gives the clusters that it names, registered or not, or else the members that it selects.
pub(super) fn examine(
    federated: &Federated,
    target: Option<&ApiResource>,
    view: &Whole<Spec>,
    context: &Context,
    findings: &mut Findings,
) -> BTreeSet<String> {
    if let Some(target) = target {
        examine_namespace(target, &view.metadata.name, context, findings);
    }
    let (placement, members) = (&federated.placement, context.facts.members());
    let selected = placement.select_by_labels(members.iter().flatten().map(|(name, labels)| (name.as_str(), labels)));
    let placed = match (placement.named(), selected) {
        (Some(named), selected) => {
            if let Err(error) = selected {
                findings.warn(format!("{SELECTOR} is unused, and malformed: {}", clipped(&error.to_string())));
            }
            let is_unknown = |name: &&str| members.as_ref().is_some_and(|members| !members.contains_key(*name));
            let unknown = Vec::from_iter(named.iter().copied().filter(is_unknown));
            if !unknown.is_empty() {
                findings.warn(format!("spec.placement names the unknown {}", clusters(&unknown)));
            }
            named
        }
        (None, Ok(selected)) => selected,
        (None, Err(error)) => {
            findings.in_spec(Reason::Invalid, SELECTOR, format_args!("Invalid value: {}", clipped(&error.to_string())));
            return BTreeSet::new();
        }
    };
    if placed.is_empty() && (members.is_some() || !placement.depends_on_labels()) {
        findings.warn("spec.placement selects no cluster, so no copy is made".to_owned());
    }
    placed.into_iter().map(str::to_owned).collect()
}

fn examine_namespace(target: &ApiResource, name: &str, context: &Context, findings: &mut Findings) {
    let namespace = quoted(context.namespace);
    if (&*target.group, &*target.kind) == ("", "Namespace") && name != context.namespace {
        findings.warn(format!("a FederatedNamespace counts only if it is named after its namespace, {namespace}"));
    } else if target.scope == Scope::Namespaced && context.facts.is_federated(context.namespace) == Some(false) {
        findings
            .warn(format!("namespace {namespace} is not federated: no copy is made until it has a FederatedNamespace"));
    }
}
