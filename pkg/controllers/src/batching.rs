//! Lets answers gather while many requests are in flight.
//!
//! A thread that wakes for each answer finds the CPU's caches cold each time, and that is most of its cost. So a busy
//! controller pauses before it waits for the network, and then handles all that has arrived.
//! With fewer than [`BUSY_IN_FLIGHT`] requests in flight, it never pauses.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The limit for one member, so that a backlog for a single member counts as busy.
const BUSY_IN_FLIGHT: usize = 8;
/// A pause is the mean latency of the last answers divided by this, so that it is short for a fast server.
const PAUSE_DIVISOR: u32 = 4;
const MAX_PAUSE: Duration = Duration::from_millis(15);

static TRAFFIC: Mutex<Traffic> = Mutex::new(Traffic { in_flight: 0, answers: 0, waited: Duration::ZERO });

struct Traffic {
    in_flight: usize,
    /// The requests that have ended since the last call of [`Self::take_pause`].
    answers: u32,
    /// The sum of their latencies.
    waited: Duration,
}

impl Traffic {
    /// `None` if no request has ended since the last call, so requests that hang cause no pause by themselves.
    fn take_pause(&mut self) -> Option<Duration> {
        let mean = std::mem::take(&mut self.waited).checked_div(std::mem::take(&mut self.answers))?;
        (self.in_flight >= BUSY_IN_FLIGHT).then(|| MAX_PAUSE.min(mean / PAUSE_DIVISOR))
    }
}

/// Counts one request for as long as it lives.
pub(crate) struct InFlight(Instant);

impl InFlight {
    pub(crate) fn start() -> Self {
        TRAFFIC.lock().in_flight += 1;
        Self(Instant::now())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let mut traffic = TRAFFIC.lock();
        traffic.in_flight -= 1;
        traffic.answers = traffic.answers.saturating_add(1);
        traffic.waited = traffic.waited.saturating_add(self.0.elapsed());
    }
}

/// For `on_thread_park` of the runtime in which the controllers run. It blocks the thread for up to 15 ms.
#[doc(hidden)]
pub fn pause_while_busy() {
    let pause = TRAFFIC.lock().take_pause();
    pause.into_iter().for_each(std::thread::sleep);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_busy_controller_that_gets_answers_pauses_and_only_once() {
        for (in_flight, answers, waited, expected) in
            [(8, 2, 80, Some(10)), (7, 2, 80, None), (100, 0, 0, None), (8, 1, 30_000, Some(15))]
        {
            let mut traffic = Traffic { in_flight, answers, waited: Duration::from_millis(waited) };
            assert_eq!([traffic.take_pause(), traffic.take_pause()], [expected.map(Duration::from_millis), None]);
        }
    }
}
