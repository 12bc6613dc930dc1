//! JSON Patches that are built field by field, so that nothing else in an object is touched.

use serde::Serialize;
use serde_json::{Map, Value};

/// Changes to an object. It serialises as an RFC 6902 JSON Patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Patch {
    steps: Vec<Step>,
    #[serde(skip)]
    created: Vec<String>,
}

/// On an object's key, `add` also replaces, so no other operation is needed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Step {
    Add { path: String, value: Value },
}

impl Patch {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Every step adds a key to an object that is there.
    pub(crate) fn apply(self, object: &mut Value) {
        for Step::Add { path, value } in self.steps {
            let (parent, key) = path.rsplit_once('/').unwrap_or_default();
            let parent = object.pointer_mut(parent).and_then(Value::as_object_mut);
            parent.map(|parent| parent.insert(key.replace("~1", "/").replace("~0", "~"), value));
        }
    }

    /// Sets the field at `path`, of whose leading keys `existing` are in the object. The other parents are created:
    /// an API server fails the whole request over a missing one.
    pub(crate) fn set(&mut self, path: &[&str], existing: usize, value: impl Into<Value>) {
        let mut pointer = String::new();
        for (depth, key) in (1..).zip(path) {
            pointer.push('/');
            pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
            if depth > existing && depth < path.len() && !self.created.contains(&pointer) {
                self.created.push(pointer.clone());
                self.steps.push(Step::Add { path: pointer.clone(), value: Map::new().into() });
            }
        }
        self.steps.push(Step::Add { path: pointer, value: value.into() });
    }
}
