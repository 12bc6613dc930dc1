//! The view of a container.

use super::security::SecurityContext;
use crate::view::{
    List, Scalar, Text,
    amount::Amount,
    entries::Entries,
    excerpt::{IsSet, Setting, Words},
    view,
};

view! {
    pub(crate) struct Container {
        pub(crate) name: Text,
        pub(crate) image: Text,
        pub(crate) image_pull_policy: Text,
        pub(crate) command: Words,
        pub(crate) args: Words,
        pub(crate) ports: List<Port>,
        pub(crate) env: List<EnvVar>,
        pub(crate) env_from: List<EnvFrom>,
        pub(crate) resources: Resources,
        pub(crate) resize_policy: List<ResizePolicy>,
        pub(crate) volume_mounts: List<Mount>,
        pub(crate) volume_devices: List<Device>,
        pub(crate) restart_policy: Option<Text>,
        pub(crate) termination_message_policy: Text,
        pub(crate) liveness_probe: Option<Box<Probe>>,
        pub(crate) readiness_probe: Option<Box<Probe>>,
        pub(crate) startup_probe: Option<Box<Probe>>,
        pub(crate) lifecycle: Option<Box<Lifecycle>>,
        pub(crate) security_context: Option<Box<SecurityContext>>,
    }

    pub(crate) struct Port {
        pub(crate) name: Text,
        pub(crate) container_port: Option<i32>,
        pub(crate) host_port: Option<i32>,
        pub(crate) host_ip: Text = "hostIP",
        pub(crate) protocol: Text,
    }

    pub(crate) struct EnvVar {
        pub(crate) name: Text,
        pub(crate) value: Setting,
        pub(crate) value_from: Option<Box<EnvSource>>,
    }

    pub(crate) struct EnvSource {
        pub(crate) field_ref: Option<FieldRef>,
        pub(crate) resource_field_ref: Option<ResourceFieldRef>,
        pub(crate) config_map_key_ref: Option<KeyRef>,
        pub(crate) secret_key_ref: Option<KeyRef>,
        pub(crate) file_key_ref: Option<KeyRef>,
    }

    pub(crate) struct FieldRef {
        pub(crate) api_version: Text,
        pub(crate) field_path: Text,
    }

    pub(crate) struct ResourceFieldRef {
        pub(crate) container_name: Text,
        pub(crate) resource: Text,
        pub(crate) divisor: Option<Amount>,
    }

    /// A ConfigMap or a Secret, and one of its keys if only one is read.
    pub(crate) struct KeyRef {
        pub(crate) name: Text,
        pub(crate) key: Text,
    }

    pub(crate) struct EnvFrom {
        pub(crate) prefix: Text,
        pub(crate) config_map_ref: Option<KeyRef>,
        pub(crate) secret_ref: Option<KeyRef>,
    }

    pub(crate) struct Resources {
        pub(crate) requests: Entries<Amount>,
        pub(crate) limits: Entries<Amount>,
        pub(crate) claims: List<ClaimRef>,
    }

    pub(crate) struct ClaimRef {
        pub(crate) name: Text,
        pub(crate) request: Text,
    }

    pub(crate) struct ResizePolicy {
        pub(crate) resource_name: Text,
        pub(crate) restart_policy: Text,
    }

    pub(crate) struct Mount {
        pub(crate) name: Text,
        pub(crate) mount_path: Text,
        pub(crate) sub_path: Text,
        pub(crate) sub_path_expr: Text,
        pub(crate) mount_propagation: Option<Text>,
        pub(crate) read_only: Option<bool>,
        pub(crate) recursive_read_only: Option<Text>,
    }

    pub(crate) struct Device {
        pub(crate) name: Text,
        pub(crate) device_path: Text,
    }

    pub(crate) struct Lifecycle {
        pub(crate) post_start: Option<Probe>,
        pub(crate) pre_stop: Option<Probe>,
    }

    /// A probe, or a lifecycle hook. Only a probe has `grpc` and the timings, and only a hook has `sleep`.
    pub(crate) struct Probe {
        pub(crate) exec: Option<Exec>,
        pub(crate) http_get: Option<HttpGet>,
        pub(crate) tcp_socket: Option<Socket>,
        pub(crate) grpc: Option<Socket>,
        pub(crate) sleep: Option<Sleep>,
        pub(crate) initial_delay_seconds: Option<i32>,
        pub(crate) timeout_seconds: Option<i32>,
        pub(crate) period_seconds: Option<i32>,
        pub(crate) success_threshold: Option<i32>,
        pub(crate) failure_threshold: Option<i32>,
        pub(crate) termination_grace_period_seconds: Option<i64>,
    }

    pub(crate) struct Exec {
        pub(crate) command: List<IsSet>,
    }

    pub(crate) struct HttpGet {
        pub(crate) port: Scalar,
        pub(crate) scheme: Text,
        pub(crate) http_headers: List<Header>,
    }

    pub(crate) struct Header {
        pub(crate) name: Text,
    }

    pub(crate) struct Socket {
        pub(crate) port: Scalar,
    }

    pub(crate) struct Sleep {
        pub(crate) seconds: Option<i64>,
    }
}

impl Container {
    /// Whether, as an init container, it keeps running beside the others.
    pub(crate) fn is_sidecar(&self) -> bool {
        self.restart_policy.as_deref() == Some("Always")
    }

    pub(crate) fn is_privileged(&self) -> bool {
        self.security_context.as_ref().is_some_and(|context| context.privileged == Some(true))
    }
}

impl Resources {
    /// An API server fills in a missing request from the limit.
    pub(crate) fn request(&self, resource: &str) -> Option<&Amount> {
        self.requests.get(resource).or_else(|| self.limits.get(resource))
    }
}
