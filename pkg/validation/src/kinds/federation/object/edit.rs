//! What an edit of a federated job does to its copies. They are built by the controller's own code, so a field that it
//! leaves to the member is no change.

use std::collections::{BTreeMap, BTreeSet};

use hyperfed_apis::selector::Labels;
use hyperfed_federation::{
    Federated,
    plan::{Action, Observed, next_action},
};
use hyperfed_jobs::{descriptor::JobDescriptor, kueue};
use kube::core::DynamicObject;
use serde_json::Value;

use super::{clusters::clusters, copies, running};
use crate::{
    findings::Findings,
    message::clipped,
    path::{FieldPath, Path},
    rule::{Level, rules},
    validator::Context,
};

/// A cluster's copy is built up to four times, and then reviewed.
const PASSES: usize = 8;

rules! {
    /// Kueue stops a job whose pod counts, containers or init containers no longer match its Workload. The job loses
    /// its pods and its quota. To keep this run, make the change in a new job.
    RESTARTS_JOB = warn("federated/restarts-job", "An update changes a running job in a way that makes Kueue stop it.");

    /// The job keeps running as it was, and the cluster's status is `UpdateFailed`. Undo the change, or run the job
    /// again with `kubefedctl rerun`.
    MEMBER_REJECTS_UPDATE = warn("federated/member-rejects-update", "An update changes a field of a running job that its member does not let change.");

    /// Only the member's Kueue suspends and resumes a job that names a queue. To stop the job, run `kubefedctl cancel`.
    /// `suspend: true` in a new job is usual, and is not reported.
    SUSPEND_IGNORED = warn("federated/suspend-ignored", "An update changes `suspend` of a job that names a queue.");
}

pub(super) struct Edit<'a> {
    pub(super) kind: &'static JobDescriptor,
    pub(super) new: &'a Federated<'a>,
    pub(super) old: &'a Federated<'a>,
    pub(super) context: &'a Context<'a>,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    name: &'a str,
    labels: Option<&'a Labels>,
}

/// What a user would not expect of an edit, in one cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// With the field of the copy that cannot change.
    Rejected(String),
    Restart,
    SuspendIgnored,
}

