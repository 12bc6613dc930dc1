//! Views of strings that keep less than the whole text.

use super::slot::{Excerpt, Items, Slot, View};

/// Whether a string is there and not empty. The text is dropped, since it may be long or secret.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct IsSet(pub(crate) bool);

impl View for IsSet {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Excerpt(self)
    }
}

impl Excerpt for IsSet {
    fn take_from(&mut self, text: &str) {
        self.0 = !text.is_empty();
    }
}

/// As [`IsSet`], for a variable that may turn something on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Setting {
    #[default]
    Empty,
    /// `1` or `true`.
    On,
    Other,
}

impl View for Setting {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Excerpt(self)
    }
}

impl Excerpt for Setting {
    fn take_from(&mut self, text: &str) {
        *self = match text {
            "" => Self::Empty,
            "1" | "true" => Self::On,
            _ => Self::Other,
        };
    }
}

/// A list of strings as one text, with a space after each. A rule reads `sh -c "a b"` as it reads `a b`.
#[derive(Default, PartialEq)]
pub(crate) struct Words(String);

impl Words {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl View for Words {
    fn slot(&mut self) -> Slot<'_> {
        Slot::List(self)
    }
}

impl Items for Words {
    fn push(&mut self) -> Slot<'_> {
        Slot::Excerpt(self)
    }

    /// The text is no larger than the body.
    fn item_bytes(&self) -> usize {
        0
    }
}

impl Excerpt for Words {
    fn take_from(&mut self, text: &str) {
        const USUAL_BYTES: usize = 128;
        if self.0.is_empty() {
            self.0 = String::with_capacity(USUAL_BYTES);
        }
        self.0.extend([text, " "]);
    }
}
