//! How fast the controller manager propagates, beside a client that makes only the necessary writes.
//!
//! `scripts/bench --federation` runs it, with the binary to measure in `HYPERFED`. `scripts/soak growth` also sets
//! `HYPERFED_OBJECTS`, and then only the controller's own cost is measured.

#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, reason = "test code")]

use std::{
    collections::HashSet,
    env, fs,
    process::Command,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use hyperfed_e2e::{
    api::{Api, collection_of},
    becomes,
    fixtures::merged,
    plane::Plane,
    process::{Running, finish},
    usage::Usage,
};
use serde_json::{Value, json};

const CLIENTS: usize = 32;
const LIMIT_ROUNDS: usize = 3;
const MEMBERS: [&str; 2] = ["one", "two"];

static GROWTH: LazyLock<Option<usize>> = LazyLock::new(|| {
    let count = |text: String| text.parse().ok().filter(|count| *count > 0).expect("HYPERFED_OBJECTS is a count");
    env::var("HYPERFED_OBJECTS").ok().map(count)
});
static OBJECTS: LazyLock<usize> = LazyLock::new(|| GROWTH.unwrap_or(500));

fn for_each_object(action: impl Fn(String) + Sync) {
    let next = AtomicUsize::new(0);
    let names =
        || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < *OBJECTS);
    thread::scope(|scope| {
        (0..CLIENTS).for_each(|_| _ = scope.spawn(|| names().for_each(|index| action(format!("item-{index}")))))
    });
}

fn federated(kind: &str, namespace: &str, name: &str, template: &Value) -> Value {
    let (metadata, spec) = (
        json!({"namespace": namespace, "name": name}),
        json!({"placement": {"clusterSelector": {}}, "template": template}),
    );
    json!({"apiVersion": "types.kubefed.io/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// A namespace everywhere, with its FederatedConfigMaps on the hub. Gives their collection's path.
fn prepare(apis: [&Api; 3], namespace: &str, content: &Value) -> String {
    let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
    apis.iter().for_each(|api| _ = api.create(&object).ok());
    apis[0].create(&federated("FederatedNamespace", namespace, namespace, &json!({}))).ok();
    for_each_object(|name| _ = apis[0].create(&federated("FederatedConfigMap", namespace, &name, content)).ok());
    collection_of(&federated("FederatedConfigMap", namespace, "", content))
}

/// From the first finalizer to the last status. A watch, since polling would load the hub.
fn time_on_hub(hub: &Api, collection: &str, start: impl FnOnce() + Send) -> Duration {
    let (mut first, mut done) = (None, HashSet::new());
    let version = hub.get(&format!("{collection}?limit=1")).ok()["metadata"]["resourceVersion"].take();
    thread::scope(|scope| {
        scope.spawn(start);
        hub.watch(collection, version.as_str().unwrap(), |object| {
            first.get_or_insert_with(Instant::now);
            if object["status"]["conditions"][0]["status"] == "True" {
                done.insert(object["metadata"]["name"].to_string());
            }
            done.len() < *OBJECTS
        });
        first.unwrap().elapsed()
    })
}

fn main() {
    let binary = env::var("HYPERFED").expect("run this through scripts/bench --federation");
    let planes = [(); 3].map(|()| Plane::start());
    let (apis, hub) = (planes.each_ref().map(|plane| &plane.api), &planes[0]);
    for what in ["crds", "types"] {
        hub.install_crds(&finish(Command::new(&binary).args(["manifests", what])).success());
    }
    let kubeconfig = hub.folder().join("all.kubeconfig");
    let contexts = ["hub", MEMBERS[0], MEMBERS[1]].into_iter().zip(&planes).map(|(name, plane)| plane.as_context(name));
    fs::write(&kubeconfig, json!(contexts.reduce(|all, one| all.merge(one).unwrap()).unwrap()).to_string()).unwrap();
    let role = |words: &str| {
        let mut command = Command::new(&binary);
        command.args(words.split(' ')).arg("--kubefed-namespace=default").arg("--kubeconfig").arg(&kubeconfig);
        command
    };
    MEMBERS.iter().for_each(|name| _ = finish(&mut role(&format!("kubefedctl join {name}"))).success());

    let content = json!({"data": {"settings": "#".repeat(200)}});
    let (collection, mut controller) = (prepare(apis, "controlled", &content), None);
    let mut command =
        role("controller-manager --healthz-addr=0 --metrics-addr=0 --default-types=namespaces,configmaps");
    let controlled = time_on_hub(apis[0], &collection, || controller = Some(Running::start(&mut command)));
    let controller = controller.unwrap();
    let usage = Usage::of(controller.id());
    becomes(*OBJECTS, || {
        apis[2].get("/api/v1/namespaces/controlled/configmaps?labelSelector=kubefed.io/managed").ok()["items"]
            .as_array()
            .unwrap()
            .len()
    });
    drop(controller);
    let cost = format!("{:.2} CPU seconds, peak {:.1} MiB", usage.cpu.as_secs_f64(), usage.peak_mib);
    if GROWTH.is_some() {
        return println!("{} objects in {:.1} s: {cost}", *OBJECTS, controlled.as_secs_f64());
    }

    let direct = (0..LIMIT_ROUNDS).map(|round| {
        let namespace = format!("direct-{round}");
        let write = |name: String| {
            let object = federated("FederatedConfigMap", &namespace, &name, &content);
            apis[0].patch(&object, &json!({"metadata": {"finalizers": ["kubefed.io/sync-controller"]}})).ok();
            let copy = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name, "labels": {"kubefed.io/managed": "true"}}});
            apis[1..].iter().for_each(|member| _ = member.create(&merged(&content, &copy)).ok());
            let status = json!({"conditions": [{"type": "Propagation", "status": "True"}], "clusters": MEMBERS.map(|name| json!({"name": name}))});
            apis[0].patch_status(&object, &json!({"status": status})).ok();
        };
        time_on_hub(apis[0], &prepare(apis, &namespace, &content), || for_each_object(write))
    });
    let limit = direct.min().unwrap();
    let rate = |time: Duration| *OBJECTS as f64 / time.as_secs_f64();
    println!("limit     {:.0} objects a second", rate(limit));
    println!(
        "hyperfed  {:.0} objects a second, {:.2} of the limit, {cost}",
        rate(controlled),
        limit.div_duration_f64(controlled)
    );
}
