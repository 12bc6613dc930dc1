//! Spreading work over every core.

use std::{
    panic,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Batches are small enough to even out, and large enough that threads seldom meet.
const BATCHES_PER_THREAD: usize = 64;

/// The results are in the order of `items`.
pub(super) fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len()).max(1);
    let size = items.len().div_ceil(threads * BATCHES_PER_THREAD).max(1);
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = items.chunks(size).nth(number) else { return done };
            done.push((number, Vec::from_iter(batch.iter().map(&work))));
        }
    };
    let mut batches = thread::scope(|scope| {
        // The share of a thread that cannot start goes to the others.
        let others = Vec::from_iter((1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, worker)));
        let mut done = worker();
        for other in others {
            done.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    batches.sort_unstable_by_key(|(number, _)| *number);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}
