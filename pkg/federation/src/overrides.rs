//! `spec.overrides`: JSON Patches in KubeFed's dialect, which is looser than RFC 6902.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Federated;

const FORBIDDEN_PATHS: [&str; 4] = ["/metadata/name", "/metadata/namespace", "/metadata/generateName", "/kind"];
/// Each override can build on the last, so without a limit a copy could be nested until the stack overflows.
const MAX_PATH_DEPTH: usize = 120;

// Both serialise as KubeFed's structs do, since its hash of them must be matched.
/// One entry of `spec.overrides`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterOverrides {
    cluster_name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cluster_overrides: Vec<Override>,
}

/// One change to a copy.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Override {
    #[serde(skip_serializing_if = "String::is_empty")]
    op: String,
    path: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) value: Value,
}

/// Something that `spec.overrides` says twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict<'a> {
    /// An earlier entry is for the same cluster.
    ClusterTwice,
    /// The override at this index has the path of an earlier one.
    PathTwice(usize, &'a str),
}

/// Each conflict, with its entry and that entry's index.
pub fn conflicts(all: &[ClusterOverrides]) -> impl Iterator<Item = (usize, &ClusterOverrides, Conflict<'_>)> {
    let mut clusters = HashSet::new();
    all.iter().enumerate().flat_map(move |(entry, own)| {
        let mut paths = HashSet::new();
        let repeated = own.steps().iter().map(Override::path).enumerate().filter(move |(_, path)| !paths.insert(*path));
        let cluster = (!clusters.insert(own.cluster())).then_some(Conflict::ClusterTwice);
        let paths = repeated.map(|(index, path)| Conflict::PathTwice(index, path));
        cluster.into_iter().chain(paths).map(move |conflict| (entry, own, conflict))
    })
}

/// The position of each cluster's entry, or a fault that spoils the overrides for every cluster.
pub(crate) type Index = Result<HashMap<String, usize>, String>;

impl Federated<'_> {
    /// One cluster's overrides. All are checked and indexed once, however many clusters ask.
    pub(crate) fn overrides_of(&self, cluster: &str) -> Result<&[Override], String> {
        let positions = self.override_index.get_or_init(|| index(&self.overrides)).as_ref()?;
        Ok(positions.get(cluster).and_then(|&at| self.overrides.get(at)).map_or(&[], ClusterOverrides::steps))
    }
}

fn index(all: &[ClusterOverrides]) -> Index {
    if let Some(step) = all.iter().flat_map(ClusterOverrides::steps).find(|step| step.is_forbidden()) {
        return Err(format!("{} cannot be overridden", step.path));
    }
    match conflicts(all).next().map(|(_, own, conflict)| (own.cluster(), conflict)) {
        Some((cluster, Conflict::ClusterTwice)) => Err(format!("the overrides list cluster {cluster:?} twice")),
        Some((cluster, Conflict::PathTwice(_, path))) => {
            Err(format!("the overrides of cluster {cluster:?} have the path {path:?} twice"))
        }
        None => Ok(all.iter().enumerate().map(|(at, own)| (own.cluster_name.clone(), at)).collect()),
    }
}

pub(crate) fn apply(own: &[Override], object: &mut Value) -> Result<(), String> {
    own.iter()
        .try_for_each(|each| each.apply(object).map_err(|cause| format!("cannot override {:?}: {cause}", each.path)))
}

/// The keys under `/metadata/FIELD` that a cluster's overrides write.
pub(crate) fn keys_written(own: &[Override], field: &str) -> Vec<String> {
    let keys = |each: &Override| {
        let whole_map = match each.path.strip_prefix("/metadata") {
            Some("") => each.value.get(field),
            Some(rest) => match rest.strip_prefix('/').and_then(|rest| rest.strip_prefix(field)) {
                Some("") => Some(&each.value),
                key => return Vec::from_iter(key.and_then(|key| key.strip_prefix('/')).map(unescape)),
            },
            None => None,
        };
        whole_map.and_then(Value::as_object).into_iter().flat_map(|map| map.keys().cloned()).collect()
    };
    own.iter().filter(|each| each.op != "remove").flat_map(keys).collect()
}

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// A negative index counts from the end.
fn position(token: &str, length: usize) -> Result<usize, &'static str> {
    let index = token.parse::<isize>().map_err(|_| "a list needs an index")?;
    let index = usize::try_from(index).ok().or(length.checked_add_signed(index));
    index.filter(|&index| index < length).ok_or("the list has no such index")
}

impl ClusterOverrides {
    /// The cluster whose copy is changed.
    pub fn cluster(&self) -> &str {
        &self.cluster_name
    }

    /// The changes, in order.
    pub fn steps(&self) -> &[Override] {
        &self.cluster_overrides
    }
}

impl Override {
    /// The JSON pointer of what it changes.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn is_forbidden(&self) -> bool {
        FORBIDDEN_PATHS.contains(&self.path.as_str())
    }

    pub(crate) fn has_known_op(&self) -> bool {
        matches!(&*self.op, "add" | "remove" | "replace" | "")
    }

    pub(crate) fn apply(&self, object: &mut Value) -> Result<(), &'static str> {
        if self.path.matches('/').nth(MAX_PATH_DEPTH).is_some() {
            return Err("a path may have at most 120 parts");
        }
        let mut tokens = self.path.strip_prefix('/').ok_or("a path starts with /")?.split('/').map(unescape);
        let last = tokens.next_back().unwrap_or_default();
        let parent = tokens.try_fold(object, |value, token| match value {
            Value::Object(fields) => fields.get_mut(&token),
            Value::Array(items) => position(&token, items.len()).ok().and_then(|index| items.get_mut(index)),
            _ => None,
        });
        let value = self.value.clone();
        match (&*self.op, parent) {
            // The copy's annotations are kept from one update to the next, so this finds its key only once.
            ("remove", parent)
                if self.path.starts_with("/metadata/annotations")
                    && parent.as_ref().is_none_or(|parent| parent.get(&last).is_none()) => {}
            ("remove", Some(Value::Object(fields))) => _ = fields.remove(&last).ok_or("there is no such key")?,
            ("remove", Some(Value::Array(items))) => _ = items.remove(position(&last, items.len())?),
            ("add" | "replace" | "", Some(Value::Object(fields))) => _ = fields.insert(last, value),
            ("add", Some(Value::Array(items))) if last == "-" => items.push(value),
            ("add", Some(Value::Array(items))) => items.insert(position(&last, items.len() + 1)?, value),
            ("replace" | "", Some(Value::Array(items))) => {
                let index = position(&last, items.len())?;
                items.splice(index..=index, [value]);
            }
            _ if self.has_known_op() => return Err("its parent does not exist"),
            _ => return Err("op must be add, remove or replace"),
        }
        Ok(())
    }
}
