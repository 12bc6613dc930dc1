//! Kueue's topology-aware scheduling: the `podset-…` annotations on each pod template.

use std::collections::BTreeMap;

use hyperfed_apis::names::Syntax;
use hyperfed_jobs::kueue::{
    GROUP_NAME as GROUP, PREFERRED_TOPOLOGY as PREFERRED, REQUIRED_TOPOLOGY as REQUIRED, SLICE_CONSTRAINTS as LAYERS,
    SLICE_SIZE as SIZE, SLICE_TOPOLOGY as SLICE, UNCONSTRAINED_TOPOLOGY as UNCONSTRAINED,
};

use crate::{
    findings::Findings,
    go::parse_bool,
    job::summary::Job,
    message::quoted,
    path::Path,
    pod::view::PodAnnotations,
    rule::rules,
    view::{List, Text, budget, from_json, view},
};

rules! {
    /// Kueue places a pod set in one way. Keep one of `podset-required-topology`, `podset-preferred-topology` and
    /// `podset-unconstrained-topology`. Each of this group's annotations starts with `kueue.x-k8s.io/`.
    CONFLICTING_MODES = deny("topology/conflicting-modes", "A pod template asks for more than one kind of placement.");

    /// A topology level is the key of a node label. Use one such as `cloud.example.com/rack`.
    INVALID_LEVEL = deny("topology/invalid-level", "A required, preferred or slice topology is not a label key.");

    /// Kueue reads it as Go does. Use `"true"` or `"false"`.
    INVALID_UNCONSTRAINED = deny("topology/invalid-unconstrained", "`podset-unconstrained-topology` is not a boolean.");

    /// Kueue could not cut the pod set into slices. Set `podset-slice-required-topology` and `podset-slice-size`
    /// together, with a size from 1 to the number of pods. A role without `replicas` has 1 pod.
    INVALID_SLICE = deny("topology/invalid-slice", "A slice lacks its topology or its size, or the size is out of range.");

    /// Use a JSON list of 1 to 3 `{topology, size}`, in place of the two other slice annotations. The topologies are
    /// distinct label keys. The first size is at most the number of pods, and each later size divides the one before.
    INVALID_SLICE_CONSTRAINTS = deny("topology/invalid-slice-constraints", "`podset-slice-required-topology-constraints` is malformed.");

    /// Kueue could not place the group. Its name must not be a number. It needs a required or a preferred topology,
    /// and no slice annotation.
    INVALID_GROUP = deny("topology/invalid-group", "`podset-group-name` is a number, or does not fit the other annotations.");

    /// Kueue places a group as one leader and its workers. Put two pod sets in the group, give one of them 1 pod, and
    /// ask for the same topology in the same way in both. The training-operator's kinds are not checked.
    UNPAIRED_GROUP = deny("topology/unpaired-group", "The pod sets of a group do not fit each other.");
}

view! {
    struct Layer {
        topology: Text,
        size: Option<i32>,
    }
}

/// What one pod set asks of the topology.
struct Request<'a> {
    pod_set: &'a str,
    count: i32,
    annotations: &'a PodAnnotations,
    /// The path of the annotations.
    path: Path<'a>,
}

pub(crate) fn validate(job: &Job, findings: &mut Findings) {
    let annotated = job.pod_sets.iter().filter(|pod_set| pod_set.is_known);
    let annotated = Vec::from_iter(
        annotated.filter_map(|pod_set| Some((pod_set, pod_set.annotations()?, pod_set.template_path()))),
    );
    let requests = Vec::from_iter(annotated.iter().map(|(pod_set, annotations, template)| Request {
        pod_set: pod_set.name,
        count: pod_set.count,
        annotations,
        path: template.field("metadata.annotations"),
    }));
    for request in &requests {
        request.check(findings);
    }
    if job.descriptor.pairs_topology_groups {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (group, request) in requests.iter().filter_map(|request| Some((request.group()?, request))) {
            groups.entry(group).or_default().push(request);
        }
        for (group, members) in groups {
            check_pair(group, &members, findings);
        }
    }
}

/// The rules on one pod set by itself. `path` is that of its annotations.
pub(crate) fn validate_pod_set(
    name: &str,
    count: i32,
    annotations: &PodAnnotations,
    path: Path,
    findings: &mut Findings,
) {
    Request { pod_set: name, count, annotations, path }.check(findings);
}

