//! Raw bytes on a route: a review is read as serde_json reads it, however it is spelt.

use hyperfed_validation::{KINDS, Kind, Refusal, Stage};
use serde_json::Value;

use crate::hub::admit;

pub(crate) fn check(input: &[u8]) {
    let tree = serde_json::from_slice::<Value>(input).ok();
    let named = tree.as_ref().and_then(|tree| KINDS.iter().find(|kind| tree["request"]["kind"]["kind"] == kind.kind));
    for kind in [named.unwrap_or(Kind::federated()), &KINDS[input.len() % KINDS.len()]] {
        let Ok(review) = kind.read(input) else { continue };
        assert!(!review.uid().is_empty());
        let verdicts = [Stage::Mutate, Stage::Validate].map(|stage| admit(&review, stage));
        // The tree keeps one of two equal keys, and no API server sends both.
        let Some(tree) = tree.as_ref().filter(|tree| keys(tree) == colons(input)) else { continue };
        assert_eq!(tree["request"]["uid"], review.uid());
        let respelt = kind.read(format!("{tree:#}").as_bytes()).unwrap();
        for (stage, verdict) in [Stage::Mutate, Stage::Validate].into_iter().zip(verdicts) {
            let again = admit(&respelt, stage);
            // A refusal's message may quote a spelling, and lists type errors in the order of the bytes.
            let class = |refusal: Option<Refusal>| refusal.as_ref().map(std::mem::discriminant);
            assert_eq!((class(again.refusal), again.patch), (class(verdict.refusal), verdict.patch));
        }
    }
}

fn keys(tree: &Value) -> usize {
    match tree {
        Value::Object(fields) => fields.len() + fields.values().map(keys).sum::<usize>(),
        Value::Array(items) => items.iter().map(keys).sum(),
        _ => 0,
    }
}

/// Counts the colons outside strings: one for each key as written.
fn colons(json: &[u8]) -> usize {
    let (mut in_string, mut escaped) = (false, false);
    let is_separator = |&&byte: &&u8| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        byte == b':' && !in_string
    };
    json.iter().filter(is_separator).count()
}
