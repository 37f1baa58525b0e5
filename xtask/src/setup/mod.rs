//! Getting what a machine with only Rust lacks.

pub(crate) mod bridge;
pub(crate) mod debian;
pub(crate) mod derived_target;
mod packages;
pub(crate) mod quadra;
mod sysroot;
pub(crate) mod toolchain;
mod tools;

use std::io::{self, IsTerminal};

use anyhow::Result;

pub use packages::{Tool, require};
pub use tools::*;

fn on_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Says what is about to be installed and, on a terminal, lets the user decline.
fn agreed(plan: &str) -> Result<bool> {
    eprintln!("{plan}");
    if !on_terminal() {
        return Ok(true);
    }
    eprint!("Go ahead? [Y/n] ");
    let mut answer = String::new();
    let answered = io::stdin().read_line(&mut answer)? > 0;
    Ok(answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

pub(crate) fn is_root() -> bool {
    // SAFETY: the call takes no arguments and cannot fail.
    unsafe { libc::geteuid() == 0 }
}
