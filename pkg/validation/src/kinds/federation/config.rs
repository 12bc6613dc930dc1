//! KubeFedConfig. One list of its settings drives both validation and defaulting.

use std::collections::{BTreeMap, HashSet};

use hyperfed_apis::{
    Scope, StringEnum, Switch,
    config::{Feature, ResourceLock},
    duration,
};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{
    facts::Lookup,
    findings::Findings,
    message::{quoted, shown},
    patch::Patch,
    path::{Path, SPEC},
    rule::{RuleSets, rules},
    validator::{Context, Validator, Whole},
    view::{
        List, Scalar, Text, View,
        slot::{Keyed, Slot},
        tree::Json,
        view,
    },
};

rules! {
    /// The field has no default. Set it to `Cluster` or `Namespaced`.
    INVALID_SCOPE = deny("config/invalid-scope", "`spec.scope` of a KubeFedConfig is missing or unknown.");

    /// The running controllers were set up for the stored scope. Delete the KubeFedConfig and create it again.
    SCOPE_CHANGED = deny("config/scope-changed", "An update changes `spec.scope`.");

    /// Defaults are filled in only on creation. Keep every field of the stored object.
    MISSING_SETTING = deny("config/missing-setting", "An update removes a setting or a section.");

    /// A duration must be above 0, and written as in Go with units up to `h`. A count must be 1 or more.
    /// `resourceLock` is `configmaps`, `endpoints` or `leases`, and `adoptResources` is `Enabled` or `Disabled`.
    INVALID_SETTING = deny("config/invalid-setting", "A setting has a value that the controller cannot use.");

    /// The leader could lose its lease before it renews it. Make `leaseDuration` longer than `renewDeadline`, and
    /// `renewDeadline` longer than 1.2 times `retryPeriod`.
    ELECTION_TIMING = deny("config/election-timing", "The durations in `spec.leaderElect` do not fit each other.");

    /// List each known gate at most once, with a `configuration` of `Enabled` or `Disabled`.
    INVALID_FEATURE_GATE = deny("config/invalid-feature-gate", "A feature gate is unknown, repeated or malformed.");
}

const DEFAULT_GATES: [(Feature, Switch); 3] = [
    (Feature::PushReconciler, Switch::Enabled),
    (Feature::RawResourceStatusCollection, Switch::Disabled),
    (Feature::SchedulerPreferences, Switch::Enabled),
];

// A duration is read as any JSON value, so that the message for `15` can say how to write a duration.
view! {
    pub(crate) struct Spec {
        scope: Text,
        controller_duration: Option<ControllerDuration>,
        leader_elect: Option<LeaderElect>,
        cluster_health_check: Option<HealthCheck>,
        sync_controller: Option<SyncController>,
        status_controller: Option<StatusController>,
        feature_gates: Option<List<FeatureGate>>,
    }

    struct ControllerDuration {
        available_delay: Option<Scalar>,
        unavailable_delay: Option<Scalar>,
        cache_sync_timeout: Option<Scalar>,
    }

    struct LeaderElect {
        lease_duration: Option<Scalar>,
        renew_deadline: Option<Scalar>,
        retry_period: Option<Scalar>,
        resource_lock: Option<Text>,
    }

    struct HealthCheck {
        period: Option<Scalar>,
        timeout: Option<Scalar>,
        failure_threshold: Option<i64>,
        success_threshold: Option<i64>,
    }

    struct SyncController {
        max_concurrent_reconciles: Option<i64>,
        adopt_resources: Option<Text>,
    }

    struct StatusController {
        max_concurrent_reconciles: Option<i64>,
    }
}

#[derive(Default, PartialEq)]
struct FeatureGate {
    name: Option<Text>,
    configuration: Option<Text>,
    /// Defaulting replaces the whole list, so it must keep unknown fields.
    unknown: BTreeMap<Text, Json>,
}

impl View for FeatureGate {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

impl Keyed for FeatureGate {
    fn insert(&mut self, key: Text) -> Slot<'_> {
        match &*key {
            "name" => self.name.slot(),
            "configuration" => self.configuration.slot(),
            _ => Keyed::insert(&mut self.unknown, key),
        }
    }

    fn insert_null(&mut self, key: Text) {
        match &*key {
            "name" => self.name = None,
            "configuration" => self.configuration = None,
            _ => self.unknown.insert_null(key),
        }
    }

    /// The first entry of a BTreeMap allocates room for 11.
    fn entry_bytes(&self) -> usize {
        11 * self.unknown.entry_bytes()
    }
}

