//! Building blocks of views: structs that hold only the fields that rules read.
//!
//! They read JSON as an API server does: `null` is absent, unknown fields are skipped, and a list is not an object
//! (which serde's derive would allow).

pub(crate) mod amount;
pub(crate) mod budget;
pub(crate) mod declare;
pub(crate) mod digest;
pub(crate) mod entries;
pub(crate) mod excerpt;
mod list;
mod read;
mod scalar;
pub(crate) mod slot;
mod text;
pub(crate) mod tree;

pub(crate) use declare::view;
pub(crate) use list::List;
pub(crate) use read::{Parsed, deserialize, from_json, from_value};
pub(crate) use scalar::Scalar;
pub(crate) use slot::View;
pub(crate) use text::Text;
