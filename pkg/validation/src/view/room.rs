//! A bound on what one review's views keep. `{},` is three bytes of a body, and a hundred in a list of containers.
//!
//! The count is the thread's, since serde's derive hands no state down.

use std::cell::Cell;

use serde::de;

pub(crate) const MAX_VALUES: usize = 200_000;

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Runs `parse`, which fails once it has kept [`MAX_VALUES`]. `None` if that happened.
pub(crate) fn within<T>(parse: impl FnOnce() -> T) -> Option<T> {
    LEFT.set(MAX_VALUES + 1);
    let parsed = parse();
    (LEFT.replace(usize::MAX) > 0).then_some(parsed)
}

/// Counts one value.
pub(super) fn take<E: de::Error>() -> Result<(), E> {
    let left = LEFT.get().saturating_sub(1);
    LEFT.set(left);
    if left == 0 { Err(E::custom("no room")) } else { Ok(()) }
}
