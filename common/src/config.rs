//! The settings that every driver takes.

use crate::{Error, LinkMode, MacAddress, Speed, Vlan};

/// How a driver starts. The defaults work on every chip.
///
/// ```
/// # use barewire_common::{Config, Vlan};
/// let config = Config::new().with_mtu(4096).with_vlan(Vlan::new(7, 0)?);
/// # Ok::<(), barewire_common::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[must_use]
pub struct Config {
    /// The longest IP packet: a frame without its 14-byte header, tag and FCS. Default 1500.
    pub mtu: usize,
    /// A station address to use in place of the card's own.
    pub mac_address: Option<MacAddress>,
    /// The VLAN that the interface lives on. Sent frames get its tag, and only frames with its id
    /// are received. With none, the default, untagged frames and those with id 0 are received.
    pub vlan: Option<Vlan>,
    /// How speed and duplex are chosen.
    pub link_mode: LinkMode,
    /// Whether negotiation offers pause frames. Default on.
    pub pause: bool,
    /// Whether the chip computes and verifies checksums where it can. Default on.
    /// Off, all are done in software and there is no large send.
    pub checksum_offload: bool,
    /// Whether the chip cuts long TCP writes into segments. The default, `None`, does so only on
    /// the chips where that is known to be safe.
    pub large_send: Option<bool>,
    /// Whether to allow DMA memory above 4 GiB on chips that can reach it, but not dependably.
    /// Default off. Chips that do it dependably need no asking.
    pub wide_addresses: bool,
    /// The least time between two interrupts for frames, received or sent, in microseconds. A lone
    /// frame is never delayed. Default 200, and 0 turns moderation off. A driver takes less where
    /// half of its receive ring could fill sooner.
    pub moderation_us: u16,
}

macro_rules! setter {
    ($name:ident, $field:ident: $type:ty $(, $wrap:ident)?) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub const fn $name(mut self, $field: $type) -> Self {
            self.$field = $($wrap)?($field);
            self
        }
    };
}

#[allow(unused_parens, reason = "the setters wrap only some of their values")]
impl Config {
    /// The smallest MTU: what every IPv4 host must take. IPv6 needs 1280.
    pub const MIN_MTU: usize = 576;

    /// The defaults.
    pub const fn new() -> Self {
        Self {
            mtu: 1500,
            mac_address: None,
            vlan: None,
            link_mode: LinkMode::Negotiate,
            pause: true,
            checksum_offload: true,
            large_send: None,
            wide_addresses: false,
            moderation_us: 200,
        }
    }

    setter!(with_mtu, mtu: usize);
    setter!(with_mac_address, mac_address: MacAddress, Some);
    setter!(with_vlan, vlan: Vlan, Some);
    setter!(with_link_mode, link_mode: LinkMode);
    setter!(with_pause, pause: bool);
    setter!(with_checksum_offload, checksum_offload: bool);
    setter!(with_large_send, large_send: bool, Some);
    setter!(with_wide_addresses, wide_addresses: bool);
    setter!(with_moderation_us, moderation_us: u16);
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

/// Limits the moderation to what a receive ring of `rx_frames` can bear at `speed`.
pub fn fit_moderation(config: &mut Config, rx_frames: usize, speed: Speed) {
    /// Half of the shortest frame, with its preamble and gap.
    const BITS: u32 = 336;
    let limit = u32::from(rx_frames as u16) * BITS / speed.mbps();
    config.moderation_us = limit.min(config.moderation_us.into()) as u16;
}

/// Checks the settings against a chip whose largest MTU is `max_mtu`.
///
/// # Errors
/// [`Error::Mtu`] or [`Error::BadStationAddress`].
pub fn check_config(config: &Config, max_mtu: usize) -> Result<(), Error> {
    if !(Config::MIN_MTU..=max_mtu).contains(&config.mtu) {
        return Err(Error::Mtu { mtu: config.mtu, max: max_mtu });
    }
    match &config.mac_address {
        Some(address) if !address.suits_a_station() => Err(Error::BadStationAddress(*address)),
        _ => Ok(()),
    }
}
