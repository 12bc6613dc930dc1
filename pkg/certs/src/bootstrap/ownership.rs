//! Which keys a run may overwrite. It never destroys a CA's key unless it can prove that hyperfed made it.

use std::cmp::Ordering;

use k8s_openapi::api::core::v1::Secret;
use openssl::{pkey::PKey, x509::X509};

use super::secret::{self, entry};
use crate::{identity::Names, issue};

fn certificate(secret: Option<&Secret>) -> Option<X509> {
    X509::from_pem(entry(secret, "tls.crt")?).ok()
}

/// Whether the CA's Secret may get a new pair. The certificate decides, and not the label: a user may have put
/// their own CA in our Secret, and an earlier release may have put our CA in theirs.
pub(super) fn may_replace_authority(secret: Option<&Secret>, names: &Names) -> bool {
    match certificate(secret) {
        Some(certificate) => {
            // Pods mount a serving Secret, so another release's must not be given a CA's key.
            let is_root = certificate.subject_name().try_cmp(certificate.issuer_name()).is_ok_and(Ordering::is_eq);
            (is_root || hosts(&certificate).iter().all(|host| names.covers(host)))
                && issue::is_from_hyperfed(&certificate)
                && !has_another_key(secret)
        }
        None => secret.is_none_or(|secret| {
            secret::is_labelled(secret) || secret.data.iter().flatten().all(|(_, value)| value.0.is_empty())
        }),
    }
}

/// Whether `tls.key` holds a key that is encrypted or does not match the certificate.
fn has_another_key(secret: Option<&Secret>) -> bool {
    let key = entry(secret, "tls.key").unwrap_or_default();
    let is_key =
        String::from_utf8_lossy(key).contains("ENCRYPTED") || PKey::private_key_from_pem_passphrase(key, b"").is_ok();
    is_key && secret::pair(secret).is_err()
}

/// Whether the serving Secret's own pair is a CA's, and the only copy that we know of.
pub(super) fn serving_pair_is_a_ca(serving: Option<&Secret>, authority: Option<&Secret>, names: &Names) -> bool {
    let (Some(certificate), Some(key @ [_, ..])) = (certificate(serving), entry(serving, "tls.key")) else {
        return false;
    };
    // The openssl crate has no other way to read basicConstraints.
    let is_ca = certificate.to_text().is_ok_and(|text| String::from_utf8_lossy(&text).contains("CA:TRUE"));
    // A self-signed serving certificate often calls itself a CA too.
    let serves_us = hosts(&certificate).iter().any(|host| names.covers(host));
    is_ca && !serves_us && entry(authority, "tls.key") != Some(key)
}

fn hosts(certificate: &X509) -> Vec<String> {
    let names = certificate.subject_alt_names().into_iter().flatten();
    names.filter_map(|name| Some(name.dnsname()?.to_owned())).collect()
}

/// Whether the serving Secret's `ca.key` is a spare copy of the key in the CA's Secret.
pub(super) fn has_spare_ca_key(serving: Option<&Secret>, authority: Option<&Secret>) -> bool {
    entry(serving, "ca.key").is_some_and(|key| entry(authority, "tls.key") == Some(key))
}
