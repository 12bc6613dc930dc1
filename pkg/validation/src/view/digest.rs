//! Reading a JSON value to its end, and keeping only a hash.

use std::{
    fmt,
    hash::{BuildHasher, Hash, RandomState},
    sync::LazyLock,
};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};

/// Stands for a JSON value of any size, whatever the order of its keys. `null` fields count as absent.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) struct Digest(u64);

impl Digest {
    pub(crate) const EMPTY_OBJECT: Self = Self(0);

    fn of(value: impl Hash) -> Self {
        // A secret key, so that nobody can craft two values with one digest.
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEY.hash_one(value))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::EMPTY_OBJECT)
    }
}

impl<'de> Visitor<'de> for Digest {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Self, E> {
        Ok(Self::of(('b', value)))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Self, E> {
        self.visit_i128(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Self, E> {
        self.visit_i128(value.into())
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Self, E> {
        Ok(Self::of(('i', value)))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Self, E> {
        Ok(Self::of(('f', value.to_bits())))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Self, E> {
        Ok(Self::of(('s', value)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let mut digest = Self::of('[');
        while let Some(item) = items.next_element::<Option<Self>>()? {
            digest = Self::of((digest, item));
        }
        Ok(digest)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = fields.next_entry::<String, Option<Self>>()? {
            self.0 = self.0.wrapping_add(value.map_or(0, |value| Self::of((&*key, value)).0));
        }
        Ok(self)
    }
}
