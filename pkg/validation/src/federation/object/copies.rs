//! Each cluster's copy, built as the controller builds it, and who is to blame for what is wrong with it.

use std::collections::{BTreeSet, HashMap};

use hyperfed_federation::{
    Federated,
    rehearsal::{ClusterOverrides, Conflict, Miss, conflicts},
};
use serde_json::Value;

use super::finding::{Findings, Place, clusters};
use crate::{
    Cause, Kind, Reason,
    faults::{clipped, quoted},
    review::as_in_a_member,
    rules::Context,
};

/// In [`weight`], over all copies: the template's size times the clusters could otherwise stall the webhook.
const MAX_WORK: usize = 2_000_000;

/// The limit on work is reached.
struct Exhausted;

struct Copies<'a> {
    federated: &'a Federated<'a>,
    /// Whether a type config says what the target is.
    typed: bool,
    context: &'a Context<'a>,
    findings: &'a mut Findings,
    template: &'a Value,
    work: usize,
}

pub(super) fn examine(
    federated: &Federated,
    typed: bool,
    placed: &BTreeSet<String>,
    context: &Context,
    findings: &mut Findings,
) {
    report_conflicts(federated.overrides(), findings);
    let Some(template) = federated.start_from_template() else {
        let message = "Invalid value: the template and its metadata must be objects";
        return findings.in_spec(Reason::TypeInvalid, "spec.template", message);
    };
    let mut copies = Copies { federated, typed, context, findings, template: &template, work: 0 };
    if let Err(Exhausted) = copies.examine(placed) {
        let message = format_args!("Too long: the copies hold over {MAX_WORK} values in all; split the object");
        findings.in_spec(Reason::TooLong, "spec.overrides", message);
    }
}

fn report_conflicts(overrides: &[ClusterOverrides], findings: &mut Findings) {
    for (entry, own, conflict) in conflicts(overrides) {
        let place = |step| Place { cluster: own.cluster(), entry, step };
        match conflict {
            Conflict::ClusterTwice => {
                let message = "Duplicate value: an earlier entry has the same cluster; merge the two";
                findings.in_override(Reason::Duplicate, place(None), "", message);
            }
            Conflict::PathTwice(step, path) => {
                let message = format_args!("Duplicate value: {}: an earlier override has this path", quoted(path));
                findings.in_override(Reason::Duplicate, place(Some(step)), path, message);
            }
        }
    }
}

impl Copies<'_> {
    fn examine(&mut self, placed: &BTreeSet<String>) -> Result<(), Exhausted> {
        let in_template = self.judge(self.template)?;
        // For each cluster with overrides, whether each of the template's faults is still there.
        let mut remaining = HashMap::new();
        for (entry, own) in self.federated.overrides().iter().enumerate() {
            let copy = self.build(entry, own);
            let causes = self.judge(&copy)?;
            remaining.insert(own.cluster(), Vec::from_iter(in_template.iter().map(|cause| causes.contains(cause))));
            let added = Vec::from_iter(causes.into_iter().filter(|cause| !in_template.contains(cause)));
            if !added.is_empty() {
                self.blame(entry, own, &added)?;
            }
        }
        for (index, Cause { field, reason, message }) in in_template.into_iter().enumerate() {
            let has_it = |name: &&str| remaining.get(name).is_none_or(|faults| faults.get(index) == Some(&true));
            let unmended = Vec::from_iter(placed.iter().map(String::as_str).filter(has_it));
            // A copy takes its name from the federated object.
            let field = if field == "metadata.name" { field } else { format!("spec.template.{field}") };
            if placed.is_empty() {
                self.findings.in_spec(reason, &field, message);
            } else if !unmended.is_empty() {
                self.findings.in_spec(reason, &field, format_args!("{message} (in {})", clusters(&unmended)));
            }
        }
        Ok(())
    }

    /// Reports the overrides that miss, and leaves them out.
    fn build(&mut self, entry: usize, own: &ClusterOverrides) -> Value {
        let mut copy = self.template.clone();
        for (index, step) in own.steps().iter().enumerate() {
            let Err(miss) = self.federated.rehearse(step, &mut copy) else { continue };
            let (place, path) = (Place { cluster: own.cluster(), entry, step: Some(index) }, quoted(step.path()));
            match miss {
                Miss::Never(cause) => {
                    let message = format_args!("Invalid value: {path}: the override cannot apply: {cause}");
                    self.findings.in_override(Reason::Invalid, place, step.path(), message);
                }
                Miss::NeedsCopy => self.findings.warn(format!(
                    "{place} needs a field that the template lacks: it can update a copy in cluster {}, but not create one",
                    quoted(own.cluster())
                )),
                _ => {
                    let message = format_args!("Forbidden: {path}: no override may change the name, namespace or kind");
                    self.findings.in_override(Reason::Forbidden, place, step.path(), message);
                }
            }
        }
        copy
    }

    /// Each cause goes to the override after which it is there to stay, which need not be one of the same field.
    fn blame(&mut self, entry: usize, own: &ClusterOverrides, added: &[Cause]) -> Result<(), Exhausted> {
        let (mut copy, mut culprits) = (self.template.clone(), vec![0; added.len()]);
        for (index, step) in own.steps().iter().enumerate().take(own.steps().len().saturating_sub(1)) {
            _ = self.federated.rehearse(step, &mut copy);
            let causes = self.judge(&copy)?;
            let absent = added.iter().zip(&mut culprits).filter(|(cause, _)| !causes.contains(cause));
            absent.for_each(|(_, culprit)| *culprit = index + 1);
        }
        for (cause, step) in added.iter().zip(culprits) {
            let place = Place { cluster: own.cluster(), entry, step: Some(step) };
            self.findings.in_override(cause.reason, place, &cause.field, format_args!("in the copy, {cause}"));
        }
        Ok(())
    }

    fn judge(&mut self, copy: &Value) -> Result<Vec<Cause>, Exhausted> {
        self.work += weight(copy);
        if self.work > MAX_WORK {
            return Err(Exhausted);
        } else if !self.typed {
            return Ok(Vec::new());
        } else if let Err(cause) = self.federated.check_api_version(copy) {
            let message = format!("Invalid value: {}", clipped(&cause));
            return Ok(vec![Cause { field: "apiVersion".to_owned(), reason: Reason::Invalid, message }]);
        }
        let text = |key| copy.get(key).and_then(Value::as_str).unwrap_or_default();
        let job = Kind::of(text("apiVersion"), text("kind")).filter(|kind| kind.framework.is_some());
        let (causes, warnings) = job.map(|kind| as_in_a_member(kind, copy, self.context.settings)).unwrap_or_default();
        warnings.into_iter().for_each(|warning| self.findings.warn(format!("in the copy, {warning}")));
        self.work += causes.len() * CAUSE_WEIGHT;
        Ok(causes)
    }
}

/// A cause is kept, and so costs more than a value that is looked at once.
const CAUSE_WEIGHT: usize = 100;

/// The number of values, with long text counted as one for each 64 bytes.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() / 64 + weight(value)).sum(),
        Value::String(text) => text.len() / 64,
        _ => 0,
    }
}
