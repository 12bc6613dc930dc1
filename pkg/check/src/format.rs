//! The formats of a report. Each has a file.

mod github;
mod json;
pub(crate) mod printable;
mod sarif;
mod text;

use crate::report::Report;

/// How a report is written.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// For people: each finding with its source line, then a summary.
    Text,
    /// One object, with the findings and a summary.
    Json,
    /// A SARIF 2.1.0 log with one run.
    Sarif,
    /// An annotation of GitHub Actions for each finding, then a summary.
    Github,
}

impl Format {
    /// The whole report.
    pub fn render(self, report: &Report) -> String {
        match self {
            Self::Text => text::render(report),
            Self::Json => json::render(report),
            Self::Sarif => sarif::render(report),
            Self::Github => github::render(report),
        }
    }
}
