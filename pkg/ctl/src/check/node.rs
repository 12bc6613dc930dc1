//! A JSON value that knows where each of its parts was written.

use std::{borrow::Cow, rc::Rc};

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Byte offsets in a document.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: usize,
    pub(super) end: usize,
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    /// In a map, it starts at the key. It leaves out the content of a list or map.
    pub(super) span: Span,
    pub(super) shape: Shape<'a>,
}

/// An alias shares the content of its anchor.
#[derive(Clone)]
pub(super) enum Shape<'a> {
    Text(Cow<'a, str>),
    /// A number, a boolean or null.
    Literal(Value),
    List(Rc<Vec<Node<'a>>>),
    /// No key repeats.
    Map(Rc<Vec<Entry<'a>>>),
}

pub(super) type Entry<'a> = (Cow<'a, str>, Node<'a>);

impl<'a> Node<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Shape::Map(entries) = &self.shape else { return None };
        entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// Empty unless the key holds a string.
    pub(super) fn text(&self, key: &str) -> &str {
        match self.get(key) {
            Some(Self { shape: Shape::Text(text), .. }) => text,
            _ => "",
        }
    }

    /// Does nothing unless this is a map.
    pub(super) fn set(&mut self, key: &'static str, node: Self) {
        if let Shape::Map(entries) = &mut self.shape {
            let entries = Rc::make_mut(entries);
            entries.retain(|entry| entry.0 != key);
            entries.push((key.into(), node));
        }
    }

    /// Where a field such as `a.b[key.with/dots][0]` is, or else the nearest of its parents that is there.
    pub(super) fn locate(&self, field: &str) -> Span {
        self.step(field).map_or(self.span, |(child, rest)| child.locate(rest))
    }

    fn step<'f>(&self, field: &'f str) -> Option<(&Self, &'f str)> {
        match &self.shape {
            Shape::List(items) => {
                let (index, rest) = field.strip_prefix('[')?.split_once(']')?;
                Some((items.get(index.parse::<usize>().ok()?)?, rest))
            }
            // A key may hold dots and brackets, so the keys that are there say where it ends.
            Shape::Map(entries) if !field.is_empty() => {
                let matches = entries.iter().filter_map(|(key, child)| {
                    let rest = match field.strip_prefix('[') {
                        Some(inside) => inside.strip_prefix(&**key)?.strip_prefix(']')?,
                        None => field.strip_prefix('.').unwrap_or(field).strip_prefix(&**key)?,
                    };
                    (rest.is_empty() || rest.starts_with(['.', '['])).then_some((child, rest))
                });
                matches.min_by_key(|(_, rest)| rest.len())
            }
            _ => None,
        }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.shape {
            Shape::Text(text) => serializer.serialize_str(text),
            Shape::Literal(value) => value.serialize(serializer),
            Shape::List(items) => serializer.collect_seq(items.iter()),
            Shape::Map(entries) => serializer.collect_map(entries.iter().map(|(key, node)| (key, node))),
        }
    }
}
