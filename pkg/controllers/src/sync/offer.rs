//! Sending one of the state machine's offers to one member.

use hyperfed_client::CallError;
use hyperfed_federation::sync::{OfferAnswer, OfferRequest, workload_name};
use hyperfed_jobs::{
    descriptor::JobDescriptor,
    workload::{Found, Queueing, Reference, queueing},
};
use kube::{
    ResourceExt,
    api::{DynamicObject, ListParams},
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::workloads;
use crate::{cluster_client::Permitted, object::Key, resource::Resource, type_context::TypeContext};

/// A runtime and a priority class are all that a Workload is built from.
const MAX_LOOKUPS: usize = 8;
const MAX_MESSAGE_BYTES: usize = 512;

/// If there is no permit for the member, the answer says so.
pub(super) async fn send(
    context: &TypeContext,
    member: Result<Permitted, CallError>,
    key: &Key,
    request: OfferRequest,
) -> OfferAnswer {
    let result = match (member, context.job_kind()) {
        (Ok(member), Some(kind)) => OfferClient { context, kind, member, key }.send(request).await,
        (Err(error), _) => Err(error),
        (_, None) => Err(CallError::other("it is not a job")),
    };
    result.unwrap_or_else(|error| {
        let mut cause = error.to_string();
        cause.truncate(cause.floor_char_boundary(MAX_MESSAGE_BYTES));
        OfferAnswer::Failed(cause)
    })
}

struct OfferClient<'a> {
    context: &'a TypeContext,
    kind: &'static JobDescriptor,
    member: Permitted,
    key: &'a Key,
}

impl OfferClient<'_> {
    async fn send(&self, request: OfferRequest) -> Result<OfferAnswer, CallError> {
        let write = match request {
            OfferRequest::Place { copy, workload } => return self.place(&copy, workload).await,
            OfferRequest::Delete(options) => {
                workloads::resource().delete(&(self.key.0.clone(), workload_name(self.kind, &self.key.1)), &options)
            }
            OfferRequest::Detach(copy) => self.context.target.in_version_of(&copy).replace(self.key, &copy),
        };
        match self.member.call::<IgnoredAny>(write).await {
            // After a 404 or a 409, the informer has a newer state on its way.
            Err(error) if !matches!(error.code(), Some(404 | 409)) => Err(error),
            _ => Ok(OfferAnswer::Done),
        }
    }

    /// The dry run shows a refusal early, and gives the job the member's defaults, which its Workload must have too.
    async fn place(&self, copy: &Value, outline: Result<Box<DynamicObject>, String>) -> Result<OfferAnswer, CallError> {
        let namespace = &self.key.0;
        let job: Value =
            self.member.call(self.context.target.in_version_of(copy).dry_run_create(namespace, copy)).await?;
        let mut found = Found::new();
        while found.len() < MAX_LOOKUPS {
            let (spec, annotations) = match queueing(self.kind, &job, &found).map_err(CallError::Other)? {
                Queueing::AtOnce => return Ok(OfferAnswer::AtOnce),
                Queueing::Needs(reference) => {
                    let answer = self.look_up(&reference).await?;
                    found.insert(reference, answer);
                    continue;
                }
                Queueing::Workload { spec, annotations } => (spec, annotations),
            };
            let mut workload = outline.map_err(CallError::Other)?;
            workload.annotations_mut().extend(annotations);
            workload.data = json!({"spec": spec});
            let IgnoredAny = self.member.call(workloads::resource().create(namespace, &json!(workload))).await?;
            return Ok(OfferAnswer::Done);
        }
        Err(CallError::other("its Workload needs too many other objects"))
    }

    async fn look_up(&self, reference: &Reference) -> Result<Option<Value>, CallError> {
        let Reference { api_version, resource, namespace, name } = reference;
        let resource = Resource::new(api_version, "", resource);
        let request = match name {
            Some(name) => resource.get(&(namespace.clone(), name.clone())),
            None => resource.list(namespace, &ListParams::default()),
        };
        self.member.read(request).await
    }
}
