//! No refusal of a URL shows a credential, and an accepted one leads the controller's client where the rules think.

use http::Uri;
use hyperfed_validation::{KINDS, Refusal};

use crate::hub::{good, pick, validate};

const SECRET: &str = "hunter2";
const URL_FIELDS: [(&str, &str); 4] = [
    ("KubeFedCluster", "apiEndpoint"),
    ("KubeFedCluster", "proxyURL"),
    ("Cluster", "apiEndpoint"),
    ("Cluster", "proxyURL"),
];

fn refusal(kind: &str, field: &str, url: &str) -> Option<Refusal> {
    let mut cluster = good(kind);
    cluster["spec"][field] = url.into();
    validate(pick(KINDS, kind, |each| each.kind), kind, &cluster).refusal
}

pub(crate) fn check(text: &str) {
    for (field, schemes) in [("apiEndpoint", &["http", "https"][..]), ("proxyURL", &["http", "https", "socks5"])] {
        if refusal("FederatedCluster", field, text).is_none()
            && let Ok(uri) = text.parse::<Uri>()
            && let Some(scheme) = uri.scheme_str()
        {
            assert!(schemes.contains(&&*scheme.to_ascii_lowercase()), "{field}: {uri:?}");
            assert!(field == "proxyURL" || uri.port_u16() != Some(0), "{uri:?}");
        }
    }
    if text.contains(SECRET) {
        return;
    }
    let (head, tail) = text.split_once('@').unwrap_or((text, "host"));
    for url in [format!("{head}:{SECRET}@{tail}"), format!("ftp://me:{SECRET}{text}@host"), format!("{text}?{SECRET}")]
    {
        for (kind, field) in URL_FIELDS {
            let said = format!("{:?}", refusal(kind, field, &url));
            assert!(!said.contains(SECRET), "{url}: {said}");
        }
    }
}
