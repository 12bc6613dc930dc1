//! The view of a pod template: every field that a rule reads.

pub(crate) mod container;
pub(crate) mod scheduling;
pub(crate) mod security;
pub(crate) mod volume;

use container::{Container, Resources};
use hyperfed_jobs::kueue;
use scheduling::{Affinity, SpreadConstraint, Toleration};
use security::PodSecurityContext;
use serde::de::IgnoredAny;
use volume::Volume;

use crate::view::{
    List, Text, View,
    amount::Amount,
    entries::Entries,
    slot::{Keyed, Slot},
    view,
};

view! {
    pub(crate) struct PodTemplate {
        pub(crate) metadata: Option<PodMetadata>,
        pub(crate) spec: PodSpec,
    }

    pub(crate) struct PodMetadata {
        pub(crate) labels: Entries<Text>,
        annotations: Option<Box<PodAnnotations>>,
    }

    pub(crate) struct PodSpec {
        pub(crate) containers: List<Container>,
        pub(crate) init_containers: List<Container>,
        pub(crate) ephemeral_containers: List<IgnoredAny>,
        pub(crate) volumes: List<Volume>,
        pub(crate) resources: Option<Box<Resources>>,
        pub(crate) resource_claims: List<ResourceClaim>,
        pub(crate) overhead: Entries<Amount>,

        pub(crate) restart_policy: Text,
        pub(crate) active_deadline_seconds: Option<i64>,
        pub(crate) termination_grace_period_seconds: Option<i64>,
        pub(crate) readiness_gates: List<ReadinessGate>,
        pub(crate) service_account_name: Text,
        pub(crate) service_account: Text,
        pub(crate) runtime_class_name: Option<Text>,
        pub(crate) os: Option<Named>,

        pub(crate) node_name: Text,
        pub(crate) node_selector: Entries<Text>,
        pub(crate) affinity: Option<Box<Affinity>>,
        pub(crate) tolerations: List<Toleration>,
        pub(crate) topology_spread_constraints: List<SpreadConstraint>,
        pub(crate) scheduling_gates: List<Named>,
        pub(crate) priority_class_name: Text,
        pub(crate) preemption_policy: Option<Text>,

        pub(crate) hostname: Text,
        pub(crate) subdomain: Text,
        pub(crate) host_aliases: List<HostAlias>,
        pub(crate) dns_policy: Text,
        pub(crate) dns_config: Option<Box<DnsConfig>>,

        pub(crate) security_context: Option<Box<PodSecurityContext>>,
        pub(crate) host_network: Option<bool>,
        pub(crate) host_pid: Option<bool> = "hostPID",
        pub(crate) host_ipc: Option<bool> = "hostIPC",
        pub(crate) host_users: Option<bool>,
        pub(crate) share_process_namespace: Option<bool>,
    }

    pub(crate) struct Named {
        pub(crate) name: Text,
    }

    pub(crate) struct ResourceClaim {
        pub(crate) name: Text,
        pub(crate) resource_claim_name: Option<Text>,
        pub(crate) resource_claim_template_name: Option<Text>,
    }

    pub(crate) struct ReadinessGate {
        pub(crate) condition_type: Text,
    }

    pub(crate) struct HostAlias {
        pub(crate) ip: Text,
        pub(crate) hostnames: List<Text>,
    }

    pub(crate) struct DnsConfig {
        pub(crate) nameservers: List<Text>,
        pub(crate) searches: List<Text>,
        pub(crate) options: List<Named>,
    }
}

/// All of a template's annotations, and those of Kueue by name.
#[derive(Default, PartialEq)]
pub(crate) struct PodAnnotations {
    pub(crate) all: Entries<Text>,
    pub(crate) required: Option<Text>,
    pub(crate) preferred: Option<Text>,
    pub(crate) unconstrained: Option<Text>,
    pub(crate) slice: Option<Text>,
    pub(crate) size: Option<Text>,
    pub(crate) layers: Option<Text>,
    pub(crate) group: Option<Text>,
    pub(crate) index_offset: Text,
}

impl View for PodAnnotations {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

impl Keyed for PodAnnotations {
    fn insert(&mut self, key: Text) -> Slot<'_> {
        self.all.insert(key)
    }

    fn entry_bytes(&self) -> usize {
        self.all.entry_bytes()
    }

    fn finish(&mut self) {
        self.all.finish();
        let all = std::mem::take(&mut self.all);
        let value = |key| all.get(key).cloned();
        *self = Self {
            required: value(kueue::REQUIRED_TOPOLOGY),
            preferred: value(kueue::PREFERRED_TOPOLOGY),
            unconstrained: value(kueue::UNCONSTRAINED_TOPOLOGY),
            slice: value(kueue::SLICE_TOPOLOGY),
            size: value(kueue::SLICE_SIZE),
            layers: value(kueue::SLICE_CONSTRAINTS),
            group: value(kueue::GROUP_NAME),
            index_offset: value(kueue::POD_INDEX_OFFSET).unwrap_or_default(),
            all,
        };
    }
}

impl PodTemplate {
    pub(crate) fn annotations(&self) -> Option<&PodAnnotations> {
        self.metadata.as_ref()?.annotations.as_deref()
    }
}

impl PodSpec {
    pub(crate) fn uses_host_network(&self) -> bool {
        self.host_network == Some(true)
    }

    /// The most of one resource that the pod's containers need at any one time.
    ///
    /// Init containers run one by one, each beside the sidecars that were started before it.
    pub(crate) fn peak(&self, amount_of: impl Fn(&Container) -> i128) -> i128 {
        let (mut sidecars, mut peak) = (0_i128, 0);
        for container in self.init_containers.iter() {
            let running = sidecars.saturating_add(amount_of(container));
            peak = peak.max(running);
            if container.is_sidecar() {
                sidecars = running;
            }
        }
        self.containers.iter().map(amount_of).fold(sidecars, i128::saturating_add).max(peak)
    }
}
