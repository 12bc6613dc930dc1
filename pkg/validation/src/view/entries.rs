//! The view of a map whose keys the user chooses, such as labels or resource limits.

use std::collections::BTreeMap;

use super::{
    slot::{Keyed, Slot, View},
    text::Text,
};

/// Sorted by key, so that findings come in the same order however the map was written. `null` entries are left out.
#[derive(PartialEq)]
pub(crate) struct Entries<V>(Vec<(Text, V)>);

impl<V> Default for Entries<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V> Entries<V> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &V)> + Clone {
        self.0.iter().map(|(key, value)| (&**key, value))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&V> {
        let index = self.0.binary_search_by(|(each, _)| (**each).cmp(key)).ok()?;
        self.0.get(index).map(|(_, value)| value)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<V: View + Default> View for Entries<V> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

impl<V: View + Default> Keyed for Entries<V> {
    fn insert(&mut self, key: Text) -> Slot<'_> {
        self.0.push_mut((key, V::default())).1.slot()
    }

    fn entry_bytes(&self) -> usize {
        size_of::<(Text, V)>()
    }

    fn finish(&mut self) {
        self.0.sort_by(|(one, _), (other, _)| one.cmp(other));
    }
}

/// For a map in which a `null` entry counts, with the default as its value.
impl<V: View + Default> View for BTreeMap<Text, V> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

impl<V: View + Default> Keyed for BTreeMap<Text, V> {
    fn insert(&mut self, key: Text) -> Slot<'_> {
        self.entry(key).insert_entry(V::default()).into_mut().slot()
    }

    fn insert_null(&mut self, key: Text) {
        Self::insert(self, key, V::default());
    }

    fn entry_bytes(&self) -> usize {
        size_of::<(Text, V)>()
    }
}
