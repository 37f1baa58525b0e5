//! Runs any QEMU command line with a modelled card added.
//!
//! ```text
//! cargo build --release -p barewire-bridge --bins --examples
//! target/release/examples/qemu --model rtl8168h --tap tap0 -- qemu-system-x86_64 -M pc -nodefaults ...
//! ```

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use barewire_bridge::{Network, Setup, check_qemu};
use clap::Parser;

#[derive(Parser)]
struct Arguments {
    /// The model, such as rtl8168h
    #[arg(long)]
    model: String,
    /// An existing tap device, in place of QEMU's restricted user network
    #[arg(long)]
    tap: Option<String>,
    /// A file for the first 64 MiB of the wire
    #[arg(long)]
    pcap: Option<PathBuf>,
    /// The guest's memory in MiB
    #[arg(long, default_value_t = 256)]
    memory: u32,
    /// QEMU and its arguments
    #[arg(last = true, required = true)]
    qemu: Vec<String>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    check_qemu(Path::new(&arguments.qemu[0]))?;
    let mut qemu = Command::new(&arguments.qemu[0]);
    qemu.args(&arguments.qemu[1..]);
    if arguments.tap.is_none() {
        qemu.args(["-netdev", "user,id=wire,restrict=on"]);
    }
    let network = arguments.tap.map_or(Network::Netdev("wire".into()), Network::Tap);
    let mut setup = Setup::new(&arguments.model, network, arguments.memory);
    if let Some(file) = &arguments.pcap {
        setup = setup.capture(file, 64 << 20);
    }
    let mut program = std::env::current_exe()?;
    program.pop();
    let mut bridge = setup.start(&program.with_file_name("barewire-bridge"), &mut qemu)?;
    let status = qemu.status()?;
    drop(qemu);
    bridge.finish()?;
    ensure!(status.success(), "QEMU failed ({status})");
    Ok(())
}
