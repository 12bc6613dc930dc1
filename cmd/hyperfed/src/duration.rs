//! Durations in flags.

use std::time::Duration;

/// Parses a flag's value as a Go duration, or as whole days.
pub(crate) fn parse(text: &str) -> Result<Duration, &'static str> {
    if let Some(days) = text.strip_suffix('d').and_then(|days| days.parse::<u16>().ok()) {
        return Ok(Duration::from_hours(24 * u64::from(days)));
    }
    let nanoseconds = hyperfed_apis::duration::nanoseconds(text).and_then(|length| u64::try_from(length).ok());
    nanoseconds.map(Duration::from_nanos).ok_or("must be a duration such as 30s, 1h30m or 90d")
}

/// For a `--timeout` whose 0s means no limit.
pub(crate) fn unlimited_if_zero(timeout: Duration) -> Duration {
    if timeout.is_zero() { Duration::MAX } else { timeout }
}
