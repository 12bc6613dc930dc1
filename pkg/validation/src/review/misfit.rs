//! Finding the fields that have the wrong JSON type.

use std::fmt::Write;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

use crate::{
    Reason,
    faults::{Faults, clipped, shown},
};

/// Each misfit costs another pass over the object.
const MAX_MISFITS: usize = 10;

struct Misfit {
    field: String,
    message: String,
}

/// Reads a view, or reports each field of the wrong type.
pub(super) fn read_exactly<T: DeserializeOwned>(object: Value, faults: &mut Faults) -> Option<T> {
    let (view, misfits) = read(object);
    report(&misfits, "", faults);
    view.filter(|_| misfits.is_empty())
}

/// Reads a stored object's view as if its fields of the wrong type were absent. Only too many of them are a fault.
pub(super) fn read_around<T: DeserializeOwned>(object: Value, faults: &mut Faults) -> Option<T> {
    let (view, misfits) = read(object);
    if view.is_none() {
        report(&misfits, " (in the stored object)", faults);
    }
    view
}

fn report(misfits: &[Misfit], suffix: &str, faults: &mut Faults) {
    for Misfit { field, message } in misfits {
        faults.add(Reason::TypeInvalid, field, format_args!("{message}{suffix}"));
    }
}

fn read<T: DeserializeOwned>(mut object: Value) -> (Option<T>, Vec<Misfit>) {
    let mut misfits = Vec::new();
    while misfits.len() < MAX_MISFITS {
        let error = match serde_path_to_error::deserialize(&object) {
            Ok(view) => return (Some(view), misfits),
            Err(error) => error,
        };
        let found = locate(&mut object, error.path()).map(Value::take).unwrap_or_default();
        let message = format!("Invalid value: {}: must be {}", shown(&found), expectation(error.inner()));
        misfits.push(Misfit { field: spell(error.path()), message });
    }
    (None, misfits)
}

fn locate<'a>(object: &'a mut Value, path: &Path) -> Option<&'a mut Value> {
    path.iter().try_fold(object, |value, segment| match segment {
        Segment::Seq { index } => value.get_mut(index),
        Segment::Map { key } => value.get_mut(key),
        Segment::Enum { .. } | Segment::Unknown => Some(value),
    })
}

/// The path as rules write it, with the keys of maps in brackets.
fn spell(path: &Path) -> String {
    let mut field = String::new();
    for segment in path {
        let in_map = ["ReplicaSpecs", ".labels", ".annotations"].iter().any(|map| field.ends_with(map));
        _ = match segment {
            Segment::Seq { index } => write!(field, "[{index}]"),
            Segment::Map { key } if in_map => write!(field, "[{}]", clipped(key)),
            Segment::Map { key } if field.is_empty() => write!(field, "{key}"),
            Segment::Map { key } => write!(field, ".{key}"),
            Segment::Enum { .. } | Segment::Unknown => Ok(()),
        };
    }
    field
}

/// What serde expected, in a manifest author's words.
fn expectation(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit(", expected ").next().unwrap_or_default() {
        "i32" => "a whole number of at most 32 bits",
        "i64" => "a whole number",
        "u64" => "a whole number, 0 or more",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a map" => "an object",
        other => other,
    }
    .to_owned()
}
