//! Telling the user what is done and what is awaited.

use std::time::Duration;

use tokio::time::sleep;

use super::call::Setback;

/// Between looks at something that is awaited.
pub(super) const POLL: Duration = Duration::from_millis(500);

pub(super) struct Progress<S> {
    pub(super) say: S,
    pub(super) awaited: Option<String>,
    /// What to do if that never comes.
    pub(super) advice: &'static str,
}

impl<S: FnMut(&str)> Progress<S> {
    pub(super) fn did(&mut self, what: &str) {
        (self.awaited, self.advice) = (None, "");
        (self.say)(what);
    }

    /// Says it once, and keeps it as the explanation of a timeout.
    pub(super) async fn wait_for(&mut self, what: String, pause: Duration) {
        if self.awaited.as_ref() != Some(&what) {
            (self.say)(&format!("waiting for {what}"));
            (self.awaited, self.advice) = (Some(what), "");
        }
        sleep(pause).await;
    }

    pub(super) async fn wait_with_advice(&mut self, what: String, advice: &'static str) {
        self.wait_for(what, Duration::ZERO).await;
        self.advice = advice;
        sleep(POLL).await;
    }

    /// The result of a call to the API server; `None`, after a pause, if it is worth another try.
    pub(super) async fn attempt<T>(&mut self, result: Result<T, Setback>) -> anyhow::Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(Setback::Outrun) => sleep(POLL / 10).await,
            Err(Setback::Passing(cause)) => self.wait_for(format!("the API server: {cause}"), POLL).await,
            Err(Setback::Fatal(error)) => return Err(error),
        }
        Ok(None)
    }

    pub(super) async fn retry<T>(&mut self, call: impl AsyncFn() -> Result<T, Setback>) -> anyhow::Result<T> {
        loop {
            if let Some(value) = self.attempt(call().await).await? {
                return Ok(value);
            }
        }
    }
}
