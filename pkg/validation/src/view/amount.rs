//! The view of a quantity.

use std::fmt::{self, Display};

use compact_str::{ToCompactString, format_compact};
use hyperfed_apis::quantity::Quantity;
use serde::{
    Deserialize, Deserializer,
    de::{self, Unexpected, Visitor},
};

use super::text::Text;
use crate::message::quoted;

pub(crate) const EXPECTED: &str = "a quantity, such as 500m, 2 or 16Gi";

/// A quantity, and how the user wrote it. Two are equal if their values are.
#[derive(Default)]
pub(crate) struct Amount {
    millis: i128,
    written: Text,
    is_fractional_number: bool,
}

impl Amount {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let millis = usual_millis(text).or_else(|| any_millis(text))?;
        Some(Self { millis, written: text.into(), is_fractional_number: false })
    }

    /// The value in thousandths, rounded away from zero as an API server stores a pod's resources.
    pub(crate) fn millis(&self) -> i128 {
        self.millis
    }

    pub(crate) fn written(&self) -> &str {
        &self.written
    }

    /// Whether it is a JSON number with a fraction, such as `0.5`.
    pub(crate) fn is_fractional_number(&self) -> bool {
        self.is_fractional_number
    }
}

/// A whole number with one of the usual suffixes, which needs no division of 128-bit numbers.
fn usual_millis(text: &str) -> Option<i128> {
    let (number, suffix) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = match suffix {
        "m" => 1,
        "" => 1000,
        "Mi" => 1000 << 20,
        "Gi" => 1000 << 30,
        _ => return None,
    };
    Some(i128::from(number.parse::<u32>().ok()?) * unit)
}

fn any_millis(text: &str) -> Option<i128> {
    let trimmed = text.trim();
    // Go reads a suffix with no number, such as "Gi", as zero.
    let as_zero = || Quantity::parse(&format!("0{trimmed}")).filter(|_| !trimmed.is_empty());
    let billionths = Quantity::parse(trimmed).or_else(as_zero)?.billionths();
    Some(billionths.unsigned_abs().div_ceil(1_000_000).cast_signed() * billionths.signum())
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.millis == other.millis
    }
}

impl Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        quoted(&self.written).fmt(formatter)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

macro_rules! as_text {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E: de::Error>(self, number: $type) -> Result<Amount, E> {
            self.visit_str(&number.to_compact_string())
        }
    )+};
}

impl Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(EXPECTED)
    }

    as_text!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Amount, E> {
        let amount = self.visit_str(&format_compact!("{number}"))?;
        Ok(Amount { is_fractional_number: number.fract() != 0.0, ..amount })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        Amount::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Other("text"), &self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_quantities_have_the_same_value_either_way() {
        for number in ["0", "007", "1", "384", "4294967295"] {
            for text in ["", "m", "Mi", "Gi"].map(|suffix| format!("{number}{suffix}")) {
                assert_eq!(usual_millis(&text), Some(any_millis(&text).unwrap()), "{text}");
            }
        }
        for text in ["", "Gi", "+1", "-1", " 1", "1.5", "1e3", "1M", "4294967296Gi"] {
            assert_eq!(usual_millis(text), None, "{text}");
        }
    }
}
