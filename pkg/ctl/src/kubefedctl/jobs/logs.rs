//! `logs`: the logs of a job's pods in its member.
//!
//! The finder lists the containers that have a log. When following, it is asked again until the job has ended, and
//! each container that is not being read is read from its last line on. That picks up new pods and broken streams alike.

mod finder;
mod lines;
mod pods;

use std::{collections::HashMap, io::Write, pin::pin, time::Duration};

use anyhow::{anyhow, bail, ensure};
use finder::{FindError, Finder, Found};
use futures::{
    StreamExt,
    stream::{LocalBoxStream, SelectAll},
};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::{Api, api::LogParams};
use lines::Piece;
use pods::Container;
use tokio::time::{sleep, timeout};

use super::selection::Selection;
use crate::kubefedctl::{
    printing::{is_unprintable, printable},
    session::Session,
};

/// The time between two lists of the pods doubles from the first to the second, and starts again at a new container.
const MIN_PERIOD: Duration = Duration::from_millis(250);
const MAX_PERIOD: Duration = Duration::from_secs(4);
/// Pods can outlive their job, as a Ray cluster's do. Once the job has ended, this much silence ends the command.
const IDLE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Options {
    pub follow: bool,
    /// `None` means each pod's default container.
    pub container: Option<String>,
    /// How many earlier lines to show of each container that has already started. `None` means all.
    pub tail: Option<i64>,
    /// The member, for a job that runs in several.
    pub cluster: Option<String>,
    /// `None` means the member's name.
    pub cluster_context: Option<String>,
    /// Whether control characters must be removed.
    pub is_terminal: bool,
}

/// How far one container's log has been printed.
#[derive(Default)]
struct Cursor {
    tail: Option<i64>,
    last_line: Option<Timestamp>,
    is_open: bool,
    /// Whether the last read began after the container had stopped, and has not failed.
    is_complete: bool,
}

type Pieces = LocalBoxStream<'static, (Container, Piece)>;

struct Printer<'a, W> {
    session: &'a Session,
    options: &'a Options,
    out: W,
    cursors: HashMap<Container, Cursor>,
    /// The notes that have been shown, so that a retry does not repeat one.
    notes: Vec<String>,
    failed_reads: usize,
}

pub async fn run(session: &Session, selection: &Selection, options: &Options, out: impl Write) -> anyhow::Result<()> {
    let jobs = selection.read_some(session).await?.jobs;
    let [job] = <[_; 1]>::try_from(jobs).map_err(|_| anyhow!("name only one job"))?;
    let mut finder = Finder::new(session, options, job);
    let mut printer = Printer { session, options, out, cursors: HashMap::new(), notes: Vec::new(), failed_reads: 0 };
    let mut found = finder.find().await.map_err(|(FindError::Transient(error) | FindError::Fatal(error))| error)?;
    if let Found::Containers(_, containers) = &found {
        let cursor = || Cursor { tail: options.tail, ..Cursor::default() };
        printer.cursors.extend(containers.iter().map(|(container, _)| (container.clone(), cursor())));
    }

    let (mut open, mut period) = (SelectAll::new(), MIN_PERIOD);
    while options.follow && !finder.has_ended() {
        period = MAX_PERIOD.min(period * 2);
        match found {
            Found::Nothing(reason) => printer.note(format!("waiting: {reason}")),
            Found::Containers(api, containers) => {
                for (container, is_running) in containers {
                    if !printer.cursors.contains_key(&container) {
                        period = MIN_PERIOD;
                    }
                    open.extend(printer.open(&api, container, is_running));
                }
            }
        }
        let next = async {
            sleep(period).await;
            finder.refresh().await?;
            finder.find().await
        };
        found = match printer.print_until(&mut open, next).await? {
            Ok(found) => found,
            // Once the job has ended there is no next try, and the last lines may be missing.
            Err(FindError::Transient(error)) if !finder.has_ended() => Found::Nothing(error.to_string()),
            Err(FindError::Transient(error) | FindError::Fatal(error)) => return Err(error),
        };
    }
    while let Ok(Some(piece)) = timeout(IDLE, open.next()).await {
        printer.print(piece)?;
    }
    drop(open);
    printer.print_rest(found).await
}

