//! The command line, and the choice of role.

use std::{ffi::OsString, path::Path, process::ExitCode};

use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    ca_bootstrap, check, controller_manager, kubefedctl, logging, manifests, rules, stdout::print, symlinks, webhook,
};

const COMPLETIONS: &str = "completions";

/// An admission webhook for Kubernetes ML jobs and federation objects.
///
/// The role is the program's base name, or else its first argument: `admission-webhook` and
/// `hyperfed admission-webhook` are the same.
#[derive(Parser)]
#[command(name = "hyperfed", bin_name = "hyperfed", version, propagate_version = true, arg_required_else_help = true)]
#[command(subcommand_value_name = "ROLE", subcommand_help_heading = "Roles", max_term_width = 110)]
struct Cli {
    /// Create a link for each role beside this binary, and exit
    #[arg(long)]
    make_symlinks: bool,

    #[command(flatten)]
    logging: logging::Flags,

    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Subcommand)]
enum Role {
    /// Validate and default objects for an API server, over HTTPS
    #[command(visible_alias = "webhook")]
    AdmissionWebhook(Box<webhook::Flags>),

    /// Probe member clusters and propagate federated objects, in place of KubeFed
    ControllerManager(Box<controller_manager::Flags>),

    /// Make or renew the webhook's certificate and fill each caBundle; safe to repeat
    CaBootstrap(Box<ca_bootstrap::Flags>),

    /// Join clusters to a federation, and federate types and objects
    Kubefedctl(Box<kubefedctl::Flags>),

    /// Give the webhook's verdict on manifest files; it needs no cluster
    Check(Box<check::Flags>),

    /// List the rules, or explain one
    Rules(rules::Flags),

    /// Print the CRDs or the webhook configurations
    #[command(subcommand)]
    Manifests(manifests::What),

    /// Print a completion script for a shell
    #[command(name = COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

pub(crate) fn run(arguments: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let (cli, roles) = parse(arguments)?;
    cli.logging.start();
    let outcome = match cli.role {
        _ if cli.make_symlinks => symlinks::make(&roles),
        Some(Role::AdmissionWebhook(flags)) => block_on(flags.run()),
        Some(Role::ControllerManager(flags)) => block_on(flags.run()),
        Some(Role::CaBootstrap(flags)) => block_on(flags.run()),
        Some(Role::Kubefedctl(flags)) => return block_on(flags.run()),
        Some(Role::Check(flags)) => return Ok(flags.run()),
        Some(Role::Rules(flags)) => print(flags.render().as_bytes()),
        Some(Role::Manifests(what)) => print(what.render()?.as_bytes()),
        Some(Role::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "hyperfed", &mut script);
            print(&script)
        }
        None => command().error(clap::error::ErrorKind::MissingSubcommand, "name a role").exit(),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

/// Also returns the names of the roles. The parser is dropped here, so that a server does not hold its memory.
fn parse(mut arguments: Vec<OsString>) -> anyhow::Result<(Cli, Vec<String>)> {
    let command = command();
    let roles = role_names(&command);
    let program = arguments.first().and_then(|program| Path::new(program).file_name()).unwrap_or_default();
    if let Some(role) = roles.iter().find(|role| program == role.as_str()) {
        arguments.insert(1, role.into());
    }
    Ok((Cli::from_arg_matches(&command.get_matches_from(arguments))?, roles))
}

fn command() -> Command {
    go_style(Cli::command()).args(logging::ignored_klog_flags())
}

/// Go programs take `--flag=false` and let a repeated flag win, and charts written for them rely on both.
fn go_style(command: Command) -> Command {
    let optional_value = |flag: Arg| match flag.get_action() {
        ArgAction::SetTrue => flag
            .action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .default_value("false")
            .default_missing_value("true")
            .value_name("BOOL")
            .value_parser(clap::builder::BoolishValueParser::new())
            .hide_default_value(true)
            .hide_possible_values(true),
        _ => flag,
    };
    command.args_override_self(true).mut_args(optional_value).mut_subcommands(go_style)
}

fn role_names(command: &Command) -> Vec<String> {
    let roles = command.get_subcommands().filter(|role| role.get_name() != COMPLETIONS);
    roles.flat_map(|role| [role.get_name()].into_iter().chain(role.get_all_aliases())).map(str::to_owned).collect()
}

/// One thread: the webhook's workers have their own, and a pod without limits would get one for each core of its node.
fn block_on<T>(role: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().on_thread_park(hyperfed_controllers::pause_while_busy).build()?.block_on(role)
}

#[cfg(test)]
mod tests {
    #[test]
    fn flags_are_consistent() {
        super::command().debug_assert();
    }
}
