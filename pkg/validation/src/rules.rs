//! What a kind must provide to be in the table.

use serde::de::DeserializeOwned;

use crate::{Facts, Kind, Lookup, Patch, Settings, faults::Faults, object::Object, review::GroupVersionKind};

/// Everything besides the objects that a rule may depend on.
pub(crate) struct Context<'a> {
    pub(crate) kind: &'a Kind,
    /// The kind as the request names it.
    pub(crate) sent: &'a GroupVersionKind,
    pub(crate) namespace: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) facts: &'a dyn Facts,
}

/// A kind's rules, implemented on the view of its `spec`.
pub(crate) trait Rules: DeserializeOwned + Default + 'static {
    /// The view of `status`; `IgnoredAny` if no rule reads it.
    type Status: DeserializeOwned + Default;

    /// Judges a CREATE, or an UPDATE of `old`.
    fn validate(new: &Whole<Self>, old: Option<&Whole<Self>>, context: &Context, faults: &mut Faults) -> Lookup<()>;

    /// Judges a write to the `status` subresource.
    fn validate_status(_status: &Self::Status, _faults: &mut Faults) {}

    /// Fills in defaults. `old` is given on UPDATE.
    fn mutate(_new: &Whole<Self>, _old: Option<&Whole<Self>>, _context: &Context, _patch: &mut Patch) -> Lookup<()> {
        Ok(())
    }
}

/// The view of a whole object of the kind.
pub(crate) type Whole<R> = Object<R, <R as Rules>::Status>;
