//! ReplicaSchedulingPreference.

use std::collections::BTreeMap;

use hyperfed_apis::scheduling::TARGET_KINDS;
use serde::de::IgnoredAny;

use crate::{
    Lookup,
    faults::{Faults, clipped},
    rules::{Context, Rules, Whole},
    view::{Text, view},
};

view! {
    pub(crate) struct Spec {
        target_kind: Text,
        total_replicas: Option<i32>,
        clusters: Option<BTreeMap<Text, Preference>>,
    }

    struct Preference {
        min_replicas: Option<i64>,
        max_replicas: Option<i64>,
        weight: Option<i64>,
    }
}

impl Rules for Spec {
    type Status = IgnoredAny;

    fn validate(new: &Whole<Self>, _: Option<&Whole<Self>>, _: &Context, faults: &mut Faults) -> Lookup<()> {
        let empty = Self::default();
        let spec = new.spec.as_ref().unwrap_or(&empty);
        faults.one_of("spec.targetKind", &spec.target_kind, &TARGET_KINDS);
        match spec.total_replicas {
            Some(total) => faults.at_least("spec.totalReplicas", total, 0),
            None => faults.required("spec.totalReplicas", "give the number of replicas in all clusters together"),
        }
        for (name, &Preference { min_replicas, max_replicas, weight }) in spec.clusters.iter().flatten() {
            let path = format_args!("spec.clusters[{}]", clipped(name));
            for (field, number) in [("minReplicas", min_replicas), ("maxReplicas", max_replicas), ("weight", weight)] {
                faults.at_least(format_args!("{path}.{field}"), number.unwrap_or(0), 0);
            }
            if let Some((min, max @ 0..)) = min_replicas.zip(max_replicas).filter(|(min, max)| min > max) {
                faults.invalid(
                    format_args!("{path}.minReplicas"),
                    min,
                    format_args!("must not be above maxReplicas, {max}"),
                );
            }
        }
        Ok(())
    }
}
