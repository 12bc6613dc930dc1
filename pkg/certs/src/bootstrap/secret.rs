//! The layout of the two Secrets.

use std::time::Duration;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{ResourceExt, api::ObjectMeta};

use super::{
    call::FIELD_MANAGER,
    stored::{Pair, Trust},
};
use crate::{
    KeyAlgorithm,
    identity::{Identity, Names},
    issue::{self, Terms},
    roots::Roots,
};

/// On the serving Secret: see [`Trust::changed`].
const CHANGED_ANNOTATION: &str = "hyperfed/root-changed-at";

pub(super) fn new(name: &str) -> Secret {
    let labels = [("app.kubernetes.io/managed-by".to_owned(), FIELD_MANAGER.to_owned())];
    let metadata = ObjectMeta { name: Some(name.to_owned()), labels: Some(labels.into()), ..ObjectMeta::default() };
    Secret { metadata, type_: Some("kubernetes.io/tls".to_owned()), ..Secret::default() }
}

fn entry<'a>(secret: Option<&'a Secret>, key: &str) -> Option<&'a [u8]> {
    Some(&secret?.data.as_ref()?.get(key)?.0)
}

pub(super) fn pair(secret: Option<&Secret>) -> Pair {
    secret.ok_or("its Secret does not exist")?;
    let [chain, key] = ["tls.crt", "tls.key"].map(|key| entry(secret, key).unwrap_or_default());
    Identity::from_pem(chain, key).map_err(|error| error.to_string())
}

pub(super) fn set_pair(secret: &mut Secret, identity: &Identity) -> anyhow::Result<()> {
    let (chain, key) = identity.to_pem()?;
    secret
        .data
        .get_or_insert_default()
        .extend([("tls.crt".to_owned(), ByteString(chain)), ("tls.key".to_owned(), ByteString(key))]);
    Ok(())
}

/// Tries it out, as of the start of its life: a serving certificate put in its place would sign just as readily.
pub(super) fn able_to_sign(authority: Identity) -> Pair {
    let now = authority.lifetime().start;
    let terms = Terms { algorithm: KeyAlgorithm::Ecdsa, validity: Duration::from_secs(1), now };
    let trial = issue::leaf(&authority, &Names { dns: vec!["trial".to_owned()], addresses: Vec::new() }, terms);
    let roots = Roots::from_iter([authority.certificate.clone()]);
    match trial.map_err(|error| error.to_string()).and_then(|leaf| leaf.verify(&roots, now)) {
        Ok(_) => Ok(authority),
        Err(cause) => Err(format!("it cannot sign: {cause}")),
    }
}

pub(super) fn trust(secret: Option<&Secret>) -> Trust {
    let changed = secret.and_then(|secret| secret.annotations().get(CHANGED_ANNOTATION)?.parse().ok());
    Trust { roots: Roots::from_pem(entry(secret, "ca.crt").unwrap_or_default()), changed }
}

pub(super) fn exposes_ca_key(secret: Option<&Secret>) -> bool {
    entry(secret, "ca.key").is_some()
}

pub(super) fn set_trust(secret: &mut Secret, trust: &Trust) {
    let data = secret.data.get_or_insert_default();
    data.insert("ca.crt".to_owned(), ByteString(trust.roots.to_pem()));
    data.remove("ca.key");
    secret.annotations_mut().extend(trust.changed.map(|time| (CHANGED_ANNOTATION.to_owned(), time.to_string())));
}
