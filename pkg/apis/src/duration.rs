//! Durations as Go writes them, such as `1h30m` and `1.5s`.

const SECOND: i128 = 1_000_000_000;
/// Later digits of a fraction are worth far less than a nanosecond, even of an hour.
const FRACTION_DIGITS: usize = 24;

/// Reads a duration as signed nanoseconds. `None` if it is malformed or does not fit.
///
/// `kube::core::Duration` is not used because it reads an empty string as zero.
///
/// ```
/// assert_eq!(hyperfed_apis::duration::nanoseconds("1m0.5s"), Some(60_500_000_000));
/// ```
pub fn nanoseconds(text: &str) -> Option<i64> {
    let (sign, mut rest) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    if rest == "0" {
        return Some(0);
    }
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_i128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !in_number(c))?);
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        total = total.checked_add(scaled(number, unit_length(unit)?)?)?;
        if tail.is_empty() {
            return i64::try_from(sign * total).ok();
        }
        rest = tail;
    }
}

fn unit_length(unit: &str) -> Option<i128> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    })
}

fn scaled(number: &str, unit: i128) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<i128>().ok() };
    let fraction = fraction.get(..FRACTION_DIGITS).unwrap_or(fraction);
    value(whole)?.checked_mul(unit)?.checked_add(value(fraction)? * unit / 10_i128.pow(fraction.len() as u32))
}

#[cfg(test)]
mod tests {
    use super::nanoseconds;

    #[test]
    fn reads_what_go_reads() {
        for (text, expected) in [
            ("0", 0),
            ("-0", 0),
            ("+5s", 5_000_000_000),
            ("1h30m0s", 5_400_000_000_000),
            ("1.s", 1_000_000_000),
            (".5ms", 500_000),
            ("-1.5us", -1_500),
            ("2\u{b5}s3\u{3bc}s", 5_000),
            ("0.9ns0.9ns", 0),
            ("0.33333333333333333333333333333333333333333h", 1_199_999_999_999),
            ("9223372036854775807ns", i64::MAX),
            ("-9223372036854775808ns", i64::MIN),
        ] {
            assert_eq!(nanoseconds(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        let huge = format!("{}h", "9".repeat(37));
        for text in ["", "-", "5", "00", "s", ".s", "1.2.3s", "1d", "1 s", " 1s", "1s5", "1S", "--1s", "1h-1m", &huge] {
            assert_eq!(nanoseconds(text), None, "{text}");
        }
        assert_eq!(nanoseconds("9223372036854775807ns1ns"), None);
    }
}
