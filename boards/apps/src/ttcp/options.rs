//! ttcp's options, as settings.

use core::fmt;
use core::net::IpAddr;
use core::ops::RangeInclusive;
use core::str::FromStr;

use smoltcp::wire::Ipv4Cidr;

use super::{Format, MARKER_LEN};
use crate::address::is_host;

/// What the `ttcp` app was asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// `transmit=`, ttcp's `-t`: the receiver. `None` receives.
    pub transmit: Option<IpAddr>,
    /// `port=`, `-p`.
    pub port: u16,
    /// `protocol=udp`, `-u`.
    pub udp: bool,
    /// `buflen=`, `-l`: the bytes of one read or write.
    pub buflen: usize,
    /// `nbuf=`, `-n`: the buffers to send.
    pub nbuf: u32,
    /// `seconds=`: how long to send, in place of `nbuf`.
    pub seconds: Option<u32>,
    /// `nodelay=on`, `-D`.
    pub nodelay: bool,
    /// `sockbufsize=`, `-b`.
    pub sockbufsize: Option<usize>,
    /// `format=`, `-f`.
    pub format: Format,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            transmit: None,
            port: 5001,
            udp: false,
            buflen: 8192,
            nbuf: 2048,
            seconds: None,
            nodelay: false,
            sockbufsize: None,
            format: Format::default(),
        }
    }
}

impl Options {
    /// The largest `buflen`.
    pub const MAX_BUFLEN: usize = 1 << 20;

    /// Takes one setting, and returns whether its key is one of ttcp's.
    ///
    /// # Errors
    /// What was expected in place of `value`.
    pub fn apply(&mut self, key: &str, value: &str) -> Result<bool, &'static str> {
        match (key, value) {
            ("transmit", _) => {
                let host = value.parse().ok().filter(|&host| is_reachable(host));
                self.transmit = Some(host.ok_or("a host address such as 192.0.2.1 or fe80::1")?);
            }
            ("port", _) => self.port = within(value, 1..=u16::MAX, "a port from 1 to 65535")?,
            ("protocol", "tcp" | "udp") => self.udp = value == "udp",
            ("protocol", _) => return Err("tcp or udp"),
            ("buflen", _) => {
                self.buflen = within(value, 1..=Self::MAX_BUFLEN, "1 to 1048576 bytes")?;
            }
            ("nbuf", _) => self.nbuf = within(value, 1..=u32::MAX, "1 to 4294967295 buffers")?,
            ("seconds", _) => {
                let expected = "a whole number of seconds, at least 1";
                self.seconds = Some(within(value, 1..=u32::MAX, expected)?);
            }
            ("nodelay", "on" | "off") => self.nodelay = value == "on",
            ("nodelay", _) => return Err("on or off"),
            ("sockbufsize", _) => {
                self.sockbufsize = Some(within(value, 1024..=1 << 30, "1024 to 1073741824 bytes")?);
            }
            ("format", _) => self.format = Format::named(value).ok_or("k, K, m, M, g or G")?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The bytes of one read or write. A datagram must be longer than a marker.
    pub fn call_len(&self) -> usize {
        if self.udp { self.buflen.max(MARKER_LEN + 1) } else { self.buflen }
    }

    /// Whether a transmitter has more to send after this many buffers and microseconds.
    pub fn goes_on(&self, buffers: u64, micros: u64) -> bool {
        match self.seconds {
            Some(seconds) => micros < u64::from(seconds) * 1_000_000,
            None => buffers < self.nbuf.into(),
        }
    }

    /// What each line begins with.
    pub const fn name(&self) -> &'static str {
        if self.transmit.is_some() { "ttcp-t" } else { "ttcp-r" }
    }
}

/// ttcp's first line.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: buflen={}, ", self.name(), self.call_len())?;
        match self.seconds {
            Some(seconds) => write!(f, "seconds={seconds}")?,
            None => write!(f, "nbuf={}", self.nbuf)?,
        }
        write!(f, ", port={}", self.port)?;
        if let Some(size) = self.sockbufsize {
            write!(f, ", sockbufsize={size}")?;
        }
        f.write_str(if self.udp { "  udp" } else { "  tcp" })?;
        self.transmit.map_or(Ok(()), |host| write!(f, "  -> {host}"))
    }
}

/// The guests have no IPv6 address but the link-local one.
fn is_reachable(host: IpAddr) -> bool {
    match host {
        IpAddr::V4(host) => is_host(Ipv4Cidr::new(host, 32)),
        IpAddr::V6(host) => host.is_unicast_link_local(),
    }
}

fn within<T: FromStr + PartialOrd>(
    text: &str,
    range: RangeInclusive<T>,
    expected: &'static str,
) -> Result<T, &'static str> {
    text.parse().ok().filter(|number| range.contains(number)).ok_or(expected)
}
