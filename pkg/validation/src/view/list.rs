//! The view of a list.

use std::ops::Deref;

use super::slot::{Items, Slot, View};

/// A list that is empty when absent.
#[derive(PartialEq)]
pub(crate) struct List<T>(Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: View + Default> View for List<T> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::List(self)
    }
}

impl<T: View + Default> Items for List<T> {
    fn push(&mut self) -> Slot<'_> {
        if self.0.is_empty() {
            // Most lists of large items have one.
            self.0 = Vec::with_capacity(if size_of::<T>() > 256 { 1 } else { 4 });
        }
        self.0.push_mut(T::default()).slot()
    }

    fn item_bytes(&self) -> usize {
        size_of::<T>()
    }
}
