//! `cargo xtask mutants`.

use anyhow::Result;
use clap::Args;

use crate::{step, workspace};

#[derive(Args)]
#[command(disable_help_flag = true)]
pub(super) struct Options {
    /// For the tool, which has its own --help
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub(super) fn mutants(options: &Options) -> Result<()> {
    let mut tool = workspace::cargo("run");
    step::shown(tool.args(["--manifest-path", "mutants/Cargo.toml", "--"]).args(&options.arguments))
}
