//! The objects of a review, and which of a kind's rules they meet.

use super::misfit::Misfit;
use crate::{
    Kind, Lookup, Refusal, Stage, Verdict,
    faults::{Faults, quoted},
    object::Metadata,
    rules::{Context, Rules, Whole},
};

pub(super) struct Change<O> {
    pub(super) new: O,
    pub(super) old: Option<O>,
    pub(super) status_only: bool,
}

pub(super) enum Subject {
    /// Reading the request settled it.
    Settled(Verdict),
    Open(Box<dyn Judge>),
}

/// A [`Change`] of any kind.
pub(super) trait Judge {
    fn metadata(&self) -> &Metadata;
    fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict>;
}

impl<R: Rules> Judge for Change<Box<Whole<R>>> {
    fn metadata(&self) -> &Metadata {
        &self.new.metadata
    }

    fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict> {
        let mut faults = Faults::default();
        match (stage, self.status_only) {
            (Stage::Validate, false) => R::validate(&self.new, self.old.as_deref(), context, &mut faults)?,
            (Stage::Validate, true) => R::validate_status(&self.new.status, &mut faults),
            (Stage::Mutate, true) => {}
            (Stage::Mutate, false) => {
                let mut verdict = Verdict::default();
                R::mutate(&self.new, self.old.as_deref(), context, &mut verdict.patch)?;
                return Ok(verdict);
            }
        }
        Ok(faults.into())
    }
}

impl Subject {
    pub(super) fn bad_request(reason: String) -> Self {
        Self::Settled(Verdict::refusing(Refusal::BadRequest(reason)))
    }

    pub(super) fn wrong_kind(route: &Kind, field: &str, api_version: &str, kind: &str) -> Self {
        Self::bad_request(format!(
            "this route judges the kind {} of {}, but {field} names {} of {}",
            route.kind,
            route.api_version,
            quoted(kind),
            quoted(api_version)
        ))
    }

    pub(super) fn from_views<R: Rules>(kind: &Kind, change: Change<Box<Whole<R>>>) -> Self {
        let differs = |stated: &str, expected| !stated.is_empty() && stated != expected;
        let wrong = differs(&change.new.kind, kind.kind) || differs(&change.new.api_version, kind.api_version);
        if wrong && !kind.is_wildcard() {
            return Self::wrong_kind(kind, "request.object", &change.new.api_version, &change.new.kind);
        }
        Self::Open(Box::new(change))
    }

    /// `None` if there are no misfits.
    pub(super) fn refusing<'a>(misfits: impl Iterator<Item = &'a Misfit>) -> Option<Self> {
        let mut faults = Faults::default();
        misfits.for_each(|misfit| misfit.report(&mut faults));
        Some(Verdict::from(faults)).filter(|verdict| verdict.refusal.is_some()).map(Self::Settled)
    }

    pub(super) fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Settled(_) => None,
            Self::Open(change) => Some(change.metadata()),
        }
    }

    pub(super) fn judge(&self, stage: Stage, context: &Context) -> Lookup<Verdict> {
        match self {
            Self::Settled(verdict) => Ok(verdict.clone()),
            Self::Open(change) => change.judge(stage, context),
        }
    }
}
