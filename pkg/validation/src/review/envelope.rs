//! The AdmissionReview around an object.

use hyperfed_apis::names::group_and_version;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{
    message::clipped,
    object::GroupVersionKind,
    view::{Parsed, Text, view},
};

view! {
    pub(super) struct Envelope<O> {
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
pub struct NotAReview(pub(super) String);

/// The review that an API server would send for the creation of `object`, which is JSON.
pub(crate) fn create_request(api_version: &str, kind: &str, namespace: &str, object: &str) -> Vec<u8> {
    [&request_head(Operation::Create, api_version, kind, namespace), object, "}}"].concat().into_bytes()
}

/// As [`create_request`], for an update of `old` to `new`.
pub(crate) fn update_request(api_version: &str, kind: &str, new: &str, old: &str) -> Vec<u8> {
    [&request_head(Operation::Update, api_version, kind, ""), new, r#","oldObject":"#, old, "}}"].concat().into_bytes()
}

/// A review, up to the value of its `object`.
fn request_head(operation: Operation, api_version: &str, kind: &str, namespace: &str) -> String {
    let (group, version) = group_and_version(api_version);
    let [group, version, kind, namespace] = [group, version, kind, namespace].map(Value::from);
    let operation = operation.wire_name();
    format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"-","operation":"{operation}",
        "kind":{{"group":{group},"version":{version},"kind":{kind}}},"namespace":{namespace},"object":"#
    )
}

/// Reads all but the objects, with a parser that skips values of any depth.
pub(super) fn read_head(body: &[u8]) -> Result<Request<IgnoredAny>, NotAReview> {
    let Parsed::<Envelope<_>>(envelope) = serde_json::from_slice(body).map_err(|error| {
        let problem = if error.is_data() { "is not an AdmissionReview" } else { "is not valid JSON" };
        NotAReview(format!("the body {problem}: {}", clipped(&error.to_string())))
    })?;
    envelope.open()
}

impl<O: Default> Envelope<O> {
    pub(super) fn open(self) -> Result<Request<O>, NotAReview> {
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
