//! A network namespace of our own, with a tap device for a guest.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, panic, thread};

use anyhow::{Context, Result, ensure};

use crate::setup::{IPROUTE2, is_root};
use crate::{Cidr, Ip, Machine, Options, step, tap};

const LINK_LIMIT: Duration = Duration::from_secs(30);
const NEEDS_PRIVILEGE: &str =
    "a private network needs Linux, and root or unprivileged user namespaces";

/// A network that holds only loopback and one tap device. It needs Linux.
///
/// A namespace belongs to a thread: sockets, threads and processes are inside it if they are made
/// in the closure of [`PrivateNetwork::run`].
#[derive(Debug)]
pub struct PrivateNetwork(());

impl PrivateNetwork {
    /// The tap device's name.
    pub const TAP: &str = "tap0";
    /// The host's address on it.
    pub const HOST: Cidr = Cidr::new(Ipv4Addr::new(192, 0, 2, 1), 24);
    /// The host's link-local address on it.
    pub const HOST_V6: Ipv6Addr = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 1);
    /// The address that [`attach`](Self::attach) gives a guest.
    pub const GUEST: Cidr = Cidr::new(Ipv4Addr::new(192, 0, 2, 2), 24);

    /// Makes a network and runs `work` in it, on a thread of its own.
    ///
    /// The process must be root, if only in a user namespace, as it is under `cargo xtask test`.
    pub fn run<T: Send>(work: impl FnOnce(&Self) -> Result<T> + Send) -> Result<T> {
        IPROUTE2.path()?;
        tap::check_access()?;
        thread::scope(|scope| scope.spawn(|| work(&Self::enter()?)).join())
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    fn enter() -> Result<Self> {
        unshare(Namespace::Network)
            .context("cannot make a network namespace (try under `unshare -Ur`)")?;
        let (network, tap) = (Self(()), Self::TAP);
        network.ip("link set lo up")?;
        network.ip(&format!("tuntap add {tap} mode tap")).context("cannot make a tap device")?;
        network.ip(&format!("address add {} dev {tap}", Self::HOST))?;
        // A host without IPv6 can still measure over IPv4.
        if fs::exists("/proc/thread-self/net/if_inet6")? {
            network.ip(&format!("link set {tap} addrgenmode none"))?;
            network.ip(&format!("address add {}/64 dev {tap} nodad", Self::HOST_V6))?;
        }
        network.ip(&format!("link set {tap} up"))?;
        Ok(network)
    }

    /// Runs `ip` with these words, and returns what it printed.
    pub fn ip(&self, words: &str) -> Result<String> {
        step::output(Command::new(IPROUTE2.path()?).args(words.split_whitespace()))
    }

    /// `options`, changed to use the tap device and [`GUEST`](Self::GUEST).
    pub fn attach(&self, options: &Options) -> Options {
        Options { tap: Some(Self::TAP.into()), ip: Ip::Static(Self::GUEST), ..options.clone() }
    }

    /// Boots an [attached](Self::attach) guest, gives the host its MTU, and waits for both.
    pub fn boot(&self, options: &Options) -> Result<Machine> {
        self.ip(&format!("link set {} mtu {}", Self::TAP, options.hardware.mtu))?;
        let mut machine = Machine::start(&self.attach(options))?;
        machine.wait_until_ready()?;
        self.wait_for_carrier()?;
        Ok(machine)
    }

    /// Waits until the host has noticed that QEMU opened the tap; it sends nothing before that.
    pub fn wait_for_carrier(&self) -> Result<()> {
        let deadline = Instant::now() + LINK_LIMIT;
        while !self.ip(&format!("link show {}", Self::TAP))?.contains("state UP") {
            ensure!(Instant::now() < deadline, "the tap device got no carrier");
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// The tap device's index, which is the scope of link-local addresses.
    pub fn tap_index(&self) -> Result<u32> {
        tap::interface_index(Self::TAP).context("the tap device has gone")
    }

    /// How many frames guests have sent so far.
    pub fn frames_from_guest(&self) -> Result<u64> {
        self.tap_counter(1)
    }

    /// How many frames QEMU has taken from the tap so far.
    pub(crate) fn frames_to_guest(&self) -> Result<u64> {
        self.tap_counter(9)
    }

    fn tap_counter(&self, column: usize) -> Result<u64> {
        // The files under /sys would show the namespace of whoever mounted it.
        let table = fs::read_to_string("/proc/thread-self/net/dev")?;
        let row =
            table.lines().find_map(|row| row.trim().strip_prefix(Self::TAP)?.strip_prefix(':'));
        let frames = row.and_then(|row| row.split_whitespace().nth(column)?.parse().ok());
        frames.context("cannot read the tap device's counters")
    }
}

/// Lets this process and its children make private networks, by way of a user namespace unless
/// it is root already. It must have one thread, and can install nothing afterwards.
pub(crate) fn gain_privilege() -> Result<()> {
    tap::check_access()?;
    becoming_root()().context(NEEDS_PRIVILEGE)
}

/// The same for `command` alone, which it runs. This process may have any threads.
pub(crate) fn run_privileged(command: &mut Command) -> Result<()> {
    tap::check_access()?;
    // SAFETY: the closure only makes system calls, on short paths; it neither allocates nor locks.
    let status = unsafe { command.pre_exec(becoming_root()) }.status().context(NEEDS_PRIVILEGE)?;
    step::judge(command, status)
}

fn becoming_root() -> impl Fn() -> io::Result<()> {
    // SAFETY: these calls take no arguments and cannot fail.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    let (users, groups) = (format!("0 {user} 1"), format!("0 {group} 1"));
    move || {
        if is_root() {
            return Ok(());
        }
        unshare(Namespace::User)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", &users)?;
        fs::write("/proc/self/gid_map", &groups)
    }
}

enum Namespace {
    User,
    Network,
}

#[cfg(target_os = "linux")]
fn unshare(namespace: Namespace) -> io::Result<()> {
    let flag = match namespace {
        Namespace::User => libc::CLONE_NEWUSER,
        Namespace::Network => libc::CLONE_NEWNET,
    };
    // SAFETY: neither flag affects memory or open descriptors.
    crate::tether::os_result(unsafe { libc::unshare(flag) })
}

#[cfg(not(target_os = "linux"))]
fn unshare(_: Namespace) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
