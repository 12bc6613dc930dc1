//! The flags of `join`, `unjoin` and `rotate-token`.

use std::time::Duration;

use clap::{ArgAction, Args, builder::BoolishValueParser};
use hyperfed_ctl::kubefedctl::{Member, join, rotate_token, unjoin};

use super::hub::Hub;
use crate::duration;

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
pub(super) struct Join {
    #[command(flatten)]
    member: MemberFlags,

    /// The hub Secret for the cluster's token [default: the one in use, or else a generated name]
    #[arg(long, value_name = "NAME")]
    secret_name: Option<String>,

    /// Fail if the cluster is already registered; false updates it
    #[arg(long, action = ArgAction::Set, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true")]
    error_on_existing: bool,

    /// Store the endpoint, the CA and the token without trying them from here
    #[arg(long)]
    skip_connection_check: bool,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Unjoin {
    #[command(flatten)]
    member: MemberFlags,

    /// Go on if the member cannot be cleaned up, as when it no longer exists
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct RotateToken {
    #[command(flatten)]
    member: MemberFlags,

    /// How long to wait for the controller to use the new token, or 0s for as long as it takes
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "10m")]
    timeout: Duration,

    /// Revoke the old token at once, as when it has leaked or no controller is running
    #[arg(long)]
    no_wait: bool,
}

impl RotateToken {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let limit = duration::unlimited_if_zero(self.timeout);
        rotate_token::run(&hub.open().await?, &self.member.into(), (!self.no_wait).then_some(limit)).await
    }
}

impl Join {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let mut options = join::Options::new(self.member.into());
        options.secret_name = self.secret_name;
        options.error_on_existing = self.error_on_existing;
        options.skip_connection_check = self.skip_connection_check;
        join::run(&hub.open().await?, &options).await
    }
}

impl Unjoin {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        unjoin::run(&hub.open().await?, &self.member.into(), self.force).await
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
