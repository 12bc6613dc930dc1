//! The objects of a review, and which of a kind's rules they meet.

use serde_json::{Map, Value};

use super::misfit;
use crate::{
    Kind, Lookup, Refusal, Stage, Verdict,
    faults::{Faults, quoted},
    object::Metadata,
    rules::{Context, Rules, Whole},
};

pub(super) struct Change<O> {
    pub(super) new: O,
    pub(super) old: Option<O>,
    pub(super) status_only: bool,
}

pub(super) enum Subject {
    /// Reading the request settled it.
    Settled(Verdict),
    Open(Box<dyn Judge>),
}

/// A [`Change`] of any kind.
pub(super) trait Judge {
    fn metadata(&self) -> &Metadata;
    fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict>;
}

impl<R: Rules> Judge for Change<Whole<R>> {
    fn metadata(&self) -> &Metadata {
        &self.new.metadata
    }

    fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict> {
        let mut faults = Faults::default();
        match (stage, self.status_only) {
            (Stage::Validate, false) => R::validate(&self.new, self.old.as_ref(), context, &mut faults)?,
            (Stage::Validate, true) => R::validate_status(&self.new.status, &mut faults),
            (Stage::Mutate, true) => {}
            (Stage::Mutate, false) => {
                let mut verdict = Verdict::default();
                R::mutate(&self.new, self.old.as_ref(), context, &mut verdict.patch)?;
                return Ok(verdict);
            }
        }
        Ok(faults.into())
    }
}

impl Subject {
    pub(super) fn bad_request(reason: String) -> Self {
        Self::Settled(Verdict::refusing(Refusal::BadRequest(reason)))
    }

    pub(super) fn wrong_kind(route: &Kind, field: &str, api_version: &str, kind: &str) -> Self {
        Self::bad_request(format!(
            "this route judges the kind {} of {}, but {field} names {} of {}",
            route.kind,
            route.api_version,
            quoted(kind),
            quoted(api_version)
        ))
    }

    pub(super) fn from_views<R: Rules>(kind: &Kind, change: Change<Whole<R>>) -> Self {
        let differs = |stated: &str, expected| !stated.is_empty() && stated != expected;
        if differs(&change.new.kind, kind.kind) || differs(&change.new.api_version, kind.api_version) {
            return Self::wrong_kind(kind, "request.object", &change.new.api_version, &change.new.kind);
        }
        Self::Open(Box::new(change))
    }

    pub(super) fn from_values<R: Rules>(kind: &Kind, change: Change<Value>) -> Self {
        let Change { new, old, status_only } = change;
        if !new.is_object() || old.as_ref().is_some_and(|old| !old.is_object()) {
            return Self::bad_request("request.object and request.oldObject must be JSON objects".to_owned());
        }
        if !status_only && old.as_ref().is_some_and(|old| is_being_finalized(&new, old)) {
            return Self::Settled(Verdict::default());
        }
        let judged_half = |mut object: Value| {
            object.as_object_mut().map(|fields| fields.remove(if status_only { "spec" } else { "status" }));
            object
        };
        let mut faults = Faults::default();
        let Some(new) = misfit::read_exactly(judged_half(new), &mut faults) else {
            return Self::Settled(faults.into());
        };
        // What has the wrong type in the stored object counts as absent, so that an update can mend it.
        match old.map(|old| misfit::read_around(judged_half(old), &mut faults)) {
            Some(None) => Self::Settled(faults.into()),
            old => Self::from_views::<R>(kind, Change { new, old: old.flatten(), status_only }),
        }
    }

    pub(super) fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Settled(_) => None,
            Self::Open(change) => Some(change.metadata()),
        }
    }

    pub(super) fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict> {
        match self {
            Self::Settled(verdict) => Ok(verdict.clone()),
            Self::Open(change) => change.judge(stage, context),
        }
    }
}

/// Whether an update of a deleted object leaves alone all that rules read. Refusing it would strand the object.
fn is_being_finalized(new: &Value, old: &Value) -> bool {
    let nothing = Value::Object(Map::new());
    new.pointer("/metadata/deletionTimestamp").is_some_and(Value::is_string)
        && ["/spec", "/metadata/labels", "/metadata/annotations"].iter().all(|pointer| {
            let [new, old] = [new, old].map(|object| object.pointer(pointer).filter(|part| !part.is_null()));
            equal_but_for_nulls(new.unwrap_or(&nothing), old.unwrap_or(&nothing))
        })
}

fn equal_but_for_nulls(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Object(left), Value::Object(right)) => {
            right.iter().all(|(key, value)| value.is_null() || left.contains_key(key))
                && left.iter().all(|(key, value)| equal_but_for_nulls(value, right.get(key).unwrap_or(&Value::Null)))
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal_but_for_nulls(left, right))
        }
        _ => left == right,
    }
}
