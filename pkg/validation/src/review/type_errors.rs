//! Parsing a review, and finding the fields of its objects that have the wrong JSON type.

use jiter::{
    JsonErrorType,
    serde::{Error, JiterDeserializer},
};
use serde::de::{DeserializeSeed, IgnoredAny};
use serde_path_to_error::Segment;

use crate::{
    cause::Reason,
    common_rules::WRONG_TYPE,
    findings::{Draft, Findings},
    message::{clipped, shown},
    path::FieldPath,
    view::{
        Parsed, View,
        budget::{self, MAX_MEBIBYTES},
        digest::Digest,
    },
};

/// Real objects stay under half of this. jiter, unlike serde_json, applies it to the fields that it skips too.
const MAX_DEPTH: usize = 120;
/// Each type error costs another pass over the body.
const MAX_TYPE_ERRORS: usize = 10;

pub(super) struct TypeError {
    /// Whether it is in the old object of an update.
    pub(super) is_stored: bool,
    pub(super) field: FieldPath,
    message: String,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ReadError {
    #[error("the review is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the review has {MAX_TYPE_ERRORS} or more fields of the wrong type")]
    TooManyTypeErrors,
    #[error("the fields that rules read would take more than the limit of {MAX_MEBIBYTES} MiB of memory")]
    TooManyValues,
    #[error("request.object and request.oldObject must be JSON objects")]
    NoObject,
    #[error("the review cannot be read: {}", clipped(.0))]
    Other(String),
}

impl TypeError {
    pub(super) fn report(&self, findings: &mut Findings) {
        let Self { field, message, .. } = self;
        // On an UPDATE, another wrong value in the same field is a new fault.
        let subject = format!("{field}: {message}");
        let place = if self.is_stored { " (in the stored object)" } else { "" };
        let message = &format_args!("{message}{place}");
        findings.emit(Draft {
            rule: WRONG_TYPE,
            field: field.into(),
            reason: Reason::TypeInvalid,
            cluster: None,
            subject: Some(&subject),
            message,
        });
    }
}

/// Parses the body as if each field of the wrong type were `null`, and lists those fields.
pub(super) fn parse_leniently<T: View + Default>(body: &[u8]) -> (Result<T, ReadError>, Vec<TypeError>) {
    let (mut view, mut errors) = (T::default(), Vec::new());
    let result = match budget::within(|| fill(body, &mut view)) {
        Some(Err(Error::Data { .. } | Error::Message(_))) => {
            // Unlike `fill`, jiter's `from_slice` gives the byte offset of every error.
            let mut retry = |body: &[u8]| {
                view.reset();
                jiter::serde::from_slice(body).map(|Parsed(parsed)| view = parsed)
            };
            let result = null_wrong_types(body.to_vec(), &mut errors, &mut retry);
            sort(&mut errors);
            result
        }
        Some(other) => other.map_err(ReadError::from),
        None => Err(ReadError::TooManyValues),
    };
    (result.map(|()| view), errors)
}

fn sort(errors: &mut [TypeError]) {
    errors.sort_by_cached_key(|error| (error.is_stored, error.field.to_string(), error.message.clone()));
}

pub(super) fn parse<T: View + Default>(body: &[u8]) -> Result<T, Error> {
    let mut view = T::default();
    fill(body, &mut view).map(|()| view)
}

fn fill(body: &[u8], view: &mut dyn View) -> Result<(), Error> {
    let mut parser = parser(body);
    view.slot().deserialize(&mut parser)?;
    parser.finish()
}

fn parser(body: &[u8]) -> JiterDeserializer<'_> {
    JiterDeserializer::new(body).with_recursion_limit(MAX_DEPTH)
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        match error {
            Error::Syntax(error) if error.error_type == JsonErrorType::RecursionLimitExceeded => Self::TooDeep,
            other => Self::Other(other.to_string()),
        }
    }
}

/// Replaces one wrong value after another with `null`. It edits the bytes, since a tree of the whole review could
/// take a hundred times their memory.
fn null_wrong_types(
    mut body: Vec<u8>,
    errors: &mut Vec<TypeError>,
    read: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), ReadError> {
    // `read` does not check the depth.
    parse::<IgnoredAny>(&body)?;
    while errors.len() < MAX_TYPE_ERRORS {
        let (message, index) = match budget::within(|| read(&body)).ok_or(ReadError::TooManyValues)? {
            Err(Error::Data { message, index }) => (message, index),
            other => return Ok(other?),
        };
        let path = path_at(&body, index);
        let [_, Segment::Map { key }, inside @ ..] = &*path else { return Err(ReadError::Other(message)) };
        if !["object", "oldObject"].contains(&key.as_str()) || !message.starts_with("invalid ") {
            return Err(ReadError::Other(message));
        } else if inside.is_empty() {
            return Err(ReadError::NoObject);
        }
        let (found, length) = value_at(body.get(index..).unwrap_or_default());
        let message = format!("Invalid value: {found}: must be {}", expectation(&message));
        errors.push(TypeError { is_stored: key == "oldObject", field: FieldPath::from_serde(inside), message });
        body.splice(index..index + length, *b"null");
    }
    Err(ReadError::TooManyTypeErrors)
}

/// The path of the value that starts at `index`. It breaks the JSON there, and asks where the parser stopped.
/// Sound reviews then need not track a path.
fn path_at(body: &[u8], index: usize) -> Vec<Segment> {
    let broken = [body.get(..index).unwrap_or_default(), b"?"].concat();
    let stopped = serde_path_to_error::deserialize::<_, Digest>(&mut parser(&broken)).err();
    stopped.iter().flat_map(|error| error.path()).cloned().collect()
}

/// The JSON value that the text starts with, as a message shows it, and its length.
fn value_at(text: &[u8]) -> (String, usize) {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next();
    let (value, _) = text.split_at(values.byte_offset());
    let outline: &[u8] = match value.first() {
        Some(b'[') => b"[]",
        Some(b'{') => b"{}",
        _ => value,
    };
    (shown(&serde_json::from_slice(outline).unwrap_or_default()), value.len())
}

/// What serde expected, in a manifest author's words.
fn expectation(message: &str) -> &str {
    match message.rsplit(", expected ").next().unwrap_or_default() {
        "i32" => "a whole number of at most 32 bits",
        "i64" => "a whole number",
        "u64" => "a whole number, 0 or more",
        "a boolean" => "true or false",
        other => other,
    }
}
