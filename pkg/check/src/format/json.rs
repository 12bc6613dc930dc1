//! Findings for programs.

use serde_json::json;

use super::printable::json_line;
use crate::report::Report;

pub(super) fn render(report: &Report) -> String {
    let findings = report.diagnostics.iter().map(|(place, diagnostic)| {
        json!({
            "file": place.file,
            "line": place.line,
            "column": place.column,
            "severity": diagnostic.severity.as_str(),
            "rule": diagnostic.rule.id,
            "reason": diagnostic.reason(),
            "field": diagnostic.field.as_ref().map(ToString::to_string),
            "cluster": diagnostic.cluster,
            "message": diagnostic.message,
            "object": diagnostic.object,
        })
    });
    let summary = json!({
        "files": report.files,
        "checked": report.checked,
        "skipped": report.skipped,
        "unparsed": report.unparsed.len(),
        "faults": report.faults(),
        "warnings": report.warnings(),
    });
    let report = json!({
        "findings": Vec::from_iter(findings),
        "notes": report.notes(),
        "summary": summary,
        "unparsed": report.unparsed,
        "unreadable": report.unreadable,
    });
    json_line(&format!("{report:#}"))
}
