//! `hyperfed check`: the webhook's verdict on manifest files, with no cluster.
//!
//! ```text
//! paths ─▶ sources ─▶ documents ─▶ objects ─▶ look-ups ─▶ remarks ─▶ findings ─▶ report
//! ```
//!
//! Every object is read before any is judged, since any may be another's look-up. Only its JSON is kept meanwhile: a
//! document that has findings is parsed again for their places.

mod documents;
mod finding;
mod judge;
mod lookups;
mod node;
mod objects;
mod parallel;
mod place;
mod report;
mod scalar;
mod sources;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::PathBuf;

use documents::Document;
use finding::{Finding, Remark};
use hyperfed_validation::Settings;
use lookups::Lookups;
use objects::Object;
use place::Cursor;
pub use report::Report;
use sources::Source;

/// Checks files, folders and `-`, which is standard input. An object that names no namespace is in `namespace`.
pub fn run(paths: &[PathBuf], namespace: &str, settings: &Settings) -> Report {
    let (sources, unreadable) = sources::read(paths);
    Report { unreadable, ..check(&sources, namespace, settings) }
}

fn check(sources: &[Source], namespace: &str, settings: &Settings) -> Report {
    let split = parallel::map(sources, |source| documents::split(&source.text));
    let documents = Vec::from_iter(split.iter().flatten());
    let contents = parallel::map(&documents, |document| objects::read(document, namespace));

    let objects = Vec::from_iter(contents.iter().flat_map(|content| &content.objects));
    let lookups = Lookups::among(&objects);
    let mut outcomes = parallel::map(&objects, |object| judge::judge(object, settings, &lookups));
    judge::name_each_missing_queue_once(&mut outcomes);
    let checked = outcomes.iter().filter(|outcome| outcome.checked).count();

    let mut remarks = outcomes.into_iter().map(|outcome| outcome.remarks);
    let remarked =
        Vec::from_iter(documents.iter().zip(&contents).map(|(document, content)| {
            (document, content, Vec::from_iter(content.objects.iter().zip(remarks.by_ref())))
        }));
    let mut located = parallel::map(&remarked, |(document, content, remarks)| {
        let mut found = locate(document, remarks);
        found.extend(content.flaws.iter().cloned());
        found.sort_by_key(|finding| finding.span.start);
        found
    })
    .into_iter();

    let mut findings = Vec::new();
    for (source, documents) in sources.iter().zip(&split) {
        let mut cursor = Cursor::new(source);
        for (document, found) in documents.iter().zip(located.by_ref()) {
            findings.extend(found.into_iter().map(|finding| (cursor.place(document.offset, finding.span), finding)));
        }
    }
    Report { files: sources.len(), checked, skipped: objects.len() - checked, findings, unreadable: Vec::new() }
}

/// `remarks` has an entry for each of the document's objects.
fn locate(document: &Document, remarks: &[(&Object, Vec<Remark>)]) -> Vec<Finding> {
    if remarks.iter().all(|(_, remarks)| remarks.is_empty()) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (node, (object, remarks)) in objects::nodes(document).0.iter().zip(remarks) {
        findings.extend(remarks.iter().map(|remark| Finding {
            span: node.locate(remark.shown_at.as_deref().or(remark.field.as_deref()).unwrap_or("kind")),
            object: Some(object.identity.clone()),
            remark: remark.clone(),
        }));
    }
    findings
}