/// One field's value, if it is there, and its default.
enum Setting<'a> {
    Duration(&'a Option<Scalar>, &'static str),
    Count(Option<i64>, i64),
    Choice(&'a Option<Text>, &'static str, &'static [&'static str]),
}

impl<'a> Setting<'a> {
    fn choice<E: StringEnum>(value: &'a Option<Text>, default: E) -> Self {
        Self::Choice(value, default.as_str(), E::VALUES)
    }

    fn default_if_absent(&self) -> Option<Value> {
        match *self {
            Self::Duration(None, default) | Self::Choice(None, default, _) => Some(default.into()),
            Self::Count(None, default) => Some(default.into()),
            _ => None,
        }
    }

    fn check(&self, path: Path, findings: &mut Findings) {
        match *self {
            Self::Duration(Some(value), example) if nanoseconds(value).is_none_or(|length| length <= 0) => {
                let detail = format_args!("must be a duration above zero with a unit up to h, such as {example:?}");
                findings.invalid(INVALID_SETTING, path, shown(value), detail);
            }
            Self::Count(Some(count), _) => findings.at_least(INVALID_SETTING, path, count, 1),
            Self::Choice(Some(value), _, accepted) => findings.one_of(INVALID_SETTING, path, value, accepted),
            _ => self.default_if_absent().into_iter().for_each(|default| {
                findings.required(
                    MISSING_SETTING,
                    path,
                    format_args!("defaults are filled in only on creation; that is {default}"),
                );
            }),
        }
    }
}

type Settings<'a> = Vec<(&'static str, Setting<'a>)>;

