//! Findings as a compiler writes them.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::printable::printable;
use crate::{diagnostic::Diagnostic, place::Place, report::Report};

/// Wider than any excerpt, which is already cut to its limit.
const RENDERER: Renderer = Renderer::plain().term_width(1000);

pub(super) fn render(report: &Report) -> String {
    let mut text = String::new();
    for (Place { file, line, column, excerpt }, diagnostic) in &report.diagnostics {
        // One line in the style of gcc, which editors and CI systems can link to the file.
        let heading = format!("{file}:{line}:{column}: {}: {diagnostic}", diagnostic.severity.as_str());
        if may_hold_a_credential(diagnostic) {
            _ = writeln!(text, "{}\n", printable(&heading));
            continue;
        }
        let [before, marked, after] = excerpt.each_ref().map(|part| printable(part));
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source([before, marked, after].concat()).line_start(*line).annotation(mark);
        let excerpt = RENDERER.render(&[Group::with_level(Level::ERROR).element(snippet)]);
        _ = writeln!(text, "{}\n{excerpt}\n", printable(&heading));
    }
    for note in report.notes() {
        _ = writeln!(text, "{note}");
    }
    text + &report.summary()
}

/// A report often ends up in a CI log, so such a source line is not shown.
fn may_hold_a_credential(Diagnostic { object, field, .. }: &Diagnostic) -> bool {
    let is_url = |field: String| field.ends_with("proxyURL") || field.ends_with("apiEndpoint");
    object.as_ref().is_some_and(|object| object.kind.ends_with("Secret"))
        || field.as_ref().map(ToString::to_string).is_some_and(is_url)
}
