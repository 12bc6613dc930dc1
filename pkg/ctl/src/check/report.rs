//! The result of a check. Each format has a file.

mod github;
mod json;
mod sarif;
mod text;

use super::{
    finding::{Finding, Severity},
    place::Place,
};

/// What a check found, in the order of the files and of their lines.
#[derive(Debug)]
pub struct Report {
    pub(super) files: usize,
    pub(super) checked: usize,
    pub(super) skipped: usize,
    pub(super) findings: Vec<(Place, Finding)>,
    pub(super) unreadable: Vec<String>,
}

impl Report {
    /// How many findings are more than warnings.
    pub fn faults(&self) -> usize {
        self.findings.iter().filter(|(_, finding)| finding.remark.severity == Severity::Error).count()
    }

    /// A message for each path that could not be read.
    pub fn unreadable(&self) -> impl Iterator<Item = &str> {
        self.unreadable.iter().map(String::as_str)
    }

    fn warnings(&self) -> usize {
        self.findings.len() - self.faults()
    }

    fn summary(&self) -> String {
        let count = |number, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let (objects, files) = (count(self.checked, "object"), count(self.files, "file"));
        let (faults, warnings) = (count(self.faults(), "fault"), count(self.warnings(), "warning"));
        let unread = match self.unreadable.len() {
            0 => String::new(),
            paths => format!("; {} could not be read", count(paths, "path")),
        };
        format!("Checked {objects} in {files} and skipped {}: {faults}, {warnings}{unread}\n", self.skipped)
    }
}

/// A user's text with nothing that a terminal would act on, or that would reorder or break a line.
fn printable(text: &str) -> String {
    let replace = |character: char| match character {
        '\t' => ' ',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(replace).collect()
}
