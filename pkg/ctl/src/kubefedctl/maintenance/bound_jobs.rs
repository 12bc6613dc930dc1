//! The jobs that a drain leaves where they are, because they run once and are bound to the cluster.

use crate::kubefedctl::{jobs, preferences::only_namespace, session::Session};

/// A failure to list them is only reported, since the taints are already set.
pub(super) async fn announce(session: &Session, cluster: &str) {
    match unfinished(session, cluster).await {
        Ok(jobs) if jobs.is_empty() => {}
        Ok(jobs) => {
            jobs.iter().for_each(|job| session.say(&format!("{job} in {cluster}, and is not moved")));
            session.say("wait for these jobs to finish, or move each with `kubefedctl cancel` and `kubefedctl rerun`");
        }
        Err(error) => session.say(&format!("jobs that are bound to {cluster} are not moved: {error}")),
    }
}

/// The last line of a drain whose replicas have gone.
pub(super) async fn conclusion(session: &Session, cluster: &str) -> String {
    match unfinished(session, cluster).await.map(|jobs| jobs.len()) {
        Ok(0) => format!("{cluster} is drained; what no ReplicaSchedulingPreference schedules is still there"),
        Ok(count) => format!("{cluster} is drained of scheduled replicas only; unfinished jobs bound to it: {count}"),
        Err(error) => format!("{cluster} is drained of scheduled replicas, and may still run jobs: {error}"),
    }
}

/// Each as "KIND NAMESPACE/NAME is PHASE".
async fn unfinished(session: &Session, cluster: &str) -> anyhow::Result<Vec<String>> {
    let all = jobs::all_in(session, only_namespace(session).await?).await?;
    let bound = all.iter().filter(|job| job.bound_cluster() == Some(cluster) && !job.has_ended());
    Ok(bound.map(|job| format!("{} {}/{} is {}", job.kind(), job.namespace(), job.name(), job.phase_name())).collect())
}
