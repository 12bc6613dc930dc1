//! Watches that never end.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use hyperfed_apis::explain;
use kube::{
    Api,
    api::DynamicObject,
    runtime::watcher::{self, Error, Event},
};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    cache::Packed,
    gate::{Failure, backoff},
    resource::{Key, key_of},
};

const PAGE_SIZE: u32 = 50;
const PAGE_DEADLINE: Duration = Duration::from_secs(30);
/// Also the longest that a new CRD or a new right goes unnoticed.
const MAX_PAUSE: Duration = Duration::from_secs(8);

pub(crate) type Object = Arc<DynamicObject>;

pub(crate) enum Change {
    /// All that there is.
    Listed(BTreeMap<Key, Packed>),
    Applied(Object),
    Deleted(Object),
    /// What was seen before can no longer be believed.
    Failed(Failure),
}

/// Drops what is large and never read.
pub(crate) fn slim(mut object: DynamicObject) -> Object {
    object.metadata.managed_fields = None;
    Arc::new(object)
}

/// The changes to the objects that have these labels.
pub(crate) fn changes(api: Api<DynamicObject>, labels: &str) -> BoxStream<'static, Change> {
    let mut config = watcher::Config::default().page_size(PAGE_SIZE);
    config.label_selector = (!labels.is_empty()).then(|| labels.to_owned());
    let start = move || watcher::watcher(api.clone(), config.clone()).boxed();
    let state = (start(), start, 0, None::<Instant>);
    let stream = futures::stream::unfold(state, async |(mut events, start, mut failures, mut listed)| {
        let mut listing = None;
        let change = loop {
            if failures > 0 && listing.is_none() && listed.is_none() {
                sleep(backoff(failures).min(MAX_PAUSE)).await;
            }
            let deadline = if listing.is_some() { PAGE_DEADLINE } else { Duration::MAX };
            let Ok(Some(event)) = timeout(deadline, events.next()).await else {
                break Change::Failed(Failure::TimedOut);
            };
            match event {
                Ok(Event::Init) => listing = Some(BTreeMap::new()),
                Ok(Event::InitApply(object)) => {
                    _ = listing.get_or_insert_default().insert(key_of(&object), Packed::new(&slim(object)))
                }
                Ok(Event::InitDone) => break Change::Listed(listing.unwrap_or_default()),
                Ok(Event::Apply(object)) => break Change::Applied(slim(object)),
                Ok(Event::Delete(object)) => break Change::Deleted(slim(object)),
                Err(Error::InitialListFailed(error)) => break Change::Failed(Failure::from(&error)),
                // The watcher resumes, or lists again, by itself.
                Err(Error::WatchError(status)) if status.code == 410 => {}
                Err(Error::WatchFailed(error)) if !matches!(error, kube::Error::Api(_)) => sleep(backoff(1)).await,
                Err(error) => {
                    // A new list says whether the cause lasts, and for how long.
                    log::debug!(cause = explain(&error).as_str(); "a watch broke");
                    let lasted = listed.take().is_some_and(|since| since.elapsed() > MAX_PAUSE);
                    (events, listing, failures) = (start(), None, if lasted { 1 } else { failures + 1 });
                }
            }
        };
        match change {
            Change::Failed(_) => (events, failures, listed) = (start(), failures + 1, None),
            // A server that allows the list and refuses the watch is asked ever less often.
            Change::Listed(_) => listed = Some(Instant::now()),
            _ => {}
        }
        Some((change, (events, start, failures, listed)))
    });
    stream.boxed()
}