impl Request<'_> {
    fn check(&self, findings: &mut Findings) {
        self.check_mode(findings);
        self.check_slice(findings);
        self.check_layers(findings);
        self.check_group(findings);
    }

    /// The annotation that names a topology level, and that level.
    fn level(&self) -> Option<(&'static str, &str)> {
        let required = self.annotations.required.as_deref().map(|level| (REQUIRED, level));
        required.or(self.annotations.preferred.as_deref().map(|level| (PREFERRED, level)))
    }

    /// The pod set's group. Kueue ignores the group's name unless a level is set too.
    fn group(&self) -> Option<&str> {
        self.level().and(self.annotations.group.as_deref())
    }

    fn check_mode(&self, findings: &mut Findings) {
        let PodAnnotations { required, preferred, unconstrained, slice, .. } = self.annotations;
        if [required, preferred, unconstrained].into_iter().flatten().count() > 1 {
            let detail = format_args!("set only one of {REQUIRED}, {PREFERRED} and {UNCONSTRAINED}");
            findings.invalid_unshown(CONFLICTING_MODES, self.path, detail);
        }
        for (key, level) in [(REQUIRED, required), (PREFERRED, preferred), (SLICE, slice)] {
            if let Some(level) = level {
                findings.syntax(INVALID_LEVEL, self.path.key(key), level, Syntax::LabelKey);
            }
        }
        if let Some(value) = unconstrained.as_deref().filter(|value| parse_bool(value).is_none()) {
            findings.invalid(
                INVALID_UNCONSTRAINED,
                self.path.key(UNCONSTRAINED),
                quoted(value),
                r#"must be "true" or "false""#,
            );
        }
    }

    fn check_slice(&self, findings: &mut Findings) {
        let count = self.count;
        if let Some(size) = &self.annotations.size
            && !size.parse().is_ok_and(|size| (1..=count).contains(&size))
        {
            let detail = format_args!("must be a whole number from 1 to the number of pods, {count}");
            findings.invalid(INVALID_SLICE, self.path.key(SIZE), quoted(size), detail);
        }
        match (&self.annotations.slice, &self.annotations.size) {
            (Some(_), None) => findings.required(
                INVALID_SLICE,
                self.path.key(SIZE),
                format_args!("{SLICE} needs the pods in each slice"),
            ),
            (None, Some(_)) => {
                findings.forbidden(INVALID_SLICE, self.path.key(SIZE), format_args!("can be set only beside {SLICE}"))
            }
            _ => {}
        }
    }

    fn check_layers(&self, findings: &mut Findings) {
        let Some(text) = &self.annotations.layers else { return };
        let path = self.path.key(LAYERS);
        if self.annotations.slice.is_some() || self.annotations.size.is_some() {
            findings.forbidden(
                INVALID_SLICE_CONSTRAINTS,
                path,
                format_args!("replaces {SLICE} and {SIZE}, so it cannot be set beside them"),
            );
        }
        let layers = budget::within(|| from_json::<List<Layer>>(text)).flatten().unwrap_or_default();
        if !(1..=3).contains(&layers.len()) {
            let detail =
                r#"must be a JSON list of 1 to 3 layers, such as [{"topology": "example.com/rack", "size": 4}]"#;
            return findings.invalid(INVALID_SLICE_CONSTRAINTS, path, quoted(text), detail);
        }
        let mut outer_size = None;
        for (index, layer) in layers.iter().enumerate() {
            let item = path.index(index);
            let topology = item.field("topology");
            findings.syntax(INVALID_SLICE_CONSTRAINTS, topology, &layer.topology, Syntax::LabelKey);
            if layers.iter().take(index).any(|earlier| earlier.topology == layer.topology) {
                findings.duplicate(
                    INVALID_SLICE_CONSTRAINTS,
                    topology,
                    quoted(&layer.topology),
                    "each layer needs a level of its own",
                );
            }
            let (size, size_path) = (layer.size.unwrap_or(0), item.field("size"));
            findings.at_least(INVALID_SLICE_CONSTRAINTS, size_path, size, 1);
            match outer_size.replace(size) {
                None if size > self.count => {
                    let detail = format_args!("the first size may be at most the number of pods, {}", self.count);
                    findings.invalid(INVALID_SLICE_CONSTRAINTS, path, size, detail);
                }
                Some(outer) if size > 0 && outer % size != 0 => {
                    findings.invalid(
                        INVALID_SLICE_CONSTRAINTS,
                        size_path,
                        size,
                        format_args!("must divide the size of the layer before, {outer}"),
                    );
                }
                _ => {}
            }
        }
    }

    fn check_group(&self, findings: &mut Findings) {
        let PodAnnotations { group: Some(group), slice, size, layers, .. } = self.annotations else { return };
        if group.bytes().all(|byte| byte.is_ascii_digit()) && group.parse::<u64>().is_ok() {
            findings.invalid(INVALID_GROUP, self.path.key(GROUP), quoted(group), "must be a name, not a number");
        }
        if slice.is_some() || size.is_some() || layers.is_some() {
            findings.forbidden(
                INVALID_GROUP,
                self.path.key(GROUP),
                "a role in a group cannot be sliced; remove the podset-slice annotations",
            );
        }
        if self.level().is_none() {
            findings.forbidden(
                INVALID_GROUP,
                self.path.key(GROUP),
                format_args!("can be set only beside {REQUIRED} or {PREFERRED}"),
            );
        }
    }
}

fn check_pair(group: &str, members: &[&Request], findings: &mut Findings) {
    let [one, other] = members else {
        for member in members {
            let detail = format_args!("a group needs exactly two pod sets, and this one has {}", members.len());
            findings.invalid(UNPAIRED_GROUP, member.path.key(GROUP), quoted(group), detail);
        }
        return;
    };
    for (member, partner) in [(one, other), (other, one)] {
        if member.count != 1 && partner.count != 1 {
            let detail = "one of a group's two pod sets must have exactly 1 pod";
            findings.invalid(UNPAIRED_GROUP, member.path.key(GROUP), quoted(group), detail);
        }
        if member.level() != partner.level() {
            let (name, group) = (quoted(partner.pod_set), quoted(group));
            let detail = format_args!("must ask for the same topology, in the same way, as {name} in group {group}");
            findings.invalid_unshown(UNPAIRED_GROUP, member.path, detail);
        }
    }
}
