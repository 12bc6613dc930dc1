//! The Workloads that hold the places of queued jobs in a member. With no controller to delete one, it keeps its quota.

use hyperfed_apis::type_config::ApiResource;
use hyperfed_federation::{
    jobs,
    sync::{WORKLOAD_API_VERSION, unadopted_workload_selector},
};
use hyperfed_jobs::descriptor::KueueKind;
use kube::ResourceExt;

use super::{
    call::{cannot, list, objects},
    kubeconfig::Context,
    session::Session,
};

/// Deletes the Workloads that no job owns yet, even another hub's. That hub creates them again, and its jobs lose only
/// their place in the queue.
pub(super) async fn delete_unadopted(session: &Session, member: &Context) -> anyhow::Result<()> {
    let resource = KueueKind::new("", WORKLOAD_API_VERSION, "Workload", "workloads").api_resource();
    let selector = unadopted_workload_selector(None);
    let workloads = match list(&objects(&member.client, &resource, None), Some(&selector)).await {
        Ok(workloads) => workloads,
        Err(error) if error.code() == Some(404) => return Ok(()),
        // Someone who may unjoin a member need not be able to read its Workloads.
        Err(error) => {
            let failure = cannot(&format!("list the Workloads in {}", member.name), &error);
            session.say(&format!("{failure}. If jobs were queued there, run: {}", delete_command(&selector)));
            return Ok(());
        }
    };
    for workload in workloads.iter().filter(|workload| workload.owner_references().is_empty()) {
        let (namespace, name) = (workload.namespace().unwrap_or_default(), workload.name_any());
        let what = format!("Workload {namespace}/{name} in {}", member.name);
        session.delete(&objects(&member.client, &resource, Some(&namespace)), &name, &what).await?;
    }
    Ok(())
}

/// For a type that is no longer propagated. Nothing is said unless it is a job kind.
pub(super) fn say_how_to_delete(session: &Session, target: &ApiResource) {
    if let Some(kind) = jobs::descriptor(target) {
        let command = delete_command(&unadopted_workload_selector(Some(kind)));
        session.say(&format!("if jobs with numberOfClusters were still queued, run this in each member: {command}"));
    }
}

fn delete_command(selector: &str) -> String {
    format!("kubectl delete workloads.kueue.x-k8s.io --all-namespaces --selector '{selector}'")
}
