//! The flags of `kubefedctl`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clap::{ArgAction, Args, Subcommand, ValueEnum, builder::BoolishValueParser};
use hyperfed_apis::{Switch, Word};
use hyperfed_ctl::kubefedctl::{Member, Options, Session, disable, enable, federate, join, orphaning, unjoin};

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
    Join(Join),

    /// Remove a cluster from the federation; what was propagated stays in it
    Unjoin {
        #[command(flatten)]
        member: MemberFlags,

        /// Go on if the member cannot be cleaned up, as when it no longer exists
        #[arg(long)]
        force: bool,
    },

    /// Start propagating a type
    #[command(disable_version_flag = true)]
    Enable(Enable),

    /// Stop propagating a type; its objects stay
    #[command(disable_version_flag = true)]
    Disable(Disable),

    /// Make a federated object of a plain one, placed in every cluster
    Federate(Federate),

    /// Choose whether a federated object's copies outlive it
    #[command(subcommand)]
    OrphaningDeletion(Orphaning),

    /// Print the version
    Version,
}

#[derive(Args)]
#[group(skip)]
struct MemberFlags {
    /// The cluster's name in the federation
    name: String,

    /// The cluster's context [default: NAME]
    #[arg(long, value_name = "CONTEXT")]
    cluster_context: Option<String>,

    /// The hub's name, as part of its account's name in the cluster [default: the hub's context]
    #[arg(long, value_name = "NAME")]
    host_cluster_name: Option<String>,
}

#[derive(Args)]
#[group(skip)]
struct Join {
    #[command(flatten)]
    member: MemberFlags,

    /// The hub Secret for the cluster's token [default: the one in use, or else a generated name]
    #[arg(long, value_name = "NAME")]
    secret_name: Option<String>,

    /// Fail if the cluster is already registered; false updates it
    #[arg(long, action = ArgAction::Set, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true")]
    error_on_existing: bool,
}

#[derive(Args)]
#[group(skip)]
struct Enable {
    /// A plural, singular, kind or short name, perhaps followed by a dot and the group
    #[arg(value_name = "TYPE", required_unless_present = "filename")]
    target: Option<String>,

    /// The type's version [default: the one already enabled, or else the preferred one]
    #[arg(long = "version", value_name = "VERSION")]
    target_version: Option<String>,

    /// The federated kind's group [default: types.kubefed.io]
    #[arg(long, value_name = "GROUP")]
    federated_group: Option<String>,

    /// The federated kind's version [default: v1beta1]
    #[arg(long, value_name = "VERSION")]
    federated_version: Option<String>,

    /// Print the type config and the CRD, and write nothing
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,

    /// An EnableTypeDirective, in place of TYPE; - is standard input
    #[arg(long, short, value_name = "FILE", conflicts_with = "target")]
    filename: Option<PathBuf>,
}

#[derive(Args)]
#[group(skip)]
struct Disable {
    /// As for enable, but a name with a dot must be the type config's own
    #[arg(value_name = "TYPE")]
    target: String,

    /// Delete the federated kind's CRD too; refused while it has objects
    #[arg(long)]
    delete_crd: bool,

    /// With --delete-crd: the version in which to look TYPE up
    #[arg(long = "version", value_name = "VERSION", requires = "delete_crd")]
    target_version: Option<String>,

    /// With --delete-crd: the CRD's group, if the type config is gone [default: types.kubefed.io]
    #[arg(long, value_name = "GROUP", requires = "delete_crd")]
    federated_group: Option<String>,
}

#[derive(Args)]
#[group(skip)]
struct Federate {
    /// The object's type
    #[arg(value_name = "TYPE", required_unless_present = "filename")]
    target: Option<String>,

    /// The object's name
    #[arg(required_unless_present = "filename")]
    name: Option<String>,

    /// The object's namespace [default: the context's]
    #[arg(long, short)]
    namespace: Option<String>,

    /// Print the federated objects, and write nothing
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,

    /// Enable each type that is not enabled yet
    #[arg(long, short = 't', conflicts_with = "output")]
    enable_type: bool,

    /// For a namespace: federate what it holds too
    #[arg(long, short)]
    contents: bool,

