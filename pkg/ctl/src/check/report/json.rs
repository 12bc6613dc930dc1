//! Findings for programs.

use serde_json::json;

use super::Report;

impl Report {
    /// One object, with `findings`, `summary` and `unreadable`.
    pub fn json(&self) -> String {
        let findings = self.findings.iter().map(|(place, finding)| {
            json!({
                "file": place.file,
                "line": place.line,
                "column": place.column,
                "severity": finding.remark.severity.name(),
                "reason": finding.remark.reason,
                "field": finding.remark.field,
                "message": finding.remark.message,
                "object": finding.object,
            })
        });
        let summary = json!({
            "files": self.files,
            "checked": self.checked,
            "skipped": self.skipped,
            "faults": self.faults(),
            "warnings": self.warnings(),
        });
        let report = json!({"findings": Vec::from_iter(findings), "summary": summary, "unreadable": self.unreadable});
        format!("{report:#}\n")
    }
}
