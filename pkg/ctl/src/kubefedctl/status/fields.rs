//! Reads objects field by field, because an invalid object is often what the user is looking for.

use hyperfed_jobs::status::find_condition;
use kube::api::DynamicObject;
use serde_json::Value;

pub(super) fn text(value: &Value, pointer: &str) -> String {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

pub(super) fn items<'a>(value: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
}

pub(super) fn condition<'a>(object: &'a DynamicObject, type_: &str) -> Option<&'a Value> {
    find_condition(&object.data, type_)
}
