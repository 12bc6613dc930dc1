//! From the plan that is in force to the next: the [planner](crate::replicas), with outages and maintenance around it.

use std::collections::BTreeMap;

use hyperfed_apis::{
    cluster::{DRAIN_TAINT, Taint, TaintEffect},
    scheduling::{ClusterShare, ReplicaSchedulingPreferenceSpec, ShareReason},
};

use crate::{
    Federated,
    grace::Availability,
    replicas::{self, Load},
};

/// What the taints that the target does not tolerate mean for a cluster. The strongest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restraint {
    /// There are none.
    Free,
    /// It gains no replica.
    Cordoned,
    /// It gives up its replicas as others become ready.
    Draining,
    /// It loses its copy at once.
    Evicted,
}

/// What a member has said of its copy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sighting {
    /// The copy's `spec.replicas`; `None` if there is no copy.
    pub replicas: Option<i64>,
    /// Pods that are ready.
    pub ready: i64,
    /// Pods that have long been unschedulable.
    pub unschedulable: i64,
}

impl Sighting {
    /// Without the pods of a rollout's surge, or of an earlier and larger share.
    fn running(self) -> i64 {
        self.ready.min(self.replicas.unwrap_or(0)).max(0)
    }
}

/// A member that the namespace's placement, and the selector if it counts, allow.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// How far it can be counted on.
    pub availability: Availability,
    /// What its taints ask.
    pub restraint: Restraint,
    /// `None` if it was not asked, or did not answer.
    pub sighting: Option<Sighting>,
    /// Its replicas in the plan that is in force.
    pub share: Option<i64>,
    /// The capacity that the last plan for this spec assumed.
    pub last_capacity: Option<i64>,
}

impl Federated<'_> {
    /// What these taints mean for its replicas.
    pub fn restraint(&self, taints: &[Taint]) -> Restraint {
        let of_taint = |taint: &Taint| match taint.effect {
            TaintEffect::NoExecute => Restraint::Evicted,
            TaintEffect::NoSchedule if taint.key == DRAIN_TAINT => Restraint::Draining,
            TaintEffect::NoSchedule => Restraint::Cordoned,
        };
        taints.iter().filter(|taint| !self.placement.tolerates(taint)).map(of_taint).max().unwrap_or(Restraint::Free)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Candidate,
    /// It keeps what the candidates have not yet taken over.
    Leaving(ShareReason),
    Out(ShareReason),
}

impl Site {
    /// What it has now. Before the first plan, that is whatever its copy asks for.
    fn held(&self) -> Option<i64> {
        self.share.or(self.sighting.and_then(|sighting| sighting.replicas)).map(|held| held.max(0))
    }

    fn part(&self, may_wait: bool) -> Part {
        let has_copy = self.sighting.map_or(self.share, |sighting| sighting.replicas).is_some();
        match (self.restraint, self.availability) {
            (Restraint::Evicted, _) => Part::Out(ShareReason::Tainted),
            (Restraint::Cordoned | Restraint::Draining, _) if !has_copy => Part::Out(ShareReason::Tainted),
            _ if self.sighting.is_none() && self.share.is_none() => Part::Out(ShareReason::Unavailable),
            (_, Availability::Lost) => Part::Leaving(ShareReason::Unavailable),
            (Restraint::Draining, _) => Part::Leaving(ShareReason::Draining),
            (_, Availability::Settling) if may_wait && self.share.is_none() => Part::Out(ShareReason::Settling),
            _ => Part::Candidate,
        }
    }

    fn shown_capacity(&self) -> Option<i64> {
        let Sighting { replicas, unschedulable, .. } = self.sighting.filter(|sighting| sighting.unschedulable > 0)?;
        Some(replicas?.saturating_sub(unschedulable).max(0))
    }

    fn is_starting_replicas(&self) -> bool {
        self.last_capacity.is_none()
            && self.sighting.is_some_and(|it| it.unschedulable == 0 && Some(it.ready) < self.share)
    }
}

