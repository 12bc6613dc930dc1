//! Reading the documents of a file that the user names.

use std::{fs, io, path::Path};

use anyhow::{Context, anyhow};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// `-` is standard input. A `List` stands for its items.
pub(super) fn documents<T: DeserializeOwned>(path: &Path) -> anyhow::Result<Vec<T>> {
    let text = if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    // As kubectl reads a file mode such as 0644.
    let options = serde_saphyr::options! { legacy_octal_numbers: true };
    let documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options(&text, options).map_err(|error| {
        // The rest quotes lines of the file, which may hold a Secret.
        anyhow!("{} is not YAML: {}", path.display(), error.to_string().lines().next().unwrap_or_default())
    })?;
    let objects = documents.into_iter().flat_map(|mut document| {
        let is_list = document.get("kind").is_some_and(|kind| kind == "List");
        match document.get_mut("items") {
            Some(Value::Array(items)) if is_list => std::mem::take(items),
            _ => vec![document],
        }
    });
    let parse = |(object, number)| {
        serde_json::from_value(object).with_context(|| format!("object {number} of {}", path.display()))
    };
    objects.zip(1_u64..).map(parse).collect()
}
