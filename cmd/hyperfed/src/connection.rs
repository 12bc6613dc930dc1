//! The flags that say which cluster to talk to.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use kube::config::{KubeConfigOptions, Kubeconfig};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct Flags {
    /// The kubeconfig to use [default: the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The API server's URL, in place of the one in the kubeconfig
    #[arg(long, value_name = "URL")]
    master: Option<http::Uri>,
}

impl Flags {
    pub(crate) fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.master.is_some()
    }

    /// `alternative` names what else the user could do, outside a pod, than give a kubeconfig.
    pub(crate) async fn config(&self, alternative: &str) -> anyhow::Result<kube::Config> {
        let mut config = match (&self.kubeconfig, &self.master) {
            (Some(path), _) => {
                let load = async {
                    kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default())
                        .await
                };
                // Not the causes: a YAML error quotes lines of the file, which holds keys.
                load.await.map_err(|error| {
                    let error = error.to_string();
                    anyhow::anyhow!("cannot use {}: {}", path.display(), error.lines().next().unwrap_or_default())
                })?
            }
            (None, Some(master)) => kube::Config::incluster().unwrap_or_else(|_| kube::Config::new(master.clone())),
            (None, None) => kube::Config::incluster()
                .ok()
                .with_context(|| format!("not in a pod with a service account: give --kubeconfig{alternative}"))?,
        };
        if let Some(master) = &self.master {
            config.cluster_url = master.clone();
        }
        // kube's own retries last minutes; each caller knows better how long it can wait.
        config.default_retry = false;
        Ok(config)
    }
}
