//! Building copies one override at a time and with no cluster, so that admission can say which override is at fault.

use serde_json::{Value, json};

pub use crate::overrides::{ClusterOverrides, Conflict, Override, conflicts};
use crate::{Federated, render::identity};

/// Fields that an update takes over from the copy in the member, by the target's kind. `*` is any index.
const RETAINED: &[(&str, &[&str])] = &[
    ("", &["/metadata/annotations", "/metadata/finalizers", "/metadata/ownerReferences"]),
    ("Job", &["/spec/selector", "/spec/template/metadata/labels"]),
    ("PersistentVolume", &["/spec/claimRef"]),
    ("PersistentVolumeClaim", &["/spec/volumeName", "/spec/storageClassName"]),
    ("Pod", &["/spec/nodeName", "/spec/tolerations", "/spec/volumes", "/spec/containers/*/volumeMounts"]),
    ("Secret", &["/data/token", "/data/ca.crt", "/data/namespace"]),
    ("Service", &["/spec/clusterIP", "/spec/clusterIPs", "/spec/healthCheckNodePort", "/spec/ports/*/nodePort"]),
    ("ServiceAccount", &["/secrets"]),
];

/// Why an override does not take effect on a new copy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Miss {
    /// It changes the name, the namespace or the kind.
    Identity,
    /// It cannot apply, for this reason.
    Never(&'static str),
    /// It needs a field that only a copy that is already in the member can have.
    NeedsCopy,
}

impl Federated<'_> {
    /// `spec.overrides`.
    pub fn overrides(&self) -> &[ClusterOverrides] {
        &self.overrides
    }

    /// Applies one override to what [`Self::start_from_template`] began. After a miss the copy can still be judged.
    pub fn rehearse(&self, step: &Override, copy: &mut Value) -> Result<(), Miss> {
        if step.is_forbidden() || (step.path() == "/metadata" && renames(step, copy)) {
            return Err(Miss::Identity);
        }
        step.apply(copy).map_err(|cause| {
            if step.has_known_op() && self.is_retained(step.path(), copy) {
                Miss::NeedsCopy
            } else {
                Miss::Never(cause)
            }
        })
    }

    fn is_retained(&self, path: &str, copy: &Value) -> bool {
        let of_kind = RETAINED.iter().filter(|(kind, _)| kind.is_empty() || *kind == self.target.kind);
        let replicas = self.retain_replicas.then_some(&"/spec/replicas");
        of_kind.flat_map(|(_, fields)| *fields).chain(replicas).any(|field| is_within(path, field, copy))
    }
}

/// For an override of `/metadata`, the one permitted path that reaches the name and the namespace.
fn renames(step: &Override, copy: &Value) -> bool {
    let mut outline = json!({"kind": copy.get("kind"), "metadata": {}});
    step.apply(&mut outline).is_ok() && identity(&outline) != identity(copy)
}

/// An index must be one that the template has: a member adds no port and no container.
fn is_within(path: &str, field: &str, copy: &Value) -> bool {
    let mut tokens = path.split('/');
    field.split('/').enumerate().all(|(depth, wanted)| match tokens.next() {
        Some(_) if wanted == "*" => copy.pointer(&Vec::from_iter(path.split('/').take(depth + 1)).join("/")).is_some(),
        token => token == Some(wanted),
    })
}
