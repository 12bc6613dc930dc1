//! Findings as workflow commands of GitHub Actions.

use std::fmt::Write;

use super::{Report, printable};

impl Report {
    /// An annotation for each finding, then a summary.
    pub fn github(&self) -> String {
        let mut text = String::new();
        for (place, finding) in &self.findings {
            let (level, reason) = (finding.remark.severity.name(), finding.remark.reason);
            let file = escaped(&place.file).replace(':', "%3A").replace(',', "%2C");
            let position = format!("line={},col={},endColumn={}", place.line, place.column, place.end_column());
            _ = writeln!(text, "::{level} file={file},{position},title={reason}::{}", escaped(&finding.to_string()));
        }
        for problem in self.unreadable() {
            _ = writeln!(text, "::error::{}", escaped(problem));
        }
        text + &self.summary()
    }
}

fn escaped(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
