//! The guest's IPv4 address.

use std::fmt;
use std::net::Ipv4Addr;
use std::str::FromStr;

/// The value of `--ip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ip {
    /// Ask a DHCP server.
    Dhcp,
    /// Use this address.
    Static(Cidr),
}

/// A host's address and the length of its network's prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    address: Ipv4Addr,
    prefix: u8,
}

impl Cidr {
    /// The longest prefix whose network has an address of its own and one for broadcast.
    pub(crate) const LONGEST_BROADCAST_PREFIX: u8 = 30;

    pub(crate) const fn new(address: Ipv4Addr, prefix: u8) -> Self {
        assert!(prefix >= 1 && prefix <= 32);
        Self { address, prefix }
    }

    /// The host's address.
    pub fn address(self) -> Ipv4Addr {
        self.address
    }

    /// The length of the prefix, 1 to 32.
    pub fn prefix(self) -> u8 {
        self.prefix
    }

    pub(crate) fn network(self) -> Ipv4Addr {
        self.address & self.mask()
    }

    pub(crate) fn mask(self) -> Ipv4Addr {
        Ipv4Addr::from_bits(u32::MAX << (32 - self.prefix))
    }

    fn is_host(self) -> bool {
        let ends = [self.network(), self.address | !self.mask()];
        let at_an_end =
            self.prefix <= Self::LONGEST_BROADCAST_PREFIX && ends.contains(&self.address);
        !at_an_end && !matches!(self.address.octets()[0], 0 | 127 | 224..)
    }
}

impl FromStr for Ip {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "dhcp" {
            return Ok(Self::Dhcp);
        }
        let parse = || {
            let (address, prefix) = text.split_once('/')?;
            let prefix = prefix.parse().ok().filter(|bits| (1..=32).contains(bits))?;
            Some(Cidr::new(address.parse().ok()?, prefix))
        };
        match parse() {
            Some(cidr) if cidr.is_host() => Ok(Self::Static(cidr)),
            Some(_) => Err("a host cannot have this address; try one such as 192.0.2.2/24".into()),
            None => Err("expected dhcp, or an IPv4 address and prefix such as 192.0.2.2/24".into()),
        }
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.prefix)
    }
}

impl fmt::Display for Ip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dhcp => f.write_str("dhcp"),
            Self::Static(cidr) => cidr.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_addresses_survive_parsing_and_printing() {
        for text in ["dhcp", "192.0.2.2/24", "10.1.0.255/16", "192.0.2.0/31"] {
            assert_eq!(text.parse::<Ip>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn what_no_host_can_have_is_refused() {
        let refused = "192.0.2.2 192.0.2/24 192.0.2.2/0 192.0.2.2/33 192.0.2.0/24 \
                       192.0.2.255/24 127.0.0.2/8 224.0.0.1/24 0.0.0.0/32 fe80::1/64";
        for text in refused.split(' ') {
            assert!(text.parse::<Ip>().is_err(), "{text}");
        }
    }
}
