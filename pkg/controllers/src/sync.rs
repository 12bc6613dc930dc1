//! Propagation of one federated type. This is the driver of [`hyperfed_federation::sync`], which makes every decision.
//!
//! ```text
//! hub_objects, informers ─events─▶ controller: reconcile ─▶ work queues ─permit─▶ request, or a write to the hub
//!                                       ▲                                                    │
//!                                       └──────────────────────answer────────────────────────┘
//! ```
//!
//! One task owns all of the type's state, and never waits for a server. Each request is a task of its own, whose
//! result comes back as one more event. Each server has its own work queue, so a slow member delays only its own
//! copies. Queues hold keys, and a request is planned only when a permit is free.

mod braked_copies;
mod controller;
mod copies;
mod entry;
mod failure_ledger;
mod hub_objects;
mod informers;
mod interner;
mod job_ledger;
mod offer;
mod outage_log;
mod queue;
mod request;
mod workloads;

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use controller::SyncController;
use futures::{FutureExt, StreamExt};
use kube::runtime::scheduler::scheduler;
use tokio::{sync::mpsc, time::sleep_until};

use crate::{
    scheduling::targets::{self, Edit},
    type_context::TypeContext,
    watch::watch,
};

/// Events are handled in batches of up to this many. A reconcile visits every member, and an object gets an event from
/// every member, so one reconcile for each event would take quadratic time.
const EVENTS_AT_ONCE: usize = 1024;
/// A batch also ends after this many bytes of copies, since a job's copy stays parsed until it has been reconciled.
const BYTES_AT_ONCE: usize = 256 * 1024;
const NEVER: Duration = Duration::from_hours(24);

/// Tells the scheduler of changes to its targets through `edited`. Returns only if one of its tasks has panicked.
pub(crate) async fn run(context: Arc<TypeContext>, edited: mpsc::UnboundedSender<Edit>) {
    let hub = &context.hub;
    let mut hub_changes =
        targets::follow(&context, watch(context.federated.api(&hub.client.kube, hub.scope())), edited);
    let mut members = context.members.clone();
    members.mark_changed();
    let mut namespaces = context.namespaces.changed.subscribe();
    let mut brake = hub.coordination.brake.subscribe();
    let (timers, timer_requests) = futures::channel::mpsc::unbounded();
    let mut due = pin!(scheduler(timer_requests));
    let (member_sender, mut member_events) = mpsc::channel(64);
    let mut controller = SyncController::new(context.clone(), member_sender, timers);

    let mut has_panicked = false;
    while !has_panicked {
        let brake_deadline = controller.brake_deadline().unwrap_or_else(|| Instant::now() + NEVER);
        let mut brake_timer = pin!(sleep_until(brake_deadline.into()).fuse());
        let mut bytes = 0;
        for handled in 0..EVENTS_AT_ONCE {
            if bytes > BYTES_AT_ONCE {
                break;
            }
            let must_wait = handled == 0 && !controller.has_dirty();
            let handle_event = async {
                tokio::select! {
                    Some(change) = hub_changes.next() => controller.hub_changed(change),
                    Some(event) = member_events.recv() => {
                        bytes += event.size();
                        controller.member_changed(event);
                    }
                    Some(result) = controller.tasks.join_next() => match result {
                        Ok(completion) => controller.completed(completion),
                        Err(_) => has_panicked = true,
                    },
                    Some(key) = due.next() => controller.timer_fired(key),
                    Ok(()) = members.changed() => controller.members_changed(members.borrow_and_update().clone()),
                    name = namespaces.recv(), if context.target.namespaced => {
                        // If this receiver has lagged, any namespace may have changed.
                        controller.namespace_changed(name.ok().flatten().as_deref());
                    }
                    Ok(()) = brake.changed() => controller.brake_changed(),
                    () = &mut brake_timer => controller.brake_changed(),
                }
            };
            if must_wait {
                handle_event.await;
            } else if tokio::task::unconstrained(handle_event).now_or_never().is_none() {
                break;
            }
        }
        controller.reconcile_dirty().await;
        controller.serve_queues();
        controller.report_to_brake();
        controller.report_outstanding();
        if controller.has_dirty() {
            tokio::task::yield_now().await;
        }
    }
}
