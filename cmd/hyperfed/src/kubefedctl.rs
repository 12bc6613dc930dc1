//! The flags of `kubefedctl`.

mod federate;
mod maintenance;
mod membership;
mod orphaning;
mod status;
mod types;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clap::{Args, Subcommand, ValueEnum};
use hyperfed_ctl::kubefedctl::{
    Options, Session,
    maintenance::{cordon, uncordon},
};

use crate::cli;

#[derive(Args)]
#[group(skip)]
#[command(subcommand_value_name = "VERB", subcommand_help_heading = "Verbs")]
pub(crate) struct Flags {
    #[command(subcommand)]
    verb: Verb,

    #[command(flatten)]
    hub: Hub,
}

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Every verb")]
struct Hub {
    /// The kubeconfig to use [default: $KUBECONFIG, or else ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The hub's context [default: the current one]
    #[arg(long, global = true, value_name = "CONTEXT")]
    host_cluster_context: Option<String>,

    /// The control plane's namespace
    #[arg(long, global = true, value_name = "NAMESPACE", default_value = "kube-federation-system")]
    kubefed_namespace: String,

    /// Show the steps, and write nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(Subcommand)]
enum Verb {
    /// Give the hub an account in a cluster, and register that cluster
    Join(membership::Join),

    /// Remove a cluster from the federation; what was propagated stays in it
    Unjoin(membership::Unjoin),

    /// Keep new copies and further replicas out of a cluster
    Cordon {
        /// The FederatedCluster
        name: String,
    },

    /// Cordon a cluster and move its scheduled replicas away; nothing else is deleted
    Drain(maintenance::Drain),

    /// Undo cordon and drain
    Uncordon {
        /// The FederatedCluster
        name: String,
    },

    /// Start propagating a type
    #[command(disable_version_flag = true)]
    Enable(types::Enable),

    /// Stop propagating a type; its objects stay
    #[command(disable_version_flag = true)]
    Disable(types::Disable),

    /// Make a federated object of a plain one, placed in every cluster
    Federate(federate::Federate),

    /// Choose whether a federated object's copies outlive it
    #[command(subcommand)]
    OrphaningDeletion(orphaning::Orphaning),

    /// Show the members' health, or the state of federated objects in each cluster
    Status(status::Status),

    /// Print the version
    Version,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
}

impl Flags {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let Self { verb, hub } = self;
        match verb {
            Verb::Join(flags) => flags.run(hub).await,
            Verb::Unjoin(flags) => flags.run(hub).await,
            Verb::Cordon { name } => cordon(&hub.open().await?, &name).await,
            Verb::Drain(flags) => flags.run(hub).await,
            Verb::Uncordon { name } => uncordon(&hub.open().await?, &name).await,
            Verb::Enable(flags) => flags.run(hub).await,
            Verb::Disable(flags) => flags.run(hub).await,
            Verb::Federate(flags) => flags.run(hub).await,
            Verb::OrphaningDeletion(verb) => verb.run(&hub.open().await?).await,
            Verb::Status(flags) => flags.run(hub).await,
            Verb::Version => print_line(concat!("kubefedctl version: hyperfed ", env!("CARGO_PKG_VERSION"))),
        }
    }
}

impl Hub {
    async fn open(self) -> anyhow::Result<Session> {
        // A closed pipe is no reason to stop halfway.
        let mut options = Options::new(self.kubefed_namespace, |line| _ = writeln!(io::stderr(), "{line}"));
        options.kubeconfig = self.kubeconfig;
        options.host_context = self.host_cluster_context;
        options.dry_run = self.dry_run;
        Session::open(options).await
    }
}

fn print_line(line: &str) -> anyhow::Result<()> {
    cli::print(format!("{line}\n").as_bytes())
}
