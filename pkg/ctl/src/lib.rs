//! hyperfed's command-line tools.

pub mod check;
pub mod kubefedctl;
pub mod manifests;
