//! Following changes to federated objects, through broken watches and restarts of the hub.

use std::{collections::HashMap, time::Duration};

use anyhow::Context;
use futures::{
    StreamExt,
    stream::{BoxStream, SelectAll},
};
use hyperfed_apis::type_config::ApiResource;
use hyperfed_client::{
    CallError,
    watch::{Change, Settings, Source, watch},
};
use kube::{Api, api::DynamicObject};

use super::{
    call::{PAGE_SIZE, cannot, objects},
    session::Session,
};

const MAX_DELAY: Duration = Duration::from_secs(10);

/// A federated object, as a verb sees it.
pub(super) trait Watched: Clone {
    type Type: Clone + Send + 'static;

    fn new(of: &Self::Type, object: DynamicObject) -> Self;
    fn resource(of: &Self::Type) -> &ApiResource;
    fn of(&self) -> &Self::Type;
    fn uid(&self) -> &str;
}

pub(super) enum Event<T> {
    /// It is new, or may have changed.
    Applied(T),
    /// Its last known state.
    Deleted(T),
}

type Update<Type> = (Type, Change<DynamicObject, Vec<DynamicObject>>);

pub(super) struct Informer<'a, T: Watched> {
    session: &'a Session,
    updates: SelectAll<BoxStream<'static, Update<T::Type>>>,
    /// By UID, so that an object that was deleted and created again is seen as deleted.
    known: HashMap<String, T>,
    is_failing: bool,
}

struct Objects(Api<DynamicObject>);

impl Source for Objects {
    type Object = DynamicObject;
    type List = Vec<DynamicObject>;

    async fn api(&self, _: usize) -> Result<Api<DynamicObject>, CallError> {
        Ok(self.0.clone())
    }

    fn add(&self, list: &mut Self::List, object: DynamicObject) {
        list.push(object);
    }
}

impl<'a, T: Watched> Informer<'a, T> {
    /// Watches every object of these types that has these labels. `known` are those that the caller has read.
    pub(super) fn start(
        session: &'a Session,
        types: &[T::Type],
        namespace: Option<&str>,
        label_selector: Option<&str>,
        known: &[T],
    ) -> Self {
        let updates = types.iter().cloned().map(|of| {
            let source = Objects(objects(&session.hub.client, T::resource(&of), namespace));
            let label_selector = label_selector.map(str::to_owned);
            let settings = Settings { label_selector, page_size: PAGE_SIZE, max_delay: MAX_DELAY };
            watch(session.hub.client.clone(), source, settings).map(move |change| (of.clone(), change)).boxed()
        });
        let known = known.iter().map(|each| (each.uid().to_owned(), each.clone())).collect();
        Self { session, updates: updates.collect(), known, is_failing: false }
    }

    /// Fails only if the hub is ready and refuses the list.
    pub(super) async fn next(&mut self) -> anyhow::Result<Vec<Event<T>>> {
        let (of, change) = self.updates.next().await.context("there is no type to watch")?;
        let new = |object| T::new(&of, object);
        let events = match change {
            Change::Applied(object) => vec![Event::Applied(new(object))],
            Change::Deleted(object) => vec![Event::Deleted(new(object))],
            Change::Listed(objects) => {
                self.is_failing = false;
                let listed = Vec::from_iter(objects.into_iter().map(new));
                listed.iter().for_each(|each| _ = self.known.remove(each.uid()));
                let gone = self.known.extract_if(|_, each| T::resource(each.of()) == T::resource(&of));
                gone.map(|(_, each)| Event::Deleted(each)).chain(listed.into_iter().map(Event::Applied)).collect()
            }
            Change::Failed(error) => {
                let worded = cannot(&format!("list {}", T::resource(&of).plural_name), &error);
                if error.is_forbidden_or_not_found() {
                    return Err(worded);
                } else if !std::mem::replace(&mut self.is_failing, true) {
                    self.session.say(&format!("{worded}; trying again"));
                }
                Vec::new()
            }
        };
        for event in &events {
            match event {
                Event::Applied(each) => self.known.insert(each.uid().to_owned(), each.clone()),
                Event::Deleted(each) => self.known.remove(each.uid()),
            };
        }
        Ok(events)
    }
}
