//! The answer to a review.

use crate::{Causes, Patch, faults::Faults};

/// What the rules make of a request.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Why the request is refused; `None` if it is allowed.
    pub refusal: Option<Refusal>,
    /// Shown to the user whether or not the request is allowed.
    pub warnings: Vec<String>,
    /// The defaults to apply. Only a mutating route has any.
    pub patch: Patch,
    /// Why the request would have been refused but for [`Settings::warn_only`](crate::Settings::warn_only).
    pub waived: Option<Refusal>,
}

/// Why a request is refused.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The object breaks rules.
    Invalid(Causes),
    /// Something that the rules must know could not be read from the cluster, or makes no sense there.
    Undecidable(String),
    /// The request is not one that this route can judge.
    BadRequest(String),
}

impl Verdict {
    pub(crate) fn refusing(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }
    }

    /// Turns the refusal of an object into warnings. A request that cannot be judged stays refused.
    pub(crate) fn waive(&mut self) {
        let warning = |reason: &dyn std::fmt::Display| {
            // An API server drops a warning that holds a control character.
            format!("hyperfed would refuse this: {reason}").replace(char::is_control, " ")
        };
        match &self.refusal {
            Some(Refusal::Invalid(causes)) => {
                self.warnings.extend(causes.listed.iter().map(|cause| warning(cause)));
                if causes.unlisted > 0 {
                    self.warnings.push(warning(&format_args!("{} more causes", causes.unlisted)));
                }
            }
            Some(Refusal::Undecidable(reason)) => self.warnings.push(warning(reason)),
            Some(Refusal::BadRequest(_)) | None => return,
        }
        self.waived = self.refusal.take();
    }
}

impl From<Faults> for Verdict {
    fn from(faults: Faults) -> Self {
        let (causes, warnings) = faults.finish();
        Self { refusal: (!causes.listed.is_empty()).then_some(Refusal::Invalid(causes)), warnings, ..Self::default() }
    }
}
