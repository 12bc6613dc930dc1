//! What an operator chooses. Most of it mirrors Kueue's own configuration.

use hyperfed_apis::selector::Selector;
use hyperfed_jobs::{descriptor::JobDescriptor, kueue::configuration::Resources};

use crate::{
    frameworks::{ExternalFramework, Framework},
    levels::Levels,
};

/// Kueue's default `managedJobsNamespaceSelector`.
pub const DEFAULT_NAMESPACE_SELECTOR: &str = "kubernetes.io/metadata.name notin (kube-system,kueue-system)";

/// The label that an API server gives each Namespace, holding its name.
pub(crate) const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The settings that rules depend on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Suspend jobs that name no queue too.
    pub manage_jobs_without_queue_name: bool,
    /// The namespaces whose jobs Kueue manages.
    pub managed_namespaces: Selector,
    /// The kinds that Kueue manages.
    pub frameworks: Vec<Framework>,
    /// Kinds that another controller manages on Kueue's behalf. They matter as owners.
    pub external_frameworks: Vec<ExternalFramework>,
    /// Warn instead of refusing, and patch no job.
    pub warn_only: bool,
    /// The levels that `--deny`, `--warn` and `--allow` set.
    #[doc(hidden)]
    pub levels: Levels,
    /// The resources that Kueue excludes or transforms.
    pub(crate) resources: Resources,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            manage_jobs_without_queue_name: false,
            managed_namespaces: DEFAULT_NAMESPACE_SELECTOR.parse().unwrap_or_default(),
            frameworks: Framework::all().collect(),
            external_frameworks: Vec::new(),
            warn_only: false,
            levels: Levels::default(),
            resources: Resources::default(),
        }
    }
}

impl Settings {
    /// Whether rules will ask for Namespaces' labels. A selector on names alone needs none.
    pub fn reads_namespaces(&self) -> bool {
        self.managed_namespaces.keys().any(|key| key != NAMESPACE_NAME_LABEL)
    }

    /// Whether Kueue manages the kind, itself or through an external controller.
    pub(crate) fn manages(&self, api_version: &str, kind: &str) -> bool {
        self.frameworks.iter().any(|framework| framework.covers(api_version, kind))
            || self.external_frameworks.iter().any(|framework| framework.is(api_version, kind))
    }

    pub(crate) fn manages_job(&self, kind: &JobDescriptor) -> bool {
        self.manages(kind.names.api_version, kind.names.kind)
    }
}
