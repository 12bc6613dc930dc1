//! A limit on the memory that one review's views take. An empty container is 3 bytes of JSON but 500 in memory.
//!
//! The count is thread-local, because serde cannot pass state to nested values.

use std::cell::Cell;

use serde::de;

/// The text of long strings is not counted, since it is no larger than the body.
pub(crate) const MAX_MEBIBYTES: usize = 20;

thread_local! {
    static BYTES_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Runs `parse`, which fails once it has kept [`MAX_MEBIBYTES`]. `None` if that happened.
pub(crate) fn within<T>(parse: impl FnOnce() -> T) -> Option<T> {
    BYTES_LEFT.set(MAX_MEBIBYTES << 20);
    let parsed = parse();
    (BYTES_LEFT.replace(usize::MAX) > 0).then_some(parsed)
}

pub(super) fn take<E: de::Error>(bytes: usize) -> Result<(), E> {
    let left = BYTES_LEFT.get().saturating_sub(bytes);
    BYTES_LEFT.set(left);
    if left == 0 { Err(E::custom("over budget")) } else { Ok(()) }
}
