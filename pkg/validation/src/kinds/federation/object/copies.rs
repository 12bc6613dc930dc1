//! The rules on each cluster's copy. A finding is placed in the template, or at the override that introduced it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hyperfed_federation::{
    Federated,
    dry_run::{OverrideError, apply_override},
};
use serde_json::{Value, json};

use super::{
    clusters::clusters,
    overrides::{Entry, OverrideFault, Step},
    variants::{Variant, Variants},
};
use crate::{
    cause::Reason,
    common_rules::{TOO_LARGE, WRONG_TYPE},
    embedded::Embedded,
    findings::{Finding, Findings, Totals},
    message::clipped,
    path::{FieldPath, Path},
    rule::{Level, rules},
    validator::Context,
};

/// The most [`weight`] over all copies. A large template with many clusters could otherwise stall the webhook.
pub(super) const MAX_WORK: usize = 2_000_000;
/// Each entry weighs at least 2, so the copies could not be built from more than this many.
const MAX_ENTRIES: usize = MAX_WORK / 2;
/// A denial is kept in memory, so it costs more than a value that is read once.
const DENIAL_WEIGHT: usize = 100;

static TEMPLATE: Path = Path::new("spec.template");

rules! {
    /// The controller writes only the target type of the FederatedTypeConfig. Leave `apiVersion` out, or use a version
    /// of the target's group.
    WRONG_API_GROUP = deny("federated/wrong-api-group", "The template or an override gives a copy the `apiVersion` of another group.");

    /// The labels of the cluster are not known, so it is not known which entries with a `clusterSelector` apply to it.
    /// The copy is invalid unless some of them do. To have each copy checked exactly, give `hyperfed check` your
    /// cluster objects.
    DEPENDS_ON_LABELS = warn("federated/depends-on-labels", "A copy has an error that other entries of `spec.overrides` may correct.");
}

/// Whether a FederatedTypeConfig says what kind the copies are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TargetType {
    Known,
    Unknown,
}

/// The work done so far.
#[derive(Default)]
struct Work(usize);

struct TooMuchWork;

/// What is wrong with one copy.
struct Built<'a> {
    /// The overrides that could not be applied, and were left out.
    failed: Vec<(Step<'a>, OverrideError)>,
    found: Vec<Finding>,
}

/// The other copies that a cluster with unknown labels could get; `None` if there are too many to build.
struct Alternatives<'a>(Option<Vec<Built<'a>>>);

impl Alternatives<'_> {
    const NONE: Self = Self(Some(Vec::new()));

    fn may_apply(&self, step: Step) -> bool {
        self.any(|copy| !copy.failed.iter().any(|(failed, _)| failed.is(step)))
    }

    fn may_correct(&self, finding: &Finding) -> bool {
        let is_same = |other: &Finding| (other.rule, &other.field) == (finding.rule, &finding.field);
        finding.level == Level::Deny && self.any(|copy| !copy.found.iter().any(is_same))
    }

    fn any(&self, is_right: impl Fn(&Built) -> bool) -> bool {
        self.0.as_ref().is_none_or(|all| all.iter().any(is_right))
    }
}

/// The message of a denial that is given as [`DEPENDS_ON_LABELS`].
fn depending_on_labels(message: &str) -> String {
    format!("{message}; other overrides may correct this, depending on the cluster's labels")
}

struct Copies<'a> {
    variants: &'a Variants<'a>,
    /// The [`weight`] of each entry, if there are selectors, with which an entry can be applied many times.
    weights: Vec<usize>,
    federated: &'a Federated<'a>,
    target_type: TargetType,
    template: &'a Value,
    context: &'a Context<'a>,
    embedded: Embedded<'a>,
}

pub(super) fn check(
    federated: &Federated,
    target_type: TargetType,
    placed: &BTreeSet<String>,
    context: &Context,
    findings: &mut Findings,
) {
    let Some(template) = federated.start_from_template() else {
        let message = format_args!("Invalid value: the template and its metadata must be objects");
        return findings.add(WRONG_TYPE, TEMPLATE, Reason::TypeInvalid, message);
    };
    let embedded = Embedded::new(context, findings);
    let has_selectors = federated.overrides().iter().any(|entry| entry.selector().is_some());
    let members = has_selectors.then(|| context.facts.members()).flatten();
    let Some(variants) = &Variants::new(federated.overrides(), placed, members.as_ref(), MAX_ENTRIES) else {
        return report_too_much_work(findings);
    };
    let weights = federated.overrides().iter().filter(|_| has_selectors).map(|entry| weight(&json!(entry))).collect();
    let copies = Copies { variants, weights, federated, target_type, template: &template, context, embedded };
    if let Err(TooMuchWork) = copies.check(placed, findings) {
        report_too_much_work(findings);
    }
}

