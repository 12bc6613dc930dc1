//! hyperfed's admission rules, as pure functions.
//!
//! ```text
//! KINDS ── Kind::read(bytes) ──▶ Review ── admit(stage, Settings, Facts) ──▶ Verdict
//! ```
//!
//! [`KINDS`] is the one table of guarded kinds. Reading a review takes one pass over its bytes, and keeps only the
//! fields that the kind's rules read. The rules ask about the cluster through [`Facts`].
//!
//! Items that are hidden from this documentation are internal to hyperfed, and may change in any release.

mod cause;
mod common_rules;
mod compat;
mod creation;
mod embedded;
mod facts;
mod findings;
mod frameworks;
mod go;
mod inventory;
mod job;
mod kind;
mod kinds;
mod kueue_config;
mod levels;
mod message;
mod object;
mod patch;
mod path;
mod pod;
mod quota_facts;
mod review;
mod rule;
mod runtime_facts;
mod schema;
mod settings;
mod spelling;
mod validator;
mod verdict;
mod view;
mod workloads;

pub use cause::{Cause, Causes, Reason};
pub use creation::{Creation, admit};
pub use facts::{EmptyCluster, Facts, Lookup, Owner, OwnerKey, Unanswered, Wanted};
pub use frameworks::{ExternalFramework, Framework, UnknownFramework};
#[doc(hidden)]
pub use hyperfed_federation::placement::Placement;
#[doc(hidden)]
pub use hyperfed_jobs::kueue::configuration::{CONFIG_MAP_KEY as KUEUE_CONFIG_KEY, GROUP as KUEUE_CONFIG_GROUP};
#[doc(hidden)]
pub use inventory::Inventory;
pub use kind::{Kind, Route};
pub use kinds::KINDS;
pub use patch::Patch;
#[doc(hidden)]
pub use quota_facts::{Lenders, Presence, QuotaFacts};
pub use review::{NotAReview, Operation, Review};
#[doc(hidden)]
pub use runtime_facts::{RuntimeKey, TrainingRuntime};
pub use settings::{DEFAULT_NAMESPACE_SELECTOR, Settings};
pub use validator::Stage;
pub use verdict::{Refusal, Verdict};

/// The named rules, their levels and their findings.
#[doc(hidden)]
pub mod rules {
    pub use crate::{
        common_rules::{
            IGNORED_TEXT, MISSING_TYPE, SYNTAX, TEMPLATE, TOO_LARGE, UNCHECKED_VERSION, UNKNOWN_GROUP, UNREADABLE,
        },
        findings::{Finding, Totals},
        job::kueue::metadata::MISSING_QUEUE,
        kinds::all_rules,
        levels::{ALLOW_ANNOTATION, FixedLevel, Levels, Selection, UnknownRule},
        path::{FieldPath, Segment},
        rule::{Level, Rule},
        schema::openapi::table_lines,
        verdict::WAIVED_PREFIX,
    };
}
