//! Findings for code-scanning services.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::Report;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

impl Report {
    /// A SARIF 2.1.0 log with one run.
    pub fn sarif(&self) -> String {
        let results = self.findings.iter().map(|(place, finding)| {
            let scheme = if place.file.starts_with('/') { "file://" } else { "" };
            let uri = format!("{scheme}{}", utf8_percent_encode(&place.file, ESCAPED));
            let region = json!({"startLine": place.line, "startColumn": place.column, "endColumn": place.end_column()});
            json!({
                "ruleId": finding.remark.reason,
                "level": finding.remark.severity.name(),
                "message": {"text": literal(&finding.to_string())},
                "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
            })
        });
        let reasons = BTreeSet::from_iter(self.findings.iter().map(|(_, finding)| finding.remark.reason));
        let rules = Vec::from_iter(reasons.iter().map(|reason| json!({"id": reason})));
        let problems = self.unreadable().map(|text| json!({"level": "error", "message": {"text": literal(text)}}));
        let run = json!({
            "tool": {"driver": {"name": "hyperfed", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": self.unreadable.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(problems),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(results),
        });
        let log =
            json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
        format!("{log:#}\n")
    }
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` is a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
