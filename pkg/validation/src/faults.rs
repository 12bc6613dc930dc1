//! Field errors, in the vocabulary of the Kubernetes API.

use std::{
    collections::HashSet,
    fmt::{self, Display},
};

use hyperfed_apis::names::Syntax;
use serde_json::Value;

const MAX_LISTED: usize = 100;
/// Long enough for any valid name; a longer value is cut, so that an answer stays small.
const MAX_SHOWN_BYTES: usize = 256;

/// The type of a field error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The field is missing or empty.
    Required,
    /// The value is malformed or contradicts another.
    Invalid,
    /// The value is not one of a fixed few.
    NotSupported,
    /// The value is well-formed, but not permitted here.
    Forbidden,
    /// The value repeats an earlier one.
    Duplicate,
    /// The value is too long.
    TooLong,
    /// The value has the wrong JSON type.
    TypeInvalid,
}

impl Reason {
    /// The name in a Status object's `details.causes`.
    pub fn wire_name(self) -> &'static str {
        match self {
            Self::Required => "FieldValueRequired",
            Self::Invalid => "FieldValueInvalid",
            Self::NotSupported => "FieldValueNotSupported",
            Self::Forbidden => "FieldValueForbidden",
            Self::Duplicate => "FieldValueDuplicate",
            Self::TooLong => "FieldValueTooLong",
            Self::TypeInvalid => "FieldValueTypeInvalid",
        }
    }
}

/// One mistake in an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// The field's path, such as `spec.tfReplicaSpecs[Worker].replicas`.
    pub field: String,
    /// The type of mistake.
    pub reason: Reason,
    /// What is wrong and what would be accepted. It stands alone, since kubectl prints nothing else.
    pub message: String,
}

impl Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.message)
    }
}

/// An object's mistakes, in an order that does not depend on the order of its keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Causes {
    /// The first 100.
    pub listed: Vec<Cause>,
    /// How many more there are.
    pub unlisted: usize,
}

#[derive(Default)]
enum Mode {
    #[default]
    Report,
    /// Reporting nothing, and noting what an old object is guilty of.
    Learn(HashSet<(String, Reason)>),
    /// Reporting only what the old object was not guilty of.
    Excuse(HashSet<(String, Reason)>),
}

/// Collects what rules find. Paths and details are only formatted for a cause that is kept.
#[derive(Default)]
pub(crate) struct Faults {
    causes: Causes,
    warnings: Vec<String>,
    mode: Mode,
}

impl Faults {
    /// Runs `check` on both objects, and reports only the faults that `new` adds to those of `old`.
    pub(crate) fn added<T>(&mut self, old: &T, new: &T, check: impl Fn(&T, &mut Self)) {
        let mut learner = Self { mode: Mode::Learn(HashSet::new()), ..Self::default() };
        check(old, &mut learner);
        if let Mode::Learn(known) = learner.mode {
            self.mode = Mode::Excuse(known);
        }
        check(new, self);
        self.mode = Mode::Report;
    }

    pub(crate) fn finish(self) -> (Causes, Vec<String>) {
        (self.causes, self.warnings)
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub(crate) fn add(&mut self, reason: Reason, field: impl Display, message: fmt::Arguments) {
        match &mut self.mode {
            Mode::Learn(known) => _ = known.insert((field.to_string(), reason)),
            Mode::Excuse(known) if known.contains(&(field.to_string(), reason)) => {}
            _ if self.causes.listed.len() == MAX_LISTED => self.causes.unlisted += 1,
            _ => self.causes.listed.push(Cause { field: field.to_string(), reason, message: message.to_string() }),
        }
    }

    pub(crate) fn required(&mut self, field: impl Display, detail: impl Display) {
        self.add(Reason::Required, field, format_args!("Required value: {detail}"));
    }

    pub(crate) fn invalid(&mut self, field: impl Display, value: impl Display, detail: impl Display) {
        self.add(Reason::Invalid, field, format_args!("Invalid value: {value}: {detail}"));
    }

    /// For a value that is a whole section, or that may hold a secret.
    pub(crate) fn invalid_unshown(&mut self, field: impl Display, detail: impl Display) {
        self.add(Reason::Invalid, field, format_args!("Invalid value: {detail}"));
    }

    pub(crate) fn forbidden(&mut self, field: impl Display, detail: impl Display) {
        self.add(Reason::Forbidden, field, format_args!("Forbidden: {detail}"));
    }

    pub(crate) fn duplicate(&mut self, field: impl Display, value: impl Display, detail: impl Display) {
        self.add(Reason::Duplicate, field, format_args!("Duplicate value: {value}: {detail}"));
    }

    /// NotSupported unless `value` is one of `accepted`.
    pub(crate) fn supported(&mut self, field: impl Display, value: &str, accepted: &[&str]) {
        if !accepted.contains(&value) {
            let message = format_args!("Unsupported value: {}: must be {}", quoted(value), any_of(accepted));
            self.add(Reason::NotSupported, field, message);
        }
    }

    /// As [`Self::supported`], but an empty value is Required.
    pub(crate) fn one_of(&mut self, field: impl Display, value: &str, accepted: &[&str]) {
        if value.is_empty() {
            self.required(field, format_args!("must be {}", any_of(accepted)));
        } else {
            self.supported(field, value, accepted);
        }
    }

    /// Invalid unless `value` has the syntax.
    pub(crate) fn syntax(&mut self, field: impl Display, value: &str, syntax: Syntax) {
        if !syntax.accepts(value) {
            self.invalid(field, quoted(value), format_args!("must be {}", syntax.description()));
        }
    }

    /// As [`Self::syntax`], but an empty value is Required.
    pub(crate) fn named(&mut self, field: impl Display, value: &str, syntax: Syntax) {
        if value.is_empty() {
            self.required(field, format_args!("must be {}", syntax.description()));
        } else {
            self.syntax(field, value, syntax);
        }
    }

    /// Invalid if `value` is below `least`.
    pub(crate) fn at_least(&mut self, field: impl Display, value: impl Into<i64>, least: i64) {
        let value = value.into();
        if value < least {
            self.invalid(field, value, format_args!("must be {least} or more"));
        }
    }
}

/// A user's text, cut short if it is very long.
pub(crate) fn clipped(text: &str) -> impl Display {
    let (head, ellipsis) = clip(text);
    fmt::from_fn(move |formatter| write!(formatter, "{head}{ellipsis}"))
}

/// A user's text in quotes, with control characters escaped, cut short if it is very long.
pub(crate) fn quoted(text: &str) -> impl Display {
    let (head, ellipsis) = clip(text);
    fmt::from_fn(move |formatter| write!(formatter, "{head:?}{ellipsis}"))
}

/// Any JSON value, fit for a message.
pub(crate) fn shown(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) => quoted(text).to_string(),
        scalar => scalar.to_string(),
    }
}

fn clip(text: &str) -> (&str, &'static str) {
    let end = text.floor_char_boundary(MAX_SHOWN_BYTES);
    (text.split_at(end).0, if end < text.len() { "..." } else { "" })
}

/// `"a", "b" or "c"`.
fn any_of(words: &[&str]) -> impl Display {
    fmt::from_fn(move |formatter| {
        words.iter().enumerate().try_for_each(|(index, word)| match index {
            0 => write!(formatter, "{word:?}"),
            _ if index + 1 == words.len() => write!(formatter, " or {word:?}"),
            _ => write!(formatter, ", {word:?}"),
        })
    })
}
