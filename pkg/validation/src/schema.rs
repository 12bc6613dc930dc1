//! The fields that each kind has, for objects that no API server has checked yet.
//!
//! An API server prunes a custom resource's unknown fields before admission, so the webhook never sees them in a job.
//! But a manifest file still has them, and so do a federated template and an AppWrapper's component.

mod hint;
pub(crate) mod openapi;
mod table;

use std::borrow::Cow;

use hint::Place;
use hyperfed_apis::names::Syntax;
use hyperfed_jobs::kueue;
use serde_json::{Map, Value};
pub(crate) use table::Schema;
use table::Type;

use crate::{
    cause::Reason,
    common_rules::WRONG_TYPE,
    findings::{Draft, Findings},
    go::is_base64,
    message::shown,
    path::{FieldPath, LABELS, Path, Segment},
    rule::rules,
    view::amount::{self, Amount},
};

/// The path of each is kept, so their number must have a limit.
const MAX_TYPE_ERRORS: usize = 1000;

rules! {
    /// kubectl refuses such a field, and other clients drop it without a word. In a federated template or an
    /// AppWrapper's component it is dropped too. Correct its name or its indentation. The known fields are those of
    /// Kubernetes 1.34, so allow this rule for a field that only a newer version has.
    UNKNOWN_FIELD = warn("object/unknown-field", "A manifest, a federated template or a component has a field that its kind lacks.");

    /// An API server would refuse the object. A value has at most 63 letters, digits, `-`, `_` or `.`.
    INVALID_LABEL = deny("object/invalid-label", "A manifest, a federated template or a component has a malformed label.");
}

/// Reports unknown fields and values of the wrong type. Returns the object with `null` for each of the latter, so that
/// the other rules can read it.
pub(crate) fn check<'a>(schema: Option<Schema>, object: &'a Value, findings: &mut Findings) -> Cow<'a, Value> {
    let (Some(schema), Value::Object(fields)) = (schema, object) else { return Cow::Borrowed(object) };
    let root = FieldPath::default();
    let is_of_kind = |name: &str| fields.get("kind").is_some_and(|kind| kind == name);
    let shows_values = !is_of_kind("Secret");
    let mut walk = Walk { findings, mistyped: Vec::new(), shows_values };
    walk.object(fields, &Place { schema, path: Path::from(&root), parent: None });

    // A Pod's labels have a rule of their own, and so do Kueue's.
    let labels = object.pointer("/metadata/labels").filter(|_| !is_of_kind("Pod"));
    let labels = labels.and_then(Value::as_object).into_iter().flatten();
    for (key, value) in labels.filter(|(key, _)| !key.starts_with(kueue::GROUP)) {
        walk.findings.syntax(INVALID_LABEL, LABELS.key(key), key, Syntax::LabelKey);
        walk.findings.syntax(INVALID_LABEL, LABELS.key(key), value.as_str().unwrap_or_default(), Syntax::LabelValue);
    }

    let mut mended = Cow::Borrowed(object);
    for field in walk.mistyped {
        findings.ignore_around(&field);
        let value = field.0.iter().try_fold(mended.to_mut(), |value, segment| match segment {
            Segment::Field(key) | Segment::Key(key) => value.get_mut(key),
            Segment::Index(index) => value.get_mut(index),
        });
        if let Some(value) = value {
            *value = Value::Null;
        }
    }
    mended
}

struct Walk<'w, 'f> {
    findings: &'w mut Findings<'f>,
    mistyped: Vec<FieldPath>,
    /// False in a Secret.
    shows_values: bool,
}

impl Walk<'_, '_> {
    fn object(&mut self, fields: &Map<String, Value>, place: &Place) {
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let path = place.path.named(name);
            match place.schema.field(name) {
                Some(expected) => self.value(value, expected, path, place),
                None => {
                    let message = format_args!("unknown field, which will be dropped{}", place.hint(name));
                    self.findings.advise(UNKNOWN_FIELD, path, message);
                }
            }
        }
    }

    fn value(&mut self, value: &Value, expected: &Type, path: Path, parent: &Place) {
        match (expected, value) {
            (_, Value::Null) | (Type::Any, _) => {}
            (Type::List(item), Value::Array(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.value(value, item, path.index(index), parent);
                }
            }
            (Type::Map(item), Value::Object(entries)) => {
                for (key, value) in entries {
                    self.value(value, item, path.key(key), parent);
                }
            }
            (Type::Object(name), Value::Object(fields)) => {
                if let Some(schema) = Schema::named(name) {
                    self.object(fields, &Place { schema, path, parent: Some(parent) });
                }
            }
            _ if is_scalar_of(expected, value) => {}
            _ => self.report_type(value, expected, path),
        }
    }

    fn report_type(&mut self, value: &Value, expected: &Type, path: Path) {
        let field = FieldPath::from(path);
        let found = if self.shows_values { format!("{}: ", shown(value)) } else { String::new() };
        let message = format!("Invalid value: {found}must be {}", description(expected));
        // On an UPDATE, another wrong value in the same field is a new fault.
        let subject = Some(&*format!("{field}: {message}"));
        let reason = Reason::TypeInvalid;
        self.findings.emit(Draft { rule: WRONG_TYPE, field: path, reason, cluster: None, subject, message: &message });
        if self.mistyped.len() < MAX_TYPE_ERRORS {
            self.mistyped.push(field);
        }
    }
}

fn is_scalar_of(expected: &Type, value: &Value) -> bool {
    let fits_bits = |bits: i32| {
        let limit = 2_f64.powi(bits - 1);
        value.as_f64().is_some_and(|number| number.fract() == 0.0 && (-limit..limit).contains(&number))
    };
    match (expected, value) {
        (Type::String | Type::IntOrString, Value::String(_)) | (Type::Bool, Value::Bool(_)) => true,
        (Type::Number | Type::Quantity, Value::Number(_)) => true,
        (Type::Int32 | Type::IntOrString, _) => fits_bits(32),
        (Type::Int64, _) => value.is_i64() || fits_bits(64),
        (Type::Quantity, Value::String(text)) => Amount::parse(text).is_some(),
        (Type::Bytes, Value::String(text)) => is_base64(text),
        // Go also reads bytes from a list of numbers.
        (Type::Bytes, Value::Array(_)) => true,
        _ => false,
    }
}

fn description(expected: &Type) -> &'static str {
    match expected {
        Type::String => "a string",
        Type::Bool => "true or false",
        Type::Int32 => "a whole number of at most 32 bits",
        Type::Int64 => "a whole number",
        Type::Number => "a number",
        Type::IntOrString => "a whole number or a string",
        Type::Quantity => amount::EXPECTED,
        Type::Bytes => "base64",
        Type::List(_) => "a list",
        Type::Map(_) | Type::Object(_) | Type::Any => "an object",
    }
}
