//! A blocking JSON client, for API servers and for the webhook itself.

use std::{path::Path, pin::pin, sync::LazyLock};

use futures::{AsyncBufReadExt, StreamExt};
use kube::{
    client::Body,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api(kube::Client);

#[derive(Debug)]
pub struct Reply {
    /// 0 if there was no answer.
    pub code: u16,
    /// A string if the body is not JSON.
    pub body: Value,
    pub warnings: Vec<String>,
}

impl Api {
    pub fn from_kubeconfig(path: &Path) -> Self {
        let (file, options) = (Kubeconfig::read_from(path).unwrap(), KubeConfigOptions::default());
        Self::new(RUNTIME.block_on(kube::Config::from_custom_kubeconfig(file, &options)).unwrap())
    }

    /// For a server on loopback, whatever its certificate.
    pub fn unverified(url: &str) -> Self {
        let mut config = kube::Config::new(url.parse().unwrap());
        config.accept_invalid_certs = true;
        Self::new(config)
    }

    fn new(mut config: kube::Config) -> Self {
        let _inside = RUNTIME.enter();
        (config.default_retry, config.proxy_url) = (false, None);
        Self(config.try_into().unwrap())
    }

    pub fn send(&self, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        self.send_as(media_type, method, path, body)
    }

    pub fn send_as(&self, media_type: &str, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        let request = http::Request::builder().method(method).uri(path).header("content-type", media_type);
        let exchange = async {
            let (head, body) = self.0.send(request.body(Body::from(body.into())).unwrap()).await?.into_parts();
            let body = body.collect_bytes().await?;
            let warnings = head.headers.get_all("warning").into_iter();
            kube::Result::<_>::Ok(Reply {
                code: head.status.as_u16(),
                body: serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into()),
                warnings: warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into()).collect(),
            })
        };
        let unanswered = |error: kube::Error| Reply { code: 0, body: error.to_string().into(), warnings: Vec::new() };
        RUNTIME.block_on(exchange).unwrap_or_else(unanswered)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    /// Shows `see` each change after `version`, for as long as it answers true.
    pub fn watch(&self, collection: &str, version: &str, mut see: impl FnMut(&Value) -> bool) {
        let mut version = version.to_owned();
        RUNTIME.block_on(async {
            // A server hangs up on a watcher that falls behind.
            loop {
                let request = http::Request::get(format!("{collection}?watch=1&resourceVersion={version}"));
                let mut lines = pin!(self.0.request_stream(request.body(Vec::new()).unwrap()).await.unwrap().lines());
                while let Some(Ok(line)) = lines.next().await {
                    let object = serde_json::from_str::<Value>(&line).unwrap()["object"].take();
                    version = object["metadata"]["resourceVersion"].as_str().expect(&line).to_owned();
                    if !see(&object) {
                        return;
                    }
                }
            }
        });
    }

    /// Reads the stored version of an object.
    pub fn reread(&self, object: &Value) -> Reply {
        self.get(&path_of(object))
    }

    pub fn create(&self, object: &Value) -> Reply {
        self.send("POST", &collection_of(object), object.to_string())
    }

    /// Goes through admission, and stores nothing.
    pub fn try_create(&self, object: &Value) -> Reply {
        self.send("POST", &format!("{}?dryRun=All", collection_of(object)), object.to_string())
    }

    pub fn patch(&self, object: &Value, patch: &Value) -> Reply {
        self.send("PATCH", &path_of(object), patch.to_string())
    }

    pub fn patch_status(&self, object: &Value, patch: &Value) -> Reply {
        self.send("PATCH", &format!("{}/status", path_of(object)), patch.to_string())
    }

    pub fn delete(&self, object: &Value) -> Reply {
        self.send("DELETE", &path_of(object), "")
    }
}

pub fn collection_of(object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let namespace = object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
    let singular = object["kind"].as_str().unwrap().to_lowercase();
    let plural = match singular.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if singular.ends_with('s') => format!("{singular}es"),
        None => format!("{singular}s"),
    };
    format!("/{root}/{api_version}{}/{plural}", namespace.unwrap_or_default())
}

pub fn path_of(object: &Value) -> String {
    format!("{}/{}", collection_of(object), object["metadata"]["name"].as_str().unwrap())
}

impl Reply {
    pub fn result(self) -> Result<Value, Self> {
        if (200..300).contains(&self.code) { Ok(self.body) } else { Err(self) }
    }

    /// The body of a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        self.result().unwrap_or_else(|reply| panic!("expected a success: {reply:#?}"))
    }

    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or_default()
    }

    /// The fields for which hyperfed refused the request; `None` after any other outcome, the schema's refusal too.
    pub fn refused_fields(&self) -> Option<Vec<&str>> {
        let causes = self.body["details"]["causes"].as_array()?;
        let by_hyperfed = self.code == 422 && self.message().contains(".hyperfed\" denied the request");
        by_hyperfed.then(|| causes.iter().filter_map(|cause| cause["field"].as_str()).collect())
    }

    #[track_caller]
    pub fn assert_refused_for(&self, field: &str) {
        assert_eq!(self.refused_fields(), Some(vec![field]), "{self:#?}");
    }

    #[track_caller]
    pub fn assert_fails_with(&self, text: &str) {
        assert!(self.code >= 400 && self.message().contains(text), "expected {text:?}: {self:#?}");
    }
}
