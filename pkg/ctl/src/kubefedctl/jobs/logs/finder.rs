//! Finding a job's member, and its containers there. The member is reached only through the user's own kubeconfig.

use anyhow::{Context as _, anyhow, bail};
use hyperfed_client::CallError;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::ApiResource};

use super::{
    Options,
    pods::{Container, ListedPod, selectors, started_container},
};
use crate::kubefedctl::{
    call::{self, cannot, objects, try_call, unless},
    jobs::job::{Job, runs_once},
    kubeconfig::Context,
    session::Session,
};

pub(super) struct Finder<'a> {
    session: &'a Session,
    options: &'a Options,
    job: Job,
    is_deleted: bool,
    member: Option<Context>,
}

pub(super) enum Found {
    /// The containers that have a log, and whether each is running.
    Containers(Box<Api<Pod>>, Vec<(Container, bool)>),
    /// There is no log now, for this reason.
    Nothing(String),
}

pub(super) enum FindError {
    Transient(anyhow::Error),
    Fatal(anyhow::Error),
}

impl FindError {
    pub(super) fn of_call(action: &str, error: &CallError) -> Self {
        let worded = cannot(action, error);
        if matches!(error.code(), Some(401 | 403)) { Self::Fatal(worded) } else { Self::Transient(worded) }
    }
}

impl<'a> Finder<'a> {
    pub(super) fn new(session: &'a Session, options: &'a Options, job: Job) -> Self {
        Self { session, options, job, is_deleted: false, member: None }
    }

    /// Whether the job can get no more pods, as of the last [`Self::refresh`].
    pub(super) fn has_ended(&self) -> bool {
        let in_named = |cluster: &String| self.job.status.is_some() && self.job.has_ended_in(cluster);
        self.is_deleted || self.job.has_ended() || self.options.cluster.as_ref().is_some_and(in_named)
    }

    /// Reads the job from the hub again.
    pub(super) async fn refresh(&mut self) -> Result<(), FindError> {
        let job = &self.job;
        let read = try_call(unless(404, job.job_type.api(self.session, Some(job.namespace())).get(job.name()))).await;
        let object = read.map_err(|error| FindError::of_call(&format!("read {job}"), &error))?;
        match object.filter(|object| object.metadata.uid == job.object.metadata.uid) {
            Some(object) => self.job = Job::new(&job.job_type, object),
            None => self.is_deleted = true,
        }
        Ok(())
    }

    pub(super) async fn find(&mut self) -> Result<Found, FindError> {
        let job = &self.job;
        let Some(cluster) = choose_cluster(job, self.options.cluster.as_deref()).map_err(FindError::Fatal)? else {
            return Ok(Found::Nothing(format!("no pods: {}", job.summary())));
        };
        let context = self.options.cluster_context.as_deref().unwrap_or(cluster);
        let member = match self.member.take().filter(|member| member.name == context) {
            Some(member) => member,
            None => {
                let hint =
                    || format!("{job} is in the cluster {cluster:?}; name your context for it with --cluster-context");
                self.session.connect(context).with_context(hint).map_err(FindError::Fatal)?
            }
        };
        find_containers(self.member.insert(member), job, self.options.container.as_deref()).await
    }
}

/// `None` while the job is in no cluster.
fn choose_cluster<'a>(job: &'a Job, named: Option<&'a str>) -> anyhow::Result<Option<&'a str>> {
    match (job.clusters().as_slice(), named) {
        ([], _) => Ok(None),
        (clusters, Some(named)) if clusters.contains(&named) => Ok(Some(named)),
        ([only], None) => Ok(Some(only)),
        ([only], Some(named)) if runs_once(&job.object) => bail!("{job} is bound to {only:?}, not to {named:?}"),
        (clusters, _) => Err(anyhow!("{job} is placed in {clusters:?}; name one of them with --cluster")),
    }
}

async fn find_containers(member: &Context, job: &Job, named: Option<&str>) -> Result<Found, FindError> {
    let place = format!("in the context {}", member.name);
    let failed = |action: &str, error| FindError::of_call(&format!("{action} {place}"), &error);
    let copy =
        match try_call(objects(&member.client, &job.job_type.target, Some(job.namespace())).get(job.name())).await {
            Ok(copy) => Some(copy),
            Err(error) if error.code() == Some(404) => return Ok(Found::Nothing(format!("there is no {job} {place}"))),
            // The job's name is enough to find most pods.
            Err(error) if error.code() == Some(403) => None,
            Err(error) => return Err(failed(&format!("read {job}"), error)),
        };
    let (api, mut pods) = (Api::<Pod>::namespaced(member.client.clone(), job.namespace()), Vec::new());
    let listed =
        Api::<ListedPod>::namespaced_with(member.client.clone(), job.namespace(), &ApiResource::erase::<Pod>(&()));
    for selector in selectors(job.job_type.descriptor, job.name(), copy.as_ref()) {
        pods.extend(call::list(&listed, Some(&selector)).await.map_err(|error| failed("list pods", error))?);
    }
    // An older pod is left from an earlier attempt.
    let created = copy.and_then(|copy| copy.metadata.creation_timestamp);
    pods.retain(|pod| pod.metadata.creation_timestamp >= created);
    let containers = Vec::from_iter(pods.iter().filter_map(|pod| started_container(pod, named)));
    Ok(match named {
        _ if !containers.is_empty() => Found::Containers(Box::new(api), containers),
        _ if pods.is_empty() => Found::Nothing(format!("{job} has no pods {place}")),
        Some(name) => Found::Nothing(format!("no pod of {job} has started a container named {name:?}")),
        None => Found::Nothing(format!("no pod of {job} has started")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cluster_is_the_jobs_only_one_or_the_named_one() {
        let both = "job: {phase: Queued, clusters: [{name: lima}, {name: oslo}]}";
        for (is_once, status, named, expected) in [
            (true, both, None, "none"),
            (true, "job: {cluster: oslo}", None, "oslo"),
            (true, "job: {cluster: oslo}", Some("lima"), r#"job/a is bound to "oslo", not to "lima""#),
            (false, "clusters: [{name: lima}]", None, "lima"),
            (false, both, Some("oslo"), "oslo"),
            (false, both, None, r#"job/a is placed in ["lima", "oslo"]; name one of them with --cluster"#),
        ] {
            let job = Job::example(is_once, "", status);
            let chosen = choose_cluster(&job, named).map(|cluster| cluster.unwrap_or("none").to_owned());
            assert_eq!(chosen.unwrap_or_else(|error| error.to_string()), expected);
        }
    }
}
