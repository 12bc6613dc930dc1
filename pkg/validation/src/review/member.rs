//! What a member's webhook would say of a job that the hub sends it.

use serde_json::Value;

use crate::{Cause, Creation, Facts, Kind, Lookup, Reason, Refusal, Settings, Stage, Unanswered, Verdict};

/// Its queues are not the hub's, so none can be called missing.
struct Member;

impl Facts for Member {
    fn local_queue(&self, _: &str, _: &str) -> Lookup<Option<String>> {
        Err(Unanswered::Failed(String::new()))
    }
}

/// The causes and warnings of creating the job.
pub(crate) fn as_in_a_member(rules: &'static Kind, job: &Value, settings: &Settings) -> (Vec<Cause>, Vec<String>) {
    let json = &serde_json::to_string(job).unwrap_or_default();
    let creation = Creation { rules, api_version: rules.api_version, kind: rules.kind, namespace: "", json };
    // No validation of a CREATE fails for want of a look-up.
    let validate = |review: super::Review| review.run_rules(Stage::Validate, settings, &Member).unwrap_or_default();
    let Verdict { refusal, warnings, .. } = creation.review(json).map_or_else(Verdict::refusing, validate);
    let causes = match refusal {
        None => Vec::new(),
        Some(Refusal::Invalid(causes)) => causes.listed,
        Some(Refusal::Undecidable(cause) | Refusal::BadRequest(cause)) => {
            vec![Cause {
                field: "spec".to_owned(),
                reason: Reason::Invalid,
                message: format!("Invalid value: {cause}"),
            }]
        }
    };
    (causes, warnings)
}
