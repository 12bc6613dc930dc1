//! Writes that nobody waits for. They are made in the lulls of propagation, never ahead of it.

mod events;
mod versions;

use std::{sync::Arc, time::Duration};

pub(crate) use events::Events;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
pub(crate) use versions::Versions;

use crate::hub::Hub;

/// Propagation that has written nothing to the hub for this long is in a lull.
const LULL: Duration = Duration::from_millis(250);
/// With no lull for this long, a batch is written anyway.
const MAX_LAG: Duration = Duration::from_secs(20);
const BATCH: usize = 2;

/// Ends once it is `finishing` and nothing is left.
pub(crate) async fn keep_writing(hub: Arc<Hub>, finishing: watch::Receiver<bool>) {
    let mut last_lull = Instant::now();
    while !*finishing.borrow() {
        let in_lull = hub.gate.idle_for() >= LULL;
        if in_lull {
            last_lull = Instant::now();
        }
        let may_write = in_lull || last_lull.elapsed() > MAX_LAG;
        if !(may_write && write_batch(&hub).await && in_lull) {
            sleep(LULL / 2).await;
        }
    }
    while write_batch(&hub).await {}
}

/// Gives whether there was anything to write.
async fn write_batch(hub: &Hub) -> bool {
    let one = async || {
        let (version, event) =
            tokio::join!(hub.versions.write_one(&hub.side_gate), hub.events.write_one(&hub.side_gate));
        version || event
    };
    futures::future::join_all((0..BATCH).map(|_| one())).await.contains(&true)
}
