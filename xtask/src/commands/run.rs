//! `cargo xtask run` and `cargo xtask example`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::machine::CAPTURE_LIMIT_MIB;
use crate::{Event, Example, Machine, Options, Service, Source};

const SIGNAL_CHECK: Duration = Duration::from_millis(50);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn run(options: &Options) -> Result<()> {
    let machine = Machine::start(options)?;
    // Until here a signal simply ends us, and there is no capture to complete.
    catch_signals();
    if let Some(file) = &options.pcap {
        eprintln!("Capturing to {}, up to {CAPTURE_LIMIT_MIB} MiB", file.display());
    }
    for &(service, address) in machine.forwards() {
        say(&describe(service, address))?;
    }
    follow(machine, options)
}

pub(super) fn example(example: Example) -> Result<()> {
    let (machine, echoes) = example.boot(Source::Checkout)?;
    catch_signals();
    echoes.into_iter().try_for_each(|address| say(&describe(Service::TcpEcho, address)))?;
    follow(machine, &example.options()?)
}

/// Passes the guest's lines on, until it or we are ended.
fn follow(mut machine: Machine, options: &Options) -> Result<()> {
    loop {
        let event = machine.next_event(SIGNAL_CHECK);
        // Ctrl-C reaches QEMU too, and its end is then no failure.
        if INTERRUPTED.load(Ordering::Relaxed) {
            return machine.stop();
        }
        match event? {
            Event::Line(line) => {
                say(&line)?;
                if options.tap.is_some() && line.starts_with("ready ") {
                    let guest = machine.wait_until_ready()?;
                    for &service in Service::offered(options) {
                        say(&describe(service, (guest, service.port()).into()))?;
                    }
                }
            }
            Event::Quiet => {}
            Event::Finished => return machine.stop(),
        }
    }
}

fn say(line: &str) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

fn describe(service: Service, address: SocketAddr) -> String {
    let (name, scheme, path) = match service {
        Service::Page => ("page", "http", "/"),
        Service::TcpEcho => ("echo", "tcp", ""),
        Service::UdpEcho => ("echo", "udp", ""),
        Service::Source => ("source", "tcp", ""),
        Service::Sink => ("sink", "tcp", ""),
        Service::Iperf3 => ("iperf3", "tcp", ""),
    };
    format!("{name:<7}{scheme}://{address}{path}  (the guest's port {})", service.port())
}

fn catch_signals() {
    extern "C" fn note(_: libc::c_int) {
        INTERRUPTED.store(true, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
    }
}
