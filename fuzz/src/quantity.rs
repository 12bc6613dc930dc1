//! Quantities agree with floating point as far as that goes, and with their own exact spelling.

use hyperfed_apis::quantity::Quantity;

fn billionths(text: &str) -> Option<i128> {
    Quantity::from_json(&text.into()).map(Quantity::billionths)
}

/// The amount, and the most that its suffix allows.
fn roughly(text: &str) -> Option<(f64, f64)> {
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip(1..);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip(-3..);
    let binary = binary.map(|(suffix, power)| (suffix, 1024_f64.powi(power), i64::MAX as f64));
    let decimal = decimal.map(|(suffix, power)| (suffix, 1000_f64.powi(power), i128::MAX as f64 / 1e9));
    binary.chain(decimal).find_map(|(suffix, factor, most)| {
        let number = text.strip_suffix(suffix)?;
        let is_digits = number.bytes().all(|byte| b"+-.0123456789".contains(&byte));
        let has_exponent =
            suffix.is_empty() && number.rsplit_once(['e', 'E']).is_some_and(|(_, power)| power.parse::<i64>().is_ok());
        Some((number.parse::<f64>().ok().filter(|_| is_digits || has_exponent)? * factor, most))
    })
}

pub(crate) fn check(text: &str) {
    let (exact, rough) = (billionths(text), roughly(text.trim()));
    assert_eq!(exact.is_some(), rough.is_some());
    let (Some(exact), Some((rough, most))) = (exact, rough) else { return };
    let rough = rough.clamp(-most, most) * 1e9;
    assert!((exact as f64 - rough).abs() <= 1.0 + rough.abs() * 1e-12, "{exact} against {rough}");
    assert_eq!(billionths(&format!("{exact}n")), Some(exact));
    assert_eq!(billionths(&format!("-{}", text.trim().trim_start_matches(['-', '+']))), Some(-exact.abs()));
}
