//! A stand-in for a node, for control planes that have none.
//!
//! It runs each Pod of one namespace as a local process: the container's own command and arguments, with a token of
//! its ServiceAccount and its mounted Secrets. It reports the Pods' status, and forwards each Service to those that
//! are ready. There is no isolation, so each Pod gets a loopback address and a folder of its own, and its arguments are
//! pointed at them.

mod pod;
pub(crate) mod service;

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use k8s_openapi::api::core::v1::{Pod, Service};
use pod::LocalPod;
use serde::de::DeserializeOwned;
use service::Forwarder;

use crate::plane::Plane;

const SYNC_PERIOD: Duration = Duration::from_millis(200);

/// What a test can learn of the node.
#[derive(Default)]
pub struct Report {
    troubles: Mutex<Vec<String>>,
    processes: AtomicUsize,
}

impl Report {
    fn note(&self, trouble: String) {
        let mut all = self.troubles.lock().unwrap();
        if !all.contains(&trouble) {
            eprintln!("node: {trouble}");
            all.push(trouble);
        }
    }

    /// What a kubelet would have warned of: a volume that was missing, or a container that failed.
    pub fn troubles(&self) -> Vec<String> {
        self.troubles.lock().unwrap().clone()
    }

    /// How many containers run, those of deleted Pods too.
    pub fn processes(&self) -> usize {
        self.processes.load(Ordering::Relaxed)
    }
}

/// Runs the namespace's Pods for as long as `test` does.
pub fn with_node(plane: &Plane, namespace: &str, test: impl FnOnce(&Report)) {
    struct StopOnDrop<'a>(&'a AtomicBool);

    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let (stop, report) = (AtomicBool::new(false), Report::default());
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut node =
                Node { plane, namespace, pods: BTreeMap::new(), leaving: Vec::new(), ports: BTreeMap::new() };
            while !stop.load(Ordering::Relaxed) {
                node.sync(&report);
                thread::sleep(SYNC_PERIOD);
            }
        });
        let _stop = StopOnDrop(&stop);
        test(&report);
    });
}

struct Node<'a> {
    plane: &'a Plane,
    namespace: &'a str,
    /// By UID.
    pods: BTreeMap<String, LocalPod>,
    leaving: Vec<LocalPod>,
    /// By the Service's address and port.
    ports: BTreeMap<String, Forwarder>,
}

impl Node<'_> {
    fn list<T: DeserializeOwned>(&self, resource: &str) -> Vec<T> {
        let mut list = self.plane.api.get(&format!("/api/v1/namespaces/{}/{resource}", self.namespace)).ok();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    fn sync(&mut self, report: &Report) {
        let mut current = BTreeMap::new();
        for pod in self.list::<Pod>("pods").into_iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            let uid = pod.metadata.uid.clone().unwrap();
            let mut local = self.pods.remove(&uid).unwrap_or_else(|| LocalPod::new(pod));
            local.sync(self.plane, report);
            current.insert(uid, local);
        }
        // As on a real node, the signal does not wait for the Pod to leave its Services.
        for gone in std::mem::replace(&mut self.pods, current).into_values() {
            gone.terminate();
            self.leaving.push(gone);
        }
        self.leaving.retain_mut(LocalPod::is_running);
        let running = self.pods.values_mut().map(LocalPod::is_running).filter(|&is| is).count();
        report.processes.store(running + self.leaving.len(), Ordering::Relaxed);

        for spec in self.list::<Service>("services").into_iter().filter_map(|service| service.spec) {
            let (selector, ip) = (spec.selector.unwrap_or_default(), spec.cluster_ip.unwrap_or_default());
            for port in spec.ports.into_iter().flatten() {
                let backends = self.pods.values().filter_map(|pod| pod.endpoint(&selector, port.target_port.as_ref()?));
                let address = format!("{ip}:{}", port.port);
                self.ports.entry(address.clone()).or_insert_with(|| Forwarder::start(&address)).set(backends.collect());
            }
        }
    }
}
