//! Lets answers gather while the API servers are behind with our requests.
//!
//! A thread that wakes for each answer finds the CPU's caches cold each time, and that is much of its cost. So a busy
//! controller pauses before it waits for the network, and then handles all that has arrived. The pause is half of the
//! time that requests spend queued in the servers, so the servers do not run out of work. A server that is only far
//! away, or that hangs, causes no pause.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// As many as one server is sent at once.
const BUSY_IN_FLIGHT: usize = 8;
const MAX_PAUSE: Duration = Duration::from_millis(25);

static TRAFFIC: Mutex<Traffic> = Mutex::new(Traffic { in_flight: 0, answers: 0, queued: Duration::ZERO });

struct Traffic {
    in_flight: usize,
    /// Since the last pause.
    answers: u32,
    /// How much longer than the fastest those answers took, in all.
    queued: Duration,
}

impl Traffic {
    fn record(&mut self, took: Duration, fastest: &FastestAnswer) {
        let mut known = fastest.0.lock();
        let fastest = known.map_or(took, |earlier| earlier.min(took));
        *known = Some(fastest);
        self.answers = self.answers.saturating_add(1);
        self.queued = self.queued.saturating_add(took.saturating_sub(fastest));
    }

    fn take_pause(&mut self) -> Option<Duration> {
        let mean = std::mem::take(&mut self.queued).checked_div(std::mem::take(&mut self.answers))?;
        (self.in_flight >= BUSY_IN_FLIGHT).then(|| MAX_PAUSE.min(mean / 2))
    }
}

/// How long one server takes for a request that does not queue.
#[derive(Default)]
pub(crate) struct FastestAnswer(Mutex<Option<Duration>>);

/// Counts one request for as long as it lives.
pub(crate) struct InFlight(Instant);

impl InFlight {
    pub(crate) fn start() -> Self {
        TRAFFIC.lock().in_flight += 1;
        Self(Instant::now())
    }

    pub(crate) fn succeeded(&self, fastest: &FastestAnswer) {
        TRAFFIC.lock().record(self.0.elapsed(), fastest);
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        TRAFFIC.lock().in_flight -= 1;
    }
}

/// For `on_thread_park` of the runtime in which the controllers run. It blocks the thread for up to 25 ms.
#[doc(hidden)]
pub fn pause_while_busy() {
    let pause = TRAFFIC.lock().take_pause();
    pause.into_iter().for_each(std::thread::sleep);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_requests_that_queue_in_a_busy_server_cause_a_pause_and_only_one() {
        for (in_flight, answers, expected) in [
            (8, &[4, 44][..], Some(10)),
            (7, &[4, 44], None),
            (100, &[], None),
            (100, &[200, 200, 200], Some(0)),
            (8, &[4, 30_000], Some(25)),
        ] {
            let (mut traffic, fastest) =
                (Traffic { in_flight, answers: 0, queued: Duration::ZERO }, FastestAnswer::default());
            answers.iter().for_each(|took| traffic.record(Duration::from_millis(*took), &fastest));
            assert_eq!([traffic.take_pause(), traffic.take_pause()], [expected.map(Duration::from_millis), None]);
        }
    }
}
