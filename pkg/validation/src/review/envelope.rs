//! The AdmissionReview around an object.

use jiter::{
    JsonErrorType,
    serde::{Error, JiterDeserializer},
};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{
    faults::clipped,
    view::{Text, view},
};

/// Real objects stay under half of this, and serde_json, which the slow path uses, stops at 128.
const MAX_DEPTH: usize = 120;

view! {
    struct Envelope<O> {
        api_version: Text,
        kind: Text,
        request: Option<Request<O>>,
    }

    pub(super) struct Request<O> {
        pub(super) uid: Text,
        pub(super) kind: GroupVersionKind,
        pub(super) operation: Text,
        pub(super) namespace: Text,
        pub(super) name: Text,
        pub(super) sub_resource: Text,
        pub(super) object: Option<O>,
        pub(super) old_object: Option<O>,
    }

    pub(super) struct GroupVersionKind {
        pub(super) group: Text,
        pub(super) version: Text,
        pub(super) kind: Text,
    }
}

/// What a request does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// It is created.
    Create,
    /// It is changed.
    Update,
    /// It is deleted.
    Delete,
    /// A connection is made to it.
    Connect,
    /// Something that no API server sends.
    Unknown,
}

impl Operation {
    /// The spelling in reviews and webhook configurations.
    pub fn wire_name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
            Self::Unknown => "UNKNOWN",
        }
    }

    pub(super) fn named(name: &str) -> Self {
        let known = [Self::Create, Self::Update, Self::Delete, Self::Connect];
        known.into_iter().find(|operation| operation.wire_name() == name).unwrap_or(Self::Unknown)
    }
}

/// A body that holds no request to answer.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotAReview(String);

#[derive(Debug, thiserror::Error)]
#[error("the review is nested deeper than the limit of {MAX_DEPTH} levels")]
pub(super) struct TooDeep;

impl From<TooDeep> for NotAReview {
    fn from(error: TooDeep) -> Self {
        Self(error.to_string())
    }
}

/// Reads a faultless review. For any other, [`read`] says what is wrong.
pub(super) fn read_quickly<O: DeserializeOwned + Default>(body: &[u8]) -> Option<Request<O>> {
    parse_bounded::<Envelope<O>>(body).ok()?.open().ok()
}

/// Reads a review with a parser that skips values of any depth.
pub(super) fn read<O: DeserializeOwned + Default>(body: &[u8]) -> Result<Request<O>, NotAReview> {
    let envelope: Envelope<O> = serde_json::from_slice(body).map_err(|error| {
        let problem = if error.is_data() { "is not an AdmissionReview" } else { "is not valid JSON" };
        NotAReview(format!("the body {problem}: {}", clipped(&error.to_string())))
    })?;
    envelope.open()
}

pub(super) fn within_depth(body: &[u8]) -> Result<(), TooDeep> {
    match parse_bounded::<IgnoredAny>(body) {
        Err(Error::Syntax(error)) if error.error_type == JsonErrorType::RecursionLimitExceeded => Err(TooDeep),
        _ => Ok(()),
    }
}

/// jiter, unlike serde_json, applies the depth limit to the fields that it skips too.
fn parse_bounded<T: DeserializeOwned>(body: &[u8]) -> Result<T, Error> {
    let mut parser = JiterDeserializer::new(body).with_recursion_limit(MAX_DEPTH);
    let value = T::deserialize(&mut parser)?;
    parser.finish()?;
    Ok(value)
}

impl<O: Default> Envelope<O> {
    fn open(self) -> Result<Request<O>, NotAReview> {
        let problem = match self.request {
            None => "the review has no request",
            Some(_) if (&*self.api_version, &*self.kind) != ("admission.k8s.io/v1", "AdmissionReview") => {
                "the body must have apiVersion admission.k8s.io/v1 and kind AdmissionReview"
            }
            Some(request) if request.uid.is_empty() => "the review has no request.uid",
            Some(request) => return Ok(request),
        };
        Err(NotAReview(problem.to_owned()))
    }
}
