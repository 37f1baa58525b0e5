//! The settings that only this chip has.

use barewire_common::internal::Fault;
use barewire_common::{Config, Error};

/// The longest PCI burst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Burst {
    /// As long as the bus allows.
    #[default]
    Unlimited = 0,
    /// 4 bytes.
    Bytes4 = 1,
    /// 16 bytes.
    Bytes16 = 2,
    /// 32 bytes.
    Bytes32 = 3,
    /// 64 bytes.
    Bytes64 = 4,
    /// 128 bytes.
    Bytes128 = 5,
    /// 256 bytes.
    Bytes256 = 6,
    /// 1024 bytes.
    Bytes1024 = 7,
}

/// When the card reports its progress in one direction. A polling host waits for that too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Coalescing {
    /// It reports once this many frames are done.
    pub frames: u16,
    /// It also reports with this period, in steps of 5 µs: the longest that a lone frame waits.
    pub period_us: u32,
}

impl Coalescing {
    /// A report after `frames` frames, and every `period_us` microseconds if there is news.
    pub const fn new(frames: u16, period_us: u32) -> Self {
        Self { frames, period_us }
    }

    pub(crate) const fn check(self) -> Result<(), Fault> {
        match self {
            // The last frames of a burst would never be reported.
            Self { frames: 2.., period_us: 0 } => {
                Err(&Error::Unsupported("coalescing without a timer"))
            }
            Self { period_us: 1_000_001.., .. } => {
                Err(&Error::Unsupported("coalescing for over 1 s"))
            }
            _ => Ok(()),
        }
    }
}

macro_rules! tuning {
    ($($(#[$doc:meta])* $field:ident, $setter:ident: $type:ty = $default:expr;)*) => {
        /// How the card uses the bus, its memory and the link. The defaults suit most machines.
        ///
        /// ```
        /// # use tigon2::{Burst, Coalescing, Tuning};
        /// let tuning = Tuning::new()
        ///     .with_write_burst(Burst::Bytes256)
        ///     .with_rx_coalescing(Some(Coalescing::new(64, 170)));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        #[must_use]
        pub struct Tuning {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Tuning {
            /// The defaults.
            pub const fn new() -> Self {
                Self { $($field: $default,)* }
            }

            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                pub const fn $setter(self, $field: $type) -> Self {
                    Self { $field, ..self }
                }
            )*
        }
    };
}

tuning! {
    /// The longest burst from host memory. Default unlimited.
    read_burst, with_read_burst: Burst = Burst::Unlimited;
    /// The longest burst to host memory. Default unlimited.
    write_burst, with_write_burst: Burst = Burst::Unlimited;
    /// The "minimum DMA" field of the PCI state register. Default 0; the BSDs use 255.
    minimum_dma, with_minimum_dma: u8 = 0;
    /// Whether to use Memory Write and Invalidate, which needs a cache line size. Default off.
    write_and_invalidate, with_write_and_invalidate: bool = false;
    /// The cache line in bytes: a power of two from 4 to 256. The default leaves it as it is.
    cache_line, with_cache_line: Option<u16> = None;
    /// The latency timer in bus clocks. The default raises it to 64 if it is less.
    latency_timer, with_latency_timer: Option<u8> = None;
    /// When received frames are reported. The default follows the load and
    /// [`Config::moderation_us`], and delays no lone frame.
    rx_coalescing, with_rx_coalescing: Option<Coalescing> = None;
    /// When sent frames are reported. The default follows the load too. With any other, the driver
    /// asks for a report sooner when it runs short of room.
    tx_coalescing, with_tx_coalescing: Option<Coalescing> = None;
    /// The share of the card's memory that is for sending, in 64ths, below 64. Default 21.
    tx_share, with_tx_share: u8 = 21;
    /// Whether only one DMA channel runs at a time. It needs both checksums off. Default off.
    one_dma, with_one_dma: bool = false;
    /// Whether the card asks its partner to pause when its memory fills, if [`Config::pause`] is
    /// on. Default on. Turn it off against an Alteon 180 switch, which it can hang.
    send_pause, with_send_pause: bool = true;
    /// Whether the card pauses when it is asked to, if [`Config::pause`] is on. Default on.
    obey_pause, with_obey_pause: bool = true;
    /// Whether the card sums received packets, if [`Config::checksum_offload`] is on. Default on.
    ///
    /// The firmware then believes the length in an IPv4 header, and fills a packet that claims too
    /// much with old bytes from its memory. A checksum catches that, but UDP need not have one.
    rx_checksums, with_rx_checksums: bool = true;
    /// Whether the card sums sent packets, if [`Config::checksum_offload`] is on. Default on.
    tx_checksums, with_tx_checksums: bool = true;
    /// How often the card writes its statistics, in milliseconds; 0 is only on request. This is
    /// also its heartbeat. Default 100.
    statistics_ms, with_statistics_ms: u16 = 100;
}

impl Tuning {
    pub(crate) const USUAL_LATENCY_CLOCKS: u8 = 64;

    /// These settings with those of `config` folded in, if the firmware takes them.
    pub(crate) fn under(mut self, config: &Config) -> Result<Self, Fault> {
        self.send_pause &= config.pause;
        self.obey_pause &= config.pause;
        self.rx_checksums &= config.checksum_offload;
        self.tx_checksums &= config.checksum_offload;
        let coalescing = [self.rx_coalescing, self.tx_coalescing];
        coalescing.into_iter().flatten().try_for_each(Coalescing::check)?;
        if self.one_dma && (self.rx_checksums || self.tx_checksums) {
            return Err(&Error::Unsupported("checksum offload with one DMA at a time"));
        }
        if self.tx_share >= 64 {
            return Err(&Error::Unsupported("a send share above 63"));
        }
        if self.cache_line.is_some_and(|line| !line.is_power_of_two() || !(4..=256).contains(&line))
        {
            return Err(&Error::Unsupported(
                "a cache line other than a power of two from 4 to 256",
            ));
        }
        Ok(self)
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self::new()
    }
}
