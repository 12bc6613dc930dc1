//! Findings as a compiler writes them.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::{Place, Report, printable};

impl Report {
    /// For people: each finding with its source line, then a summary.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (Place { file, line, column, excerpt }, finding) in &self.findings {
            let heading = format!("{file}:{line}:{column}: {}: {finding}", finding.remark.severity.name());
            let [before, marked, after] = excerpt.each_ref().map(|part| printable(part));
            let gutter = format!("{line:5}");
            _ = writeln!(text, "{}\n{gutter} | {before}{marked}{after}", printable(&heading));
            let [margin, indent] = [gutter.len(), before.width()].map(|width| " ".repeat(width));
            _ = writeln!(text, "{margin} | {indent}{}\n", "^".repeat(marked.width().max(1)));
        }
        text + &self.summary()
    }
}
