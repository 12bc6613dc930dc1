//! Resource quantities, which have many spellings.

use serde_json::Value;

const SUFFIXES: [(&str, f64, i32); 15] = [
    ("Ki", 1024.0, 1),
    ("Mi", 1024.0, 2),
    ("Gi", 1024.0, 3),
    ("Ti", 1024.0, 4),
    ("Pi", 1024.0, 5),
    ("Ei", 1024.0, 6),
    ("n", 1000.0, -3),
    ("u", 1000.0, -2),
    ("m", 1000.0, -1),
    ("k", 1000.0, 1),
    ("M", 1000.0, 2),
    ("G", 1000.0, 3),
    ("T", 1000.0, 4),
    ("P", 1000.0, 5),
    ("E", 1000.0, 6),
];

/// One spelling for `0.5`, `"0.5"` and `"500m"`, good only for comparing.
pub(super) fn canonical(quantity: &Value) -> Option<Value> {
    let amount = quantity.as_f64().or_else(|| {
        let text = quantity.as_str()?;
        let scaled = |&(suffix, base, power): &(&str, f64, i32)| Some((text.strip_suffix(suffix)?, base.powi(power)));
        let (digits, factor) = SUFFIXES.iter().find_map(scaled).unwrap_or((text, 1.0));
        Some(digits.parse::<f64>().ok()? * factor)
    })?;
    Some(format!("{amount:.13e}").into())
}

/// The job CRDs refuse `cpu: 0.5`. The webhook makes a string of it, but only on CREATE.
pub(super) fn quote_fractions(role: &mut Value) {
    for list in ["/template/spec/containers", "/template/spec/initContainers"] {
        for container in role.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            for map in ["/resources/requests", "/resources/limits"] {
                let quantities = container.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flatten();
                for (_, quantity) in quantities {
                    if let Some(amount) = quantity.as_f64().filter(|amount| amount.fract() != 0.0) {
                        *quantity = amount.to_string().into();
                    }
                }
            }
        }
    }
}
