//! Cutting a file into documents before it is parsed, as kubectl does. So an error spoils one document, and each can
//! go to another core.

use serde::de::IgnoredAny;

const SEPARATOR: &str = "---";

pub(super) struct Document<'a> {
    /// Where `text` starts in its file.
    pub(super) offset: usize,
    pub(super) text: &'a str,
    /// Why kubectl would stop at `text`, which is then no document.
    pub(super) obstacle: Option<&'static str>,
}

pub(super) fn split(file: &str) -> Vec<Document<'_>> {
    let mut documents = Vec::new();
    let mut cut = |start, end, obstacle| {
        let text = file.get(start..end).unwrap_or_default();
        documents.extend((!text.is_empty()).then_some(Document { offset: start, text, obstacle }));
    };

    let mut start = 0;
    if file.trim_start().starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(file).into_iter::<IgnoredAny>();
        while let Some(Ok(_)) = values.next() {
            let rest = file.get(values.byte_offset()..).unwrap_or_default();
            if !rest.trim_start().starts_with('{') {
                // The last object goes with whatever follows, which may be YAML.
                break;
            }
            let next = file.len() - rest.trim_start().len();
            cut(start, values.byte_offset(), None);
            start = next;
        }
    }

    let mut end = start;
    for line in file.get(start..).unwrap_or_default().split_inclusive('\n') {
        let next = end + line.len();
        if let Some(rest) = line.strip_prefix(SEPARATOR) {
            cut(start, end, None);
            if !matches!(rest.trim_start().chars().next(), None | Some('#')) {
                cut(end, next, Some("only a comment may follow --- on its line"));
            }
            start = next;
        }
        end = next;
    }
    cut(start, end, None);
    documents
}
