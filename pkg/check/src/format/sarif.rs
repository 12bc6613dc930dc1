//! Findings for code-scanning services.

use std::collections::{BTreeMap, HashMap};

use hyperfed_validation::rules::Rule;
use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::printable::json_line;
use crate::{
    diagnostic::{Diagnostic, Severity},
    input::sources::STDIN_NAME,
    place::Place,
    report::Report,
};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn render(report: &Report) -> String {
    let rules = BTreeMap::from_iter(report.diagnostics.iter().map(|(_, each)| (each.rule.id, each.rule)));
    let mut occurrences = HashMap::<_, usize>::new();
    let results = report.diagnostics.iter().map(|(place, diagnostic)| {
        let region =
            json!({"startLine": place.line, "startColumn": place.column, "endLine": place.line, "endColumn": place.end_column()});
        let hash = fingerprint(place, diagnostic);
        let occurrence = occurrences.entry((&place.file, hash)).or_default();
        *occurrence += 1;
        json!({
            "ruleId": diagnostic.rule.id,
            "ruleIndex": rules.range(..diagnostic.rule.id).count(),
            "level": diagnostic.severity.as_str(),
            "message": {"text": literal(&diagnostic.to_string())},
            "locations": [{"physicalLocation": {"artifactLocation": artifact(&place.file), "region": region}}],
            // GitHub reads only this key.
            "partialFingerprints": {"primaryLocationLineHash": format!("{hash:032x}:{occurrence}")},
            "properties": {"reason": diagnostic.reason()},
        })
    });
    let problems = report.unreadable().map(|text| json!({"level": "error", "message": {"text": literal(text)}}));
    let notes = report.notes().into_iter().chain(report.unparsed_summary());
    let notes = notes.map(|text| json!({"level": "note", "message": {"text": literal(&text)}}));
    let driver = json!({
        "name": "hyperfed",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Vec::from_iter(rules.values().copied().map(describe)),
    });
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{
            "executionSuccessful": report.unreadable.is_empty(),
            "toolExecutionNotifications": Vec::from_iter(problems.chain(notes)),
        }],
        "columnKind": "unicodeCodePoints",
        "results": Vec::from_iter(results),
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    json_line(&format!("{log:#}"))
}

fn artifact(file: &str) -> Value {
    if file == STDIN_NAME {
        // A URI cannot hold `<`, and code-scanning services refuse a location that has no URI.
        return json!({"uri": "stdin", "description": {"text": "standard input"}});
    }
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(file, ESCAPED))})
}

fn describe(rule: &Rule) -> Value {
    let (summary, explanation) = (literal(rule.summary), literal(&rule.explanation()));
    json!({
        "id": rule.id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("{summary} {explanation}")},
        "help": {"text": explanation, "markdown": explanation},
        "defaultConfiguration": {"level": Severity::of(rule.default_level).map_or("none", Severity::as_str)},
        "properties": {"tags": [rule.group()]},
    })
}

/// It holds no line number, so an alert keeps its identity when lines are added above it.
fn fingerprint(place: &Place, diagnostic: &Diagnostic) -> u128 {
    let Diagnostic { rule, object, field, cluster, .. } = diagnostic;
    let identity = match object {
        Some(object) => json!([rule.id, object, field.as_ref().map(ToString::to_string), cluster]),
        None => json!([rule.id, place.excerpt]),
    };
    u128::from_be_bytes(Md5::digest(identity.to_string()).into())
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` is a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