/// The next plan; `None` if no member that could run a replica has answered, and so nothing may change.
pub fn next_plan(
    spec: &ReplicaSchedulingPreferenceSpec,
    key: &str,
    sites: &BTreeMap<&str, Site>,
) -> Option<Vec<ClusterShare>> {
    // A newcomer waits only while the replicas have somewhere else to run.
    let may_wait =
        sites.values().any(|site| site.share.and(site.sighting).is_some() && site.part(false) == Part::Candidate);
    let parts: BTreeMap<_, _> = sites.iter().map(|(&name, site)| (name, (site, site.part(may_wait)))).collect();
    if !parts.values().any(|(site, part)| site.sighting.is_some() && !matches!(part, Part::Out(_))) {
        return None;
    }
    let candidates = parts.iter().filter(|(_, (_, part))| *part == Part::Candidate);
    let mut plan = among_candidates(spec, key, &candidates.map(|(&name, &(site, _))| (name, site)).collect());

    let total = i64::from(spec.total_replicas).max(0);
    let planned = |share: &ClusterShare| share.replicas.unwrap_or(0);
    let ready = |share: &ClusterShare| {
        sites.get(share.name.as_str()).and_then(|site| site.sighting).map_or(0, Sighting::running)
    };
    let mut not_ready = (total - plan.iter().map(|share| ready(share).min(planned(share))).sum::<i64>()).max(0);
    let mut homeless = (total - plan.iter().map(planned).sum::<i64>()).max(0);
    // One candidate fewer can round another's share down. Those replicas wait for their replacements too.
    if parts.values().any(|(_, part)| *part == Part::Leaving(ShareReason::Draining)) {
        for share in plan.iter_mut().filter(|share| share.reason == ShareReason::Weight) {
            let kept = (ready(share) - planned(share)).clamp(0, not_ready);
            (share.replicas, not_ready, homeless) =
                (Some(planned(share) + kept), not_ready - kept, (homeless - kept).max(0));
        }
    }
    // A cluster that still serves comes before one that is lost.
    let mut others = Vec::from_iter(parts.iter().filter(|(_, (_, part))| *part != Part::Candidate));
    others.sort_by_key(|(_, (_, part))| *part != Part::Leaving(ShareReason::Draining));
    for (name, (site, part)) in others {
        let held = site.held().unwrap_or(0);
        let (replicas, reason) = match *part {
            Part::Leaving(ShareReason::Draining) if held.min(not_ready) == 0 => (Some(0), ShareReason::Drained),
            Part::Leaving(ShareReason::Draining) => (Some(held.min(not_ready)), ShareReason::Draining),
            Part::Leaving(reason) => (Some(held.min(homeless)).filter(|&kept| kept > 0), reason),
            Part::Out(reason) => (None, reason),
            Part::Candidate => continue,
        };
        let kept = replicas.unwrap_or(0);
        (not_ready, homeless) = ((not_ready - kept).max(0), (homeless - kept).max(0));
        plan.push(ClusterShare::new(name, replicas, reason));
    }
    plan.sort_by(|left, right| left.name.cmp(&right.name));
    Some(plan)
}

fn among_candidates(
    spec: &ReplicaSchedulingPreferenceSpec,
    key: &str,
    sites: &BTreeMap<&str, &Site>,
) -> Vec<ClusterShare> {
    // Scaling a full cluster down removes the pods that showed its limit, and would bring the replicas straight back.
    let keeps_limits = !spec.rebalance && sites.values().any(|site| site.is_starting_replicas());
    let load = |site: &Site| match site.sighting {
        Some(sighting) => Load {
            current: sighting.running(),
            capacity: site.shown_capacity().or(site.last_capacity.filter(|_| keeps_limits)),
        },
        None => Load { current: site.share.unwrap_or(0), capacity: site.last_capacity },
    };
    let limit = |site: &Site| site.held().filter(|_| site.restraint == Restraint::Cordoned || site.sighting.is_none());
    let candidates = sites.iter().map(|(&name, site)| {
        let preference = replicas::preference(spec, name).map(|mut preference| {
            if let Some(limit) = limit(site) {
                preference.max_replicas = Some(preference.max_replicas.map_or(limit, |max| max.min(limit)));
                preference.min_replicas = preference.min_replicas.min(limit);
            }
            preference
        });
        (name, preference, load(site))
    });
    let mut plan = replicas::explained(spec, key, candidates);
    for (share, site) in plan.iter_mut().zip(sites.values()) {
        match site.restraint {
            _ if site.sighting.is_none() => share.reason = ShareReason::InGrace,
            Restraint::Cordoned => share.reason = ShareReason::Cordoned,
            _ => {}
        }
    }
    plan
}
