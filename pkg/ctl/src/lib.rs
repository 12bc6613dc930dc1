//! hyperfed's command-line tools.

pub mod kubefedctl;
pub mod manifests;
