//! The process in which a bridged model runs.

use std::fs::File;
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use barewire_bridge::{Capture, Channels, VIOLATIONS_STATUS, model, serve};
use clap::Parser;

/// Runs a model as a PCI card in QEMU, until QEMU ends. `cargo xtask` starts it, with the
/// descriptors that it needs. A 0 on standard input pulls the cable, and a 1 plugs it in.
#[derive(Parser)]
struct Arguments {
    /// The model, such as rtl8168h
    #[arg(long)]
    model: String,
    /// The socket of QEMU's x-pci-proxy-dev
    #[arg(long, value_name = "FD")]
    proxy: RawFd,
    /// QEMU's qtest socket
    #[arg(long, value_name = "FD")]
    qtest: RawFd,
    /// A QMP socket
    #[arg(long, value_name = "FD")]
    monitor: RawFd,
    /// A tap device or a datagram socket
    #[arg(long, value_name = "FD")]
    wire: RawFd,
    /// A file for a pcap of the wire
    #[arg(long, value_name = "FD")]
    capture: Option<RawFd>,
    /// The size at which the capture stops
    #[arg(long, value_name = "BYTES", default_value_t = 256 << 20)]
    capture_limit: u64,
}

fn run(arguments: Arguments) -> Result<u64> {
    let mut card = model(&arguments.model)?;
    let mut taken = vec![0, 1, 2];
    let mut inherit = |number: RawFd| {
        // SAFETY: asking for a descriptor's flags is harmless, whatever the number.
        let is_open = unsafe { libc::fcntl(number, libc::F_GETFD) } >= 0;
        ensure!(
            is_open && !taken.contains(&number),
            "descriptor {number} is not open, or is used twice"
        );
        taken.push(number);
        // SAFETY: it is open, and nothing else owns it: this process has opened none of its own.
        Ok(unsafe { OwnedFd::from_raw_fd(number) })
    };
    let capture = arguments.capture.map(&mut inherit).transpose()?;
    let channels = Channels {
        proxy: inherit(arguments.proxy)?.into(),
        qtest: inherit(arguments.qtest)?.into(),
        monitor: inherit(arguments.monitor)?.into(),
        wire: inherit(arguments.wire)?,
        capture: capture
            .map(|file| Capture::new(File::from(file), arguments.capture_limit))
            .transpose()?,
        cable: Some(std::io::stdin().as_fd().try_clone_to_owned()?),
    };
    serve(&mut *card, channels)
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(violations) => {
            eprintln!("bridge: violations of the chip's rules: {violations}");
            ExitCode::from(VIOLATIONS_STATUS)
        }
        Err(error) => {
            eprintln!("bridge: {error:#}");
            ExitCode::FAILURE
        }
    }
}