impl<W: Write> Printer<'_, W> {
    fn note(&mut self, line: String) {
        if !self.notes.contains(&line) {
            self.session.say(&line);
            self.notes.push(line);
        }
    }

    /// `None` if the log is being read, or has been read to its end.
    fn open(&mut self, api: &Api<Pod>, container: Container, follow: bool) -> Option<Pieces> {
        let cursor = self.cursors.entry(container.clone()).or_default();
        if cursor.is_open || cursor.is_complete {
            return None;
        }
        (cursor.is_open, cursor.is_complete) = (true, !follow);
        let params = LogParams {
            container: Some(container.name.clone()),
            follow,
            since_time: cursor.last_line,
            tail_lines: cursor.tail.filter(|_| cursor.last_line.is_none()),
            ..LogParams::default()
        };
        let pieces = lines::read(api.clone(), container.pod.clone(), params);
        Some(pieces.map(move |piece| (container.clone(), piece)).boxed_local())
    }

    async fn print_until<T>(
        &mut self,
        open: &mut SelectAll<Pieces>,
        end: impl Future<Output = T>,
    ) -> anyhow::Result<T> {
        let mut end = pin!(end);
        loop {
            tokio::select! {
                result = &mut end => return Ok(result),
                Some(piece) = open.next() => self.print(piece)?,
            }
        }
    }

    /// Prints what has not been printed yet, one container after another, without following.
    async fn print_rest(mut self, found: Found) -> anyhow::Result<()> {
        let (api, containers) = match found {
            Found::Containers(api, containers) => (api, containers),
            Found::Nothing(reason) if self.cursors.is_empty() => bail!(printable(&reason)),
            Found::Nothing(_) => return Ok(()),
        };
        self.failed_reads = 0;
        for cursor in self.cursors.values_mut().filter(|cursor| cursor.is_open) {
            (cursor.is_open, cursor.is_complete) = (false, false);
        }
        for (container, _) in containers {
            let Some(mut pieces) = self.open(&api, container, false) else { continue };
            while let Some(piece) = pieces.next().await {
                self.print(piece)?;
            }
        }
        ensure!(self.failed_reads == 0, "cannot read the logs of {} of the job's pods", self.failed_reads);
        Ok(())
    }

    fn print(&mut self, (container, piece): (Container, Piece)) -> anyhow::Result<()> {
        let Some(cursor) = self.cursors.get_mut(&container) else { return Ok(()) };
        match piece {
            Piece::Line(time, text) => {
                cursor.last_line = cursor.last_line.max(time);
                self.out.write_all(&prefixed(&container.pod, &text, self.options.is_terminal))?;
            }
            Piece::End(Ok(())) => cursor.is_open = false,
            Piece::End(Err(error)) => {
                (cursor.is_open, cursor.is_complete) = (false, false);
                self.failed_reads += 1;
                match FindError::of_call(&format!("read the log of {}", container.pod), &error) {
                    FindError::Transient(error) => self.note(error.to_string()),
                    FindError::Fatal(error) => return Err(error),
                }
            }
        }
        Ok(())
    }
}

/// A file or a pipe gets the bytes as they are.
fn prefixed(pod: &str, text: &[u8], is_terminal: bool) -> Vec<u8> {
    let line = [b"[", pod.as_bytes(), b"] ", text].concat();
    let clean = || String::from_utf8_lossy(&line).replace(|each| each != '\t' && is_unprintable(each), " ");
    let mut line = if is_terminal { clean().into_bytes() } else { line };
    line.push(b'\n');
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_terminal_is_spared_control_characters() {
        assert_eq!(super::prefixed("a", b"\x1b[2J\tb\xff", true), "[a]  [2J\tb\u{fffd}\n".as_bytes());
        assert_eq!(super::prefixed("a", b"\x1b[2J\tb\xff", false), b"[a] \x1b[2J\tb\xff\n");
    }
}
