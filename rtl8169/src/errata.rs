//! Every erratum that this driver works around, and the chips that have it.
//!
//! All were found by other drivers' authors, named in brackets. None has been seen here on
//! silicon. Where a workaround costs nothing, every chip gets it.

use crate::Revision::{self, *};
use crate::revision::Era;

macro_rules! quirks {
    (|$chip:ident, $era:ident| $($(#[$doc:meta])* $quirk:ident => $applies:expr,)*) => {
        /// An erratum and its workaround. [`Revision::has`] says which chips have it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Quirk {
            $($(#[$doc])* $quirk,)*
        }

        impl Quirk {
            /// Every quirk.
            pub const ALL: &'static [Self] = &[$(Self::$quirk),*];
        }

        impl Revision {
            /// Whether this chip has the erratum.
            #[inline]
            pub fn has(self, quirk: Quirk) -> bool {
                let ($chip, $era) = (self, self.traits().era);
                match quirk {
                    $(Quirk::$quirk => $applies,)*
                }
            }
        }
    };
}

quirks! { |chip, era|
    /// A frame above the size filter comes back with a garbage length and status
    /// (CVE-2009-4537), and one below it may overrun a smaller buffer (CVE-2009-1389). The filter
    /// is set to the buffer's size, and every length is checked. Garbage that looks right gives a
    /// raw user the start of the long frame; a stack never sees it, since its IP length is more. (iPXE)
    OversizeGarbage => era == Era::Pci,
    /// The ring registers power up as noise, and a reset keeps it. Both halves of each are written
    /// before the chip is enabled. (iPXE, U-Boot)
    NoisyRingAddresses => matches!(chip, Rtl8169ScD | Rtl8169ScE),
    /// RCR and the tag-stripping bit keep noise, or another system's settings. Both are written
    /// whole. (iPXE)
    StaleConfiguration => true,
    /// TCR and RCR ignore writes until the chip is enabled, so they are written afterwards.
    /// (Linux, FreeBSD)
    EarlyConfigurationLost => era < Era::Gated,
    /// Dual address cycles lock the chip up, even for low addresses. Memory above 4 GiB is
    /// refused. (iPXE)
    BrokenWideAddresses => era == Era::Pci,
    /// 64-bit addresses work for FreeBSD and not for Linux, so they are used only on request.
    DoubtfulWideAddresses =>
        matches!(chip, Rtl8168BEarly | Rtl8168B | Rtl8100E | Rtl8101E | Rtl8401 | Rtl8102E),
    /// Reading an EEPROM that is not fitted can reboot the machine. The station address comes
    /// from the registers. (iPXE)
    MissingEeprom => true,
    /// A doorbell that comes while the chip is sending is lost. It is rung again, while frames
    /// remain, on reclaiming and by `service`. (Linux, FreeBSD)
    LostDoorbell => era >= Era::Express,
    /// An interrupt can go missing. The status is cleared before each wait, and `service` reclaims
    /// on a timer too. (Linux)
    LostInterrupt => era >= Era::Express,
    /// Checksumming a packet of 28 bytes or less loses it and mangles the next. Short frames are
    /// padded in software. (Linux, FreeBSD)
    TinyChecksum => era == Era::Pci || matches!(chip, Rtl8168BEarly | Rtl8168B | Rtl8101E),
    /// The chip's own padding is faulty. Short frames are padded in software. (Linux)
    FaultyPadding => chip == Rtl8168EVl,
    /// The IPv4 checksum is wrong when there are options. Such packets are summed in software.
    /// (FreeBSD)
    ChecksumWithIpOptions => matches!(chip, Rtl8168C | Rtl8168Cp),
    /// Large send has hung or garbled frames on many chips, and nobody knows on which. It is off
    /// unless asked for, except on the chips where Linux has it on.
    DoubtfulLargeSend => !matches!(chip, Rtl8168H | Rtl8107E),
    /// Large send fails with TCP options, which smoltcp may add. It is refused. (Linux)
    BrokenLargeSend => chip == Rtl8168EVl,
    /// With jumbo frames, transmit checksums, large send and pause frames are turned off. (Linux)
    NoOffloadWithJumbo => era >= Era::Express,
    /// A good frame above 8191 bytes is flagged as an error. The flag is ignored there. (FreeBSD)
    LongFramesFlagged => era == Era::Pci || matches!(chip, Rtl8168BEarly | Rtl8168B),
    /// DMA is faulty when a 32-bit card sits in a 64-bit slot. Nothing mends it, but
    /// [`set_loopback`](crate::Driver::set_loopback) shows it. (FreeBSD)
    WideSlot => chip == Rtl8169,
    /// Reception stalls for good after the FIFO overflows, so the chip is restarted. (Linux)
    StallOnOverflow => chip == Rtl8168BEarly,
    /// A warm boot leaves a gate shut in front of the receiver. It is opened. (U-Boot)
    ReceiveGate => era == Era::Gated,
    /// The hash filter drops wanted groups, so all multicast is taken. (Linux)
    BrokenHashFilter => chip == Rtl8168FEarly,
    /// The PHY may be left on another page, powered down, or not advertising gigabit. All three
    /// are set. (FreeBSD, iPXE)
    SleepingPhy => true,
    /// The PHY's clock may be left off. It is turned on first. (FreeBSD)
    StoppedPhyClock => matches!(chip, Rtl8168D | Rtl8168E | Rtl8105E | Rtl8106E | Rtl8401 | Rtl8402),
    /// There is no link until the PHY's register 11 is cleared. (Linux, FreeBSD)
    PhyRegister11 => chip == Rtl8169S,
    /// Link power saving hangs the chip. It is turned off. (Linux, FreeBSD)
    AspmHang => era >= Era::Express,
    /// Interrupts stop under load unless the chip strips tags, so it always does. (Linux)
    StripOrStall => chip == Rtl8169ScD,
    /// The memory BAR fails on some boards. The caller can use the I/O BAR. (FreeBSD)
    BrokenMemoryBar => matches!(chip, Rtl8169ScD | Rtl8169ScE),
    /// DMA goes on after the chip is told to stop. The filter is closed, the chip drained and
    /// reset, and only then is memory given back. (Linux, FreeBSD)
    DmaAfterStop => true,
    /// The system error bit rises without cause. It is ignored. (Linux)
    SpuriousBusError => era >= Era::Express,
    /// Frames are truncated after sleep unless RCR is rewritten first. (Linux)
    TruncationAfterSleep => matches!(chip, Rtl8402 | Rtl8168H | Rtl8107E),
    /// Two extended registers must follow the link's speed. (Linux)
    SpeedTuning => matches!(chip, Rtl8168EVl | Rtl8168FEarly | Rtl8168F | Rtl8411),
    /// Descriptors share cache lines, so they are refused in memory that is not coherent. (U-Boot)
    SharedCacheLines => true,
}
