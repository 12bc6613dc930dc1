//! `render`: each cluster's copy, as the controller would create it.

use anyhow::{Context, anyhow, ensure};
use hyperfed_apis::names::Syntax;

use super::{
    Options,
    decide::{Target, Wish},
    federation::Federation,
    manifest::Manifest,
    object::{Object, read_object},
    text,
};
use crate::kubefedctl::{
    enabled,
    printing::printable,
    session::{Session, check_name, check_object_name},
};

/// The copies of the manifest's objects, with no hub.
pub fn offline(options: &Options, say: fn(&str)) -> anyhow::Result<String> {
    let (namespace, say) = (options.namespace.as_deref().unwrap_or("default"), |line: &str| say(&printable(line)));
    options.cluster.iter().try_for_each(|name| check_name("--cluster", name, Syntax::Subdomain))?;
    let manifest = Manifest::read(options, enabled::well_known(), namespace, &say)?;
    let federation = Federation::offline(&manifest, options.cluster.as_deref()).after(&manifest, options)?;
    if manifest.clusters.is_empty() && options.labels.is_empty() {
        say("the files hold no FederatedCluster, so the members are the clusters that are named, with no labels");
    }
    copies(&federation, &manifest.objects, options, &say)
}

/// The copies of the manifest's objects, and of the `stored` object with this type and name.
pub async fn online(session: &Session, options: &Options, stored: Option<(&str, &str)>) -> anyhow::Result<String> {
    let (namespace, say) =
        (session.namespace_or_default(options.namespace.as_deref())?, |line: &str| session.say(line));
    let mut manifest = Manifest::read(options, enabled::types(session, |_| true).await?, namespace, &say)?;
    manifest.apply_to_stored(session).await?;
    if let Some((word, name)) = stored {
        check_object_name(name)?;
        let of = manifest.types.iter().find(|each| each.is_named(word));
        let of = of.with_context(|| format!("{word:?} is no enabled type"))?;
        // A FederatedNamespace is in the namespace that it federates.
        let namespace = if of.targets("Namespace") { name } else { namespace };
        let object = read_object(session, of, Some(namespace), name).await?;
        let kind = &of.federated.resource.kind;
        manifest
            .objects
            .push(object.with_context(|| format!("there is no {kind} {name} in the namespace {namespace}"))?);
    }
    let mut federation = Federation::read(session).await?;
    federation.read_namespaces(session, &manifest.types, &manifest.objects).await?;
    copies(&federation.after(&manifest, options)?, &manifest.objects, options, &say)
}

fn copies(
    federation: &Federation,
    objects: &[Object],
    options: &Options,
    say: &dyn Fn(&str),
) -> anyhow::Result<String> {
    ensure!(!objects.is_empty(), "the files hold no federated object");
    ensure!(!federation.clusters.is_empty(), "no member is known; add FederatedClusters with -f");
    let mut output = String::new();
    for cluster in federation.names(options) {
        for object in objects {
            let failed = |cause: String| anyhow!(printable(&format!("cannot render {object} for {cluster}: {cause}")));
            let target = Target::new(federation, object, cluster).map_err(failed)?;
            let remark = match target.wish(object.is_listed_in(cluster)).map_err(failed)? {
                Wish::NoCopy(reason) | Wish::LeftAlone(reason) => {
                    say(&format!("{cluster} gets no {object}: {reason}"));
                    continue;
                }
                Wish::Candidate => " (if it admits the job first)",
                Wish::Copy if target.has_ended() => " (the job has ended there)",
                Wish::Copy if target.is_paused() => " (paused)",
                Wish::Copy => "",
            };
            let copy = text::yaml(&text::tidy(target.new_copy().map_err(failed)?))?;
            output += &format!("---\n# cluster: {}{remark}\n{copy}", printable(cluster));
        }
    }
    Ok(output)
}
