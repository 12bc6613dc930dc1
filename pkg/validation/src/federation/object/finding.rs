//! A federated object's faults, in a form that can be compared with those of its stored version.

use std::fmt::{self, Display};

use crate::{
    Reason,
    faults::{Faults, clipped, quoted},
};

const MAX_WARNINGS: usize = 10;
const MAX_NAMED_CLUSTERS: usize = 5;

pub(super) struct Finding {
    pub(super) identity: Identity,
    field: String,
    message: String,
}

/// It holds no index of an override, since the scheduler sorts them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity {
    cluster: Option<String>,
    /// A field, or an override's path.
    subject: String,
    reason: Reason,
}

/// An entry of `spec.overrides`, and one field in it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) cluster: &'a str,
    pub(super) entry: usize,
    /// The index in `clusterOverrides`; `None` for `clusterName`.
    pub(super) step: Option<usize>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) faults: Vec<Finding>,
    pub(super) warnings: Vec<String>,
}

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.step {
            Some(step) => write!(formatter, "spec.overrides[{}].clusterOverrides[{step}]", self.entry),
            None => write!(formatter, "spec.overrides[{}].clusterName", self.entry),
        }
    }
}

impl Finding {
    pub(super) fn report(&self, faults: &mut Faults) {
        faults.add(self.identity.reason, &self.field, format_args!("{}", self.message));
    }
}

impl Findings {
    pub(super) fn in_spec(&mut self, reason: Reason, field: &str, message: impl Display) {
        let identity = Identity { cluster: None, subject: field.to_owned(), reason };
        self.faults.push(Finding { identity, field: field.to_owned(), message: message.to_string() });
    }

    pub(super) fn in_override(&mut self, reason: Reason, place: Place, subject: &str, message: impl Display) {
        let (cluster, subject) = (Some(clipped(place.cluster).to_string()), subject.to_owned());
        let message = format!("{message} (in cluster {})", quoted(place.cluster));
        self.faults.push(Finding {
            identity: Identity { cluster, subject, reason },
            field: place.to_string(),
            message,
        });
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// `cluster "a"`, or `clusters "a", "b"`, and a count of those past the first few.
pub(super) fn clusters(names: &[&str]) -> String {
    let shown = Vec::from_iter(names.iter().take(MAX_NAMED_CLUSTERS).map(|name| quoted(name).to_string())).join(", ");
    match names.len() {
        1 => format!("cluster {shown}"),
        0..=MAX_NAMED_CLUSTERS => format!("clusters {shown}"),
        count => format!("clusters {shown} and {} more", count - MAX_NAMED_CLUSTERS),
    }
}
