//! KubeFedConfig. One list of its settings drives both validation and defaulting.

use std::collections::HashSet;

use hyperfed_apis::{
    Scope, Switch, Word,
    config::{Feature, ResourceLock},
    duration,
};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::{
    Lookup, Patch,
    faults::{Faults, quoted, shown},
    rules::{Context, Rules, Whole},
    view::{Scalar, Text, view},
};

const DEFAULT_GATES: [(Feature, Switch); 3] = [
    (Feature::PushReconciler, Switch::Enabled),
    (Feature::RawResourceStatusCollection, Switch::Disabled),
    (Feature::SchedulerPreferences, Switch::Enabled),
];

// Durations are any JSON value, so that `15` is told how to write a duration and not merely to be a string.
view! {
    pub(crate) struct Spec {
        scope: Text,
        controller_duration: Option<ControllerDuration>,
        leader_elect: Option<LeaderElect>,
        cluster_health_check: Option<HealthCheck>,
        sync_controller: Option<SyncController>,
        status_controller: Option<StatusController>,
        feature_gates: Option<Vec<Gate>>,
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

    struct Gate {
        name: Option<Text>,
        configuration: Option<Text>,
        /// Defaulting writes the whole list anew, and must lose nothing.
        #[serde(flatten)]
        unknown: Map<String, Value>,
    }
}

/// One field's value, if it is there, and its default.
enum Setting<'a> {
    Duration(&'a Option<Scalar>, &'static str),
    Count(Option<i64>, i64),
    Word(&'a Option<Text>, &'static str, &'static [&'static str]),
}

impl<'a> Setting<'a> {
    fn word<W: Word>(value: &'a Option<Text>, default: W) -> Self {
        Self::Word(value, default.word(), W::WORDS)
    }

    fn default_if_absent(&self) -> Option<Value> {
        match *self {
            Self::Duration(None, default) | Self::Word(None, default, _) => Some(default.into()),
            Self::Count(None, default) => Some(default.into()),
            _ => None,
        }
    }

    fn check(&self, path: &str, faults: &mut Faults) {
        match *self {
            Self::Duration(Some(value), example) if nanoseconds(value).is_none_or(|length| length <= 0) => {
                let detail = format_args!("must be a duration above zero with a unit up to h, such as {example:?}");
                faults.invalid(path, shown(value), detail);
            }
            Self::Count(Some(count), _) => faults.at_least(path, count, 1),
            Self::Word(Some(word), _, accepted) => faults.one_of(path, word, accepted),
            _ => self.default_if_absent().into_iter().for_each(|default| {
                faults.required(path, format_args!("defaults are filled in only on creation; that is {default}"));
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
                ("resourceLock", Setting::word(&election.resource_lock, ResourceLock::ConfigMaps)),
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
                ("adoptResources", Setting::word(&sync.adopt_resources, Switch::Enabled)),
            ]
        });
        section("statusController", &self.status_controller, &mut visit, |status| {
            vec![("maxConcurrentReconciles", Setting::Count(status.max_concurrent_reconciles, 1))]
        });
    }
}

impl Rules for Spec {
    type Status = IgnoredAny;

    fn validate(new: &Whole<Self>, old: Option<&Whole<Self>>, _: &Context, faults: &mut Faults) -> Lookup<()> {
        const NOT_DEFAULTED: &str = "defaults are filled in only on creation, so keep the section";
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        faults.one_of("spec.scope", &spec.scope, Scope::WORDS);
        if let Some(old) = old.map(|old| old.spec.as_ref().unwrap_or(&empty)).filter(|old| old.scope != spec.scope) {
            let detail = format_args!("must stay {}; to change it, delete and create the object", quoted(&old.scope));
            faults.invalid("spec.scope", quoted(&spec.scope), detail);
        }
        spec.each_section(|section, present, settings| {
            if !present {
                return faults.required(format_args!("spec.{section}"), NOT_DEFAULTED);
            }
            for (name, setting) in settings {
                setting.check(&format!("spec.{section}.{name}"), faults);
            }
        });
        if let Some(election) = &spec.leader_elect {
            election.check_order(faults);
        }
        match &spec.feature_gates {
            Some(gates) => check_gates(gates, faults),
            None => faults.required("spec.featureGates", NOT_DEFAULTED),
        }
        Ok(())
    }

