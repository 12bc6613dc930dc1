//! The controller manager.
//!
//! ```text
//! manager ─▶ leader ─▶ clusters: one prober for each member ─▶ members ─┐
//!                      type_configs: for each federated type ◀──────────┴─ namespaces: their placements
//!                        ├─ sync: propagates its objects ─▶ cluster_client ─▶ API servers
//!                        └─ scheduling: divides its replicas
//!                      disabled: finalizers of types that have no config
//!                      write_behind: events and versions
//! ```
//!
//! All of them share one `Hub`, and read through `watch` into a `cache`.

mod batching;
mod bounded;
mod cache;
mod cluster_client;
mod clusters;
mod config;
mod coordination;
mod disabled;
mod events;
mod hub;
mod identity;
mod leader;
mod lease_deadline;
mod manager;
mod members;
mod metrics;
mod namespaces;
mod object;
mod options;
mod rate_limiter;
mod raw;
mod resource;
mod scheduling;
mod supervise;
mod sync;
mod type_configs;
mod type_context;
mod versions;
mod watch;
mod write_behind;

#[doc(hidden)]
pub use batching::pause_while_busy;
pub use manager::run;
pub use options::Options;
