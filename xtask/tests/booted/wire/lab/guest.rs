//! A running guest, as its neighbour sees it.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::{Event, Machine, PrivateNetwork};

use super::Target;
use crate::frames::Mac;
use crate::stream::connect;

const IPV6_MIN_MTU: usize = 1280;

pub(crate) struct Guest<'a> {
    pub(crate) target: Target,
    pub(crate) network: &'a PrivateNetwork,
    pub(crate) machine: Machine,
    pub(crate) mac: Mac,
    pub(crate) ipv4: Ipv4Addr,
    pub(crate) mtu: usize,
}

/// A whole HTTP response.
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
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

    /// The link-local address that RFC 4291 derives from the station address.
    pub(crate) fn ipv6(&self) -> Ipv6Addr {
        let [a, b, c, d, e, f] = self.mac;
        [0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f].into()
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
        let response = Response::to(self.port(80), b"GET /stats.json HTTP/1.1\r\n\r\n")?;
        ensure!(response.status == 200, "{}", response.head);
        Ok(serde_json::from_str(&response.body)?)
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

impl Response {
    pub(crate) fn to(server: SocketAddr, request: &[u8]) -> Result<Self> {
        let mut stream = connect(server)?;
        stream.write_all(request)?;
        Self::read(stream)
    }

    pub(crate) fn read(stream: impl Read) -> Result<Self> {
        let mut text = String::new();
        stream.take(1 << 20).read_to_string(&mut text).context("reading a response")?;
        let (head, body) = text.split_once("\r\n\r\n").context("a response without an end")?;
        let status = head.strip_prefix("HTTP/1.1 ").and_then(|rest| rest.get(..3)?.parse().ok());
        Ok(Self { status: status.context("no status")?, head: head.into(), body: body.into() })
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
