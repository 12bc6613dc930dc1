//! What a kind must implement to be in the table of kinds.

use serde_json::Value;

use crate::{
    facts::{Facts, Lookup},
    findings::{Finding, Findings, Totals},
    object::{GroupVersionKind, Object, Untyped},
    patch::Patch,
    rule::{Rule, RuleSets},
    settings::Settings,
    view::View,
};

/// Which of an API server's two rounds of admission a route serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Defaults are filled in.
    Mutate,
    /// The object is allowed or refused.
    Validate,
}

impl Stage {
    /// `mutate` or `validate`.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

/// Everything besides the objects that a rule may depend on.
pub(crate) struct Context<'a> {
    /// The kind as the request names it.
    pub(crate) sent: &'a GroupVersionKind,
    pub(crate) namespace: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) facts: &'a dyn Facts,
    pub(crate) registry: &'a dyn Registry,
    pub(crate) origin: Origin,
    /// The new object and the stored one, on an UPDATE of a kind that [asks for them](Validator::COMPARES_UNTYPED).
    pub(crate) untyped: Option<&'a [Untyped; 2]>,
    /// On a CREATE, those of [`Validator::may_be_pruned`] that the user applied.
    pub(crate) pruned: &'a [String],
}

/// Where an object comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// An API server, which has already applied its own validation if the kind is built in.
    ApiServer,
    /// A file, or another object that holds it.
    Manifest,
}

/// The table of kinds, as the rules see it. The table imports every kind, so no kind can import the table.
pub(crate) trait Registry: Sync {
    /// Every rule.
    fn rules(&self) -> &'static [&'static Rule];

    /// The findings on an object that another one holds: a cluster's copy, or an AppWrapper's component.
    fn validate_embedded(&self, object: &Value, settings: &Settings) -> (Vec<Finding>, Totals);

    /// The findings on an UPDATE of a job in another cluster.
    fn validate_embedded_update(&self, new: &Value, old: &Value, settings: &Settings) -> Vec<Finding>;
}

/// What an UPDATE does about a fault that the stored object already has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StoredFaults {
    /// It is allowed, so that the object can always be resumed, labelled and deleted.
    Excused,
    /// It is refused, as KubeFed and Karmada do for their own kinds.
    Refused,
}

/// A kind's rules and defaults, implemented on the view of its `spec`.
pub(crate) trait Validator: View + Default + 'static {
    /// The view of `status`; `IgnoredAny` if no rule reads it.
    type Status: View + Default;

    /// Every rule that the methods below can emit.
    const RULES: RuleSets;
    const STORED_FAULTS: StoredFaults = StoredFaults::Refused;
    /// Whether an UPDATE needs [`Context::untyped`], which costs a second pass.
    const COMPARES_UNTYPED: bool = false;

    /// The rules on an object by itself. On an UPDATE they may run on the stored object too.
    fn validate(object: &Whole<Self>, context: &Context, findings: &mut Findings) -> Lookup<()>;

    /// Whether an UPDATE can do without [`Self::validate`].
    fn skips_update(_new: &Whole<Self>, _old: &Whole<Self>) -> bool {
        false
    }

    /// The JSON pointers of fields that a new object lacks, and that an outdated CRD would have pruned.
    fn may_be_pruned(_new: &Whole<Self>) -> Vec<String> {
        Vec::new()
    }

    /// The rules on what a request changes. `old` is `None` on a CREATE.
    fn validate_change(
        _new: &Whole<Self>,
        _old: Option<&Whole<Self>>,
        _context: &Context,
        _findings: &mut Findings,
    ) -> Lookup<()> {
        Ok(())
    }

    /// The warnings on a DELETE, which nothing can refuse. Only a route for many kinds runs them.
    fn warn_of_deletion(_old: &Whole<Self>, _context: &Context, _findings: &mut Findings) {}

    /// The rules on a write to the `status` subresource.
    fn validate_status(_status: &Self::Status, _findings: &mut Findings) {}

    /// Fills in defaults. `old` is `None` on a CREATE.
    fn mutate(_new: &Whole<Self>, _old: Option<&Whole<Self>>, _context: &Context, _patch: &mut Patch) -> Lookup<()> {
        Ok(())
    }
}

/// The view of a whole object of the kind.
pub(crate) type Whole<V> = Object<V, <V as Validator>::Status>;
