//! `diff` in one member: reading its copies, and sending each write as a dry run.

use std::collections::BTreeSet;

use hyperfed_apis::{names::group_and_version, type_config::ApiResource};
use hyperfed_client::CallError;
use hyperfed_federation::{
    labels::{MANAGED, PAUSED},
    plan::Action,
};
use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, PostParams},
};
use serde_json::{Value, json};

use super::{
    decide::{Target, Wish},
    federation::Federation,
    object::Object,
    text,
};
use crate::kubefedctl::{
    call::{objects, post_params, try_call, unless},
    printing::printable,
    session::Session,
};

/// A dry run conflicts if the copy has changed since it was read.
const ATTEMPTS: usize = 5;
const WITH_NAMESPACE: &str = "its namespace is deleted";

/// An object as it is stored, and as it would be.
pub(super) struct Comparison<'a> {
    pub(super) old: Option<&'a Object>,
    pub(super) new: &'a Object,
    pub(super) is_in_manifest: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Create,
    Change,
    Delete,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) cluster: String,
    pub(super) changes: Vec<(Verb, String)>,
    pub(super) notes: Vec<String>,
    pub(super) errors: Vec<String>,
}

/// A copy before and after, and why. `None` is a copy that does not exist.
#[derive(Default)]
struct Change {
    sides: [Option<Value>; 2],
    reason: &'static str,
}

/// Why a member gave no answer to compare.
enum Failure {
    /// The object itself is at fault.
    Invalid(String),
    Refused(CallError),
    Conflict,
    Unavailable(CallError),
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        // Admission and quotas answer 403 too, and would refuse the controller just the same.
        let is_rbac =
            || [" cannot get ", " cannot create ", " cannot update "].iter().any(|it| error.cause().contains(it));
        match error.code() {
            Some(409) => Self::Conflict,
            Some(400 | 403 | 404 | 413 | 422) if !is_rbac() => Self::Refused(error),
            _ => Self::Unavailable(error),
        }
    }
}

pub(super) struct Member<'a> {
    session: &'a Session,
    name: &'a str,
    context: &'a str,
    federations: [&'a Federation; 2],
    /// `None` until it is needed, and `Some(None)` once the member has proved unreachable.
    client: Option<Option<Client>>,
    deleted_namespaces: BTreeSet<String>,
    findings: Findings,
}

