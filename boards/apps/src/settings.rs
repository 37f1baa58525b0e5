//! The `key=value` words that choose what an image does.

use core::fmt;
use core::net::Ipv4Addr;
use core::num::NonZeroU32;

use barewire_common::interrupt::Mode;
use barewire_common::{Config, MacAddress, Vlan};
use smoltcp::wire::Ipv4Cidr;

use crate::address::is_host;
use crate::download::Url;
use crate::words::{Word, words};

const KEYS: &str = "one of the keys app, ip, gateway, mtu, mode, moderation, vlan, mac, card, like, \
    descriptors, download, restart-every and seconds, or of \
    ttcp's: transmit, port, protocol, buflen, nbuf, nodelay, sockbufsize and format";

/// Which app runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum App {
    /// Serves until the machine is switched off.
    Server,
    /// Sends small frames as fast as it can, reports and ends.
    Blast,
    /// Sends or receives one transfer, reports and ends.
    Ttcp,
    /// Tests the card, reports and ends.
    Selftest,
}

const MODES: [(&str, Mode); 3] =
    [("adaptive", Mode::Adaptive), ("poll", Mode::Poll), ("irq", Mode::Irq)];

pub(crate) fn mode_name(mode: Mode) -> &'static str {
    MODES.iter().find(|known| known.1 == mode).map_or("unknown", |known| known.0)
}

/// A PCI function's bus, device and function numbers.
pub type Slot = (u8, u8, u8);

/// A chip's name, as a user has typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChipName(Word);

impl ChipName {
    /// Whether it is `name`, or one of the names that slashes part there. Only letters and digits
    /// count, in either case, and not the `RTL` in front.
    pub fn is(&self, name: &str) -> bool {
        fn plain(name: &[u8]) -> impl Iterator<Item = u8> {
            let letters = name.iter().map(u8::to_ascii_lowercase).filter(u8::is_ascii_alphanumeric);
            letters.skip_while(|letter| b"rtl".contains(letter))
        }
        name.split('/').any(|name| plain(name.as_bytes()).eq(plain(self.0.bytes())))
    }
}

/// What an image was asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// `app=`.
    pub app: App,
    /// `ip=`; `None` asks a DHCP server.
    pub ip: Option<Ipv4Cidr>,
    /// `gateway=`. It takes the place of the one that DHCP offers.
    pub gateway: Option<Ipv4Addr>,
    /// `card=`: which of a PCI board's cards to use.
    pub card: Option<Slot>,
    /// `like=`: the chip that an unknown gigabit Realtek is treated as.
    pub like: Option<ChipName>,
    /// `mode=`.
    pub mode: Mode,
    /// `seconds=`: how long `blast` sends.
    pub seconds: u32,
    /// `restart-every=`: the frames sent between restarts of a healthy card.
    pub restart_every: Option<NonZeroU32>,
    /// `download=`: the file that `server` fetches once it is ready.
    pub download: Option<Url>,
    /// The settings of `ttcp`.
    pub ttcp: crate::ttcp::Options,
    /// `descriptors=`: `off` drives an RTL8139C+ as the older RTL8139.
    pub descriptors: bool,
    /// `mtu=`, `vlan=`, `mac=` and `moderation=`, for the driver's constructor, which knows the chip's limits.
    pub driver: Config,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            app: App::Server,
            ip: None,
            gateway: None,
            card: None,
            like: None,
            mode: Mode::Adaptive,
            seconds: 10,
            restart_every: None,
            download: None,
            ttcp: crate::ttcp::Options::default(),
            descriptors: true,
            driver: Config::new(),
        }
    }
}

impl Settings {
    /// Reads words that are separated by white space or NULs. A later word overrides an earlier
    /// one, and so a later text an earlier text.
    ///
    /// A text may be a file as any editor saves it: UTF-8, or UTF-16 with its byte-order mark, in
    /// either letter case, with spaces around `=`, quotes, and comments from `#` on.
    ///
    /// ```
    /// # use barewire_apps::Settings;
    /// let settings = Settings::parse([&b"mtu=4000 seconds=3\0\0"[..], b"mtu=1400"]).unwrap();
    /// assert_eq!((settings.driver.mtu, settings.seconds), (1400, 3));
    /// ```
    ///
    /// # Errors
    /// The first bad word, or a gateway that the static address cannot reach.
    pub fn parse<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, BadSetting> {
        let mut settings = Self::default();
        let mut gateway_word = Word::EMPTY;
        for word in texts.into_iter().flat_map(words) {
            let folded = word.folded().ok_or("a shorter word");
            let applied = folded.and_then(|folded| settings.apply(folded.bytes()));
            applied.map_err(|expected| BadSetting { word, expected })?;
            if folded.is_ok_and(|folded| folded.bytes().starts_with(b"gateway=")) {
                gateway_word = word;
            }
        }
        if let (Some(ip), Some(gateway)) = (settings.ip, settings.gateway)
            && !crate::address::is_neighbor(ip, gateway)
        {
            let expected = "another host in the subnet of ip=";
            return Err(BadSetting { word: gateway_word, expected });
        }
        Ok(settings)
    }

