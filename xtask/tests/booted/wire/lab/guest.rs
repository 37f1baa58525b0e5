//! A running guest, as its neighbour sees it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::lab::{link_local, stats};
use xtask::{Event, Machine, PrivateNetwork};

use super::Target;
use crate::frames::Mac;

const IPV6_MIN_MTU: usize = 1280;

pub(crate) struct Guest<'a> {
    pub(crate) target: Target,
    pub(crate) network: &'a PrivateNetwork,
    pub(crate) machine: Machine,
    pub(crate) mac: Mac,
    pub(crate) ipv4: Ipv4Addr,
    pub(crate) mtu: usize,
}

impl Guest<'_> {
    /// Runs one check under its name. A guest that has panicked meanwhile fails it.
    pub(crate) fn check<F: FnOnce(&mut Self) -> Result<()>>(&mut self, check: F) -> Result<()> {
        let name = std::any::type_name::<F>();
        let name = name.rsplit_once("checks::").map_or(name, |(_, name)| name);
        let started = Instant::now();
        eprintln!("{name}");
        let outcome = check(self);
        eprintln!("  {:.1?}", started.elapsed());
        self.read_console().and(outcome).context(name)
    }

    fn read_console(&mut self) -> Result<()> {
        loop {
            match self.machine.next_event(Duration::ZERO)? {
                Event::Line(line) => ensure!(!line.contains("restarting"), "{line}"),
                Event::Quiet => return Ok(()),
                Event::Finished => anyhow::bail!("the server ended"),
            }
        }
    }

    pub(crate) fn ipv6(&self) -> Ipv6Addr {
        link_local(self.mac)
    }

    pub(crate) fn has_ipv6(&self) -> bool {
        self.mtu >= IPV6_MIN_MTU
    }

    /// A service over IPv4.
    pub(crate) fn port(&self, port: u16) -> SocketAddr {
        (self.ipv4, port).into()
    }

    /// A service over each IP version that the guest has.
    pub(crate) fn ports(&self, port: u16) -> Vec<SocketAddr> {
        let scope = self.network.tap_index().unwrap();
        let ipv6 = self.has_ipv6().then(|| SocketAddrV6::new(self.ipv6(), port, 0, scope).into());
        [self.port(port)].into_iter().chain(ipv6).collect()
    }

    pub(crate) fn stats(&self) -> Result<Value> {
        stats(self.port(80))
    }

    /// The sum of these counters.
    pub(crate) fn count(&self, names: &[&str]) -> Result<usize> {
        let stats = self.stats()?;
        let value = |name: &&str| stats["counters"][name].as_u64().context("no such counter");
        Ok(names.iter().map(value).sum::<Result<u64>>()? as usize)
    }

    /// Expects `work` to raise the counter `name` by exactly `rise`.
    pub(crate) fn expect_rise(
        &self,
        name: &str,
        rise: usize,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let before = self.count(&[name])?;
        work()?;
        let risen = self.count(&[name])? - before;
        ensure!(risen == rise, "{name} rose by {risen}, not {rise}: {}", self.stats()?["counters"]);
        Ok(())
    }
}
