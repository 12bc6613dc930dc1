//! TrainingRuntime and ClusterTrainingRuntime, by themselves.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::step::{self, Step};
use crate::{
    facts::Lookup,
    findings::Findings,
    message::quoted,
    object::Metadata,
    path::{LABELS, Path},
    pod::{
        self,
        subject::{FilledIn, KindReports, Pod, RestartPolicy},
        view::{Named, PodTemplate},
    },
    rule::{RuleSets, rules},
    runtime_facts::{DEPRECATED, SUPPORT_LABEL, TrainingRuntime},
    validator::{Context, StoredFaults, Validator, Whole},
    view::{List, Text, view},
};

static JOBS: Path = Path::new("spec.template.spec.replicatedJobs");
/// JobSet fills in a missing `restartPolicy`.
pub(super) const FILLED_IN: FilledIn = FilledIn { restart_policy: RestartPolicy::OfJobOrDefault, ..FilledIn::NOTHING };
pub(super) const VOLCANO_QUEUE: &str = "scheduling.volcano.sh/queue-name";

rules! {
    /// Trainer runs one Job for the trainer and for each initializer. Remove `replicas`, and set the number of pods
    /// with `mlPolicy.numNodes`.
    INVALID_REPLICAS = deny("trainer/invalid-replicas", "A runtime's trainer or initializer has `replicas` other than 1.");

    /// A TrainJob's values go into a container that Trainer finds by its name. Name it `node` in the trainer, and
    /// `dataset-initializer` or `model-initializer` in an initializer.
    MISSING_CONTAINER = deny("trainer/missing-container", "A runtime's trainer or initializer lacks the container that Trainer fills in.");

    /// A later release of Trainer will remove the runtime. Move to another one.
    pub(super) DEPRECATED_RUNTIME = warn("trainer/deprecated-runtime", "A new ClusterTrainingRuntime, or the one that a new TrainJob names, is deprecated.");
}

view! {
    /// `Template` is the view of each job's template.
    pub(crate) struct Spec<Template> {
        pub(super) ml_policy: Option<MlPolicy>,
        pub(super) pod_group_policy: PodGroupPolicy,
        pub(super) template: JobSet<Template>,
    }

    pub(super) struct MlPolicy {
        pub(super) num_nodes: Option<i32>,
        pub(super) torch: Option<Torch>,
        pub(super) mpi: Option<Mpi>,
        pub(super) flux: Option<Flux>,
        pub(super) xgboost: Option<IgnoredAny>,
    }

    pub(super) struct Torch {
        pub(super) env_injection: EnvInjection,
    }

    pub(super) struct EnvInjection {
        pub(super) targets: List<EnvTarget>,
    }

    pub(super) struct EnvTarget {
        pub(super) job_name: Text,
        pub(super) container_names: List<Text>,
    }

    pub(super) struct Mpi {
        pub(super) run_launcher_as_node: Option<bool>,
    }

    pub(super) struct Flux {
        pub(super) num_proc_per_node: Option<i32>,
    }

    pub(super) struct PodGroupPolicy {
        pub(super) volcano: Option<IgnoredAny>,
    }

    pub(super) struct JobSet<Template> {
        pub(super) metadata: JobSetMetadata,
        pub(super) spec: JobSetSpec<Template>,
    }

    pub(super) struct JobSetMetadata {
        pub(super) annotations: JobSetAnnotations,
    }

    pub(super) struct JobSetAnnotations {
        pub(super) volcano_queue: Option<Text> = VOLCANO_QUEUE,
    }

    pub(super) struct JobSetSpec<Template> {
        pub(super) replicated_jobs: List<ReplicatedJob<Template>>,
        pub(super) volume_claim_policies: List<ClaimPolicy>,
    }

    pub(super) struct ClaimPolicy {
        pub(super) templates: List<Claim>,
    }

    pub(super) struct Claim {
        pub(super) metadata: Named,
    }

    pub(super) struct ReplicatedJob<Template> {
        pub(super) name: Text,
        pub(super) replicas: Option<i32>,
        pub(super) template: Template,
    }

    pub(crate) struct JobTemplate {
        metadata: JobMetadata,
        pub(super) spec: BatchJobSpec,
    }

    struct JobMetadata {
        labels: JobLabels,
    }

    struct JobLabels {
        step: Text = step::LABEL,
    }

    pub(super) struct BatchJobSpec {
        pub(super) parallelism: Option<i32>,
        /// Not boxed, since the budget would miss a box that the default allocates.
        pub(super) template: PodTemplate,
    }
}

