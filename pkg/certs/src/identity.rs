//! A certificate chain with its private key.

use std::{fs, path::Path};

use anyhow::{Context, bail, ensure};
use openssl::{
    asn1::Asn1Time,
    ec::{EcGroup, EcKey},
    hash::MessageDigest,
    nid::Nid,
    pkey::{PKey, Private},
    ssl::SslContextBuilder,
    x509::{X509, X509Name, extension::SubjectAlternativeName},
};

/// What a server presents: a leaf, the intermediates above it, and the leaf's key.
pub struct Identity {
    leaf: X509,
    intermediates: Vec<X509>,
    key: PKey<Private>,
}

impl Identity {
    /// Reads `tls.crt` and `tls.key`, and checks that they belong together.
    pub fn load(folder: &Path) -> anyhow::Result<Self> {
        let read =
            |name| fs::read(folder.join(name)).with_context(|| format!("cannot read {}", folder.join(name).display()));
        Self::from_pem(&read("tls.crt")?, &read("tls.key")?)
            .with_context(|| format!("cannot use the certificate in {}", folder.display()))
    }

    fn from_pem(chain: &[u8], key: &[u8]) -> anyhow::Result<Self> {
        let mut chain = X509::stack_from_pem(chain).unwrap_or_default().into_iter();
        let Some(leaf) = chain.next() else { bail!("tls.crt holds no PEM certificate") };
        // With a passphrase given, OpenSSL does not ask the terminal for one.
        let key =
            PKey::private_key_from_pem_passphrase(key, b"").ok().context("tls.key holds no unencrypted PEM key")?;
        ensure!(leaf.public_key()?.public_eq(&key), "tls.key is not the key of tls.crt");
        Ok(Self { leaf, intermediates: chain.collect(), key })
    }

    /// A self-signed certificate for loopback, which nobody has reason to trust.
    pub fn throwaway() -> anyhow::Result<Self> {
        let key = PKey::from_ec_key(EcKey::generate(&*EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?)?)?;
        let mut name = X509Name::builder()?;
        name.append_entry_by_nid(Nid::COMMONNAME, "localhost")?;
        let name = name.build();
        let mut leaf = X509::builder()?;
        leaf.set_version(2)?;
        leaf.set_subject_name(&name)?;
        leaf.set_issuer_name(&name)?;
        leaf.set_not_before(&*Asn1Time::days_from_now(0)?)?;
        leaf.set_not_after(&*Asn1Time::days_from_now(365)?)?;
        leaf.set_pubkey(&key)?;
        let context = leaf.x509v3_context(None, None);
        let names = SubjectAlternativeName::new().dns("localhost").ip("127.0.0.1").ip("::1").build(&context)?;
        leaf.append_extension(names)?;
        leaf.sign(&key, MessageDigest::sha256())?;
        Ok(Self { leaf: leaf.build(), intermediates: Vec::new(), key })
    }

    /// Makes a TLS context present this identity.
    pub fn install(&self, context: &mut SslContextBuilder) -> anyhow::Result<()> {
        context.set_certificate(&self.leaf)?;
        context.set_private_key(&self.key)?;
        for intermediate in &self.intermediates {
            context.add_extra_chain_cert(intermediate.clone())?;
        }
        Ok(())
    }
}
