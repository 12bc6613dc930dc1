//! How a view tells the reader where each JSON value goes.
//!
//! These are trait objects, so that there is one reader for all views. With serde's `Deserialize` each view would have
//! its own copy of the parser, which would add 3 MB to the binary and overflow the CPU's caches.

use super::{
    amount::Amount,
    digest::Digest,
    scalar::Scalar,
    text::Text,
    tree::{Json, Tree},
};

/// Holds what the rules read of one JSON value. It is read over its default, which `null` leaves as it is.
pub(crate) trait View: Reset {
    fn slot(&mut self) -> Slot<'_>;
}

/// `Default`, for a trait object.
pub(crate) trait Reset {
    fn reset(&mut self);
}

impl<T: Default> Reset for T {
    fn reset(&mut self) {
        *self = Self::default();
    }
}

/// The place for one JSON value, by the type that the value must have.
pub(crate) enum Slot<'a> {
    /// Any value. Only its syntax is checked.
    Skipped,
    Optional(&'a mut dyn Optional),
    Struct(&'a mut dyn Fields),
    Map(&'a mut dyn Keyed),
    List(&'a mut dyn Items),
    Text(&'a mut Text),
    Excerpt(&'a mut dyn Excerpt),
    Bool(&'a mut bool),
    I32(&'a mut i32),
    I64(&'a mut i64),
    U64(&'a mut u64),
    Amount(&'a mut Amount),
    Scalar(&'a mut Scalar),
    Tree(&'a mut Tree),
    Json(&'a mut Json),
    Digest(&'a mut Digest),
}

/// A view that tells an absent value from an empty one.
pub(crate) trait Optional {
    /// Called if the value is not `null`.
    fn present(&mut self) -> Slot<'_>;
}

/// An object whose keys are known.
pub(crate) trait Fields {
    /// The key's field, and a number below [`MAX_FIELDS`] that no other field has. `None` if no rule reads it.
    fn field(&mut self, key: &str) -> Option<(u32, &mut dyn View)>;
}

pub(crate) const MAX_FIELDS: u32 = u64::BITS;

/// An object whose keys the user chooses.
pub(crate) trait Keyed {
    /// Adds an entry whose value is not `null`.
    fn insert(&mut self, key: Text) -> Slot<'_>;

    fn insert_null(&mut self, _key: Text) {}

    /// The memory that one entry takes.
    fn entry_bytes(&self) -> usize;

    /// Called after the last entry.
    fn finish(&mut self) {}
}

/// A list.
pub(crate) trait Items {
    /// Adds an item.
    fn push(&mut self) -> Slot<'_>;

    /// The memory that one item takes.
    fn item_bytes(&self) -> usize;
}

/// A string of which less than the whole text is kept.
pub(crate) trait Excerpt {
    fn take_from(&mut self, text: &str);
}

macro_rules! leaves {
    ($($variant:ident($type:ty)),+) => {$(
        impl View for $type {
            fn slot(&mut self) -> Slot<'_> {
                Slot::$variant(self)
            }
        }
    )+};
}

leaves! {
    Text(Text), Bool(bool), I32(i32), I64(i64), U64(u64), Amount(Amount), Scalar(Scalar), Tree(Tree), Json(Json),
    Digest(Digest)
}

impl View for serde::de::IgnoredAny {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Skipped
    }
}

impl<T: View + Default> View for Box<T> {
    fn slot(&mut self) -> Slot<'_> {
        T::slot(self)
    }
}

impl<T: View + Default> View for Option<T> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Optional(self)
    }
}

impl<T: View + Default> Optional for Option<T> {
    fn present(&mut self) -> Slot<'_> {
        self.get_or_insert_default().slot()
    }
}
