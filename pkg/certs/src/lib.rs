//! The webhook's serving certificate.

mod identity;

pub use identity::Identity;
