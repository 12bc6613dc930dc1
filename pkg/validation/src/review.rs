//! From the bytes of an AdmissionReview to a verdict.
//!
//! Reading lives beside the rules because it takes one pass: the envelope is generic over the kind's view.

mod change;
mod envelope;
mod finalizing;
mod last_applied;
mod route_kind;
mod type_errors;
mod untyped;

use std::fmt::{self, Display};

use change::{AnyChange, Change, Target};
use envelope::{Envelope, Request};
pub use envelope::{NotAReview, Operation};
pub(crate) use envelope::{create_request, update_request};
pub(crate) use route_kind::RouteKind;
use type_errors::ReadError;

use crate::{
    facts::{Facts, Unanswered, Wanted},
    findings::Findings,
    levels::Levels,
    message::{clipped, quoted},
    object::GroupVersionKind,
    settings::Settings,
    validator::{Context, Origin, Registry, Stage, Validator, Whole},
    verdict::{Refusal, Verdict},
    view::Text,
};

/// One admission request, read and ready for the rules.
pub struct Review {
    route: RouteKind,
    registry: &'static dyn Registry,
    sent: GroupVersionKind,
    uid: Text,
    operation: Operation,
    namespace: Text,
    name: Text,
    origin: Origin,
    content: Content,
}

enum Content {
    /// Reading the request was enough to decide it.
    Decided(Verdict),
    /// The kind's rules decide.
    Change(Box<dyn AnyChange>),
}

impl Content {
    fn allowed() -> Self {
        Self::Decided(Verdict::default())
    }

    fn bad_request(reason: impl ToString) -> Self {
        Self::Decided(Verdict::refusing(Refusal::BadRequest(reason.to_string())))
    }
}

impl Review {
    /// The identifier that the answer must repeat.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// What is being done to the object.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The object's API group and kind.
    pub fn group_and_kind(&self) -> (&str, &str) {
        if self.route.is_wildcard { (&self.sent.group, &self.sent.kind) } else { (self.route.group(), self.route.kind) }
    }

    /// The object's namespace; empty if it has none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The object's name; empty while it is still to be generated.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind and name, as a message shows them.
    pub fn title(&self) -> impl Display {
        fmt::from_fn(|formatter| write!(formatter, "{} {}", clipped(self.group_and_kind().1), quoted(&self.name)))
    }

    /// Runs the rules of one stage. An error asks for something to be added to `facts` before the next attempt.
    pub fn admit(&self, stage: Stage, settings: &Settings, facts: &dyn Facts) -> Result<Verdict, Wanted> {
        let context = Context {
            sent: &self.sent,
            namespace: &self.namespace,
            settings,
            facts,
            registry: self.registry,
            origin: self.origin,
            untyped: None,
            pruned: &[],
        };
        let result = match &self.content {
            Content::Decided(verdict) => Ok(verdict.clone()),
            Content::Change(change) => change.admit(stage, &context),
        };
        let mut verdict = match result {
            Ok(verdict) => verdict,
            Err(Unanswered::Failed(reason)) => Verdict::refusing(Refusal::Undecidable(reason)),
            Err(Unanswered::Fetch(wanted)) => return Err(wanted),
        };
        if settings.warn_only {
            verdict.waive();
        }
        Ok(verdict)
    }

    /// For a review that was made here, around an object that no API server has seen.
    pub(crate) fn of_manifest(self) -> Self {
        Self { origin: Origin::Manifest, ..self }
    }

