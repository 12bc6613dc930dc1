//! Reading and writing nested fields by their keys. `Value::pointer` allocates twice for each key.

use serde_json::{Map, Value};

pub(crate) fn get<'a>(object: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(object, |value, key| value.get(key))
}

pub(crate) fn get_mut<'a>(object: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(object, |value, key| value.get_mut(key))
}

/// Creates missing parents. If a parent is not an object, nothing is set, and the member will refuse the copy.
pub(crate) fn set(object: &mut Value, path: &[&str], value: Value) {
    let place = path.iter().try_fold(object, |parent, key| {
        if parent.is_null() {
            *parent = Value::Object(Map::new());
        }
        Some(parent.as_object_mut()?.entry(*key).or_insert(Value::Null))
    });
    if let Some(place) = place {
        *place = value;
    }
}
