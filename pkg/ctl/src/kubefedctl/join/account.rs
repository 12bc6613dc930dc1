//! The member's side of a join: a namespace, an account, its RBAC rules and its token.

use std::{fmt::Debug, time::Duration};

use anyhow::{Context as _, ensure};
use hyperfed_apis::Scope;
use k8s_openapi::api::{
    core::v1::{Namespace, ServiceAccount},
    rbac::v1::ClusterRoleBinding,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{ObjectMeta, Patch},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::kubefedctl::{
    access::{ACCOUNT_UID, Access},
    account_tokens::{AccountTokens, CURRENT_SECRET, Credentials},
    call::{found, patch_params, poll, post_params},
    kubeconfig::Context,
    membership::MADE_BY_JOIN,
    session::Session,
};

const NAMESPACE_TIMEOUT: Duration = Duration::from_secs(60);
/// KubeFed set it, and Kubernetes has deprecated it.
const ENFORCE_MOUNTABLE_SECRETS: &str = "kubernetes.io/enforce-mountable-secrets";

/// Fails if [`grant`] would take over a ClusterRoleBinding that serves another control plane.
pub(super) async fn check_binding_is_ours(member: &Context, access: &Access, scope: Scope) -> anyhow::Result<()> {
    let (_, binding) = access.cluster_grant(scope);
    let (bindings, name) = (Api::<ClusterRoleBinding>::all(member.client.clone()), binding.name_any());
    let existing =
        found(&format!("read the ClusterRoleBinding {name} in {}", member.name), bindings.get(&name)).await?;
    ensure!(
        !existing.is_some_and(|binding| access.serves_another_hub(&binding)),
        "the ClusterRoleBinding {name} in {} serves another control plane; give another --host-cluster-name",
        member.name
    );
    Ok(())
}

pub(super) async fn grant(
    session: &Session,
    member: &Context,
    access: &Access,
    scope: Scope,
) -> anyhow::Result<Credentials> {
    let setup = MemberSetup { session, member, access };
    let (role, binding) = access.cluster_grant(scope);
    setup.make_namespace().await?;
    let account = setup.make_account().await?;
    setup.apply(&Api::all(member.client.clone()), &role).await?;
    setup.apply(&Api::all(member.client.clone()), &binding).await?;
    if scope == Scope::Namespaced {
        let (role, binding) = access.namespace_grant();
        setup.apply(&Api::namespaced(member.client.clone(), &access.namespace), &role).await?;
        setup.apply(&Api::namespaced(member.client.clone(), &access.namespace), &binding).await?;
    }
    setup.obtain_token(&account.unwrap_or_default()).await
}

struct MemberSetup<'a> {
    session: &'a Session,
    member: &'a Context,
    access: &'a Access,
}

impl MemberSetup<'_> {
    async fn apply<K>(&self, api: &Api<K>, object: &K) -> anyhow::Result<Option<K>>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Serialize,
    {
        let name = object.name_any();
        let action = format!("apply {} {name} in {}", K::kind(&()), self.member.name);
        self.session.write(&action, api.patch(&name, &patch_params().force(), &Patch::Apply(object))).await
    }

    async fn make_namespace(&self) -> anyhow::Result<()> {
        let (api, name) = (Api::<Namespace>::all(self.member.client.clone()), &self.access.namespace);
        let what = format!("Namespace {name} in {}", self.member.name);
        let read = async || found(&format!("read {what}"), api.get_metadata(name)).await;
        match read().await? {
            Some(namespace) if namespace.metadata.deletion_timestamp.is_none() => return Ok(()),
            // After an unjoin, the namespace is terminating for some seconds.
            Some(_) if !self.session.dry_run => {
                self.session.say(&format!("wait for the deletion of {what}"));
                let gone = poll(NAMESPACE_TIMEOUT, async || Ok(read().await?.is_none().then_some(()))).await?;
                gone.with_context(|| format!("{what} is still being deleted"))?;
            }
            _ => {}
        }
        let labels = Some([(MADE_BY_JOIN.0.to_owned(), MADE_BY_JOIN.1.to_owned())].into());
        let metadata = ObjectMeta { name: Some(name.clone()), labels, ..ObjectMeta::default() };
        let namespace = Namespace { metadata, ..Namespace::default() };
        self.session.write(&format!("create {what}"), api.create(&post_params(), &namespace)).await?;
        Ok(())
    }

    /// Returns the ServiceAccount, except in a dry run.
    async fn make_account(&self) -> anyhow::Result<Option<ServiceAccount>> {
        let api = Api::<ServiceAccount>::namespaced(self.member.client.clone(), &self.access.namespace);
        let Some(account) = self.apply(&api, &self.access.service_account()).await? else { return Ok(None) };
        if account.annotations().contains_key(ENFORCE_MOUNTABLE_SECRETS) {
            let patch = Patch::Merge(json!({"metadata": {"annotations": {ENFORCE_MOUNTABLE_SECRETS: null}}}));
            let action = format!("remove its annotation {ENFORCE_MOUNTABLE_SECRETS}");
            self.session.write(&action, api.patch(&self.access.account, &patch_params(), &patch)).await?;
        }
        Ok(Some(account))
    }

    async fn obtain_token(&self, account: &ServiceAccount) -> anyhow::Result<Credentials> {
        let tokens = AccountTokens { session: self.session, member: self.member, access: self.access };
        let (api, name, account_uid) = (tokens.secrets(), &self.access.account, account.uid());
        if let Some(current) = account.annotations().get(CURRENT_SECRET) {
            if tokens.list().await?.iter().any(|secret| secret.name_any() == *current) {
                return tokens.wait_for(current).await;
            }
            let created = tokens.create(&account_uid.unwrap_or_default()).await?.unwrap_or_default();
            tokens.make_current(&created).await?;
            return tokens.wait_for(&created).await;
        }
        let signed_for = tokens.read(name).await?.and_then(|secret| secret.annotations().get(ACCOUNT_UID).cloned());
        if signed_for.zip(account_uid.as_ref()).is_some_and(|(former, present)| former != *present) {
            self.session.delete(&api, name, &format!("the outdated Secret {name} in {}", self.member.name)).await?;
        }
        if self.apply(&api, &self.access.token_secret(&account_uid.unwrap_or_default())).await?.is_none() {
            return Ok(Credentials::default());
        }
        tokens.wait_for(name).await
    }
}
