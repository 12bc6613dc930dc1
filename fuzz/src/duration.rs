//! Durations obey arithmetic, and mean what kube's port of Go's parser takes them to mean.

use hyperfed_apis::duration::nanoseconds;

pub(crate) fn check(text: &str) {
    let Some(length) = nanoseconds(text) else { return };
    assert_eq!(nanoseconds(&format!("{length}ns")), Some(length));

    let unsigned = text.trim_start_matches(['-', '+']);
    let magnitude = i128::from(length).abs();
    assert_eq!(nanoseconds(&format!("-{unsigned}")).map(i128::from), Some(-magnitude));
    if unsigned != "0" {
        assert_eq!(nanoseconds(&format!("{text}{unsigned}")), length.checked_mul(2));
    }

    // kube counts in floating point, and rounds each part.
    if let Ok(theirs) = unsigned.parse::<kube::core::Duration>() {
        let difference = (std::time::Duration::from(theirs).as_nanos() as i128 - magnitude).abs();
        assert!(difference <= text.len() as i128 + (magnitude >> 40), "{length} against {theirs:?}");
    }
}
