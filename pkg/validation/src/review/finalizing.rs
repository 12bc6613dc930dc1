//! Recognising an update that only finalizes a deleted object. If it were refused, the object could never go.

use serde::de::IgnoredAny;

use super::{envelope::Envelope, route_kind::RouteKind, type_errors};
use crate::view::{digest::Digest, view};

view! {
    struct Outline {
        metadata: Metadata,
        spec: Option<Digest>,
    }

    struct Metadata {
        deletion_timestamp: Option<IgnoredAny>,
        finalizers: Option<Digest>,
        labels: Option<Digest>,
        annotations: Option<Digest>,
    }
}

/// Whether the update is of a deleted object, and leaves its spec, labels and annotations as they were.
pub(super) fn only_finalizes(body: &[u8], route: RouteKind) -> bool {
    let request = type_errors::parse::<Envelope<Outline>>(body).ok().and_then(|envelope| envelope.open().ok());
    let Some((new, old)) = request.and_then(|request| request.object.zip(request.old_object)) else { return false };
    let content = |Outline { metadata, spec }: &Outline| {
        [*spec, metadata.labels, metadata.annotations].map(|part| part.unwrap_or(Digest::EMPTY_OBJECT))
    };
    // KubeFed and Karmada validate every update, so for their kinds only a change of finalizers is exempt.
    let is_exempt = route.is_job || new.metadata.finalizers != old.metadata.finalizers;
    new.metadata.deletion_timestamp.is_some() && is_exempt && content(&new) == content(&old)
}
