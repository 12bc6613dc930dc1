//! The one reader of all views.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor},
};
use serde_json::Value;

use super::{
    budget,
    slot::{Fields, Items, Keyed, Slot, View},
    text::Text,
};

/// Makes a view `Deserialize`.
pub(crate) struct Parsed<T>(pub(crate) T);

impl<'de, T: View + Default> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer).map(Self)
    }
}

/// For serde's `deserialize_with`.
pub(crate) fn deserialize<'de, T: View + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let mut view = T::default();
    view.slot().deserialize(from).map(|()| view)
}

/// `None` if a field has the wrong type.
pub(crate) fn from_value<T: View + Default>(value: &Value) -> Option<T> {
    deserialize(value).ok()
}

/// `None` if it is not JSON, or a field has the wrong type. Only [`budget::within`] limits its memory.
pub(crate) fn from_json<T: View + Default>(json: &str) -> Option<T> {
    jiter::serde::from_str(json).ok().map(|Parsed(view)| view)
}

impl<'de> DeserializeSeed<'de> for Slot<'_> {
    type Value = ();

    #[inline(never)]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self {
            Self::Skipped => IgnoredAny::deserialize(from).map(|_| ()),
            Self::Optional(_) => from.deserialize_option(self),
            Self::Struct(_) | Self::Map(_) | Self::List(_) | Self::Text(_) | Self::Excerpt(_) => {
                from.deserialize_any(self)
            }
            Self::Bool(leaf) => read_leaf(from, leaf),
            Self::I32(leaf) => read_leaf(from, leaf),
            Self::I64(leaf) => read_leaf(from, leaf),
            Self::U64(leaf) => read_leaf(from, leaf),
            Self::Amount(leaf) => read_leaf(from, leaf),
            Self::Scalar(leaf) => read_leaf(from, leaf),
            Self::Tree(leaf) => read_leaf(from, leaf),
            Self::Json(leaf) => read_leaf(from, leaf),
            Self::Digest(leaf) => read_leaf(from, leaf),
        }
    }
}

#[inline(never)]
fn read_leaf<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D, leaf: &mut T) -> Result<(), D::Error> {
    if let Some(value) = Option::deserialize(from)? {
        *leaf = value;
    }
    Ok(())
}

impl<'de> Visitor<'de> for Slot<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Struct(_) | Self::Map(_) => "an object",
            Self::List(_) => "a list",
            _ => "a string",
        })
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self {
            Self::Optional(optional) => optional.present().deserialize(from),
            _ => Err(de::Error::invalid_type(Unexpected::Option, &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        match self {
            Self::Text(place) => {
                *place = text.into();
                budget::take(size_of::<Text>())
            }
            Self::Excerpt(excerpt) => {
                excerpt.take_from(text);
                Ok(())
            }
            _ => Err(E::invalid_type(Unexpected::Str(text), &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<(), A::Error> {
        let Self::List(items) = self else { return Err(de::Error::invalid_type(Unexpected::Seq, &self)) };
        let bytes = items.item_bytes();
        while from.next_element_seed(Item(items))?.is_some() {
            budget::take(bytes)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, from: A) -> Result<(), A::Error> {
        match self {
            Self::Struct(fields) => read_fields(from, fields),
            Self::Map(entries) => read_entries(from, entries),
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}

fn read_fields<'de, A: MapAccess<'de>>(mut from: A, fields: &mut dyn Fields) -> Result<(), A::Error> {
    budget::take(size_of_val(fields))?;
    let mut seen = 0_u64;
    while let Some(field) = from.next_key_seed(FieldOf(fields))? {
        let Some((number, view)) = field else {
            from.next_value::<IgnoredAny>()?;
            continue;
        };
        // As in an API server, the last of repeated keys counts.
        if seen & (1 << number) != 0 {
            view.reset();
        }
        seen |= 1 << number;
        from.next_value_seed(view.slot())?;
    }
    Ok(())
}

fn read_entries<'de, A: MapAccess<'de>>(mut from: A, entries: &mut dyn Keyed) -> Result<(), A::Error> {
    let (bytes, mut key) = (entries.entry_bytes(), Text::default());
    while from.next_key_seed(key.slot())?.is_some() {
        budget::take(bytes)?;
        from.next_value_seed(Entry(entries, std::mem::take(&mut key)))?;
    }
    entries.finish();
    Ok(())
}

/// Finds the field of a key, without copying the key.
struct FieldOf<'a>(&'a mut dyn Fields);

impl<'de, 'a> DeserializeSeed<'de> for FieldOf<'a> {
    type Value = Option<(u32, &'a mut dyn View)>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'a> Visitor<'_> for FieldOf<'a> {
    type Value = Option<(u32, &'a mut dyn View)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.field(key))
    }
}

/// Adds an item to a list, once the parser has found that there is one.
struct Item<'a>(&'a mut dyn Items);

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.0.push().deserialize(from)
    }
}

/// Adds an entry to a map, once the parser has found whether its value is `null`.
struct Entry<'a>(&'a mut dyn Keyed, Text);

impl<'de> DeserializeSeed<'de> for Entry<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Entry<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.0.insert_null(self.1);
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.0.insert(self.1).deserialize(from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::{List, entries::Entries, view};

    view! {
        struct Outer {
            name: Text,
            count: i32,
            inner: Inner,
            optional: Option<Box<Inner>>,
            items: List<Inner>,
            labels: Entries<Text>,
        }

        struct Inner {
            one: Text,
            other: Text,
        }
    }

    /// From text and from a parsed value, which must agree.
    fn read(json: &str) -> Option<Outer> {
        let view = from_json(json);
        assert!(view == from_value(&serde_json::from_str(json).unwrap()), "{json}");
        view
    }

    #[test]
    fn it_reads_as_an_api_server_does() {
        let repeated = r#"{"name": "a", "inner": {"one": "a"}, "items": [{}, {}], "optional": {},
            "name": null, "inner": {"other": "b"}, "items": [{"one": "c"}], "optional": null}"#;
        for (json, same) in [
            (repeated, r#"{"inner": {"other": "b"}, "items": [{"one": "c"}]}"#),
            (r#"{"count": null, "inner": null, "items": null, "labels": {"a": null}, "unread": [{}]}"#, "{}"),
            (
                r#"{"labels": {"b": "", "\u0061": "1"}, "items": [null]}"#,
                r#"{"labels": {"a": "1", "b": ""}, "items": [{}]}"#,
            ),
        ] {
            assert!(read(json).unwrap() == read(same).unwrap(), "{json}");
        }
        assert!(read(r#"{"optional": {}}"#).unwrap() != read("{}").unwrap());
        for wrong in [r#""name": 1"#, r#""count": "1""#, r#""inner": []"#, r#""items": {}"#, r#""labels": {"a": true}"#]
        {
            assert!(read(&format!("{{{wrong}}}")).is_none(), "{wrong}");
        }
    }
}