impl<'a> Member<'a> {
    pub(super) fn new(session: &'a Session, name: &'a str, context: &'a str, federations: [&'a Federation; 2]) -> Self {
        let findings = Findings { cluster: name.to_owned(), ..Findings::default() };
        Self { session, name, context, federations, client: None, deleted_namespaces: BTreeSet::new(), findings }
    }

    /// `comparisons` must start with the namespaces, since deleting one deletes its contents.
    pub(super) async fn compare(mut self, comparisons: &[Comparison<'_>]) -> Findings {
        for comparison in comparisons {
            if let Err(cause) = self.compare_one(comparison).await {
                self.findings.errors.push(format!("{}: {cause}", comparison.new));
            }
        }
        self.findings
    }

    async fn compare_one(&mut self, comparison: &Comparison<'_>) -> Result<(), String> {
        let ([before, after], object) = (self.federations, comparison.new);
        let new = match Target::new(after, object, self.name) {
            Err(_) if !comparison.is_in_manifest => return Ok(()),
            new => new?,
        };
        let old = comparison.old.and_then(|old| Target::new(before, old, self.name).ok());
        let loses_namespace = object.namespace().is_some_and(|name| self.deleted_namespaces.contains(name));
        let (was, will_be) = (old.as_ref().map_or([Ok(None), Ok(None)], Target::outline), new.outline());
        let is_involved = object.is_listed_in(self.name) || was.iter().chain(&will_be).any(|each| *each != Ok(None));
        if !is_involved || (was == will_be && !comparison.is_in_manifest && !loses_namespace) {
            return Ok(());
        }
        // A candidate has no copy to read.
        let live = if new.wish(true)? == Wish::Candidate { None } else { self.ask(&new, loses_namespace).await? };
        let mut change = live.map_or_else(|| renderings(old.as_ref(), &new, loses_namespace), Ok)?;
        change.sides = change.sides.map(|side| side.map(text::tidy));
        let (verb, word) = match &change.sides {
            [old, new] if old == new => return Ok(()),
            [None, _] => (Verb::Create, "create"),
            [_, None] => (Verb::Delete, "delete"),
            _ => (Verb::Change, "change"),
        };
        if verb != Verb::Create && new.is_paused() && !loses_namespace {
            self.findings.notes.push(format!("would {word} {object}, but {PAUSED} holds that back"));
            return Ok(());
        }
        let is_namespace_deleted = verb == Verb::Delete && object.is_namespace();
        self.deleted_namespaces.extend(is_namespace_deleted.then(|| object.body.name_any()));
        let contents = if is_namespace_deleted { " and everything in it, federated or not" } else { "" };
        let reason = if change.reason.is_empty() { String::new() } else { format!(": {}", change.reason) };
        let heading = printable(&format!("# {}: {word} {object}{contents}{reason}", self.name));
        let path = format!("{}/{object}", self.name).replacen(' ', "/", 1);
        let diff = text::diff(&path, object.of.targets("Secret"), change.sides).map_err(|error| error.to_string())?;
        self.findings.changes.push((verb, format!("{heading}\n{diff}")));
        Ok(())
    }

    fn client(&mut self) -> Option<Client> {
        if self.client.is_none() {
            match self.session.connect(self.context) {
                Ok(context) => self.client = Some(Some(context.client)),
                Err(error) => self.give_up(&format!("{error:#}")),
            }
        }
        self.client.clone().flatten()
    }

    fn give_up(&mut self, cause: &str) {
        self.client = Some(None);
        self.findings.notes.push(format!("comparing renderings, since the member cannot be read: {cause}"));
    }

    /// `None` if the renderings must be compared instead.
    async fn ask(&mut self, target: &Target<'_>, loses_namespace: bool) -> Result<Option<Change>, String> {
        let (Some(client), object) = (self.client(), target.object) else { return Ok(None) };
        let mut result = Err(Failure::Conflict);
        for _ in 0..ATTEMPTS {
            if matches!(result, Err(Failure::Conflict)) {
                result = self.dry_run(&client, target, loses_namespace).await;
            }
        }
        let cause = match result {
            Ok(change) => return Ok(Some(change)),
            Err(Failure::Invalid(cause)) => return Err(cause),
            Err(Failure::Refused(error)) => {
                self.findings.errors.push(format!("the member would refuse {object}: {}", cause_of(&error, object)));
                return Ok(None);
            }
            Err(Failure::Unavailable(error)) if error.code().is_none_or(|code| code == 401) => {
                self.give_up(&cause_of(&error, object));
                return Ok(None);
            }
            Err(Failure::Unavailable(error)) => cause_of(&error, object),
            Err(Failure::Conflict) => "it keeps being changed".to_owned(),
        };
        self.findings.notes.push(format!("comparing the renderings of {object}: {cause}"));
        Ok(None)
    }

    async fn dry_run(
        &mut self,
        client: &Client,
        target: &Target<'_>,
        loses_namespace: bool,
    ) -> Result<Change, Failure> {
        let (object, name) = (target.object, target.object.body.name_any());
        let api = objects(client, &object.of.target, object.namespace());
        let live = try_call(unless(404, api.get(&name))).await?;
        let current = live.as_ref().map(|live| json!(live));
        let is_managed = live.as_ref().and_then(|live| live.labels().get(MANAGED)).is_some_and(|it| it == "true");
        let (is_wanted, reason) = match target.wish(is_managed).map_err(Failure::Invalid)? {
            _ if loses_namespace => return Ok(Change { sides: [current, None], reason: WITH_NAMESPACE }),
            Wish::Copy | Wish::Candidate => (true, ""),
            Wish::NoCopy(reason) => (false, reason),
            Wish::LeftAlone(reason) => {
                self.findings.notes.extend(live.map(|_| format!("{object} is left as it is: {reason}")));
                return Ok(Change::default());
            }
        };
        let is_hubs = self.is_hubs_namespace(object, live.as_ref()).await;
        let params = PostParams { dry_run: true, ..post_params() };
        let sides = match target.action(is_wanted, live.as_ref(), is_hubs) {
            Action::InSync(_) | Action::Absent | Action::Read => [None, None],
            Action::Blocked(error) => {
                // A fault in the manifest is an error. One in the member's state is not.
                is_wanted.then(|| target.new_copy()).transpose().map_err(Failure::Invalid)?;
                self.findings.notes.push(format!("{object} is left as it is: {}", error.message));
                [None, None]
            }
            Action::Delete(_) => [current, None],
            Action::Release(_) => {
                let released = live.map(|mut live| {
                    live.labels_mut().remove(MANAGED);
                    json!(live)
                });
                [current, released]
            }
            Action::Create(copy) => {
                let (api, sent) = request(client, object, &copy)?;
                match try_call(api.create(&params, &sent)).await {
                    Err(error) if !is_missing_namespace(&error) => return Err(error.into()),
                    _ => [None, Some(copy)],
                }
            }
            Action::Update(copy) => {
                let (api, sent) = request(client, object, &copy)?;
                let is_same_version = live.is_some_and(|live| live.types == sent.types);
                let current = if is_same_version { current } else { Some(json!(try_call(api.get(&name)).await?)) };
                [current, Some(json!(try_call(api.replace(&name, &params, &sent)).await?))]
            }
        };
        Ok(Change { sides, reason })
    }

    /// The hub may be one of its own members, and then its namespaces are never deleted.
    async fn is_hubs_namespace(&self, object: &Object, live: Option<&DynamicObject>) -> bool {
        let Some(live) = live.filter(|_| object.is_namespace()) else { return false };
        let on_hub = objects(&self.session.hub.client, &object.of.target, None);
        try_call(on_hub.get_metadata(&live.name_any())).await.is_ok_and(|on_hub| on_hub.uid() == live.uid())
    }
}

