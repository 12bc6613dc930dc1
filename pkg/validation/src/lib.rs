//! hyperfed's admission rules, as pure functions.
//!
//! ```text
//! KINDS ── Kind::read(bytes) ──▶ Review ── judge(stage, Settings, Facts) ──▶ Verdict
//! ```
//!
//! [`KINDS`] is the one table of what is guarded. Reading a review takes one pass over its bytes and keeps only the
//! fields that the kind's rules read. What the rules need to know of the cluster comes through [`Facts`].

mod admit;
mod facts;
mod faults;
mod federation;
mod frameworks;
mod job;
mod kinds;
mod object;
mod patch;
mod review;
mod rules;
mod settings;
mod verdict;
mod view;

pub use admit::{Creation, admit};
pub use facts::{EmptyCluster, Facts, Lookup, Owner, OwnerKey, Unanswered, Wanted};
pub use faults::{Cause, Causes, Reason};
pub use frameworks::{ExternalFramework, Framework, UnknownFramework};
pub use kinds::{KINDS, Kind, Route, Stage};
pub use patch::Patch;
pub use review::{NotAReview, Operation, Review};
pub use settings::{DEFAULT_NAMESPACE_SELECTOR, Settings};
pub use verdict::{Refusal, Verdict};
