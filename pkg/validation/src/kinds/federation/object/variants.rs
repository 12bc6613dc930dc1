//! Which entries of `spec.overrides` go into the same copy.

use std::collections::{BTreeMap, BTreeSet};

use hyperfed_apis::selector::{Labels, Selector};
use hyperfed_federation::overrides::ClusterOverrides;

use super::overrides::Entry;

/// The most combinations of entries that are tried for one whose clusters have unknown labels.
const MAX_COMBINATIONS: usize = 256;

/// One copy that differs from the template.
pub(super) struct Variant<'a> {
    /// In the order in which they apply.
    pub(super) entries: Vec<Entry<'a>>,
    /// Those that get this copy. There is none for a selector that is checked by itself.
    pub(super) clusters: Vec<&'a str>,
    /// Whether it is one entry by itself, which others may join in a cluster whose labels are not known.
    pub(super) is_partial: bool,
}

pub(super) struct Variants<'a> {
    /// Every entry is in at least one of them.
    pub(super) all: Vec<Variant<'a>>,
    members: Option<&'a BTreeMap<String, Labels>>,
    selecting: Vec<Entry<'a>>,
    named: BTreeMap<&'a str, Entry<'a>>,
}

impl<'a> Variants<'a> {
    /// `None` if the variants would hold more than `max_entries` in all, since each repeats the selecting entries.
    pub(super) fn new(
        overrides: &'a [ClusterOverrides],
        placed: &'a BTreeSet<String>,
        members: Option<&'a BTreeMap<String, Labels>>,
        max_entries: usize,
    ) -> Option<Self> {
        let (selecting, named): (Vec<_>, Vec<_>) = Entry::all(overrides).partition(|entry| entry.is_selecting());
        // Parsed once, since `overrides::applying_to` would do it again for each cluster.
        let parse = |entry: &Entry<'a>| Some((*entry, Selector::try_from(entry.overrides.selector()?).ok()?));
        let selectors = Vec::from_iter(selecting.iter().filter_map(parse));
        let selecting_in = |cluster: &str| {
            let labels = members?.get(cluster)?;
            Some(Vec::from_iter(selectors.iter().filter(|(_, it)| it.matches(labels)).map(|(entry, _)| *entry)))
        };

        let (mut all, mut seen, mut entries_left) = (Vec::new(), BTreeSet::new(), max_entries);
        for &entry in &named {
            let cluster = entry.overrides.cluster();
            // A repeated cluster is a fault of its own. Matching the selectors again for it would take quadratic time.
            let before = if seen.insert(cluster) { selecting_in(cluster) } else { None };
            let is_partial = before.is_none() && !selecting.is_empty();
            let entries = Vec::from_iter(before.into_iter().flatten().chain([entry]));
            entries_left = entries_left.checked_sub(entries.len())?;
            all.push(Variant { entries, clusters: vec![cluster], is_partial });
        }

        let named = BTreeMap::from_iter(named.into_iter().map(|entry| (entry.overrides.cluster(), entry)));
        let mut shared = BTreeMap::new();
        for cluster in placed.iter().filter(|cluster| !named.contains_key(cluster.as_str())) {
            let Some(entries) = selecting_in(cluster).filter(|entries| !entries.is_empty()) else { continue };
            let key = Vec::from_iter(entries.iter().map(|entry| entry.index));
            if !shared.contains_key(&key) {
                entries_left = entries_left.checked_sub(entries.len())?;
            }
            let variant = shared.entry(key).or_insert(Variant { entries, clusters: Vec::new(), is_partial: false });
            variant.clusters.push(cluster.as_str());
        }
        all.extend(shared.into_values());

        let used = BTreeSet::from_iter(all.iter().flat_map(|variant| &variant.entries).map(|entry| entry.index));
        let unused = selecting.iter().filter(|entry| !used.contains(&entry.index));
        all.extend(unused.map(|&entry| Variant { entries: vec![entry], clusters: Vec::new(), is_partial: true }));
        Some(Self { all, members, selecting, named })
    }

    pub(super) fn has_selectors(&self) -> bool {
        !self.selecting.is_empty()
    }

    /// Whether it is known which entries apply to the cluster.
    pub(super) fn is_certain(&self, cluster: &str) -> bool {
        !self.has_selectors() || self.members.is_some_and(|members| members.contains_key(cluster))
    }

    /// The lists of entries that could apply where `own` does, whatever the labels are. `None` if there are too many.
    pub(super) fn combinations_with(&self, own: Entry<'a>) -> Option<Vec<Vec<Entry<'a>>>> {
        if !own.is_selecting() {
            return self.combinations(&[Some(own)]);
        }
        let mut all = self.combinations_in(None)?;
        all.retain(|entries| entries.iter().any(|entry| entry.index == own.index));
        Some(all)
    }

    /// As [`Self::combinations_with`], for the cluster of this name, or else for any cluster.
    pub(super) fn combinations_in(&self, cluster: Option<&str>) -> Option<Vec<Vec<Entry<'a>>>> {
        match cluster {
            Some(cluster) => self.combinations(&[self.named.get(cluster).copied()]),
            None => self.combinations(&Vec::from_iter(
                self.named.values().copied().map(Some).chain([None]).take(MAX_COMBINATIONS + 1),
            )),
        }
    }

    /// Each subset of the selecting entries, followed by each of `endings`.
    fn combinations(&self, endings: &[Option<Entry<'a>>]) -> Option<Vec<Vec<Entry<'a>>>> {
        let subsets = 2_usize.checked_pow(self.selecting.len().try_into().ok()?)?;
        let combine = |subset: usize, last: Option<Entry<'a>>| {
            let chosen = self.selecting.iter().enumerate().filter(|(bit, _)| (subset >> bit) & 1 == 1);
            chosen.map(|(_, entry)| *entry).chain(last).collect()
        };
        let all = (0..subsets).flat_map(|subset| endings.iter().map(move |last| combine(subset, *last)));
        (subsets.saturating_mul(endings.len()) <= MAX_COMBINATIONS).then(|| all.collect())
    }
}
