//! The flags of `drain`.

use std::time::Duration;

use clap::Args;
use hyperfed_ctl::kubefedctl::maintenance;

use super::hub::Hub;
use crate::duration;

#[derive(Args)]
#[group(skip)]
pub(super) struct Drain {
    /// The FederatedCluster
    name: String,

    /// How long to wait for the replicas to move, or 0s for as long as it takes
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "10m")]
    timeout: Duration,

    /// Mark the cluster, and return at once
    #[arg(long)]
    no_wait: bool,
}

impl Drain {
    pub(super) async fn run(self, hub: Hub) -> anyhow::Result<()> {
        let timeout = duration::unlimited_if_zero(self.timeout);
        maintenance::drain(&hub.open().await?, &self.name, (!self.no_wait).then_some(timeout)).await
    }
}
