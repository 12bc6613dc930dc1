//! Spreading a number of replicas over clusters, with KubeFed's results.

use std::{cmp::Reverse, collections::BTreeMap};

use hyperfed_apis::scheduling::{ClusterPreference, ReplicaSchedulingPreferenceSpec};
use serde_json::{Value, json};

const REPLICAS_PATH: &str = "/spec/replicas";

/// What a candidate cluster runs now.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Load {
    /// Replicas that are ready.
    pub current: i64,
    /// The most that it has room for, if it has shown a limit.
    pub capacity: Option<i64>,
}

struct Share<'a> {
    name: &'a str,
    preference: ClusterPreference,
    load: Load,
    planned: i64,
    /// Replicas that it keeps ahead of its turn.
    credit: i64,
    overflow: i64,
    full: bool,
}

/// The replicas of each candidate. `key` is the target's `NAMESPACE/NAME`, which breaks ties.
pub fn plan(
    spec: &ReplicaSchedulingPreferenceSpec,
    key: &str,
    candidates: &BTreeMap<&str, Load>,
) -> BTreeMap<String, i64> {
    let everywhere =
        spec.clusters.is_empty().then_some(ClusterPreference { weight: 1, ..ClusterPreference::default() });
    let mut shares: Vec<_> = (candidates.iter())
        .filter_map(|(&name, &load)| {
            let preference = spec.clusters.get(name).or(spec.clusters.get("*")).copied().or(everywhere)?;
            Some(Share { name, preference, load, planned: 0, credit: 0, overflow: 0, full: false })
        })
        .collect();
    shares.sort_by_key(|share| (Reverse(share.preference.weight), fnv1(share.name.bytes().chain(key.bytes()))));

    let mut left = i64::from(spec.total_replicas).max(0);
    for share in &mut shares {
        share.planned = share.preference.min_replicas.min(share.load.capacity.unwrap_or(i64::MAX)).clamp(0, left);
        left -= share.planned;
    }
    for share in shares.iter_mut().filter(|_| !spec.rebalance) {
        let limits = [share.preference.max_replicas, share.load.capacity].into_iter().flatten();
        share.credit = limits.fold(share.load.current, i64::min).saturating_sub(share.planned).clamp(0, left);
        share.planned += share.credit;
        left -= share.credit;
    }
    while left > 0 && deal(&mut shares, &mut left) {}

    let mut plan: BTreeMap<_, _> = candidates.keys().map(|name| ((*name).to_owned(), 0)).collect();
    for Share { name, planned, overflow, .. } in shares {
        // The overflow tests for room. Without `rebalance`, only replicas that found no place may do that.
        plan.insert(name.to_owned(), planned + if spec.rebalance { overflow } else { overflow.min(left) });
    }
    plan
}

/// One round of dealing by weight. Gives whether anything changed.
fn deal(shares: &mut [Share], left: &mut i64) -> bool {
    let weight = |share: &Share| u128::try_from(share.preference.weight).unwrap_or(0);
    let all_weight: u128 = shares.iter().filter(|share| !share.full).map(weight).sum();
    let (to_deal, mut changed) = (left.unsigned_abs(), false);
    for share in shares.iter_mut().filter(|share| !share.full && all_weight > 0) {
        let offer = ((u128::from(to_deal) * weight(share)).div_ceil(all_weight) as i64).min(*left);
        let spent = offer.min(share.credit);
        share.credit -= spent;
        let mut total = share.planned + offer - spent;
        if let Some(max) = share.preference.max_replicas.map(|max| max.max(0)).filter(|&max| total > max) {
            (total, share.full) = (max, true);
        }
        if let Some(capacity) = share.load.capacity.map(|room| room.max(0)).filter(|&room| total > room) {
            (share.overflow, total, share.full) = (total - capacity, capacity, true);
        }
        changed |= spent > 0 || total > share.planned || share.full;
        *left -= total - share.planned;
        share.planned = total;
    }
    changed
}

fn fnv1(bytes: impl Iterator<Item = u8>) -> u32 {
    bytes.fold(0x811c_9dc5, |hash: u32, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte))
}

/// The `placement.clusters` and `overrides` that carry out a plan, as a merge patch of the target's spec; `None` if
/// it has them. Other overrides stay.
pub fn spec_patch(spec: &Value, plan: &BTreeMap<String, i64>) -> Option<Value> {
    let list = |value: Option<&Value>| value.and_then(Value::as_array).cloned().unwrap_or_default();
    let text = |value: &Value, key| value.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let mut before = BTreeMap::<_, Vec<_>>::new();
    for entry in list(spec.get("overrides")) {
        before.entry(text(&entry, "clusterName")).or_default().extend(list(entry.get("clusterOverrides")));
    }
    let mut after = before.clone();
    after.extend(plan.keys().filter(|name| !before.contains_key(*name)).map(|name| (name.clone(), Vec::new())));
    for (name, patches) in &mut after {
        let ours = patches.iter().position(|patch| text(patch, "path") == REPLICAS_PATH);
        let wanted = plan.get(name).map(|replicas| json!({"path": REPLICAS_PATH, "value": replicas}));
        patches.splice(ours.map_or(patches.len()..patches.len(), |index| index..index + 1), wanted);
    }
    after.retain(|_, patches| !patches.is_empty());

    let mut placed: Vec<_> = list(spec.pointer("/placement/clusters")).iter().map(|each| text(each, "name")).collect();
    placed.sort();
    if after == before && placed.iter().eq(plan.keys()) {
        return None;
    }
    let clusters: Value = plan.keys().map(|name| json!({"name": name})).collect();
    let overrides: Value =
        after.iter().map(|(name, patches)| json!({"clusterName": name, "clusterOverrides": patches})).collect();
    Some(json!({"placement": {"clusters": clusters}, "overrides": overrides}))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(spec: Value, loads: [(i64, Option<i64>); 3]) -> Vec<i64> {
        let candidates = ["a", "b", "c"].into_iter().zip(loads.map(|(current, capacity)| Load { current, capacity }));
        plan(&serde_json::from_value(spec).unwrap(), "team/web", &candidates.collect()).into_values().collect()
    }

    #[test]
    fn minimums_come_first_and_a_full_cluster_gives_up_replicas() {
        let clusters = json!({
            "a": {"minReplicas": 2, "maxReplicas": 6, "weight": 2},
            "b": {"minReplicas": 4, "maxReplicas": 8, "weight": 3},
        });
        assert_eq!(
            planned(json!({"targetKind": "", "totalReplicas": 10, "clusters": clusters}), [(0, None); 3]),
            [3, 7, 0]
        );
        let loads = [(3, None), (1, Some(1)), (3, None)];
        assert_eq!(planned(json!({"targetKind": "", "totalReplicas": 9}), loads), [4, 1, 4]);
        assert_eq!(planned(json!({"targetKind": "", "totalReplicas": 9, "rebalance": true}), loads), [4, 3, 4]);
    }

    #[test]
    fn with_room_the_total_is_kept_and_a_running_plan_stays() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let total = random.i64(0..500);
            let preference = |name| (name, json!({"weight": random.i64(1..9), "minReplicas": random.i64(0..4)}));
            let spec = json!({"targetKind": "", "totalReplicas": total, "clusters": Value::from_iter(["a", "*"].map(preference))});
            let first = planned(spec.clone(), [(); 3].map(|()| (random.i64(0..200), None)));
            assert_eq!(first.iter().sum::<i64>(), total, "{spec}");
            assert_eq!(planned(spec, [0, 1, 2].map(|index| (first[index], None))), first);
        }
    }
}
