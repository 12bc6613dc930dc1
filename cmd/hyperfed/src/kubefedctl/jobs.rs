//! The flags of `jobs`, `wait`, `logs`, `cancel` and `rerun`.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use clap::Args;
use hyperfed_ctl::kubefedctl::{
    jobs::{Selection, list, logs, steer},
    wait,
};

use super::{
    hub::Hub,
    output::{ReportFormat, ignore_closed_pipe, print_line},
};
use crate::duration;

#[derive(Args)]
#[group(skip)]
struct Names {
    /// TYPE NAME, TYPE/NAME, or a NAME that only one job type has
    #[arg(value_name = "JOB")]
    words: Vec<String>,

    /// The namespace [default: the context's]
    #[arg(long, short)]
    namespace: Option<String>,
}

#[derive(Args)]
#[group(skip)]
struct NamesOrLabels {
    #[command(flatten)]
    names: Names,

    /// Select by the labels of the federated objects, in place of names
    #[arg(long, short = 'l', value_name = "SELECTOR")]
    selector: Option<String>,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct List {
    #[command(flatten)]
    jobs: NamesOrLabels,

    /// Show the jobs of every namespace
    #[arg(long, short = 'A', conflicts_with = "namespace")]
    all_namespaces: bool,

    /// Go on printing each job that changes
    #[arg(long, short)]
    watch: bool,

    /// Print this instead of a table
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<ReportFormat>,
}

#[derive(Args)]
#[group(skip)]
#[command(mut_arg("words", |words| words.required_unless_present("selector").value_name("OBJECT")))]
pub(super) struct Wait {
    #[command(flatten)]
    jobs: NamesOrLabels,

    /// How long to wait, or 0s for as long as it takes
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "0s")]
    timeout: Duration,
}

#[derive(Args)]
#[group(skip)]
#[command(mut_arg("words", |words| words.required(true)))]
pub(super) struct Logs {
    #[command(flatten)]
    job: Names,

    /// Wait for pods, and go on printing until the job has ended
    #[arg(long, short)]
    follow: bool,

    /// The container [default: each pod's default container]
    #[arg(long, short, value_name = "NAME")]
    container: Option<String>,

    /// How many earlier lines to print of each pod, or -1 for all
    #[arg(long, value_name = "LINES", default_value_t = -1, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i64).range(-1..))]
    tail: i64,

    /// The member, for a job that runs in several
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,

    /// The member's context [default: the member's name]
    #[arg(long, value_name = "CONTEXT")]
    cluster_context: Option<String>,
}

#[derive(Args)]
#[group(skip)]
#[command(mut_arg("words", |words| words.required_unless_present("selector")))]
pub(super) struct Cancel {
    #[command(flatten)]
    jobs: NamesOrLabels,
}

#[derive(Args)]
#[group(skip)]
#[command(mut_arg("words", |words| words.required(true)))]
pub(super) struct Rerun {
    #[command(flatten)]
    jobs: Names,
}

impl List {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let selection = Selection { all_namespaces: self.all_namespaces, ..self.jobs.into() };
        let options = list::Options { json: self.output.is_some(), watch: self.watch };
        ignore_closed_pipe(list::run(&hub.open().await?, &selection, options, &mut io::stdout()).await)
    }
}

impl Wait {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let limit = duration::unlimited_if_zero(self.timeout);
        wait::run(&hub.open().await?, &self.jobs.into(), limit, |line| _ = print_line(line)).await
    }
}

impl Logs {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let Self { job, follow, container, tail, cluster, cluster_context } = self;
        let (tail, is_terminal) = ((tail >= 0).then_some(tail), io::stdout().is_terminal());
        let options = logs::Options { follow, container, tail, cluster, cluster_context, is_terminal };
        ignore_closed_pipe(logs::run(&hub.open().await?, &job.into(), &options, io::stdout()).await)
    }
}

impl Cancel {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        steer::cancel(&hub.open().await?, &self.jobs.into()).await
    }
}

impl Rerun {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        steer::rerun(&hub.open().await?, &self.jobs.into()).await
    }
}

impl From<Names> for Selection {
    fn from(Names { words, namespace }: Names) -> Self {
        Self { words, namespace, ..Self::default() }
    }
}

impl From<NamesOrLabels> for Selection {
    fn from(flags: NamesOrLabels) -> Self {
        Self { label_selector: flags.selector, ..flags.names.into() }
    }
}