impl Spec {
    /// Calls `visit` with each section's name, whether it is present, and its settings.
    fn each_section(&self, mut visit: impl FnMut(&'static str, bool, Settings)) {
        fn section<T: Default>(
            name: &'static str,
            section: &Option<T>,
            visit: &mut impl FnMut(&'static str, bool, Settings),
            settings: impl Fn(&T) -> Settings,
        ) {
            visit(name, section.is_some(), settings(section.as_ref().unwrap_or(&T::default())));
        }

        section("controllerDuration", &self.controller_duration, &mut visit, |delays| {
            vec![
                ("availableDelay", Setting::Duration(&delays.available_delay, "20s")),
                ("unavailableDelay", Setting::Duration(&delays.unavailable_delay, "1m0s")),
                ("cacheSyncTimeout", Setting::Duration(&delays.cache_sync_timeout, "5m0s")),
            ]
        });
        section("leaderElect", &self.leader_elect, &mut visit, |election| {
            vec![
                ("leaseDuration", Setting::Duration(&election.lease_duration, "15s")),
                ("renewDeadline", Setting::Duration(&election.renew_deadline, "10s")),
                ("retryPeriod", Setting::Duration(&election.retry_period, "5s")),
                ("resourceLock", Setting::choice(&election.resource_lock, ResourceLock::ConfigMaps)),
            ]
        });
        section("clusterHealthCheck", &self.cluster_health_check, &mut visit, |probe| {
            vec![
                ("period", Setting::Duration(&probe.period, "10s")),
                ("timeout", Setting::Duration(&probe.timeout, "3s")),
                ("failureThreshold", Setting::Count(probe.failure_threshold, 3)),
                ("successThreshold", Setting::Count(probe.success_threshold, 1)),
            ]
        });
        section("syncController", &self.sync_controller, &mut visit, |sync| {
            vec![
                ("maxConcurrentReconciles", Setting::Count(sync.max_concurrent_reconciles, 1)),
                ("adoptResources", Setting::choice(&sync.adopt_resources, Switch::Enabled)),
            ]
        });
        section("statusController", &self.status_controller, &mut visit, |status| {
            vec![("maxConcurrentReconciles", Setting::Count(status.max_concurrent_reconciles, 1))]
        });
    }
}

impl Validator for Spec {
    type Status = IgnoredAny;

    const RULES: RuleSets = &[RULES];

    fn validate(new: &Whole<Self>, _: &Context, findings: &mut Findings) -> Lookup<()> {
        const NOT_DEFAULTED: &str = "defaults are filled in only on creation, so keep the section";
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        findings.one_of(INVALID_SCOPE, "spec.scope", &spec.scope, Scope::VALUES);
        spec.each_section(|section, present, settings| {
            if !present {
                return findings.required(MISSING_SETTING, SPEC.field(section), NOT_DEFAULTED);
            }
            for (name, setting) in settings {
                setting.check(SPEC.field(section).field(name), findings);
            }
        });
        if let Some(election) = &spec.leader_elect {
            election.check_order(findings);
        }
        match &spec.feature_gates {
            Some(gates) => check_gates(gates, findings),
            None => findings.required(MISSING_SETTING, "spec.featureGates", NOT_DEFAULTED),
        }
        Ok(())
    }

    fn validate_change(
        new: &Whole<Self>,
        old: Option<&Whole<Self>>,
        _: &Context,
        findings: &mut Findings,
    ) -> Lookup<()> {
        fn scope(config: &Whole<Spec>) -> &str {
            config.spec.as_ref().map_or("", |spec| &spec.scope)
        }
        if let Some(old) = old.filter(|old| scope(old) != scope(new)) {
            let detail = format_args!("must stay {}; to change it, delete and create the object", quoted(scope(old)));
            findings.invalid(SCOPE_CHANGED, "spec.scope", quoted(scope(new)), detail);
        }
        Ok(())
    }

    fn mutate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, patch: &mut Patch) -> Lookup<()> {
        let (missing_spec, empty) = (usize::from(new.spec.is_none()), Self::default());
        let spec = new.spec.as_ref().unwrap_or(&empty);
        spec.each_section(|section, present, settings| {
            for (name, setting) in settings {
                if let Some(default) = setting.default_if_absent() {
                    patch.set(SPEC.field(section).field(name), missing_spec + usize::from(!present), default);
                }
            }
        });
        if let Some(gates) = completed_gates(spec.feature_gates.as_deref().unwrap_or_default()) {
            patch.set(SPEC.field("featureGates"), missing_spec, gates);
        }
        Ok(())
    }
}

fn nanoseconds(value: &Value) -> Option<i128> {
    duration::nanoseconds(value.as_str()?).map(i128::from)
}

impl LeaderElect {
    fn check_order(&self, findings: &mut Findings) {
        let [lease, renew, retry] = [&self.lease_duration, &self.renew_deadline, &self.retry_period]
            .map(|value| value.as_ref().and_then(|value| Some((nanoseconds(value)?, shown(value)))));
        let Some((renew, renew_text)) = renew else { return };
        if let Some((_, lease_text)) = lease.filter(|(lease, _)| *lease <= renew) {
            let detail = format_args!("must be above renewDeadline, {renew_text}");
            findings.invalid(ELECTION_TIMING, "spec.leaderElect.leaseDuration", lease_text, detail);
        }
        if let Some((_, retry_text)) = retry.filter(|(retry, _)| 5 * renew <= 6 * retry) {
            let detail = format_args!("must be above 1.2 times retryPeriod, {retry_text}");
            findings.invalid(ELECTION_TIMING, "spec.leaderElect.renewDeadline", renew_text, detail);
        }
    }
}

impl FeatureGate {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}

fn check_gates(gates: &[FeatureGate], findings: &mut Findings) {
    let (list, mut seen) = (SPEC.field("featureGates"), HashSet::new());
    for (index, gate) in gates.iter().enumerate() {
        let (path, configuration) = (list.index(index), gate.configuration.as_deref());
        if seen.insert(gate.name()) {
            findings.one_of(INVALID_FEATURE_GATE, path.field("name"), gate.name(), Feature::VALUES);
            findings.one_of(
                INVALID_FEATURE_GATE,
                path.field("configuration"),
                configuration.unwrap_or_default(),
                Switch::VALUES,
            );
        } else {
            findings.duplicate(
                INVALID_FEATURE_GATE,
                path.field("name"),
                quoted(gate.name()),
                "list each gate only once",
            );
        }
    }
}

/// The list with every known gate in it, sorted by name; `None` if it is that already.
fn completed_gates(gates: &[FeatureGate]) -> Option<Vec<Value>> {
    let missing = DEFAULT_GATES.iter().filter(|(feature, _)| gates.iter().all(|gate| gate.name() != feature.as_str()));
    let added: Vec<_> = missing
        .map(|(feature, switch)| FeatureGate {
            name: Some(feature.as_str().into()),
            configuration: Some(switch.as_str().into()),
            unknown: BTreeMap::new(),
        })
        .collect();
    if added.is_empty() && gates.is_sorted_by_key(FeatureGate::name) {
        return None;
    }
    let mut all: Vec<_> = gates.iter().chain(&added).collect();
    all.sort_by_key(|gate| gate.name());
    let written = all.into_iter().map(|gate| {
        let known = [("name", &gate.name), ("configuration", &gate.configuration)].into_iter();
        let known = known.filter_map(|(key, text)| Some((key.to_owned(), Value::from(text.as_deref()?))));
        let unknown = gate.unknown.iter().map(|(key, value)| (key.to_string(), Value::clone(value)));
        Value::Object(known.chain(unknown).collect())
    });
    Some(written.collect())
}
