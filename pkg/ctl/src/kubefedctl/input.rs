//! Reading the documents of a file that the user names.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// `-` is standard input. A `List` stands for its items.
pub(super) fn documents<T: DeserializeOwned>(path: &Path) -> anyhow::Result<Vec<T>> {
    let objects = hyperfed_check::read_objects(path).map_err(anyhow::Error::msg)?.into_iter();
    let parse = |(object, number)| {
        parse(object).with_context(|| format!("object {number} of {}", hyperfed_check::name_of(path)))
    };
    objects.zip(1_u64..).map(parse).collect()
}

fn parse<T: DeserializeOwned>(document: Value) -> anyhow::Result<T> {
    // A key or a token that is named by mistake reads as one YAML string, which serde's error would quote.
    ensure!(document.is_object(), "it is not a map");
    Ok(serde_json::from_value(document)?)
}

#[cfg(test)]
mod tests {
    use kube::api::DynamicObject;

    #[test]
    fn a_file_of_plain_text_is_not_quoted() {
        assert_eq!(super::parse::<DynamicObject>("hunter2".into()).unwrap_err().to_string(), "it is not a map");
    }
}
