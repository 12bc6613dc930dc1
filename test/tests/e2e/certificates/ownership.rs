//! Keys and bundles that are not `ca-bootstrap`'s own.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyperfed_e2e::{
    fixtures::{documents, merged},
    mount::files_of,
    plane::Plane,
    webhook::configurations,
};
use openssl::{pkey::PKey, symm::Cipher, x509::X509};
use serde_json::{Value, json};

use super::{CA_SECRET, SECRET, Site};

/// The plane's own CA, which hyperfed did not make.
fn foreign_ca() -> [Vec<u8>; 2] {
    ["ca.crt", "ca.key"].map(|name| fs::read(Plane::shared().folder().join(name)).unwrap())
}

fn pair(certificate: &[u8], key: &[u8]) -> Value {
    json!({"data": {"tls.crt": BASE64_STANDARD.encode(certificate), "tls.key": BASE64_STANDARD.encode(key)}})
}

/// The CA's Secret and the serving one.
fn released_secrets() -> Vec<Value> {
    documents(include_str!("../../../fixtures/ca-bootstrap-v0.1.0.yaml"))
}

fn registered() -> Site {
    let site = Site::new(&["rbac"]);
    site.register([443; 2]);
    site
}

#[track_caller]
fn assert_refuses(site: &Site, flags: &str, cause: &str) {
    let before = site.state();
    site.run(flags).assert_fails_with(cause);
    assert_eq!(site.state(), before);
}

#[test]
fn someone_elses_ca_key_is_never_overwritten() {
    let (site, [certificate, key]) = (registered(), foreign_ca());
    let locked = PKey::private_key_from_pem(&key).unwrap();
    let locked = locked.private_key_to_pem_pkcs8_passphrase(Cipher::aes_128_cbc(), b"unknown").unwrap();
    let our_label = json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "hyperfed-ca-bootstrap"}}});
    let our_certificate = &files_of(&released_secrets()[0])["tls.crt"];
    let serving = files_of(&released_secrets()[1]);
    for (name, content, flags, cause) in [
        (CA_SECRET, pair(&serving["tls.crt"], &serving["tls.key"]), "", "will not overwrite"),
        (CA_SECRET, pair(&certificate, &locked), "", "will not overwrite"),
        (CA_SECRET, merged(&pair(&certificate, &locked), &our_label), "", "will not overwrite"),
        (CA_SECRET, pair(b"", &key), "", "will not overwrite"),
        (CA_SECRET, pair(our_certificate, &key), "", "will not overwrite"),
        (CA_SECRET, pair(our_certificate, &locked), "", "will not overwrite"),
        (CA_SECRET, json!({"data": {"ca.key": BASE64_STANDARD.encode(&key)}}), "", "will not overwrite"),
        (CA_SECRET, pair(&certificate, &key), "--renew=ca", "will not overwrite"),
        (SECRET, pair(&certificate, &key), "", "holds a CA's key"),
    ] {
        let secret = site.api.create(&merged(&site.secret_named(name), &content)).ok();
        assert_refuses(&site, flags, cause);
        site.api.delete(&secret).ok();
    }

    let usable = site.api.create(&merged(&site.secret_named(CA_SECRET), &pair(&certificate, &key))).ok();
    assert!(site.run("").success().contains("renew it yourself"));
    site.assert_settled(1);
    assert_eq!(site.secret(CA_SECRET), Some(usable));
}

#[test]
fn our_ca_is_known_by_its_certificate_and_a_spare_copy_of_its_key_is_removed() {
    let site = registered();
    site.api.create(&site.secret_named(CA_SECRET)).ok();
    site.run("").success();
    let first = site.secret(CA_SECRET).unwrap();
    assert_eq!(first["metadata"]["labels"], Value::Null);
    site.api.patch(&site.secret_named(SECRET), &json!({"data": {"ca.key": first["data"]["tls.key"]}})).ok();
    site.run("").success();
    site.run("--renew=ca --settle=0s").success();
    site.assert_settled(2);
}

#[test]
fn what_the_first_release_wrote_is_still_ours() {
    let (site, secrets) = (Site::new(&["rbac"]), released_secrets());
    let here = json!({"metadata": {"namespace": site.namespace}});
    secrets.iter().for_each(|secret| _ = site.api.create(&merged(secret, &here)).ok());
    // That release filled the bundles of any URL, and ignored an injector's annotation.
    let service = format!("{}/hyperfed", site.namespace);
    for (index, flags) in [["--url", "https://gate.hyperfed.invalid"], ["--service", &service]].iter().enumerate() {
        let mut configuration = configurations(&site.namespace, flags).remove(index);
        configuration["metadata"]["annotations"] = json!({"cert-manager.io/inject-ca-from": "system/gate"});
        for webhook in configuration["webhooks"].as_array_mut().unwrap() {
            webhook["clientConfig"]["caBundle"] = secrets[1]["data"]["ca.crt"].clone();
        }
        site.api.create(&configuration).ok();
    }

    let said = site.run("--renew=ca --settle=0s").success();
    assert!(said.contains("stored a new CA") && !said.contains("yourself"), "{said}");
    site.assert_settled(2);
    assert!(site.bundles().iter().all(|bundle| {
        let old_root = X509::from_pem(&files_of(&secrets[0])["tls.crt"]).unwrap();
        X509::stack_from_pem(bundle).unwrap().contains(&old_root)
    }));
    site.run("--overlap=0s").success();
    site.assert_settled(1);
}

#[test]
fn a_webhook_at_another_host_keeps_its_bundle() {
    let site = Site::new(&["rbac"]);
    let root = Plane::shared().folder().join("ca.crt");
    let url = ["--url", "https://gate.hyperfed.invalid"];
    // An empty bundle stands for the system's roots.
    for (index, flags) in [&["--ca-file", root.to_str().unwrap()][..], &[]].into_iter().enumerate() {
        site.api.create(&configurations(&site.namespace, &[&url, flags].concat())[index]).ok();
        assert_refuses(&site, "", "--dns-name");
    }
    site.run("--dns-name=*.hyperfed.invalid --settle=0s").success();
    // From now on the bundles prove that hyperfed wrote them.
    site.run("--overlap=0s").success();
    site.assert_settled(1);
}

#[test]
fn bundles_that_another_controller_fills_are_left_to_it() {
    let site = registered();
    let annotate = |value: Value| {
        let patch = json!({"metadata": {"annotations": {"cert-manager.io/inject-ca-from": value}}});
        site.configurations().iter().for_each(|configuration| _ = site.api.patch(configuration, &patch).ok());
    };
    annotate(json!("system/gate"));
    assert_refuses(&site, "", "cert-manager.io/inject-ca-from");
    // As the chart's first hook runs it, in an upgrade from cert-manager.
    let before = site.configurations();
    site.run("--allow-absent-configurations").success();
    assert_eq!((site.configurations(), site.secret(SECRET).is_some()), (before, true));

    annotate(Value::Null);
    let inject_from = |secret: &str| {
        let source = format!("{}/{secret}", site.namespace);
        let patch = json!({"metadata": {"annotations": {"cert-manager.io/inject-ca-from-secret": source}}});
        site.configurations().iter().for_each(|configuration| _ = site.api.patch(configuration, &patch).ok());
    };
    inject_from("another");
    assert_refuses(&site, "", "cert-manager.io/inject-ca-from-secret");
    inject_from(SECRET);
    site.run("").success();
    // If the bundles are still ours, no injector is acting on the annotation, so it must not stop a renewal.
    annotate(json!("system/gate"));
    site.run("--renew=ca --settle=0s").success();
    site.assert_settled(2);
}
