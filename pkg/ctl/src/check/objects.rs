//! The objects in a document, as an API server would have them.

use hyperfed_apis::names::group_and_version;
use serde::Serialize;

use super::{
    documents::Document,
    finding::{Finding, Severity},
    node::{Node, Shape, Span},
    yaml,
};

/// An API server cuts `generateName` to this length, and adds five random characters.
const MAX_GENERATED_PREFIX: usize = 58;
const GENERATED_SUFFIX: &str = "xxxxx";

pub(super) struct Content {
    pub(super) objects: Vec<Object>,
    pub(super) flaws: Option<Finding>,
}

pub(super) struct Object {
    pub(super) identity: Identity,
    pub(super) json: String,
}

/// A field is empty if the object lacks it, except that the namespace has a default.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Identity {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Identity {
    /// Whether `kind` could be the name of one.
    pub(super) fn has_kind(&self) -> bool {
        !self.kind.is_empty() && self.kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }

    pub(super) fn group(&self) -> &str {
        group_and_version(&self.api_version).0
    }
}

pub(super) fn read(document: &Document, default_namespace: &str) -> Content {
    let (nodes, flaws) = nodes(document);
    let object = |node: &Node| {
        let metadata = |key| node.get("metadata").map(|metadata| metadata.text(key)).filter(|text| !text.is_empty());
        let identity = Identity {
            api_version: node.text("apiVersion").to_owned(),
            kind: node.text("kind").to_owned(),
            namespace: metadata("namespace").unwrap_or(default_namespace).to_owned(),
            name: metadata("name").unwrap_or_default().to_owned(),
        };
        Object { identity, json: serde_json::to_string(node).unwrap_or_default() }
    };
    Content { objects: nodes.iter().map(object).collect(), flaws }
}

/// A node for each object, and what is wrong with the document's text.
pub(super) fn nodes<'a>(document: &Document<'a>) -> (Vec<Node<'a>>, Option<Finding>) {
    let broken = |span, message: &str| (Vec::new(), Some(Finding::syntax(Severity::Error, span, message.to_owned())));
    if let Some(obstacle) = document.obstacle {
        return broken(Span { start: 0, end: document.text.len() }, obstacle);
    }
    let (root, flaw) = yaml::parse(document.text);
    let mut objects = Vec::new();
    match root {
        None | Some(Node { shape: Shape::Literal(serde_json::Value::Null), .. }) => {}
        Some(Node { shape: Shape::List(items), span }) if items.iter().any(is_typed) => {
            return broken(span, "kubectl takes no bare list of objects: make them the items of a `kind: List`");
        }
        Some(root) => flatten(root, &mut objects),
    }
    (objects, flaw)
}

fn is_typed(node: &Node) -> bool {
    !node.text("apiVersion").is_empty() && !node.text("kind").is_empty()
}

fn flatten<'a>(mut node: Node<'a>, objects: &mut Vec<Node<'a>>) {
    let (Some(kind), Some(Node { shape: Shape::List(items), .. })) =
        (node.text("kind").strip_suffix("List"), node.get("items"))
    else {
        generate_name(&mut node);
        return objects.push(node);
    };
    for mut item in items.iter().cloned() {
        // An API server leaves the type out of the items of a list of one kind.
        if item.text("kind").is_empty() && item.text("apiVersion").is_empty() && !kind.is_empty() {
            for (key, text) in [("kind", kind), ("apiVersion", node.text("apiVersion"))] {
                item.set(key, Node { span: item.span, shape: Shape::Text(text.to_owned().into()) });
            }
        }
        flatten(item, objects);
    }
}

/// The name takes the place of `generateName`, so that is where its faults are shown.
fn generate_name(object: &mut Node) {
    let Some(metadata) = object.get("metadata") else { return };
    let prefix = metadata.text("generateName");
    if metadata.text("name").is_empty() && !prefix.is_empty() {
        let name = [prefix.split_at(prefix.floor_char_boundary(MAX_GENERATED_PREFIX)).0, GENERATED_SUFFIX].concat();
        let mut metadata = metadata.clone();
        metadata.set("name", Node { span: metadata.locate("generateName"), shape: Shape::Text(name.into()) });
        object.set("metadata", metadata);
    }
}
