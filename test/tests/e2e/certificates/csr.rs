//! Each way in which a signing request can end.

use hyperfed_e2e::{
    eventually,
    plane::Plane,
    process::{Running, finish},
};
use serde_json::json;

use super::{CSR, SECRET, Site};

const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

/// Starts a run, gives its request these conditions as an administrator would, and returns whether it succeeded.
fn decide(site: &Site, flags: &str, conditions: &[(&str, &str)]) -> (bool, String) {
    let mut run = Running::start(&mut site.bare_command(&format!("--issuer=csr {flags}")));
    let name = eventually("the request", || {
        let log = run.log();
        log.split_once("kubectl certificate approve ")
            .and_then(|(_, rest)| Some(rest.split_once('`')?.0.to_owned()))
            .ok_or(log.clone())
    });
    for (subresource, condition) in conditions {
        let mut request = site.api.get(&format!("{REQUESTS}/{name}")).ok();
        let mut all = request["status"]["conditions"].as_array().cloned().unwrap_or_default();
        all.push(json!({"type": condition, "status": "True", "reason": "ByTheTest"}));
        request["status"]["conditions"] = json!(all);
        site.api.send("PUT", &format!("{REQUESTS}/{name}/{subresource}"), request.to_string()).ok();
    }
    (run.wait().success(), run.log())
}

#[test]
fn each_failure_has_its_own_explanation_and_writes_nothing() {
    let site = Site::new(&["rbac-csr", "rbac"]);
    let approved = ("approval", "Approved");
    for (flags, conditions, explanation) in [
        ("", &[("approval", "Denied")][..], "was denied (ByTheTest)"),
        ("--signer-name=example.com/idle", &[approved, ("status", "Failed")], "example.com/idle failed it (ByTheTest)"),
        ("--timeout=4s", &[], "run again with --approve"),
        ("--timeout=6s --signer-name=example.com/idle", &[approved], "choose another with --signer-name"),
    ] {
        let (succeeded, log) = decide(&site, flags, conditions);
        assert!(!succeeded && log.lines().last().unwrap().contains(explanation), "{log}");
    }
    finish(&mut site.bare_command(CSR)).assert_fails_with("cannot approve");
    assert_eq!(site.secret(SECRET), None);

    let (succeeded, log) = decide(&site, "--validity=10m", &[approved]);
    assert!(succeeded, "{log}");
    assert!(finish(&mut site.bare_command("--issuer=csr")).success().starts_with("up to date"));
}

#[test]
fn a_chain_that_does_not_verify_is_not_stored() {
    let site = Site::with_every_right();
    site.register([443; 2]);
    site.run("").success();
    let (before, folder) = (site.state(), Plane::shared().folder().display());
    site.run(&format!("{CSR} --ca-file={folder}/admin.crt")).assert_fails_with("does not verify against --ca-file");
    assert_eq!(site.state(), before);
    site.run(&format!("{CSR} --ca-file={folder}/ca.crt --settle=0s")).success();
    site.assert_settled(2);
}
