//! When a member's being down, or being back, starts to count.
//!
//! The times are those of the members' stored Ready conditions, so a new leader goes on where the last one stopped.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

/// A member's Ready condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Readiness {
    /// Whether it holds.
    pub ready: bool,
    /// Its last transition.
    pub since: Timestamp,
}

/// How far a member can be counted on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Availability {
    /// It has been ready for the available delay.
    Up,
    /// It is ready, but may be flapping.
    Settling,
    /// It is not ready, and may soon be.
    InGrace,
    /// It has not been ready for the unavailable delay.
    Lost,
}

/// The delays, and what is known of the federation as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Grace {
    available_delay: SignedDuration,
    unavailable_delay: SignedDuration,
    /// Since when some member has been ready without a break.
    witnessed_since: Option<Timestamp>,
}

impl Grace {
    /// `members` are all of them.
    pub fn new(
        available_delay: SignedDuration,
        unavailable_delay: SignedDuration,
        members: impl Iterator<Item = Readiness>,
    ) -> Self {
        let witnessed_since = members.filter(|member| member.ready).map(|member| member.since).min();
        Self { available_delay, unavailable_delay, witnessed_since }
    }

    /// A member's availability, and when it changes if nothing else does.
    pub fn judge(&self, member: Readiness, now: Timestamp) -> (Availability, Option<Timestamp>) {
        let (since, delay, before, after) = match self.witnessed_since {
            _ if member.ready => (member.since, self.available_delay, Availability::Settling, Availability::Up),
            // While every member looks down, the fault is most likely the hub's, and that time counts against none.
            None => return (Availability::InGrace, None),
            Some(witnessed) => {
                (member.since.max(witnessed), self.unavailable_delay, Availability::InGrace, Availability::Lost)
            }
        };
        let due = since.checked_add(delay).unwrap_or(Timestamp::MAX);
        if now < due { (before, Some(due)) } else { (after, None) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Availability::*, *};

    #[test]
    fn a_member_is_lost_only_after_the_delay_and_beside_one_that_is_ready() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let (up, down) =
            (|since| Readiness { ready: true, since: at(since) }, |since| Readiness { ready: false, since: at(since) });
        for (member, other, expected) in [
            (up(980), up(0), (Up, None)),
            (up(981), up(0), (Settling, Some(1001))),
            (down(941), up(0), (InGrace, Some(1001))),
            (down(940), up(0), (Lost, None)),
            (down(0), down(0), (InGrace, None)),
            (down(0), up(990), (InGrace, Some(1050))),
        ] {
            let grace =
                Grace::new(SignedDuration::from_secs(20), SignedDuration::from_secs(60), [member, other].into_iter());
            assert_eq!(grace.judge(member, at(1000)), (expected.0, expected.1.map(at)), "{member:?} beside {other:?}");
        }
    }
}
