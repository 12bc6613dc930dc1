//! Recognising an update that only lets a deleted object go. Refusing one would strand the object.

use serde::de::IgnoredAny;

use super::{digest::Digest, envelope::Envelope, misfit};
use crate::{Kind, view::view};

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
pub(super) fn is_all_that_changes(body: &[u8], kind: &Kind) -> bool {
    let request = misfit::parse::<Envelope<Outline>>(body).ok().and_then(|envelope| envelope.open().ok());
    let Some((new, old)) = request.and_then(|request| request.object.zip(request.old_object)) else { return false };
    let content = |Outline { metadata, spec }: &Outline| {
        [*spec, metadata.labels, metadata.annotations].map(|part| part.unwrap_or(Digest::EMPTY_OBJECT))
    };
    // KubeFed and Karmada judge every update in full; here only the one that must get through is spared.
    let is_spared = kind.framework.is_some() || new.metadata.finalizers != old.metadata.finalizers;
    new.metadata.deletion_timestamp.is_some() && is_spared && content(&new) == content(&old)
}
