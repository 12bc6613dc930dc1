//! The kinds of job that Kueue knows, under the names that its configuration uses.

use std::str::FromStr;

use hyperfed_apis::names::{Syntax, group_and_version};

use crate::KINDS;

/// An entry of Kueue's `integrations.frameworks`, such as `kubeflow.org/pytorchjob`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framework {
    name: &'static str,
    api_version: &'static str,
    kind: &'static str,
    resource: &'static str,
}

/// The frameworks that hyperfed has no rules for. They matter only as owners of jobs.
const OWNERS_ONLY: &[Framework] = &[
    Framework::new("batch/job", "batch/v1", "Job", "jobs"),
    Framework::new("pod", "v1", "Pod", "pods"),
    Framework::new("deployment", "apps/v1", "Deployment", "deployments"),
    Framework::new("statefulset", "apps/v1", "StatefulSet", "statefulsets"),
    Framework::new("jobset.x-k8s.io/jobset", "jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets"),
    Framework::new(
        "leaderworkerset.x-k8s.io/leaderworkerset",
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        "leaderworkersets",
    ),
    Framework::new("ray.io/rayjob", "ray.io/v1", "RayJob", "rayjobs"),
    Framework::new("ray.io/raycluster", "ray.io/v1", "RayCluster", "rayclusters"),
    Framework::new("ray.io/rayservice", "ray.io/v1", "RayService", "rayservices"),
    Framework::new("trainer.kubeflow.org/trainjob", "trainer.kubeflow.org/v1alpha1", "TrainJob", "trainjobs"),
    Framework::new(
        "sparkoperator.k8s.io/sparkapplication",
        "sparkoperator.k8s.io/v1beta2",
        "SparkApplication",
        "sparkapplications",
    ),
];

/// Never managed, but the link between a Deployment and what it owns.
const REPLICA_SET: Framework = Framework::new("", "apps/v1", "ReplicaSet", "replicasets");

impl Framework {
    const fn new(name: &'static str, api_version: &'static str, kind: &'static str, resource: &'static str) -> Self {
        Self { name, api_version, kind, resource }
    }

    /// Every framework.
    pub fn all() -> impl Iterator<Item = Self> {
        let served = KINDS
            .iter()
            .filter_map(|kind| kind.framework.map(|name| Self::new(name, kind.api_version, kind.kind, kind.resource)));
        served.chain(OWNERS_ONLY.iter().copied())
    }

    /// The name in Kueue's configuration.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The group and plural of each kind that the owner walk may read, apart from external frameworks.
    pub fn owner_resources() -> impl Iterator<Item = (&'static str, &'static str)> {
        Self::all().chain([REPLICA_SET]).map(|each| (group_and_version(each.api_version).0, each.resource))
    }

    /// Whether enabling this framework makes Kueue manage the kind. Those that it runs pod by pod bring Pod along.
    pub(crate) fn covers(self, api_version: &str, kind: &str) -> bool {
        let through_pods = || matches!(self.kind, "Deployment" | "StatefulSet" | "LeaderWorkerSet");
        (kind, api_version) == (self.kind, self.api_version) || ((kind, api_version) == ("Pod", "v1") && through_pods())
    }

    /// The plural of a kind that the owner walk follows whether or not it is enabled.
    pub(crate) fn known_resource(api_version: &str, kind: &str) -> Option<&'static str> {
        let mut known = Self::all().chain([REPLICA_SET]);
        known.find(|each| (each.kind, each.api_version) == (kind, api_version)).map(|each| each.resource)
    }
}

/// A name that is not a framework's.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownFramework(String);

impl FromStr for Framework {
    type Err = UnknownFramework;

    fn from_str(name: &str) -> Result<Self, UnknownFramework> {
        Self::all().find(|framework| framework.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            UnknownFramework(format!("{name:?} is not one of Kueue's frameworks: {}", names.join(", ")))
        })
    }
}

/// An entry of Kueue's `integrations.externalFrameworks`, written `Kind.version.group`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFramework {
    api_version: String,
    kind: String,
}

impl ExternalFramework {
    pub(crate) fn is(&self, api_version: &str, kind: &str) -> bool {
        self.kind == kind && self.api_version == api_version
    }
}

impl FromStr for ExternalFramework {
    type Err = UnknownFramework;

    fn from_str(text: &str) -> Result<Self, UnknownFramework> {
        match *text.splitn(3, '.').collect::<Vec<_>>() {
            [kind, version, group]
                if Syntax::LetterLabel.accepts(&kind.to_ascii_lowercase())
                    && Syntax::LetterLabel.accepts(version)
                    && Syntax::Subdomain.accepts(group) =>
            {
                Ok(Self { api_version: format!("{group}/{version}"), kind: kind.to_owned() })
            }
            _ => Err(UnknownFramework(format!("{text:?} must read Kind.version.group, as in Workflow.v1.example.com"))),
        }
    }
}
