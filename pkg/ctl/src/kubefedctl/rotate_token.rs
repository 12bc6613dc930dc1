//! `rotate-token`: gets a new token, tries it, stores it on the hub, waits for the controller, and revokes the others.
//!
//! It keeps no state. Each run makes a token of its own and revokes all that existed before, so a second run also
//! cleans up after an interrupted one.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use hyperfed_apis::cluster::KubeFedClusterSpec;
use hyperfed_jobs::status::find_condition;
use k8s_openapi::{
    ByteString,
    api::core::v1::{Secret, ServiceAccount},
};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, Patch},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{
    account_tokens::{AccountTokens, token_of},
    call::{call, found, patch_params},
    join::trial,
    membership::{Member, Registration},
    session::Session,
};

const DEFAULT_FAILURE_THRESHOLD: u64 = 3;
const POLL: Duration = Duration::from_millis(500);

/// With a `limit`, waits up to that long for the controller to use the new token. With none, revokes the old at once.
pub async fn run(session: &Session, member: &Member, limit: Option<Duration>) -> anyhow::Result<()> {
    let (name, access) = (&member.name, member.access(session)?);
    let registrations = member.registrations(session).await?;
    let (registration, cluster) = (registrations.iter().find_map(|each| Some((each, each.entry.as_ref()?))))
        .with_context(|| format!("there is no cluster {name} in the namespace {}", session.namespace))?;
    let spec = KubeFedClusterSpec::deserialize(cluster.data.get("spec").unwrap_or(&Value::Null));
    let (Ok(spec), Some(secret_name)) = (spec, registration.secret_name()) else {
        bail!("the spec of the {} {name} is invalid", registration.resource.kind);
    };
    let read_stored = async || {
        call(&format!("read the Secret {secret_name} on the hub"), session.system::<Secret>().get(secret_name)).await
    };
    let (stored, probes) = (read_stored().await?, probes_needed(session).await?);

    let context = session.connect(member.context())?;
    let what = format!("ServiceAccount {} in {}", access.account, context.name);
    let accounts = Api::<ServiceAccount>::namespaced(context.client.clone(), &access.namespace);
    let account = found(&format!("read {what}"), accounts.get_metadata(&access.account)).await?;
    let account = account.with_context(|| format!("there is no {what}; give the --host-cluster-name that join had"))?;
    let tokens = AccountTokens { session, member: &context, access: &access };
    let old = tokens.list().await?;
    // Otherwise the account may be another hub's, which would lose its access.
    ensure!(
        token_of(&stored).is_some_and(|token| old.iter().any(|secret| token_of(secret) == Some(token))),
        "the hub's token for {name} is in no Secret of the {what}. Check --cluster-context and --host-cluster-name; \
         if the token is revoked already, `join --error-on-existing=false` stores a new one"
    );

    // The hub may be its own member. Revoking the old token would then delete the Secret that holds the new one.
    ensure!(
        old.iter().all(|secret| secret.uid() != stored.uid()),
        "{name} refers to the account's own token Secret {secret_name}, which a rotation would delete. First give the \
         hub a Secret of its own with `join --error-on-existing=false --secret-name NAME`"
    );

    if let Some(new) = tokens.create(&account.uid().unwrap_or_default()).await? {
        let token = verified_token(&tokens, &new, &spec).await?;
        store(session, &stored, &token).await?;
        tokens.make_current(&new).await?;
        if let Some(limit) = limit {
            session.say(&format!("wait for {probes} probes of {name}, after which the controller uses the new token"));
            timeout(limit, await_probes(registration, name, probes)).await.ok().with_context(|| {
                format!(
                    "no controller found {name} ready {probes} times in {limit:?}. Both tokens still work: run \
                     rotate-token again, with --no-wait if no controller is running"
                )
            })??;
        }
        let is_ours = token_of(&read_stored().await?) == Some(&token);
        ensure!(is_ours, "someone else has changed the token in the Secret {secret_name}, so no token is revoked");
    } else {
        session.say(&format!("would try the token, store it in Secret {secret_name} on the hub, and wait for probes"));
    }
    for secret in &old {
        tokens.delete(&secret.name_any()).await?;
    }
    Ok(())
}

/// Waits for the token in a new Secret, and tries it. If it does not work, the Secret is deleted.
async fn verified_token(
    tokens: &AccountTokens<'_>,
    secret: &str,
    spec: &KubeFedClusterSpec,
) -> anyhow::Result<ByteString> {
    let attempt = async {
        let token = tokens.wait_for(secret).await?.token;
        tokens.session.say(&format!("try the new token at {}", spec.api_endpoint));
        trial::attempt(spec, tokens.access, &token.0).await.map(|()| token)
    };
    let result = attempt.await;
    if result.is_err() {
        // If this fails too, the next rotation deletes it.
        _ = tokens.delete(secret).await;
    }
    result.context("the new token does not work, so the hub keeps the old one")
}

async fn store(session: &Session, secret: &Secret, token: &ByteString) -> anyhow::Result<()> {
    // Of two rotations at once, only one may go on.
    let patch = json!({"metadata": {"resourceVersion": secret.resource_version()}, "data": {"token": token}});
    let (api, name) = (session.system::<Secret>(), secret.name_any());
    let action = format!("store the token in Secret {name} on the hub");
    session.write(&action, api.patch(&name, &patch_params(), &Patch::Merge(patch))).await.map(drop)
}

/// The controller reads the Secret before each probe. The first probe may have begun before the write, and the
/// controller keeps its token until `failureThreshold` reads have failed. One more lets requests in flight finish.
async fn probes_needed(session: &Session) -> anyhow::Result<u64> {
    let config = session.config_in(&session.namespace).await?;
    let threshold = config.and_then(|it| it.data.pointer("/spec/clusterHealthCheck/failureThreshold")?.as_u64());
    Ok(threshold.unwrap_or(DEFAULT_FAILURE_THRESHOLD).saturating_add(2))
}

/// Counts changes of the probe's time, so that the controller's clock need not agree with this one.
async fn await_probes(registration: &Registration, name: &str, needed: u64) -> anyhow::Result<()> {
    let read =
        async || call(&format!("read the {} {name}", registration.resource.kind), registration.api.get(name)).await;
    let (mut last, mut seen) = (passed_probe(&read().await?), 0);
    while seen < needed {
        sleep(POLL).await;
        let probe = passed_probe(&read().await?);
        seen = if probe.is_none() { 0 } else { seen + u64::from(probe != last) };
        last = probe;
    }
    Ok(())
}

/// The time of the last probe, if the member is ready.
fn passed_probe(cluster: &DynamicObject) -> Option<Value> {
    let ready = find_condition(&cluster.data, "Ready")?;
    ready.get("lastProbeTime").filter(|_| ready.get("status").is_some_and(|status| status == "True")).cloned()
}
