//! The webhook's verdict on an object that did not come in a review.

use serde_json::{Value, json};

use crate::{EmptyCluster, KINDS, Refusal, Settings, Stage};

/// Defaults and validates an object as if it were being created in an empty cluster, and gives it with its defaults.
///
/// The controllers use it on what they read, since that may have been stored while the webhook was off.
pub fn admit(mut object: Value) -> Result<Value, String> {
    let is = |field, expected: &str| object.get(field).is_some_and(|value| value == expected);
    let kind = KINDS.iter().find(|kind| is("kind", kind.kind) && is("apiVersion", kind.api_version));
    let kind = kind.ok_or("there are no rules for this kind")?;
    for stage in [Stage::Mutate, Stage::Validate] {
        let gvk = json!({"group": kind.group(), "version": kind.version(), "kind": kind.kind});
        let request = json!({"uid": "-", "operation": "CREATE", "kind": gvk, "object": object});
        let body =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
        let review = kind.read(body.as_bytes()).map_err(|error| error.to_string())?;
        let verdict =
            review.judge(stage, &Settings::default(), &EmptyCluster).map_err(|wanted| format!("{wanted:?}"))?;
        match verdict.refusal {
            None => verdict.patch.apply(&mut object),
            Some(Refusal::Invalid(causes)) => {
                return Err(Vec::from_iter(causes.listed.iter().map(ToString::to_string)).join("; "));
            }
            Some(Refusal::Undecidable(reason) | Refusal::BadRequest(reason)) => return Err(reason),
        }
    }
    Ok(object)
}
