//! `diff`: what a manifest, or other labels on a cluster, would create, change and delete in each member.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use futures::future::join_all;
use hyperfed_apis::Scope;

use super::{
    Options,
    federation::Federation,
    manifest::Manifest,
    member::{Comparison, Findings, Member, Verb},
    object::Object,
};
use crate::kubefedctl::{
    call::{self, cannot},
    enabled::{self, EnabledType},
    printing::printable,
    session::Session,
};

pub struct Report {
    /// Empty if nothing would change.
    pub text: String,
    /// The copies that could not be rendered, or that a member would refuse.
    pub errors: Vec<String>,
}

/// `contexts` has the context of each member whose context is not named after it.
pub async fn run(session: &Session, options: &Options, contexts: &BTreeMap<String, String>) -> anyhow::Result<Report> {
    let (namespace, say) =
        (session.namespace_or_default(options.namespace.as_deref())?, |line: &str| session.say(line));
    let mut manifest = Manifest::read(options, enabled::types(session, |_| true).await?, namespace, &say)?;
    let has_input = !manifest.objects.is_empty() || !manifest.clusters.is_empty() || !options.labels.is_empty();
    ensure!(has_input, "the files hold no federated object and no cluster");
    let mut stored = manifest.apply_to_stored(session).await?;
    let mut before = Federation::read(session).await?;
    before.read_namespaces(session, &manifest.types, &manifest.objects).await?;
    for namespace in affected_namespaces(&before, &before.clone().after(&manifest, options)?, &manifest) {
        stored.extend(list(session, &manifest.types, namespace.as_deref()).await?);
    }
    stored.iter().for_each(|object| before.add_namespace(object));
    let after = before.clone().after(&manifest, options)?;
    for name in contexts.keys() {
        ensure!(after.clusters.contains_key(name), "--cluster-context names {name:?}, which is no member");
    }

    let unchanged = |it| Comparison { old: Some(it), new: it, is_in_manifest: false };
    let mut comparisons = BTreeMap::from_iter(stored.iter().map(|object| (object.key(), unchanged(object))));
    for new in &manifest.objects {
        let old = comparisons.get(&new.key()).and_then(|each| each.old);
        comparisons.insert(new.key(), Comparison { old, new, is_in_manifest: true });
    }
    let comparisons = Vec::from_iter(comparisons.into_values());
    let members = after.names(options).map(|name| {
        let context = contexts.get(name).map_or(name, String::as_str);
        Member::new(session, name, context, [&before, &after]).compare(&comparisons)
    });
    Ok(conclude(join_all(members).await, &say))
}

/// Where objects that are not in the manifest may be affected. `None` is every namespace.
fn affected_namespaces(before: &Federation, after: &Federation, manifest: &Manifest) -> BTreeSet<Option<String>> {
    if before.clusters != after.clusters {
        return [before.only_namespace.clone()].into();
    }
    // Even with the same placement, since the end of a pause can delete a namespace.
    let namespaces = manifest.objects.iter().filter(|object| object.is_namespace());
    namespaces.filter_map(Object::namespace).map(|name| Some(name.to_owned())).collect()
}

/// A type that cannot be listed is an error, since its copies might be deleted unseen.
async fn list(session: &Session, types: &[EnabledType], namespace: Option<&str>) -> anyhow::Result<Vec<Object>> {
    let is_in_scope = |of: &&EnabledType| namespace.is_none() || of.federated.resource.scope == Scope::Namespaced;
    let mut objects = Vec::new();
    for of in types.iter().filter(is_in_scope) {
        match call::list(&of.api(session, namespace), None).await {
            Ok(bodies) => objects.extend(bodies.into_iter().map(|body| Object { of: of.clone(), body })),
            Err(error) if error.code() == Some(404) => {}
            Err(error) => return Err(cannot(&format!("list {}", of.federated.resource.plural_name), &error)),
        }
    }
    Ok(objects)
}

fn conclude(members: Vec<Findings>, say: &dyn Fn(&str)) -> Report {
    let mut report = Report { text: String::new(), errors: Vec::new() };
    for Findings { cluster, changes, notes, errors } in members {
        notes.iter().for_each(|note| say(&format!("{cluster}: {note}")));
        let count = |verb| changes.iter().filter(|change| change.0 == verb).count();
        if !changes.is_empty() {
            let [create, change, delete] = [Verb::Create, Verb::Change, Verb::Delete].map(count);
            say(&format!("{cluster}: {create} to create, {change} to change, {delete} to delete"));
        }
        report.text.extend(changes.into_iter().map(|(_, text)| text));
        report.errors.extend(errors.iter().map(|error| printable(&format!("{cluster}: {error}"))));
    }
    report
}
