//! `hyperfed check`: the webhook's verdict on manifest files, with no cluster. And `hyperfed rules`, their list.
//!
//! ```text
//! paths ─▶ input ─▶ objects ─▶ look-ups ─▶ admit ─▶ diagnostics with places ─▶ report ─▶ format
//! ```
//!
//! This crate is internal to hyperfed, and its items may change in any release.

mod admit;
#[doc(hidden)]
pub mod catalog;
mod cluster;
mod diagnostic;
mod file;
mod format;
mod guarded;
mod input;
mod kustomize;
mod lookups;
mod place;
mod report;
mod run;
mod template;
#[cfg(test)]
mod tests;

#[doc(hidden)]
pub use {
    cluster::{Cluster, Forbidden},
    format::{
        Format,
        printable::{is_unprintable, json_line},
    },
    input::{
        exclude::Exclude,
        read_objects,
        sources::{Inputs, name_of},
    },
    report::Report,
    run::{run, run_with},
};