    fn mutate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, patch: &mut Patch) -> Lookup<()> {
        let (has_spec, empty) = (usize::from(new.spec.is_some()), Self::default());
        let spec = new.spec.as_ref().unwrap_or(&empty);
        spec.each_section(|section, present, settings| {
            for (name, setting) in settings {
                if let Some(default) = setting.default_if_absent() {
                    patch.set(&["spec", section, name], has_spec + usize::from(present), default);
                }
            }
        });
        if let Some(gates) = completed_gates(spec.feature_gates.as_deref().unwrap_or_default()) {
            patch.set(&["spec", "featureGates"], has_spec, gates);
        }
        Ok(())
    }
}

fn nanoseconds(value: &Value) -> Option<i128> {
    duration::nanoseconds(value.as_str()?).map(i128::from)
}

impl LeaderElect {
    fn check_order(&self, faults: &mut Faults) {
        let [lease, renew, retry] = [&self.lease_duration, &self.renew_deadline, &self.retry_period]
            .map(|value| value.as_ref().and_then(|value| Some((nanoseconds(value)?, shown(value)))));
        let Some((renew, renew_text)) = renew else { return };
        if let Some((_, lease_text)) = lease.filter(|(lease, _)| *lease <= renew) {
            let detail = format_args!("must be above renewDeadline, {renew_text}");
            faults.invalid("spec.leaderElect.leaseDuration", lease_text, detail);
        }
        if let Some((_, retry_text)) = retry.filter(|(retry, _)| 5 * renew <= 6 * retry) {
            let detail = format_args!("must be above 1.2 times retryPeriod, {retry_text}");
            faults.invalid("spec.leaderElect.renewDeadline", renew_text, detail);
        }
    }
}

impl Gate {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}

fn check_gates(gates: &[Gate], faults: &mut Faults) {
    let mut seen = HashSet::new();
    for (index, gate) in gates.iter().enumerate() {
        let (path, configuration) = (format_args!("spec.featureGates[{index}]"), gate.configuration.as_deref());
        if seen.insert(gate.name()) {
            faults.one_of(format_args!("{path}.name"), gate.name(), Feature::WORDS);
            faults.one_of(format_args!("{path}.configuration"), configuration.unwrap_or_default(), Switch::WORDS);
        } else {
            faults.duplicate(format_args!("{path}.name"), quoted(gate.name()), "list each gate only once");
        }
    }
}

/// The list with every known gate in it, sorted by name; `None` if it is that already.
fn completed_gates(gates: &[Gate]) -> Option<Vec<Value>> {
    let missing = DEFAULT_GATES.iter().filter(|(feature, _)| gates.iter().all(|gate| gate.name() != feature.word()));
    let added: Vec<_> = missing
        .map(|(feature, switch)| Gate {
            name: Some(feature.word().into()),
            configuration: Some(switch.word().into()),
            unknown: Map::new(),
        })
        .collect();
    if added.is_empty() && gates.is_sorted_by_key(Gate::name) {
        return None;
    }
    let mut all: Vec<_> = gates.iter().chain(&added).collect();
    all.sort_by_key(|gate| gate.name());
    let written = all.into_iter().map(|gate| {
        let known = [("name", &gate.name), ("configuration", &gate.configuration)].into_iter();
        let known = known.filter_map(|(key, text)| Some((key.to_owned(), Value::from(text.as_deref()?))));
        Value::Object(known.chain(gate.unknown.clone()).collect())
    });
    Some(written.collect())
}