/// A member's policy may quote the object that it refuses.
fn cause_of(error: &CallError, object: &Object) -> String {
    match error.code().filter(|_| object.of.targets("Secret")) {
        Some(code) => format!("HTTP {code}; the message is not shown, since it may quote a value"),
        None => error.cause().to_owned(),
    }
}

/// At the copy's own API version, which the template or an override may choose.
fn request(client: &Client, object: &Object, copy: &Value) -> Result<(Api<DynamicObject>, DynamicObject), Failure> {
    let version = group_and_version(copy.get("apiVersion").and_then(Value::as_str).unwrap_or_default()).1.to_owned();
    let api = objects(client, &ApiResource { version, ..object.of.target.clone() }, object.namespace());
    let invalid = |_| Failure::Invalid("the copy's metadata is invalid; labels and annotations must be strings".into());
    Ok((api, serde_json::from_value(copy.clone()).map_err(invalid)?))
}

/// The controller creates the namespace first, and a dry run does not.
fn is_missing_namespace(error: &CallError) -> bool {
    let CallError::Refused(status) = error else { return false };
    status.code == 404 && status.details.as_ref().is_some_and(|details| details.kind == "namespaces")
}

/// The change as far as the hub alone can tell.
fn renderings(old: Option<&Target>, new: &Target, loses_namespace: bool) -> Result<Change, String> {
    let is_listed = new.object.is_listed_in(new.cluster);
    let has_copy = |old: &&Target| is_listed || matches!(old.wish(false), Ok(Wish::Copy | Wish::Candidate));
    let current = old.filter(has_copy).and_then(|old| old.new_copy().ok());
    let (next, reason) = match new.wish(is_listed)? {
        _ if loses_namespace && is_listed => (None, WITH_NAMESPACE),
        Wish::Copy if new.has_ended() && current.is_none() => return Ok(Change::default()),
        Wish::Copy => (Some(new.new_copy()?), ""),
        Wish::Candidate => (Some(new.new_copy()?), "only if this cluster admits the job first"),
        Wish::NoCopy(reason) => (None, reason),
        Wish::LeftAlone(_) => return Ok(Change::default()),
    };
    Ok(Change { sides: [current, next], reason })
}