    /// Types or groups to leave out of the contents, with commas between them
    #[arg(long, short, value_name = "NAMES", value_delimiter = ',', requires = "contents")]
    skip_api_resources: Vec<String>,

    /// Print the federated form of the objects in a file, with no cluster; - is standard input
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["target", "namespace", "enable_type", "contents"])]
    filename: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Orphaning {
    /// Let the copies stay when the object is deleted
    Enable(ObjectFlags),
    /// Let the copies go with the object
    Disable(ObjectFlags),
    /// Print Enabled or Disabled
    Status(ObjectFlags),
}

#[derive(Args)]
#[group(skip)]
struct ObjectFlags {
    /// The federated type, or its target
    #[arg(value_name = "TYPE")]
    type_name: String,

    /// The federated object's name
    name: String,

    /// Its namespace [default: the context's]
    #[arg(long, short)]
    namespace: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
}

impl Flags {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let Self { verb, hub } = self;
        match verb {
            Verb::Join(flags) => {
                let mut options = join::Options::new(flags.member.into());
                options.secret_name = flags.secret_name;
                options.error_on_existing = flags.error_on_existing;
                join::run(&hub.open().await?, &options).await
            }
            Verb::Unjoin { member, force } => unjoin::run(&hub.open().await?, &member.into(), force).await,
            Verb::Enable(flags) => flags.run(hub).await,
            Verb::Disable(flags) => {
                let mut options = disable::Options::default();
                options.target = flags.target;
                options.target_version = flags.target_version;
                options.delete_crd = flags.delete_crd;
                options.federated_group = flags.federated_group;
                disable::run(&hub.open().await?, &options).await
            }
            Verb::Federate(flags) => flags.run(hub).await,
            Verb::OrphaningDeletion(verb) => verb.run(&hub.open().await?).await,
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

impl Enable {
    async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let mut options = self.filename.as_deref().map(enable::Options::read).transpose()?.unwrap_or_default();
        options.target = self.target.unwrap_or(options.target);
        options.target_version = self.target_version.or(options.target_version);
        options.federated_group = self.federated_group.or(options.federated_group);
        options.federated_version = self.federated_version.or(options.federated_version);
        let session = hub.open().await?;
        match self.output {
            Some(Format::Yaml) => cli::print(enable::render(&session, &options).await?.as_bytes()),
            None => enable::run(&session, &options, |line| _ = print_line(line)).await,
        }
    }
}

impl Federate {
    async fn run(self, hub: Hub) -> anyhow::Result<()> {
        if let Some(file) = &self.filename {
            return cli::print(federate::convert(file)?.as_bytes());
        }
        let mut options = federate::Options::default();
        options.target = self.target.unwrap_or_default();
        options.name = self.name.unwrap_or_default();
        options.namespace = self.namespace;
        options.enable_type = self.enable_type;
        options.contents = self.contents;
        options.skipped = self.skip_api_resources;
        let session = hub.open().await?;
        match self.output {
            Some(Format::Yaml) => cli::print(federate::render(&session, &options).await?.as_bytes()),
            None => federate::run(&session, &options).await,
        }
    }
}

impl Orphaning {
    async fn run(self, session: &Session) -> anyhow::Result<()> {
        match self {
            Self::Enable(object) => orphaning::set(session, &object.into(), Switch::Enabled).await,
            Self::Disable(object) => orphaning::set(session, &object.into(), Switch::Disabled).await,
            Self::Status(object) => print_line(orphaning::status(session, &object.into()).await?.word()),
        }
    }
}

impl From<MemberFlags> for Member {
    fn from(flags: MemberFlags) -> Self {
        let mut member = Self::new(flags.name);
        member.context = flags.cluster_context;
        member.host_name = flags.host_cluster_name;
        member
    }
}

impl From<ObjectFlags> for orphaning::Object {
    fn from(flags: ObjectFlags) -> Self {
        let mut object = Self::default();
        object.type_name = flags.type_name;
        object.name = flags.name;
        object.namespace = flags.namespace;
        object
    }
}

fn print_line(line: &str) -> anyhow::Result<()> {
    cli::print(format!("{line}\n").as_bytes())
}
