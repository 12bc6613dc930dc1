//! The chart on a real API server, with a stand-in node to run its Pods.

use std::{fs, path::PathBuf, process::Command, sync::Arc, thread};

use hyperfed_e2e::{
    becomes, eventually,
    fixtures::{broken, fixture, good},
    node::{Report, with_node},
    plane::Plane,
    process::finish,
    repository,
};
use serde_json::{Value, json};

use super::{FULL_NAME, NAMESPACE, RELEASE, helm, template};

/// A port that the stand-in can open without being root.
pub(super) const UNPRIVILEGED: &str = "--set=webhook.servicePort=9443";
const CLIENTS: usize = 4;
const CONFIGURATIONS: &str = "validatingwebhookconfigurations,mutatingwebhookconfigurations";

pub(super) struct Cluster<'a> {
    pub(super) plane: &'a Plane,
    pub(super) report: &'a Report,
}

/// A cluster of the test's own, since the chart installs CRDs and guards every namespace.
pub(super) fn on_a_new_cluster(test: impl FnOnce(&Cluster)) {
    let plane = Plane::start();
    plane.install_stand_in_crds("jobs");
    plane.install_stand_in_crds("kueue");
    let metadata = json!({"name": NAMESPACE, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}});
    plane.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).ok();
    with_node(&plane, NAMESPACE, |report| test(&Cluster { plane: &plane, report }));
}

impl Cluster<'_> {
    #[track_caller]
    pub(super) fn run(&self, mut command: Command) -> String {
        let cache = self.plane.folder().join("cache");
        finish(command.env("KUBECONFIG", &self.plane.kubeconfig).env("KUBECACHEDIR", cache)).success()
    }

    #[track_caller]
    pub(super) fn helm(&self, arguments: &str) -> String {
        self.run(helm(&format!("{arguments} --wait --timeout=2m")))
    }

    #[track_caller]
    pub(super) fn kubectl(&self, arguments: &str) -> String {
        let mut command = Command::new("kubectl");
        command.args(["--namespace", NAMESPACE]).args(arguments.split_whitespace());
        self.run(command)
    }

    fn certificate(&self) -> Value {
        self.plane.api.get(&format!("/api/v1/namespaces/{NAMESPACE}/secrets/{FULL_NAME}-tls")).ok()["data"].take()
    }

    fn refuses(&self, kind: &str) -> Result<(), String> {
        let reply = self.plane.api.try_create(&broken(kind, "default"));
        if reply.refused_fields() == Some(vec![&fixture(kind).field]) { Ok(()) } else { Err(format!("{reply:?}")) }
    }

    /// Both webhooks are called, and the queues can be read.
    fn admits(&self) -> Result<(), String> {
        let reply = self.plane.api.try_create(&good("MPIJob", "default"));
        let passed = reply.body["spec"]["runPolicy"]["suspend"] == true && !reply.warnings.is_empty();
        if passed { Ok(()) } else { Err(format!("{reply:?}")) }
    }

    /// Sends jobs from several clients for as long as `change` takes, and until only the two current Pods are left.
    fn assert_no_admission_fails_during(&self, change: impl FnOnce() + Send) {
        let results: Vec<_> = thread::scope(|scope| {
            let change = Arc::new(scope.spawn(|| {
                change();
                becomes(2, || self.report.processes());
            }));
            // At once, so that the API server has calls in flight and idle connections at each replica that stops.
            let clients = [(); CLIENTS].map(|()| {
                let change = change.clone();
                let calls = std::iter::repeat_with(|| self.admits()).take_while(move |_| !change.is_finished());
                scope.spawn(|| Vec::from_iter(calls))
            });
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
        });
        let failures = Vec::from_iter(results.iter().filter_map(|result| result.as_ref().err()));
        assert!(failures.is_empty() && results.len() > 20, "of {} calls: {failures:#?}", results.len());
    }
}

/// A copy of the chart with another column in its CRDs.
fn older_chart(plane: &Plane) -> PathBuf {
    let chart = plane.folder().join("older-chart");
    finish(Command::new("cp").arg("-R").arg(repository("charts/hyperfed")).arg(&chart)).success();
    let crds = chart.join("generated/crds.yaml");
    fs::write(&crds, fs::read_to_string(&crds).unwrap().replace("Kubernetes-Version", "Older")).unwrap();
    chart
}

