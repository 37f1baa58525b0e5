//! The switches of a Tigon model: the board, its errata, timing and injected faults.

use std::collections::VecDeque;
use std::time::Duration;

use bitflags::bitflags;

/// What the top bits of host control say. Only a Tigon 2 starts firmware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Revision {
    /// The first generation.
    Tigon1 = 4,
    /// Linux takes this for a Tigon 1, FreeBSD for a faulty Tigon 2.
    Five = 5,
    /// The second generation.
    Tigon2 = 6,
}

impl Revision {
    /// Every revision.
    pub const ALL: &[Self] = &[Self::Tigon1, Self::Five, Self::Tigon2];
}

/// What the board connects to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Medium {
    /// 1000BASE-SX: gigabit only, negotiated or forced.
    Fibre,
    /// Twisted pair: 10, 100 and 1000 Mb/s, the last only by negotiation.
    Copper,
}

/// The SRAM that is fitted. Addresses wrap at its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sram {
    /// 512 KiB.
    HalfMebibyte = 512 << 10,
    /// 1 MiB.
    OneMebibyte = 1 << 20,
    /// 2 MiB.
    TwoMebibytes = 2 << 20,
}

bitflags! {
    /// Faults that only some cards or hosts have. Linux trips over some, so none is on by default.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// A crashed system left it with its bytes swapped and its interrupt raised, and no
        /// firmware starts until a hard reset.
        const LEFT_BY_A_CRASH = 1 << 0;
        /// If CPU A is halted while the boot ROM runs, no firmware starts until a hard reset.
        const BOOT_ROM_RACE = 1 << 1;
        /// It takes its 32-bit slot for a 64-bit one. Until PCI state bit 20 is set, a write to
        /// an even word of the communications area also lands in the next.
        const MISTAKES_SLOT = 1 << 2;
        /// CPU B reports a failed self-test, which means nothing.
        const CPU_B_SELF_TEST_BIT = 1 << 3;
    }
}

/// How long the card's work takes. The defaults are plausible; none was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// From a reset to the end of the boot ROM.
    pub boot_rom: Duration,
    /// From the release of CPU A to the firmware's first event.
    pub start: Duration,
    /// One command.
    pub command: Duration,
    /// Setting a DMA channel up for one transfer, before it asks for the bus.
    pub dma_setup: Duration,
    /// The least time between two edges of the EEPROM's clock.
    pub eeprom_edge: Duration,
    /// Link negotiation. On silicon it takes seconds.
    pub negotiation: Duration,
}

impl Timing {
    /// Nothing takes time but negotiation, and that a millisecond: for a card in real time.
    #[doc(hidden)]
    pub const INSTANT: Self = Self {
        boot_rom: Duration::ZERO,
        start: Duration::ZERO,
        command: Duration::ZERO,
        dma_setup: Duration::ZERO,
        eeprom_edge: Duration::ZERO,
        negotiation: Duration::from_millis(1),
    };
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            boot_rom: Duration::from_millis(20),
            start: Duration::from_millis(2),
            command: Duration::from_micros(4),
            dma_setup: Duration::from_nanos(500),
            eeprom_edge: Duration::from_micros(1),
            negotiation: Duration::from_millis(40),
        }
    }
}

/// Faults that a test can switch on and off at any time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Faults {
    /// The card is out of its slot: reads give all ones, and nothing else happens.
    pub gone: bool,
    /// The boot ROM never ends.
    pub boot_rom_stuck: bool,
    /// CPU A reports that its self-test failed.
    pub self_test_failed: bool,
    /// The EEPROM acknowledges nothing.
    pub eeprom_silent: bool,
    /// Firmware that is started never reports that it runs.
    pub firmware_never_starts: bool,
    /// Running firmware halts, with no event, as after a DMA error. That clears this field.
    pub halt_cpu: bool,
    /// No command is taken from the ring, which therefore fills.
    pub commands_stuck: bool,
    /// No send descriptor is taken. A hard reset cures that, and clears this field.
    pub transmitter_hung: bool,
    /// Running firmware ignores halts and hard resets. Only the loss of bus mastering stops it.
    pub will_not_stop: bool,
    /// These words are posted as events, at once.
    pub events: VecDeque<u32>,
    /// These values are written as the event producer, at once.
    pub event_producers: VecDeque<u32>,
    /// These values are written as the return producer, at once.
    pub return_producers: VecDeque<u32>,
    /// These values are written as the send consumer, at once.
    pub send_consumers: VecDeque<u32>,
    /// The next return descriptors each get one word (0 to 7) replaced by a value.
    pub return_words: VecDeque<(usize, u32)>,
}