fn report_too_much_work(findings: &mut Findings) {
    let message = format_args!("Too long: the copies hold over {MAX_WORK} values in all; split the object");
    findings.add(TOO_LARGE, "spec.overrides", Reason::TooLong, message);
}

impl<'a> Copies<'a> {
    fn check(&self, placed: &BTreeSet<String>, findings: &mut Findings) -> Result<(), TooMuchWork> {
        // What is done only for warnings has its own budget, so that a warning never leads to a refusal.
        let (mut work, mut spare) = (Work::default(), Work::default());
        let (in_template, totals) = self.validate(self.template, &mut work)?;
        // For each variant, whether each of the template's findings is still in its copy.
        let mut remaining = Vec::new();
        // A fault of a selecting entry is reported once, with all the clusters that have it.
        let mut shared = BTreeMap::new();
        for variant in &self.variants.all {
            let mut built = self.build(&variant.entries, &mut work)?;
            remaining.push(Vec::from_iter(in_template.iter().map(|finding| built.found.contains(finding))));
            built.found.retain(|finding| !in_template.contains(finding));
            for (entry, fault) in self.faults(variant, &built, &mut work, &mut spare)? {
                if entry.is_selecting() {
                    let key = (entry.index, fault.step, fault.message.clone());
                    shared.entry(key).or_insert((entry, fault, BTreeSet::new())).2.extend(&variant.clusters);
                } else {
                    entry.report(&fault, &[], findings);
                }
            }
        }
        for (entry, fault, names) in shared.into_values() {
            entry.report(&fault, &Vec::<&str>::from_iter(names), findings);
        }
        findings.pass_on(totals.beyond(&in_template), |findings| {
            self.report_template(&in_template, &remaining, placed, &mut spare, findings);
        });
        Ok(())
    }

    /// `built` has only the findings that the template lacks.
    fn faults(
        &self,
        variant: &Variant<'a>,
        built: &Built<'a>,
        work: &mut Work,
        spare: &mut Work,
    ) -> Result<Vec<(Entry<'a>, OverrideFault)>, TooMuchWork> {
        let (Built { failed, found }, steps) = (built, variant.entries.iter().flat_map(|entry| entry.steps()));
        let (steps, has_denials) = (Vec::from_iter(steps), found.iter().any(|finding| finding.level == Level::Deny));
        let culprits = if has_denials {
            self.culprits(&steps, found, work)?
        } else {
            self.culprits(&steps, found, spare).unwrap_or_else(|TooMuchWork| vec![0; found.len()])
        };
        let is_invalid = |error: &OverrideError| matches!(error, OverrideError::Invalid(_));
        let alternatives = match variant.entries.first() {
            Some(&own) if variant.is_partial && (has_denials || failed.iter().any(|(_, error)| is_invalid(error))) => {
                self.alternatives(|| self.variants.combinations_with(own), spare)
            }
            _ => Alternatives::NONE,
        };

        let failed = failed
            .iter()
            .map(|&(step, error)| (step.entry, step.fault(error), is_invalid(&error) && alternatives.may_apply(step)));
        let found = found.iter().zip(culprits).filter_map(|(finding, culprit)| {
            let (step, Finding { rule, field, reason, message, .. }) = (steps.get(culprit)?, finding);
            let (subject, message) = (field.to_string(), format!("in the copy, {field}: {message}"));
            let fault = OverrideFault { rule, reason: *reason, step: Some(step.index), subject, message };
            Some((step.entry, fault, alternatives.may_correct(finding)))
        });
        let soften = |(entry, fault, is_uncertain): (_, OverrideFault, _)| match is_uncertain {
            true => (
                entry,
                OverrideFault { rule: DEPENDS_ON_LABELS, message: depending_on_labels(&fault.message), ..fault },
            ),
            false => (entry, fault),
        };
        Ok(failed.chain(found).map(soften).collect())
    }