fn live_a_whole_life(issuer: &str, other_issuer: &str) {
    on_a_new_cluster(|cluster| {
        let values = format!("{UNPRIVILEGED} --set=certificates.csr.approve=true,certificates.issuer={issuer}");
        let notes = cluster.helm(&format!("install {RELEASE} {} {values}", older_chart(cluster.plane).display()));
        assert!(notes.contains("webhook.frameworks must match"), "{notes}");
        assert_eq!((cluster.refuses("PyTorchJob"), cluster.admits()), (Ok(()), Ok(())), "at the first try");
        let (certificate, stored) =
            (cluster.certificate(), cluster.plane.api.create(&good("KubeFedCluster", "default")).ok());

        let running = || cluster.kubectl("get pods --field-selector=status.phase=Running -o name");
        let before = running();
        cluster.assert_no_admission_fails_during(|| {
            cluster.helm(&format!("upgrade CHART {values} --set=image.tag=next,webhook.kinds.tfjob=false"));
        });
        assert!(running().lines().all(|pod| !before.contains(pod)), "both replicas are new");
        assert_eq!(cluster.certificate(), certificate);
        assert!(cluster.kubectl("get crd kubefedclusters.core.kubefed.io -o json").contains("Kubernetes-Version"));
        cluster.plane.api.try_create(&broken("TFJob", "default")).ok();

        cluster.assert_no_admission_fails_during(|| _ = cluster.helm(&format!("rollback {RELEASE}")));
        assert_eq!((cluster.refuses("TFJob"), cluster.certificate()), (Ok(()), certificate.clone()));

        cluster.helm(&format!("uninstall {RELEASE}"));
        let ours = format!("all,roles,rolebindings,clusterroles,clusterrolebindings,serviceaccounts,{CONFIGURATIONS}");
        becomes("", || cluster.kubectl(&format!("get {ours} --selector=app.kubernetes.io/name=hyperfed -o name")));
        cluster.plane.api.try_create(&broken("PyTorchJob", "default")).ok();

        cluster.helm(&format!("install CHART {values}"));
        assert_eq!((cluster.refuses("PyTorchJob"), cluster.certificate()), (Ok(()), certificate.clone()));
        assert_eq!(cluster.plane.api.reread(&stored).ok(), stored);

        cluster.assert_no_admission_fails_during(|| {
            cluster.helm(&format!("upgrade CHART {values},certificates.issuer={other_issuer}"));
        });
        assert_ne!(cluster.certificate()["tls.crt"], certificate["tls.crt"]);
        assert_eq!(cluster.report.troubles(), [""; 0]);
    });
}

#[test]
fn a_whole_life_with_the_self_signed_issuer() {
    live_a_whole_life("self-signed", "csr");
}

#[test]
fn a_whole_life_with_the_csr_issuer() {
    live_a_whole_life("csr", "self-signed");
}

#[test]
fn it_works_through_kubectl_apply_and_the_cron_job_repairs() {
    on_a_new_cluster(|cluster| {
        let file = cluster.plane.folder().join("rendered.yaml");
        let apply = |flags: &str| {
            fs::write(&file, template(&format!("{UNPRIVILEGED} --set=networkPolicy.enabled=true {flags}")).success())
                .unwrap();
            cluster.kubectl(&format!("apply --filename={}", file.display()));
        };
        apply("--set=webhook.kinds.jaxjob=false");
        eventually("admission", || cluster.admits());
        // The Jobs' template changes, and a new webhook needs its caBundle.
        apply("--set=image.tag=next");
        eventually("the new kind", || cluster.refuses("JAXJob"));
        cluster.kubectl("wait jobs --all --for=condition=Complete");

        let wipe = r#"[{"op":"remove","path":"/webhooks/5/clientConfig/caBundle"}]"#;
        cluster.kubectl(&format!("patch {CONFIGURATIONS} {FULL_NAME} --type=json -p {wipe}"));
        becomes(true, || cluster.admits().is_err());
        cluster.kubectl(&format!("create job repair --from=cronjob/{FULL_NAME}-certs"));
        eventually("the repair", || cluster.admits());
        assert_eq!(
            Vec::from_iter(cluster.report.troubles().into_iter().filter(|trouble| trouble.contains("failed"))),
            [""; 0]
        );
    });
}
