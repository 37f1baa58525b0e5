//! The `key=value` words that our own image takes too.

use core::net::Ipv4Addr;

use barewire_apps::download::Url;
use barewire_apps::ttcp;
use smoltcp::wire::{EthernetAddress, Ipv4Cidr};

pub(super) enum App {
    Server,
    Blast,
    Ttcp,
}

pub(super) struct Settings {
    pub(super) app: App,
    /// None asks for DHCP.
    pub(super) address: Option<Ipv4Cidr>,
    pub(super) gateway: Option<Ipv4Addr>,
    pub(super) mac: Option<EthernetAddress>,
    pub(super) vlan: Option<u16>,
    pub(super) mtu: u32,
    pub(super) seconds: u64,
    pub(super) download: Option<Url>,
    pub(super) ttcp: ttcp::Options,
}

impl Settings {
    /// Fails with the word that makes no sense.
    pub(super) fn parse(words: &str) -> Result<Self, &str> {
        let mut settings = Self {
            app: App::Server,
            address: None,
            gateway: None,
            mac: None,
            vlan: None,
            mtu: 1500,
            seconds: 10,
            download: None,
            ttcp: ttcp::Options::default(),
        };
        for word in words.split_whitespace() {
            settings.apply(word).ok_or(word)?;
        }
        Ok(settings)
    }

    fn apply(&mut self, word: &str) -> Option<()> {
        match word.split_once('=')? {
            ("app", "server") => self.app = App::Server,
            ("app", "blast") => self.app = App::Blast,
            ("app", "ttcp") => self.app = App::Ttcp,
            ("ip", "dhcp") => self.address = None,
            ("ip", value) => self.address = Some(value.parse().ok()?),
            ("gateway", value) => self.gateway = Some(value.parse().ok()?),
            ("mac", value) => self.mac = Some(value.parse().ok()?),
            ("vlan", value) => self.vlan = Some(value.parse().ok()?),
            ("download", value) => self.download = Some(Url::parse(value).ok()?),
            ("mtu", value) => self.mtu = value.parse().ok()?,
            (key, value) if self.ttcp.apply(key, value).ok()? => {
                self.seconds = self.ttcp.seconds.map_or(self.seconds, u64::from);
            }
            _ => return None,
        }
        Some(())
    }
}
