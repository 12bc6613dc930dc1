//! One file on its way through a check.

use hyperfed_validation::{
    Reason, Settings,
    rules::{FieldPath, TEMPLATE},
};
use rayon::prelude::*;

use crate::{
    admit::Checked,
    diagnostic::{Class, Diagnostic, Severity},
    guarded,
    input::{
        documents::{self, Document},
        node::Span,
        objects::{self, Content, Object},
        sources::Source,
    },
    place::{Cursor, Place},
    template,
};

pub(crate) struct File<'a> {
    pub(crate) source: &'a Source,
    parts: Vec<Part<'a>>,
}

/// A document, and what it holds.
struct Part<'a> {
    document: Document<'a>,
    content: Content,
}

impl<'a> File<'a> {
    pub(crate) fn parse(source: &'a Source, namespace: &str) -> Self {
        let part = |document| Part { content: objects::read(&document, namespace), document };
        Self { source, parts: documents::split(&source.text).into_par_iter().map(part).collect() }
    }

    /// The methods that take `results` expect an entry for each of these.
    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.parts.iter().flat_map(|part| &part.content.objects)
    }

    /// Forgets the syntax errors of a file that names no guarded kind and may be unrelated. Returns whether it did.
    pub(crate) fn skip_if_unrelated(&mut self, results: &[Checked]) -> bool {
        let is_skipped = self.source.may_be_unrelated
            && self.parts.iter().any(|part| part.content.flaw.is_some())
            && !results.iter().any(|result| result.has_rules)
            && !self.parts.iter().any(|part| guarded::is_named_in(part.document.text));
        if is_skipped {
            self.forget_flaws();
        }
        is_skipped
    }

    /// If the file is a template, leaves it one finding that says so.
    pub(crate) fn reduce_if_template(&mut self, results: &mut [Checked], settings: &Settings) {
        let in_syntax = self.parts.iter().enumerate().find_map(|(index, part)| {
            Some((index, template::behind_flaw(part.document.text, part.content.flaw.as_ref()?)?))
        });
        if let Some((index, flaw)) = in_syntax {
            self.forget_flaws();
            results.fill_with(Checked::default);
            if let Some(part) = self.parts.get_mut(index) {
                part.content.flaw = Some(flaw);
            }
            return;
        }

        let in_value = self.objects().zip(&*results).enumerate().find_map(|(index, (object, result))| {
            let is_ours = result.has_rules || !result.diagnostics.is_empty();
            let (field, message) = is_ours.then(|| template::behind_findings(object, &result.diagnostics))??;
            let diagnostic = Severity::of(settings.levels.of(TEMPLATE, &object.allowed_rules)).map(|severity| {
                let diagnostic = Diagnostic::new(TEMPLATE, severity, Class::Cause(Reason::Invalid), message);
                Diagnostic { object: Some(object.identity.clone()), field: Some(field), ..diagnostic }
            });
            Some((index, diagnostic))
        });
        if let Some((index, diagnostic)) = in_value {
            self.forget_flaws();
            results.fill_with(Checked::default);
            if let Some(result) = results.get_mut(index) {
                result.diagnostics.extend(diagnostic);
            }
        }
    }

    /// The diagnostics of the file's text and of its objects, in the order of their places.
    pub(crate) fn place(&self, results: Vec<Checked>, settings: &Settings) -> Vec<(Place, Diagnostic)> {
        let mut results = results.into_iter();
        let by_part = self.parts.iter().map(|part| Vec::from_iter(results.by_ref().take(part.content.objects.len())));
        let located: Vec<_> = (&self.parts, Vec::from_iter(by_part))
            .into_par_iter()
            .map(|(part, results)| part.locate(results, settings))
            .collect();

        let (mut cursor, mut placed) = (Cursor::new(self.source), Vec::new());
        for (part, found) in self.parts.iter().zip(located) {
            placed.extend(found.into_iter().map(|(span, each)| (cursor.place(part.document.offset, span), each)));
        }
        placed
    }

    fn forget_flaws(&mut self) {
        self.parts.iter_mut().for_each(|part| part.content.flaw = None);
    }
}

impl Part<'_> {
    /// Only a document that has diagnostics is parsed again, to find their spans.
    fn locate(&self, results: Vec<Checked>, settings: &Settings) -> Vec<(Span, Diagnostic)> {
        let mut located = Vec::new();
        if results.iter().any(|result| !result.diagnostics.is_empty()) {
            let kind = FieldPath::new("kind");
            for (mut node, result) in objects::nodes(&self.document).0.into_iter().zip(results) {
                objects::generate_name(&mut node);
                for diagnostic in result.diagnostics {
                    let field = diagnostic.shown_at.as_ref().or(diagnostic.field.as_ref()).unwrap_or(&kind);
                    located.push((node.locate(&field.0), diagnostic));
                }
            }
        }
        if let Some(flaw) = &self.content.flaw
            && let Some(severity) = Severity::of(settings.levels.of(flaw.rule, ""))
        {
            located.push((flaw.span, Diagnostic::new(flaw.rule, severity, Class::Syntax, flaw.message.clone())));
        }
        located.sort_by_key(|(span, _)| span.start);
        located
    }
}
