//! The admission webhook: an HTTPS server around [`hyperfed_validation`].
//!
//! ```text
//! server ─▶ handler ─▶ body ─▶ rules ─▶ answer
//!                                └──▶ cluster: watch caches, and GETs for one review
//! ```

mod answer;
mod body;
mod cluster;
mod handler;
mod metrics;
mod server;
mod tls;

pub use server::{Config, Listen, Stop, serve};