    /// The error says what was expected.
    fn apply(&mut self, word: &[u8]) -> Result<(), &'static str> {
        let pair = str::from_utf8(word).ok().and_then(|word| word.split_once('='));
        match pair.ok_or("key=value")? {
            ("app", "server") => self.app = App::Server,
            ("app", "blast") => self.app = App::Blast,
            ("app", "ttcp") => self.app = App::Ttcp,
            ("app", "selftest") => self.app = App::Selftest,
            ("app", _) => return Err("server, blast, ttcp or selftest"),
            ("descriptors", "on") => self.descriptors = true,
            ("descriptors", "off") => self.descriptors = false,
            ("descriptors", _) => return Err("on or off"),
            ("mode", value) => {
                let known = MODES.iter().find(|known| known.0 == value);
                self.mode = known.ok_or("adaptive, poll or irq")?.1;
            }
            ("moderation", value) => {
                self.driver.moderation_us = value.parse().or(Err("microseconds, up to 65535"))?;
            }
            ("restart-every", value) => {
                self.restart_every = Some(value.parse().or(Err("a number of frames, from 1"))?);
            }
            ("download", value) => self.download = Some(Url::parse(value)?),
            ("ip", "dhcp") => self.ip = None,
            ("ip", value) => {
                self.ip = Some(cidr(value).ok_or("dhcp, or a host address such as 192.0.2.2/24")?);
            }
            ("gateway", value) => {
                let gateway = value.parse().ok().filter(|&ip| is_host(Ipv4Cidr::new(ip, 32)));
                self.gateway = Some(gateway.ok_or("a host address such as 192.0.2.1")?);
            }
            ("card", value) => self.card = Some(slot(value).ok_or("a PCI slot such as 03:00.0")?),
            ("like", value) => {
                let name = words(value.as_bytes()).next();
                self.like = Some(ChipName(name.ok_or("a chip such as 8168H")?));
            }
            ("mtu", value) => self.driver.mtu = value.parse().or(Err("a number of bytes"))?,
            ("vlan", value) => {
                let vlan = value.parse().ok().and_then(|id| Vlan::new(id, 0).ok());
                self.driver.vlan = Some(vlan.ok_or("a VLAN id from 0 to 4094")?);
            }
            ("mac", value) => {
                let mac = station_address(value);
                self.driver.mac_address =
                    Some(mac.ok_or("a unicast address such as 02:00:00:00:00:01")?);
            }
            (key, value) if self.ttcp.apply(key, value)? => {
                self.seconds = self.ttcp.seconds.unwrap_or(self.seconds);
            }
            _ => return Err(KEYS),
        }
        Ok(())
    }
}

fn cidr(text: &str) -> Option<Ipv4Cidr> {
    let (address, prefix) = text.split_once('/')?;
    let prefix = prefix.parse().ok().filter(|&prefix| prefix <= 32)?;
    Some(Ipv4Cidr::new(address.parse().ok()?, prefix)).filter(|&cidr| is_host(cidr))
}

/// As `lspci` and our own messages write it.
fn slot(text: &str) -> Option<Slot> {
    let (bus, rest) = text.strip_prefix("0000:").unwrap_or(text).split_once(':')?;
    let (device, function) = rest.split_once('.')?;
    let number = |text, most| u8::from_str_radix(text, 16).ok().filter(|&number| number <= most);
    Some((number(bus, u8::MAX)?, number(device, 31)?, number(function, 7)?))
}

fn station_address(text: &str) -> Option<MacAddress> {
    let mut parts = text.split([':', '-']);
    let mut octets = [0; 6];
    for octet in &mut octets {
        let part = parts.next().filter(|part| part.len() == 2 && !part.starts_with('+'))?;
        *octet = u8::from_str_radix(part, 16).ok()?;
    }
    parts.next().is_none().then_some(MacAddress(octets))?.for_station().ok()
}

/// A word that is not a valid setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadSetting {
    word: Word,
    expected: &'static str,
}

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.word.bytes().escape_ascii();
        write!(f, "bad setting \"{word}\": expected {}", self.expected)
    }
}

impl core::error::Error for BadSetting {}
