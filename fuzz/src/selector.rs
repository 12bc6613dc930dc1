//! A selector means the same as text and as an object, and a comma means "and".

use hyperfed_apis::{
    names::Syntax,
    selector::{Labels, Selector},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

pub(crate) fn check(text: &str) {
    if let Ok(object) = serde_json::from_str::<LabelSelector>(text)
        && let Ok(ours) = Selector::try_from(&object)
    {
        let printed = kube::core::Selector::try_from(object).unwrap().to_string();
        assert_eq!(printed.parse(), Ok(ours), "{printed}");
    }

    let Ok(selector) = text.parse::<Selector>() else { return };
    assert!(selector.keys().all(|key| Syntax::LabelKey.accepts(key)));
    if text.trim().is_empty() {
        return;
    }
    assert_eq!(text.replace(',', " , ").parse().as_ref(), Ok(&selector));
    let narrowed: Selector = format!("{text},!extra").parse().unwrap();
    for value in text.split(|c| ",=() ".contains(c)).take(16) {
        let labels: Labels = selector.keys().map(|key| (key.to_owned(), value.to_owned())).collect();
        assert_eq!(narrowed.matches(&labels), selector.matches(&labels) && !labels.contains_key("extra"));
    }
}