    /// Reports each finding once, unless the overrides correct it wherever the object is placed.
    fn report_template(
        &self,
        in_template: &[Finding],
        remaining: &[Vec<bool>],
        placed: &BTreeSet<String>,
        spare: &mut Work,
        findings: &mut Findings,
    ) {
        let variants = self.variants.all.iter().zip(remaining);
        let by_cluster: HashMap<_, _> =
            variants.flat_map(|(variant, kept)| variant.clusters.iter().map(move |name| (*name, kept))).collect();
        let mut alternatives = HashMap::new();
        let mut may_correct = |cluster: Option<&str>, finding: &Finding| {
            let is_certain = cluster.map_or(!self.variants.has_selectors(), |name| self.variants.is_certain(name));
            let build = || self.alternatives(|| self.variants.combinations_in(cluster), spare);
            !is_certain
                && finding.level == Level::Deny
                && alternatives.entry(cluster.map(str::to_owned)).or_insert_with(build).may_correct(finding)
        };
        for (index, finding) in in_template.iter().enumerate() {
            let has_it = |kept: &Vec<bool>| kept.get(index) == Some(&true);
            let mut affected = Vec::from_iter(placed.iter().map(String::as_str));
            affected.retain(|cluster| by_cluster.get(cluster).is_none_or(|kept| has_it(kept)));
            let Finding { rule, field, reason, message, .. } = finding;
            // With no cluster to go by, a value that an override replaces is taken for a placeholder.
            let (message, is_uncertain) = if placed.is_empty() && remaining.iter().all(has_it) {
                (message.clone(), may_correct(None, finding))
            } else if affected.is_empty() {
                continue;
            } else {
                let (uncertain, certain): (Vec<&str>, Vec<&str>) =
                    affected.iter().partition(|cluster| may_correct(Some(cluster), finding));
                let names = clusters(if certain.is_empty() { &uncertain } else { &certain });
                let candidate = if self.federated.placement.number_of_clusters().is_some() { "candidate " } else { "" };
                (format!("{message} (in {candidate}{names})"), certain.is_empty())
            };
            // A copy takes its name from the federated object.
            let field =
                if *field == FieldPath::new("metadata.name") { Path::from(field) } else { TEMPLATE.join(field) };
            if is_uncertain {
                findings.advise(DEPENDS_ON_LABELS, field, depending_on_labels(&message));
            } else {
                findings.add(rule, field, *reason, format_args!("{message}"));
            }
        }
    }

    /// For each finding, the index of the last step that introduced it. That override may be of another field.
    fn culprits(&self, steps: &[Step], added: &[Finding], work: &mut Work) -> Result<Vec<usize>, TooMuchWork> {
        let mut culprits = vec![0; added.len()];
        let Some((_, all_but_last)) = steps.split_last().filter(|_| !added.is_empty()) else {
            return Ok(culprits);
        };
        let mut copy = self.template.clone();
        for (index, step) in all_but_last.iter().enumerate() {
            _ = apply_override(self.federated, step.operation, &mut copy);
            let (so_far, _) = self.validate(&copy, work)?;
            for (finding, culprit) in added.iter().zip(&mut culprits) {
                if !so_far.contains(finding) {
                    *culprit = index + 1;
                }
            }
        }
        Ok(culprits)
    }

    fn alternatives(
        &self,
        combinations: impl FnOnce() -> Option<Vec<Vec<Entry<'a>>>>,
        spare: &mut Work,
    ) -> Alternatives<'a> {
        let combinations = (spare.0 <= MAX_WORK).then(combinations).flatten();
        Alternatives(combinations.and_then(|all| all.iter().map(|entries| self.build(entries, spare).ok()).collect()))
    }

    fn build(&self, entries: &[Entry<'a>], work: &mut Work) -> Result<Built<'a>, TooMuchWork> {
        work.0 += entries.iter().filter_map(|entry| self.weights.get(entry.index)).sum::<usize>();
        if work.0 > MAX_WORK {
            return Err(TooMuchWork);
        }
        let mut copy = self.template.clone();
        let apply = |step: Step<'a>| Some((step, apply_override(self.federated, step.operation, &mut copy).err()?));
        let failed = entries.iter().flat_map(|entry| entry.steps()).filter_map(apply).collect();
        Ok(Built { failed, found: self.validate(&copy, work)?.0 })
    }

    /// The findings on one copy, with paths from the copy's own root.
    fn validate(&self, copy: &Value, work: &mut Work) -> Result<(Vec<Finding>, Totals), TooMuchWork> {
        work.0 += weight(copy);
        if work.0 > MAX_WORK {
            return Err(TooMuchWork);
        }
        if self.target_type == TargetType::Unknown {
            return Ok(Default::default());
        }
        if let Err(cause) = self.federated.check_api_version(copy) {
            let mut findings = Findings::new(&self.context.settings.levels, "");
            findings.invalid_unshown(WRONG_API_GROUP, "apiVersion", clipped(&cause));
            return Ok(findings.finish());
        }
        let (found, totals) = self.embedded.validate(copy);
        work.0 += DENIAL_WEIGHT * found.iter().filter(|finding| finding.level == Level::Deny).count();
        Ok((found, totals))
    }
}

/// The number of values, with long text counted as one for each 64 bytes.
pub(super) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() / 64 + weight(value)).sum(),
        Value::String(text) => text.len() / 64,
        _ => 0,
    }
}