impl MlPolicy {
    pub(super) fn runs_launcher_as_node(&self) -> bool {
        self.mpi.as_ref().is_some_and(|mpi| mpi.run_launcher_as_node == Some(true))
    }
}

impl JobTemplate {
    fn step(&self) -> Option<Step> {
        Step::labelled(&self.metadata.labels.step)
    }
}

fn is_unchecked(runtime: &Metadata) -> bool {
    &*runtime.labels().trainer_validation == TrainingRuntime::UNCHECKED_LABEL.1
}

fn jobs(runtime: &Whole<Spec<JobTemplate>>) -> &[ReplicatedJob<JobTemplate>] {
    runtime.spec.as_ref().map_or(&[], |spec| &spec.template.spec.replicated_jobs)
}

impl Validator for Spec<JobTemplate> {
    type Status = IgnoredAny;

    const RULES: RuleSets = &[RULES];
    // Trainer must be able to add and remove its finalizer.
    const STORED_FAULTS: StoredFaults = StoredFaults::Excused;

    fn validate(runtime: &Whole<Self>, _: &Context, findings: &mut Findings) -> Lookup<()> {
        if is_unchecked(&runtime.metadata) {
            return Ok(());
        }
        for (index, job) in jobs(runtime).iter().enumerate() {
            let (Some(step), path) = (job.template.step(), JOBS.index(index)) else { continue };
            if let Some(replicas) = job.replicas.filter(|replicas| *replicas != 1) {
                let detail = format_args!("must be 1 in the {}'s job", step.label());
                findings.invalid(INVALID_REPLICAS, path.field("replicas"), replicas, detail);
            }
            if !job.template.spec.template.spec.containers.iter().any(|each| &*each.name == step.container()) {
                let detail = format_args!("the {}'s job needs a container named {:?}", step.label(), step.container());
                findings.invalid_unshown(
                    MISSING_CONTAINER,
                    path.field("template.spec.template.spec.containers"),
                    detail,
                );
            }
        }
        Ok(())
    }

    fn validate_change(
        new: &Whole<Self>,
        old: Option<&Whole<Self>>,
        context: &Context,
        findings: &mut Findings,
    ) -> Lookup<()> {
        if is_unchecked(&new.metadata) || old.is_some_and(|old| jobs(old) == jobs(new)) {
            return Ok(());
        }
        let is_deprecated = &*new.metadata.labels().trainer_support == DEPRECATED;
        if is_deprecated && old.is_none() && &*context.sent.kind == TrainingRuntime::CLUSTER_KIND {
            let message =
                format_args!("{} is deprecated, and a later Trainer will remove it", quoted(&new.metadata.name));
            findings.advise(DEPRECATED_RUNTIME, LABELS.key(SUPPORT_LABEL), message);
        }
        let mut stored = BTreeMap::from_iter(old.into_iter().flat_map(jobs).map(|job| (&job.name, &job.template)));
        for (index, job) in jobs(new).iter().enumerate() {
            check_pod(&job.template, stored.remove(&job.name), JOBS.index(index), findings);
        }
        Ok(())
    }
}

/// A TrainJob may supply the trainer's image, and any volume.
fn check_pod(job: &JobTemplate, stored: Option<&JobTemplate>, path: Path, findings: &mut Findings) {
    let template = &job.spec.template;
    let containers = template.spec.containers.iter().chain(template.spec.init_containers.iter());
    let volumes = Vec::from_iter(containers.flat_map(|container| {
        let devices = container.volume_devices.iter().map(|device| &*device.name);
        container.volume_mounts.iter().map(|mount| &*mount.name).chain(devices)
    }));
    let kind_reports = match job.step() {
        Some(Step::Trainer) => KindReports::MissingContainersAndImages,
        Some(_) => KindReports::MissingContainers,
        None => KindReports::Nothing,
    };
    let filled_in = FilledIn { volumes: &volumes, ..FILLED_IN };
    let pod =
        Pod { template, path: path.field("template.spec.template"), filled_in, kind_reports, default_limit: &|_| None };
    let stored = stored.map(|stored| Pod { template: &stored.spec.template, ..pod });
    pod::validate_change(&pod, stored.as_ref(), findings);
}
