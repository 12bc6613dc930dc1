//! Kueue's topology-aware scheduling: the `podset-…` annotations on each role's pod template.

use std::fmt::{self, Display};

use hyperfed_apis::names::Syntax;

use crate::{
    faults::{Faults, quoted},
    job::{Job, role::PodAnnotations},
    view::{Text, view},
};

const REQUIRED: &str = "kueue.x-k8s.io/podset-required-topology";
const PREFERRED: &str = "kueue.x-k8s.io/podset-preferred-topology";
const UNCONSTRAINED: &str = "kueue.x-k8s.io/podset-unconstrained-topology";
const SLICE: &str = "kueue.x-k8s.io/podset-slice-required-topology";
const SIZE: &str = "kueue.x-k8s.io/podset-slice-size";
const LAYERS: &str = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
const GROUP: &str = "kueue.x-k8s.io/podset-group-name";

/// What Go's `strconv.ParseBool` takes.
const BOOLEANS: [&str; 12] = ["1", "t", "T", "TRUE", "true", "True", "0", "f", "F", "FALSE", "false", "False"];

view! {
    struct Layer {
        topology: Text,
        size: Option<i32>,
    }
}

/// One role that has annotations.
struct PodSet<'a> {
    job: &'a Job<'a>,
    role: &'a str,
    count: i32,
    asks: &'a PodAnnotations,
}

pub(super) fn validate(job: &Job, faults: &mut Faults) {
    let pod_sets: Vec<_> = job
        .known_roles()
        .filter_map(|(name, role)| Some(PodSet { job, role: name, count: role.count(), asks: role.annotations()? }))
        .collect();
    for pod_set in &pod_sets {
        pod_set.check_mode(faults);
        pod_set.check_slice(faults);
        pod_set.check_layers(faults);
        pod_set.check_group(faults);
    }
    if job.shape.pairs_groups {
        for pod_set in &pod_sets {
            pod_set.check_partner(&pod_sets, faults);
        }
    }
}

impl PodSet<'_> {
    fn path(&self) -> impl Display {
        fmt::from_fn(|formatter| write!(formatter, "{}.template.metadata.annotations", self.job.role_path(self.role)))
    }

    fn key(&self, key: &'static str) -> impl Display {
        fmt::from_fn(move |formatter| write!(formatter, "{}[{key}]", self.path()))
    }

    /// The annotation that names a topology level, and that level.
    fn level(&self) -> Option<(&'static str, &str)> {
        let required = self.asks.required.as_deref().map(|level| (REQUIRED, level));
        required.or(self.asks.preferred.as_deref().map(|level| (PREFERRED, level)))
    }

    /// The group that Kueue puts the role in, which takes a level too.
    fn group(&self) -> Option<&str> {
        self.level().and(self.asks.group.as_deref())
    }

    fn check_mode(&self, faults: &mut Faults) {
        let PodAnnotations { required, preferred, unconstrained, slice, .. } = self.asks;
        if [required, preferred, unconstrained].into_iter().flatten().count() > 1 {
            let detail = format_args!("set only one of {REQUIRED}, {PREFERRED} and {UNCONSTRAINED}");
            faults.invalid_unshown(self.path(), detail);
        }
        for (key, level) in [(REQUIRED, required), (PREFERRED, preferred), (SLICE, slice)] {
            if let Some(level) = level {
                faults.syntax(self.key(key), level, Syntax::LabelKey);
            }
        }
        if let Some(value) = unconstrained.as_deref().filter(|value| !BOOLEANS.contains(value)) {
            faults.invalid(self.key(UNCONSTRAINED), quoted(value), r#"must be "true" or "false""#);
        }
    }

    fn check_slice(&self, faults: &mut Faults) {
        let count = self.count;
        if let Some(size) = &self.asks.size
            && !size.parse().is_ok_and(|size| (1..=count).contains(&size))
        {
            let detail = format_args!("must be a whole number from 1 to the role's replicas, {count}");
            faults.invalid(self.key(SIZE), quoted(size), detail);
        }
        match (&self.asks.slice, &self.asks.size) {
            (Some(_), None) => faults.required(self.key(SIZE), format_args!("{SLICE} needs the pods in each slice")),
            (None, Some(_)) => faults.forbidden(self.key(SIZE), format_args!("can be set only beside {SLICE}")),
            _ => {}
        }
    }

    fn check_layers(&self, faults: &mut Faults) {
        let Some(text) = &self.asks.layers else { return };
        let path = self.key(LAYERS);
        if self.asks.slice.is_some() || self.asks.size.is_some() {
            faults.forbidden(&path, format_args!("replaces {SLICE} and {SIZE}, so it cannot be set beside them"));
        }
        let layers = serde_json::from_str::<Vec<Layer>>(text).unwrap_or_default();
        if !(1..=3).contains(&layers.len()) {
            let detail =
                r#"must be a JSON list of 1 to 3 layers, such as [{"topology": "example.com/rack", "size": 4}]"#;
            return faults.invalid(&path, quoted(text), detail);
        }
        let mut outer_size = None;
        for (index, layer) in layers.iter().enumerate() {
            let topology = format_args!("{path}[{index}].topology");
            faults.syntax(topology, &layer.topology, Syntax::LabelKey);
            if layers.iter().take(index).any(|earlier| earlier.topology == layer.topology) {
                faults.duplicate(topology, quoted(&layer.topology), "each layer needs a level of its own");
            }
            let (size, size_path) = (layer.size.unwrap_or(0), format_args!("{path}[{index}].size"));
            faults.at_least(size_path, size, 1);
            match outer_size.replace(size) {
                None if size > self.count => {
                    let detail = format_args!("the first size may be at most the role's replicas, {}", self.count);
                    faults.invalid(&path, size, detail);
                }
                Some(outer) if size > 0 && outer % size != 0 => {
                    faults.invalid(size_path, size, format_args!("must divide the size of the layer before, {outer}"));
                }
                _ => {}
            }
        }
    }

    fn check_group(&self, faults: &mut Faults) {
        let PodAnnotations { group: Some(group), slice, size, layers, .. } = self.asks else { return };
        if group.bytes().all(|byte| byte.is_ascii_digit()) && group.parse::<u64>().is_ok() {
            faults.invalid(self.key(GROUP), quoted(group), "must be a name, not a number");
        }
        if slice.is_some() || size.is_some() || layers.is_some() {
            faults
                .forbidden(self.key(GROUP), "a role in a group cannot be sliced; remove the podset-slice annotations");
        }
        if self.level().is_none() {
            faults.forbidden(self.key(GROUP), format_args!("can be set only beside {REQUIRED} or {PREFERRED}"));
        }
    }

    fn check_partner(&self, all: &[Self], faults: &mut Faults) {
        let Some(group) = self.group() else { return };
        let Some(partner) = all.iter().find(|other| other.role != self.role && other.group() == Some(group)) else {
            return faults.invalid(
                self.key(GROUP),
                quoted(group),
                "a group needs two roles, and no other is in this one",
            );
        };
        if self.count != 1 && partner.count != 1 {
            faults.invalid(self.key(GROUP), quoted(group), "one of a group's two roles must have exactly 1 replica");
        }
        if self.level() != partner.level() {
            let (role, group) = (partner.role, quoted(group));
            let detail = format_args!("must ask for the same topology, in the same way, as {role} in group {group}");
            faults.invalid_unshown(self.path(), detail);
        }
    }
}
