//! The AdmissionReview around an object.

use serde::de::IgnoredAny;

use crate::{
    faults::clipped,
    view::{Text, view},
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

    pub(crate) struct GroupVersionKind {
        pub(crate) group: Text,
        pub(super) version: Text,
        pub(crate) kind: Text,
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

/// Reads all but the objects, with a parser that skips values of any depth.
pub(super) fn read_head(body: &[u8]) -> Result<Request<IgnoredAny>, NotAReview> {
    let envelope: Envelope<_> = serde_json::from_slice(body).map_err(|error| {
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
