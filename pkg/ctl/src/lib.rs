//! hyperfed's command-line tools.

pub mod manifests;