impl Edit<'_> {
    /// `placed` are the clusters that have a copy or may get one, and `running` those in which the job runs. `weight`
    /// is that of both specs.
    pub(super) fn check(
        &self,
        placed: &BTreeSet<&str>,
        running: &BTreeSet<&str>,
        weight: usize,
        findings: &mut Findings,
    ) {
        let overridden = [self.new, self.old].into_iter().flat_map(|each| each.overrides());
        let has_selectors = overridden.clone().any(|entry| entry.selector().is_some());
        let overridden = BTreeSet::from_iter(overridden.map(|entry| entry.cluster()));
        let members = has_selectors.then(|| self.context.facts.members()).flatten();
        // The clusters that no entry names have the same copy, if their labels are the same or play no part.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &cluster in placed {
            let labels = members.as_ref().and_then(|members| members.get(cluster));
            if labels.is_some() || !has_selectors {
                groups.entry((!running.contains(cluster), overridden.get(cluster), labels)).or_default().push(cluster);
            }
        }

        // These are only warnings, so past the budget the remaining clusters are left out.
        let budget = copies::MAX_WORK / PASSES / weight.max(1);
        let mut effects = BTreeMap::<_, Vec<_>>::new();
        for ((is_waiting, _, labels), group) in groups.into_iter().take(budget) {
            let Some(cluster) = group.first().map(|&name| Member { name, labels }) else { continue };
            let Some(before) = copy(self.old, cluster, None) else { continue };
            let ignored = self.ignores_suspend(cluster, &before).then_some(Effect::SuspendIgnored);
            let on_run = if is_waiting { None } else { self.effect_on_run(cluster, before) };
            for effect in ignored.into_iter().chain(on_run) {
                effects.entry(effect).or_default().extend(&group);
            }
        }
        for (effect, mut names) in effects {
            names.sort_unstable();
            self.report(&effect, &names, findings);
        }
    }

    fn ignores_suspend(&self, cluster: Member, before: &Value) -> bool {
        copy(self.new, cluster, None).is_some_and(|after| {
            names_queue(before) && names_queue(&after) && self.is_suspended(before) != self.is_suspended(&after)
        })
    }

    fn effect_on_run(&self, cluster: Member, mut live: Value) -> Option<Effect> {
        if let Some(suspend) = live.pointer_mut(&self.suspend_pointer()) {
            *suspend = false.into();
        }
        let updated = copy(self.new, cluster, Some(&serde_json::from_value(live.clone()).ok()?))?;
        // The user means to stop this job, and a suspended one may change more.
        if self.is_suspended(&updated) {
            return None;
        }

        let settings = self.context.settings;
        let denied = || {
            let found = self.context.registry.validate_embedded_update(&updated, &live, settings);
            found.iter().find(|finding| finding.level == Level::Deny).map(|finding| finding.field.to_string())
        };
        if let Some(field) = running::changed_immutable_field(self.kind, &updated, &live).or_else(denied) {
            return Some(Effect::Rejected(field));
        }
        let is_managed = settings.manage_jobs_without_queue_name && settings.manages_job(self.kind);
        ((is_managed || names_queue(&live)) && !running::fits_same_workload(self.kind, &updated, &live))
            .then_some(Effect::Restart)
    }

    fn report(&self, effect: &Effect, names: &[&str], findings: &mut Findings) {
        let [new, old] = [self.new, self.old].map(Federated::start_from_template);
        let edited = if new == old { "spec.overrides" } else { "spec.template" };
        let clusters = clusters(names);
        match effect {
            Effect::Rejected(field) => {
                let field = clipped(field);
                let message = format_args!(
                    "{field} cannot change in a running job, so the update will fail in {clusters}, and the job keeps \
                     running as it was"
                );
                findings.advise(MEMBER_REJECTS_UPDATE, edited, message);
            }
            Effect::Restart => {
                let message = format_args!(
                    "this restarts the job in {clusters}: Kueue stops a running job whose pod counts or containers change"
                );
                findings.advise(RESTARTS_JOB, edited, message);
            }
            Effect::SuspendIgnored => {
                let [new, old] = [new, old].map(|template| template.is_some_and(|it| self.is_suspended(&it)));
                let control =
                    self.kind.control.iter().fold(FieldPath::new("spec.template"), |path, key| {
                        FieldPath::from(Path::from(&path).field(key))
                    });
                let control = Path::from(&control);
                let field = if new == old { Path::new("spec.overrides") } else { control.field("suspend") };
                let message = "a change of suspend is ignored, since Kueue controls it in a job that names a queue; to \
                               stop the job, run `kubefedctl cancel`";
                findings.advise(SUSPEND_IGNORED, field, message);
            }
        }
    }

    fn suspend_pointer(&self) -> String {
        format!("/{}/suspend", self.kind.control.join("/"))
    }

    fn is_suspended(&self, job: &Value) -> bool {
        job.pointer(&self.suspend_pointer()).is_some_and(|suspend| *suspend == true)
    }
}

/// What the controller would write to the cluster; `None` if it would write nothing.
fn copy(federated: &Federated, cluster: Member, live: Option<&DynamicObject>) -> Option<Value> {
    let mut observed = Observed::default();
    (observed.cluster, observed.origin, observed.selected, observed.live) = (cluster.name, "hub", true, live);
    observed.labels = cluster.labels;
    match next_action(federated, &observed) {
        Action::Create(copy) | Action::Update(copy) => Some(copy),
        _ => None,
    }
}

fn names_queue(job: &Value) -> bool {
    running::entry(job, "labels", kueue::QUEUE_NAME).is_some_and(|queue| !queue.is_empty())
}
