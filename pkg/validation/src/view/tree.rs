//! Any JSON value, whole, if it fits in a bounded memory. A tree can take a hundred times the size of its text.

use std::{cell::Cell, fmt, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use super::{budget, scalar::Scalar};

/// About 20 MiB of memory. A CRD of one megabyte weighs less.
pub(crate) const MAX_WEIGHT: usize = 400_000;
/// A BTreeMap node allocates 11 entries at once.
pub(crate) const OBJECT_WEIGHT: usize = 10;

#[derive(PartialEq)]
pub(crate) enum Tree {
    Whole(Value),
    TooLarge,
}

impl Default for Tree {
    fn default() -> Self {
        Self::Whole(Value::Null)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let weight = Cell::new(0);
        let value = Builder(&weight).deserialize(deserializer)?;
        Ok(if weight.get() > MAX_WEIGHT { Self::TooLarge } else { Self::Whole(value) })
    }
}

/// As [`Tree`], for a view that has many. Together they count against the view's budget.
#[derive(Default, PartialEq)]
pub(crate) struct Json(Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const BYTES_PER_WEIGHT: usize = (budget::MAX_MEBIBYTES << 20).div_ceil(MAX_WEIGHT);
        let weight = Cell::new(0);
        let value = Builder(&weight).deserialize(deserializer)?;
        budget::take(weight.get().saturating_mul(BYTES_PER_WEIGHT))?;
        Ok(Self(value))
    }
}

impl Deref for Json {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Holds the weight so far. Past the limit it skips the rest.
#[derive(Clone, Copy)]
struct Builder<'a>(&'a Cell<usize>);

impl Builder<'_> {
    /// Returns whether the tree is still within the limit.
    fn add(self, weight: usize) -> bool {
        self.0.set(self.0.get() + weight);
        self.0.get() <= MAX_WEIGHT
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! as_scalar {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Scalar::default().$method(value)
        }
    )+};
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    as_scalar! {
        visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64),
        visit_str(&str)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(self)? {
            if !self.add(1) {
                return IgnoredAny.visit_seq(items).map(|_| Value::Null);
            }
            list.push(item);
        }
        list.shrink_to_fit();
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = fields.next_key()? {
            let value = fields.next_value_seed(self)?;
            if !self.add(if map.is_empty() { OBJECT_WEIGHT + 1 } else { 1 }) {
                return IgnoredAny.visit_map(fields).map(|_| Value::Null);
            }
            map.insert(key, value);
        }
        Ok(map.into())
    }
}
