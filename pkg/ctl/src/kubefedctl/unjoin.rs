//! `unjoin`: removes the account from the member, then the Secret from the hub, and then the cluster object.

use std::collections::BTreeSet;

use k8s_openapi::api::{
    core::v1::{Namespace, ServiceAccount},
    rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding},
};
use kube::{Api, ResourceExt, api::ListParams};

use super::{
    access::Access,
    account_tokens::{AccountTokens, is_token_of},
    call::{call, found, objects},
    discovery, generated,
    kubeconfig::Context,
    membership::{MADE_BY_JOIN, Member},
    session::Session,
    token_secret, workloads,
};

/// Removes the hub's account from the member, and the member from the hub. Propagated objects stay, and so
/// does a Secret that `join` did not make or that another cluster uses.
///
/// With `force`, a failure on the member's side or with a Secret is shown, and the rest goes on.
pub async fn run(session: &Session, member: &Member, force: bool) -> anyhow::Result<()> {
    let unless_forced = |result: anyhow::Result<()>| match result {
        Err(error) if force => {
            session.say(&format!("going on although: {error:#}"));
            Ok(())
        }
        other => other.map_err(|error| anyhow::anyhow!("{error:#}; --force goes on regardless")),
    };
    let access = member.access(session)?;
    let registrations = member.registrations(session).await?;
    if registrations.iter().all(|registration| registration.entry.is_none()) {
        session.say(&format!("{} is not registered in {}: looking for leftovers", member.name, session.namespace));
    }
    unless_forced(revoke(session, member, &access).await)?;

    let mut secrets: BTreeSet<_> =
        registrations.iter().filter_map(|each| each.secret_name().map(str::to_owned)).collect();
    unless_forced(member.own_secrets(session).await.map(|own| secrets.extend(own)))?;
    for secret in &secrets {
        unless_forced(token_secret::release(session, &registrations, &member.name, secret).await)?;
    }
    // Delete the KubeFedCluster first, or it would take over from the FederatedCluster for a moment.
    for registration in registrations.iter().rev() {
        let what = format!("{} {} on the hub", registration.resource.kind, member.name);
        session.delete(&registration.api, &member.name, &what).await?;
    }
    Ok(())
}

/// Removes the RBAC objects of both scopes, since the KubeFedConfig may be gone or replaced by now.
async fn revoke(session: &Session, member: &Member, access: &Access) -> anyhow::Result<()> {
    let member = session.connect(member.context())?;
    let (client, namespace) = (|| member.client.clone(), &access.namespace);
    let what = |kind: &str, name: &str| format!("{kind} {name} in {}", member.name);

    let mut had_access = false;
    let bindings = Api::<ClusterRoleBinding>::all(client());
    for name in [access.role_name(), access.health_role_name()] {
        let binding = what("ClusterRoleBinding", &name);
        if found(&format!("read {binding}"), bindings.get(&name))
            .await?
            .is_some_and(|it| access.serves_another_hub(&it))
        {
            session.say(&format!("keep {binding}: it serves another control plane"));
            continue;
        }
        had_access |= session.delete(&bindings, &name, &binding).await?;
        session.delete(&Api::<ClusterRole>::all(client()), &name, &what("ClusterRole", &name)).await?;
    }
    let (role, account) = (&access.role_name(), &access.account);
    let role_bindings = Api::<RoleBinding>::namespaced(client(), namespace);
    had_access |= session.delete(&role_bindings, role, &what("RoleBinding", role)).await?;
    session.delete(&Api::<Role>::namespaced(client(), namespace), role, &what("Role", role)).await?;
    let tokens = AccountTokens { session, member: &member, access };
    // If they cannot be listed, the rotated tokens still stop working when the account is deleted.
    let listed = tokens.list().await.unwrap_or_default();
    let first = tokens.read(account).await?.filter(|secret| is_token_of(access, &secret.metadata));
    for name in BTreeSet::from_iter(listed.iter().chain(&first).map(ResourceExt::name_any)) {
        tokens.delete(&name).await?;
    }
    let accounts = Api::<ServiceAccount>::namespaced(client(), namespace);
    had_access |= session.delete(&accounts, account, &what("ServiceAccount", account)).await?;
    if !had_access {
        session.say(&format!(
            "found no access to remove: {} has no ServiceAccount {namespace}/{account}, and no binding for it. If the \
             hub's account there has another name, it still works: give the --host-cluster-name that join had",
            member.name
        ));
    }

    workloads::delete_unadopted(session, &member).await?;

    let (namespaces, what) = (Api::<Namespace>::all(client()), what("Namespace", namespace));
    let existing = found(&format!("read {what}"), namespaces.get(namespace)).await?;
    let Some(existing) = existing.filter(|it| it.metadata.deletion_timestamp.is_none()) else { return Ok(()) };
    // Keep the namespace unless it is known to be empty.
    match reason_to_keep(session, &member, access, &existing).await.unwrap_or_else(|error| Some(error.to_string())) {
        Some(reason) => session.say(&format!("keep {what}: {reason}")),
        None => _ = session.delete(&namespaces, namespace, &what).await?,
    }
    Ok(())
}

async fn reason_to_keep(
    session: &Session,
    member: &Context,
    access: &Access,
    namespace: &Namespace,
) -> anyhow::Result<Option<String>> {
    if namespace.labels().get(MADE_BY_JOIN.0).is_none_or(|maker| maker != MADE_BY_JOIN.1) {
        return Ok(Some("join did not make it".to_owned()));
    }
    let on_hub = Api::<Namespace>::all(session.hub.client.clone());
    let on_hub = found("read the hub's namespace", on_hub.get_metadata(&access.namespace)).await?;
    if on_hub.is_some_and(|on_hub| on_hub.uid() == namespace.uid()) {
        return Ok(Some("it is the hub's own".to_owned()));
    }
    let catalog = discovery::catalog(&member.client).await?;
    for served in catalog.stored_in_namespaces().filter(|served| !generated::is_event(&served.resource)) {
        let (resource, everything) = (&served.resource, ListParams::default());
        let api = objects(&member.client, resource, Some(&access.namespace));
        let list = call(&format!("list its {}", resource.plural_name), api.list_metadata(&everything)).await?;
        // After a dry run, the account and its role are still there.
        let is_ours = |name: &str| match (resource.group.as_str(), resource.kind.as_str()) {
            ("", "ServiceAccount") => name == access.account,
            ("rbac.authorization.k8s.io", _) => name == access.role_name(),
            _ => false,
        };
        let mut others = list.iter().filter(|it| !generated::is_in_every_namespace(resource, &it.metadata));
        if let Some(other) = others.find(|it| !is_ours(&it.name_any()) && !is_token_of(access, &it.metadata)) {
            return Ok(Some(format!("it holds the {} {}", resource.kind, other.name_any())));
        }
    }
    Ok(catalog.failed_groups.into_iter().next())
}
