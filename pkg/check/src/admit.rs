//! The webhook's verdict on one object, as diagnostics.

use std::collections::HashMap;

use hyperfed_validation::{
    Creation, KINDS, Kind, Reason, Refusal, Settings,
    rules::{
        FieldPath, Finding, Level, MISSING_QUEUE, MISSING_TYPE, TOO_LARGE, Totals, UNCHECKED_VERSION, UNKNOWN_GROUP,
        UNREADABLE, WAIVED_PREFIX,
    },
};

use crate::{
    diagnostic::{Class, Diagnostic, Severity},
    guarded,
    input::objects::{Identity, Object},
    lookups::{self, Lookups},
};

/// An API server's limit on a request.
const MAX_OBJECT_MEBIBYTES: usize = 3;

#[derive(Default)]
pub(crate) struct Checked {
    /// Whether there are rules for the object's kind.
    pub(crate) has_rules: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The findings past the limit for one object, which are only counted.
    pub(crate) unlisted: Totals,
}

impl Checked {
    /// Removes the diagnostics that may be false, and gives their number.
    pub(crate) fn withhold(&mut self, may_be_false: impl Fn(&Diagnostic) -> bool) -> usize {
        let withheld = self.diagnostics.extract_if(.., |each| may_be_false(each)).count();
        // Unlisted findings may be false too, so they count only while a listed one of their severity remains.
        let has = |severity| self.diagnostics.iter().any(|each| each.severity == severity);
        self.unlisted = Totals {
            denials: if has(Severity::Error) { self.unlisted.denials } else { 0 },
            warnings: if has(Severity::Warning) { self.unlisted.warnings } else { 0 },
        };
        withheld
    }
}

pub(crate) fn admit(object: &Object, settings: &Settings, lookups: &Lookups) -> Checked {
    if lookups::is_exempt(object) {
        return Checked::default();
    }
    let kind = lookups.rules_for(&object.identity);
    let (mut diagnostics, unlisted) = match kind {
        Some(kind) => run_rules(kind, object, settings, lookups),
        None => (Vec::from_iter(near_miss(object, settings)), Totals::default()),
    };
    for diagnostic in &mut diagnostics {
        diagnostic.object = Some(object.identity.clone());
    }
    Checked { has_rules: kind.is_some(), diagnostics, unlisted }
}

fn run_rules(
    rules: &'static Kind,
    object: &Object,
    settings: &Settings,
    lookups: &Lookups,
) -> (Vec<Diagnostic>, Totals) {
    let refused =
        |rule, message| (vec![Diagnostic::new(rule, Severity::Error, Class::Refused, message)], Totals::default());
    let Object { identity, json, .. } = object;
    if json.len() > MAX_OBJECT_MEBIBYTES << 20 {
        let message = format!("it is larger than an API server's limit of {MAX_OBJECT_MEBIBYTES} MiB");
        return refused(TOO_LARGE, message);
    }
    let namespace = if rules.namespaced { &identity.namespace } else { "" };
    let creation = Creation { rules, api_version: &identity.api_version, kind: &identity.kind, namespace, json };
    let verdict = creation.admit_manifest(settings, lookups);
    if let Some(Refusal::Undecidable(message) | Refusal::BadRequest(message)) = verdict.refusal {
        return refused(UNREADABLE, message);
    }

    let unlisted = (verdict.totals.denials + verdict.totals.warnings).saturating_sub(verdict.findings.len());
    let describe = |Finding { rule, level, field, reason, cluster, message }| {
        let (severity, message) = match level {
            Level::Deny if settings.warn_only => (Severity::Warning, format!("{WAIVED_PREFIX}{message}")),
            _ => (Severity::of(level)?, message),
        };
        // Defaulting may sort a list, and a finding's index is then not the file's.
        let shown_at = verdict.patch.replaced_list_around(&field);
        let diagnostic = Diagnostic::new(rule, severity, Class::Cause(reason), message);
        Some(Diagnostic { field: Some(field), shown_at, cluster, ..diagnostic })
    };
    let mut diagnostics = Vec::from_iter(verdict.findings.into_iter().filter_map(describe));
    if let Some(last) = diagnostics.last_mut().filter(|_| unlisted > 0) {
        last.message += &format!(" ({unlisted} more findings on this object are not listed)");
    }
    let errors = diagnostics.iter().filter(|each| each.severity == Severity::Error).count();
    let denials = if settings.warn_only { 0 } else { verdict.totals.denials.saturating_sub(errors) };
    (diagnostics, Totals { denials, warnings: unlisted.saturating_sub(denials) })
}

/// A typing mistake in `apiVersion` or `kind` must not let a job pass in silence.
fn near_miss(object: &Object, settings: &Settings) -> Option<Diagnostic> {
    let Identity { api_version, kind, .. } = &object.identity;
    let in_wrong_group = || {
        let known = guarded::meant(api_version, kind).filter(|_| !api_version.is_empty())?;
        let message = format!(
            "not checked: {api_version:?} looks like an old or mistyped group; did you mean {:?}?",
            known.api_version
        );
        Some((UNKNOWN_GROUP, "apiVersion", Reason::NotSupported, message))
    };
    let in_known_group = KINDS.iter().find_map(|known| {
        if kind == known.kind && api_version.is_empty() {
            Some((
                MISSING_TYPE,
                "apiVersion",
                Reason::Required,
                format!("Required value: such as {:?}", known.api_version),
            ))
        } else if api_version == known.api_version && kind.is_empty() {
            Some((MISSING_TYPE, "kind", Reason::Required, "Required value: every object needs a kind".to_owned()))
        } else if api_version == known.api_version && !object.identity.has_kind() {
            let message = format!("Invalid value: {kind:?}: must be ASCII letters and digits");
            Some((MISSING_TYPE, "kind", Reason::Invalid, message))
        } else if kind.eq_ignore_ascii_case(known.kind) && object.identity.group() == known.group() {
            let field = if kind == known.kind { "apiVersion" } else { "kind" };
            let message = format!("not checked: the rules are for {} of {}", known.kind, known.api_version);
            Some((UNCHECKED_VERSION, field, Reason::NotSupported, message))
        } else {
            None
        }
    });
    let (rule, field, reason, message) = in_known_group.or_else(in_wrong_group)?;
    let severity = Severity::of(settings.levels.of(rule, &object.allowed_rules))?;
    Some(Diagnostic {
        field: Some(FieldPath::new(field)),
        ..Diagnostic::new(rule, severity, Class::Cause(reason), message)
    })
}

/// Queues are often kept apart from jobs, and the same warning on every job would bury the other findings.
pub(crate) fn warn_of_each_missing_queue_once(all: &mut [Vec<Checked>]) {
    let is_about_queue = |each: &Diagnostic| each.rule == MISSING_QUEUE && each.severity == Severity::Warning;
    let mut jobs = HashMap::<_, usize>::new();
    for warning in all.iter().flatten().flat_map(|checked| &checked.diagnostics).filter(|each| is_about_queue(each)) {
        *jobs.entry(warning.message.clone()).or_default() += 1;
    }
    for checked in all.iter_mut().flatten() {
        checked.diagnostics.retain_mut(|diagnostic| {
            if !is_about_queue(diagnostic) {
                return true;
            }
            let Some(count) = jobs.remove(&diagnostic.message) else { return false };
            if count > 1 {
                diagnostic.message += &format!(" ({count} jobs name it)");
            }
            true
        });
    }
}
