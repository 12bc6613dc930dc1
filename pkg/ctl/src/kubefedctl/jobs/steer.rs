//! `cancel` and `rerun`. They only write annotations; the controller manager stops and starts the job.

use anyhow::{bail, ensure};
use hyperfed_jobs::status::{CANCEL, JobPhase, RERUN};
use kube::api::Patch;
use serde_json::{Value, json};

use super::{job::Job, selection::Selection};
use crate::kubefedctl::{
    call::{call, patch_params, unless},
    session::Session,
};

/// The controller writes the job's status, which can conflict with the patch.
const MAX_TRIES: usize = 10;

enum Action {
    /// There is nothing to do, for this reason.
    Skip(String),
    Annotate {
        annotations: Value,
        warning: Option<String>,
    },
}

type Decide = fn(&Job) -> anyhow::Result<Action>;

pub async fn cancel(session: &Session, selection: &Selection) -> anyhow::Result<()> {
    steer(session, selection, "cancel", decide_cancel).await
}

pub async fn rerun(session: &Session, selection: &Selection) -> anyhow::Result<()> {
    steer(session, selection, "rerun", decide_rerun).await
}

fn decide_cancel(job: &Job) -> anyhow::Result<Action> {
    if job.has_ended() {
        return Ok(Action::Skip(format!("{job} has already ended")));
    } else if job.is_cancel_requested() {
        return Ok(Action::Skip(format!("{job} is already being cancelled")));
    }
    let is_unknown = job.phase() == Some(JobPhase::Unknown);
    let warning = is_unknown.then(|| format!("{job} may go on running until its member can be reached"));
    Ok(Action::Annotate { annotations: json!({CANCEL: "true"}), warning })
}

fn decide_rerun(job: &Job) -> anyhow::Result<Action> {
    ensure!(!job.is_being_deleted(), "cannot rerun {job}: it is being deleted");
    let warning = match job.phase() {
        None if job.is_rerun_pending() && !job.is_cancel_requested() => {
            return Ok(Action::Skip(format!("a rerun of {job} is already requested")));
        }
        Some(JobPhase::Succeeded | JobPhase::Failed) => None,
        Some(JobPhase::Unknown) if job.has_ended() => Some(format!("the earlier run of {job} may have succeeded")),
        Some(JobPhase::Unknown) => Some(format!(
            "the earlier run of {job} may still be going in {}, so two runs may overlap; \
             it is deleted when the member can be reached again",
            unknown_clusters(job)
        )),
        _ if job.is_cancel_requested() => {
            bail!("cannot rerun {job}: it is still being cancelled; `kubefedctl wait` returns once it has stopped")
        }
        None => bail!("cannot rerun {job}: no controller has reported on it yet"),
        Some(phase) => bail!("cannot rerun {job}: it is {phase}; stop it first with `kubefedctl cancel`"),
    };
    Ok(Action::Annotate { annotations: json!({RERUN: job.rerun_request(), CANCEL: null}), warning })
}

fn unknown_clusters(job: &Job) -> String {
    let open = Vec::from_iter(job.clusters().into_iter().filter(|cluster| !job.has_ended_in(cluster)));
    if open.is_empty() { "its member".to_owned() } else { open.join(", ") }
}

async fn steer(session: &Session, selection: &Selection, verb: &str, decide: Decide) -> anyhow::Result<()> {
    let jobs = selection.read_some(session).await?.jobs;
    // One refusal stops the command before it has changed any job.
    for job in &jobs {
        ensure!(job.has_phases(), "cannot {verb} {job}: a {} is a job only with numberOfClusters", job.kind());
        decide(job)?;
    }
    for job in jobs {
        annotate(session, job, verb, decide).await?;
    }
    Ok(())
}

async fn annotate(session: &Session, mut job: Job, verb: &str, decide: Decide) -> anyhow::Result<()> {
    let (api, run) = (job.job_type.api(session, Some(job.namespace())), job.rerun_request());
    for _ in 0..MAX_TRIES {
        let (annotations, warning) = match decide(&job)? {
            Action::Annotate { annotations, warning } => (annotations, warning),
            Action::Skip(reason) => {
                session.say(&reason);
                return Ok(());
            }
        };
        let version = &job.object.metadata.resource_version;
        let metadata = json!({"uid": job.uid(), "resourceVersion": version, "annotations": annotations});
        let (params, patch) = (patch_params(), Patch::Merge(json!({"metadata": metadata})));
        let request = unless(409, api.patch(job.name(), &params, &patch));
        if !matches!(session.write(&format!("{verb} {job}"), request).await?, Some(None)) {
            warning.iter().for_each(|warning| session.say(&format!("warning: {warning}")));
            return Ok(());
        }
        job = Job::new(&job.job_type, call(&format!("read {job}"), api.get(job.name())).await?);
        ensure!(job.rerun_request() == run, "cannot {verb} {job}: it has just been replaced or run again");
    }
    bail!("cannot {verb} {job}: it keeps being changed")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(decide: Decide, annotations: &str, phase: &str) -> String {
        let status = if phase.is_empty() { String::new() } else { format!("job: {{phase: {phase}, cluster: oslo}}") };
        match decide(&Job::example(true, &format!("annotations: {{{annotations}}}"), &status)) {
            Ok(Action::Annotate { annotations, warning }) => warning.unwrap_or_else(|| annotations.to_string()),
            Ok(Action::Skip(reason)) => reason,
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_job_is_run_again_only_once_it_has_ended_or_is_lost() {
        for (annotations, phase, expected) in [
            ("", "Succeeded", r#""hyperfed/rerun":"u/1""#),
            ("hyperfed/cancel: 'true'", "Failed", r#""hyperfed/cancel":null"#),
            ("hyperfed/rerun: restored/1", "Failed", r#""hyperfed/rerun":"u/1""#),
            ("hyperfed/rerun: u/1", "Failed", "already requested"),
            ("", "Unknown", "may still be going in oslo"),
            ("", "Queued", "it is Queued; stop it first"),
            ("", "Running", "it is Running; stop it first"),
            ("hyperfed/cancel: 'true'", "Running", "still being cancelled"),
            ("hyperfed/cancel: 'true', hyperfed/rerun: u/1", "Failed", "still being cancelled"),
            ("", "", "no controller has reported"),
        ] {
            let outcome = outcome(decide_rerun, annotations, phase);
            assert!(outcome.contains(expected), "{annotations} {phase}: {outcome}");
        }
    }

    #[test]
    fn a_job_is_cancelled_unless_it_has_ended() {
        for (annotations, phase, expected) in [
            ("", "", r#"{"hyperfed/cancel":"true"}"#),
            ("hyperfed/rerun: u/1", "Failed", r#"{"hyperfed/cancel":"true"}"#),
            ("", "Succeeded", "job/a has already ended"),
            ("hyperfed/cancel: 'true'", "Running", "job/a is already being cancelled"),
            ("", "Unknown", "job/a may go on running until its member can be reached"),
        ] {
            assert_eq!(outcome(decide_cancel, annotations, phase), expected);
        }
    }
}
