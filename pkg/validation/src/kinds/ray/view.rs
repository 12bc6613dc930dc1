//! The view of a Ray cluster, which is a RayCluster's `spec` or a RayJob's `spec.rayClusterSpec`.

use serde::de::IgnoredAny;

use crate::{
    job::pod_set::PodSet,
    object::Metadata,
    path::Path,
    pod::{
        subject::FilledIn,
        view::{Named, PodTemplate, container::EnvVar},
    },
    view::{List, Text, entries::Entries, excerpt::IsSet, view},
};

const FILLED_IN: FilledIn = FilledIn {
    volumes: &["shared-mem", "ray-logs", "ray-token", "ray-tls", "gcs-storage"],
    label_prefix: Some("ray.io/"),
    ..FilledIn::NOTHING
};

view! {
    pub(crate) struct ClusterSpec {
        pub(super) suspend: Option<bool>,
        pub(super) managed_by: Option<Text>,
        pub(super) ray_version: Text,
        pub(super) head_group_spec: Group,
        pub(super) worker_group_specs: List<Group>,
        enable_in_tree_autoscaling: Option<bool>,
        pub(super) autoscaler_options: AutoscalerOptions,
        pub(super) gcs_fault_tolerance_options: Option<FaultTolerance>,
        pub(super) auth_options: AuthOptions,
        pub(super) upgrade_strategy: UpgradeStrategy,
    }

    /// The head or a worker group. The head has only the first four fields.
    pub(super) struct Group {
        pub(super) template: Option<Box<PodTemplate>>,
        pub(super) ray_start_params: StartParams,
        pub(super) resources: Entries<IgnoredAny>,
        pub(super) labels: Entries<Text>,
        pub(super) group_name: Text,
        replicas: Option<i32>,
        pub(super) min_replicas: Option<i32>,
        pub(super) max_replicas: Option<i32>,
        num_of_hosts: Option<i32>,
        pub(super) idle_timeout_seconds: Option<i32>,
        pub(super) priority: Option<i32>,
        pub(super) suspend: Option<bool>,
    }

    pub(super) struct StartParams {
        pub(super) cpus: IsSet = "num-cpus",
        pub(super) gpus: IsSet = "num-gpus",
        pub(super) memory: IsSet,
        pub(super) resources: IsSet,
        pub(super) labels: Option<IsSet>,
        pub(super) redis_password: IsSet = "redis-password",
        pub(super) redis_username: IsSet = "redis-username",
    }

    pub(super) struct AutoscalerOptions {
        pub(super) version: Option<Text>,
        pub(super) idle_timeout_seconds: Option<i32>,
        pub(super) env: List<Named>,
    }

    pub(super) struct FaultTolerance {
        pub(super) backend: Text,
        pub(super) storage: Option<IgnoredAny>,
    }

    pub(super) struct AuthOptions {
        pub(super) mode: Text,
        pub(super) secret_name: Text,
        pub(super) enable_k8s_token_auth: Option<bool>,
    }

    pub(super) struct UpgradeStrategy {
        pub(super) r#type: Option<Text>,
    }
}

/// Where a cluster is in its object.
pub(super) struct Paths {
    pub(super) cluster: Path<'static>,
    pub(super) head: Path<'static>,
    pub(super) workers: Path<'static>,
}

/// A cluster, and the object that has it.
pub(super) struct Cluster<'a> {
    pub(super) spec: &'a ClusterSpec,
    pub(super) paths: &'static Paths,
    pub(super) metadata: &'a Metadata,
}

impl ClusterSpec {
    pub(super) fn autoscales(&self) -> bool {
        self.enable_in_tree_autoscaling == Some(true)
    }

    pub(super) fn pod_sets_at(&self, paths: &'static Paths) -> Vec<PodSet<'_>> {
        let head = PodSet::new("head", 1, self.head_group_spec.template.as_deref(), paths.head);
        let workers = self.worker_group_specs.iter().enumerate().map(|(index, group)| {
            let count = group.replicas.unwrap_or(0).saturating_mul(group.num_of_hosts.unwrap_or(1).max(1));
            PodSet::new(&group.group_name, count, group.template.as_deref(), paths.workers.index(index))
        });
        [head].into_iter().chain(workers).map(|pod_set| PodSet { filled_in: Some(FILLED_IN), ..pod_set }).collect()
    }

    /// Whether `rayVersion` is a version, and is this one or a later one.
    pub(super) fn has_ray(&self, least: [u64; 2]) -> bool {
        let text = self.ray_version.trim_start();
        let text = text.strip_prefix('v').unwrap_or(text);
        let numbers = text.split(|each: char| !each.is_ascii_digit() && each != '.').next().unwrap_or_default();
        let mut numbers = numbers.split('.').map(str::parse::<u64>);
        matches!((numbers.next(), numbers.next()), (Some(Ok(major)), Some(Ok(minor))) if [major, minor] >= least && !text.starts_with('0'))
    }
}

impl Group {
    pub(super) fn restart_policy(&self) -> &str {
        self.template.as_ref().map_or("", |template| &template.spec.restart_policy)
    }
}

impl<'a> Cluster<'a> {
    pub(super) fn workers(&self) -> impl Iterator<Item = (&'a Group, Path<'static>)> + use<'a> {
        let paths = self.paths;
        self.spec.worker_group_specs.iter().enumerate().map(|(index, group)| (group, paths.workers.index(index)))
    }

    /// The head, and then the workers.
    pub(super) fn groups(&self) -> impl Iterator<Item = (&'a Group, Path<'static>)> + use<'a> {
        [(&self.spec.head_group_spec, self.paths.head)].into_iter().chain(self.workers())
    }

    /// The first variable of this name in the head's Ray container, and its index.
    pub(super) fn head_variable(&self, name: &str) -> Option<(usize, &'a EnvVar)> {
        let container = self.spec.head_group_spec.template.as_ref()?.spec.containers.first()?;
        container.env.iter().enumerate().find(|(_, variable)| &*variable.name == name)
    }

    /// Passes the path of that variable to `report`, if there is one.
    pub(super) fn at_head_variable(&self, name: &str, report: impl FnOnce(Path)) {
        if let Some((index, _)) = self.head_variable(name) {
            report(self.paths.head.field("template.spec.containers").index(0).field("env").index(index));
        }
    }
}
