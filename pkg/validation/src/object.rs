//! The part of a view that every kind shares.

use crate::view::{List, Text, view};

view! {
    pub(crate) struct Object<Spec, Status> {
        pub(crate) api_version: Text,
        pub(crate) kind: Text,
        pub(crate) metadata: Metadata,
        pub(crate) spec: Option<Spec>,
        pub(crate) status: Status,
    }

    pub(crate) struct Metadata {
        pub(crate) name: Text,
        pub(crate) namespace: Text,
        pub(crate) uid: Text,
        pub(crate) deletion_timestamp: Option<Text>,
        pub(crate) labels: Option<Labels>,
        pub(crate) annotations: Annotations,
        pub(crate) owner_references: List<OwnerReference>,
    }

    pub(crate) struct Labels {
        #[serde(rename = "kueue.x-k8s.io/queue-name")]
        pub(crate) queue: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/prebuilt-workload-name")]
        pub(crate) prebuilt: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/max-exec-time-seconds")]
        pub(crate) max_time: Option<Text>,
        #[serde(rename = "kueue.x-k8s.io/priority-class")]
        pub(crate) priority: Option<Text>,
    }

    pub(crate) struct Annotations {
        #[serde(rename = "kueue.x-k8s.io/prebuilt-workload-name")]
        pub(crate) prebuilt: Text,
        #[serde(rename = "kueue.x-k8s.io/elastic-job")]
        pub(crate) elastic: Text,
        #[serde(rename = "kueue.x-k8s.io/admission-gated-by")]
        pub(crate) gates: Text,
        #[serde(rename = "kueue.x-k8s.io/original-node-selectors")]
        pub(crate) node_selectors: Option<Text>,
        #[serde(rename = "hyperfed/propagate-annotations")]
        pub(crate) propagated: Text,
    }

    pub(crate) struct OwnerReference {
        pub(crate) api_version: Text,
        pub(crate) kind: Text,
        pub(crate) name: Text,
        pub(crate) uid: Text,
        pub(crate) controller: Option<bool>,
    }
}

impl Metadata {
    pub(crate) fn labels(&self) -> &Labels {
        static NONE: Labels = Labels { queue: None, prebuilt: None, max_time: None, priority: None };
        self.labels.as_ref().unwrap_or(&NONE)
    }

    /// The LocalQueue that the object names; empty if none.
    pub(crate) fn queue(&self) -> &str {
        self.labels().queue.as_deref().unwrap_or_default()
    }

    pub(crate) fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller == Some(true))
    }
}