    /// `content_of` is called only for a well-formed CREATE or UPDATE, or for a DELETE that may get warnings.
    fn new<O: Default>(
        route: RouteKind,
        registry: &'static dyn Registry,
        request: Request<O>,
        content_of: impl FnOnce(Change<O>) -> Content,
    ) -> Self {
        let Request { uid, kind: sent, operation, mut namespace, mut name, sub_resource, object, old_object } = request;
        let operation = Operation::named(&operation);
        let target = if &*sub_resource == "status" { Target::Status } else { Target::Object };
        let change = |new, old, target| {
            content_of(Change { new, old, target, type_errors: Vec::new(), untyped: None, pruned: Vec::new() })
        };
        let content = match (operation, object, old_object) {
            _ if let Err(mismatch) = route.expect_request(&sent) => Content::bad_request(mismatch),
            (Operation::Unknown, ..) => {
                Content::bad_request("request.operation must be CREATE, UPDATE, DELETE or CONNECT")
            }
            (Operation::Delete, _, Some(old)) if route.is_wildcard => change(old, None, Target::Deletion),
            (Operation::Delete | Operation::Connect, ..) => Content::allowed(),
            (_, None, _) => Content::bad_request("request.object is missing"),
            (Operation::Update, _, None) => Content::bad_request("request.oldObject is missing from an UPDATE"),
            (Operation::Update, Some(new), old) => change(new, old, target),
            (Operation::Create, Some(new), _) => change(new, None, target),
        };
        if let Content::Change(change) = &content {
            // The request has no name yet if the API server has just generated it.
            for (sent, own) in [(&mut namespace, &change.metadata().namespace), (&mut name, &change.metadata().name)] {
                if sent.is_empty() {
                    sent.clone_from(own);
                }
            }
        }
        Self { route, registry, sent, uid, operation, namespace, name, origin: Origin::ApiServer, content }
    }
}

pub(crate) fn read<V: Validator>(
    route: RouteKind,
    registry: &'static dyn Registry,
    body: &[u8],
) -> Result<Review, NotAReview> {
    let (parsed, mut type_errors) = type_errors::parse_leniently::<Envelope<Box<Whole<V>>>>(body);
    let only_finalizes = |target| target == Target::Object && finalizing::only_finalizes(body, route);
    let error = match parsed {
        Ok(envelope) => {
            return Ok(Review::new(route, registry, envelope.open()?, |change| {
                let Change { new, old, target, .. } = &change;
                if *target == Target::Deletion {
                    return if type_errors.is_empty() { Content::Change(Box::new(change)) } else { Content::allowed() };
                }
                if old.is_some() && new.metadata.deletion_timestamp.is_some() && only_finalizes(*target) {
                    return Content::allowed();
                }
                // A CREATE has no stored object, whatever the request holds.
                type_errors.retain(|error| old.is_some() || !error.is_stored);
                let untyped =
                    (V::COMPARES_UNTYPED && old.is_some()).then(|| untyped::read(body)).flatten().map(Box::new);
                let pruned =
                    if old.is_none() { last_applied::present(body, V::may_be_pruned(new)) } else { Vec::new() };
                match route.expect_object(&new.api_version, &new.kind) {
                    Ok(()) => Content::Change(Box::new(Change { type_errors, untyped, pruned, ..change })),
                    Err(mismatch) => Content::bad_request(mismatch),
                }
            }));
        }
        Err(error) => error,
    };

    // Answer with a refusal if at all possible. Under `failurePolicy: Ignore`, an HTTP error admits the object.
    let request = envelope::read_head(body).map_err(|not_a_review| match error {
        ReadError::TooDeep => NotAReview(error.to_string()),
        _ => not_a_review,
    })?;
    Ok(Review::new(route, registry, request, |change| match error {
        _ if change.target == Target::Deletion => Content::allowed(),
        ReadError::TooManyTypeErrors | ReadError::TooManyValues
            if change.old.is_some() && only_finalizes(change.target) =>
        {
            Content::allowed()
        }
        ReadError::TooManyTypeErrors => {
            // The rule's level is fixed, so the operator's levels play no part.
            let levels = Levels::default();
            let mut findings = Findings::new(&levels, "");
            type_errors.iter().for_each(|error| error.report(&mut findings));
            Content::Decided(findings.into())
        }
        error => Content::bad_request(error),
    }))
}
