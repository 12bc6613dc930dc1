//! What a member's webhook would say of a job that the hub sends it.

use serde_json::{Value, json};

use crate::{Cause, Facts, Kind, Lookup, Reason, Refusal, Settings, Stage, Unanswered};

/// Its queues are not the hub's, so none can be called missing.
struct Member;

impl Facts for Member {
    fn local_queue(&self, _: &str, _: &str) -> Lookup<Option<String>> {
        Err(Unanswered::Failed(String::new()))
    }
}

/// The causes and warnings of creating the job.
pub(crate) fn as_in_a_member(kind: &'static Kind, job: &Value, settings: &Settings) -> (Vec<Cause>, Vec<String>) {
    let gvk = json!({"group": kind.group(), "version": kind.version(), "kind": kind.kind});
    let request = format_args!(r#"{{"uid":"-","operation":"CREATE","kind":{gvk},"object":{job}}}"#);
    let body = format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{request}}}"#);
    let review = kind.read(body.as_bytes()).map_err(|error| error.to_string());
    let unreadable = |cause: String| {
        vec![Cause { field: "spec".to_owned(), reason: Reason::Invalid, message: format!("Invalid value: {cause}") }]
    };
    // No rule of a CREATE fails for want of a look-up.
    match review.map(|review| review.run_rules(Stage::Validate, settings, &Member).unwrap_or_default()) {
        Ok(verdict) => match verdict.refusal {
            None => (Vec::new(), verdict.warnings),
            Some(Refusal::Invalid(causes)) => (causes.listed, verdict.warnings),
            Some(Refusal::Undecidable(cause) | Refusal::BadRequest(cause)) => (unreadable(cause), verdict.warnings),
        },
        Err(cause) => (unreadable(cause), Vec::new()),
    }
}
