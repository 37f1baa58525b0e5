//! What a driver must not do to a chip.

use std::fmt;

use crate::Time;

/// A rule of a chip or of its bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// A register was accessed at a width or alignment that it does not have.
    AccessWidth,
    /// An access lay beyond the chip's registers.
    NoSuchRegister,
    /// A protected register was written without unlocking it.
    WriteWhileLocked,
    /// A register was written before a reset had finished.
    WriteDuringReset,
    /// A command to the PHY or another indirect window came too soon after the last.
    CommandWhileBusy,
    /// The EEPROM pins were driven on a board where they lead elsewhere.
    NoEeprom,
    /// A doorbell was rung, or the receiver used, without a ring address.
    NoRing,
    /// A ring or another control block was misaligned.
    Misaligned,
    /// A ring did not end within the chip's limit.
    RingTooLong,
    /// A buffer's size or alignment was not one that the chip takes.
    BadBuffer,
    /// A frame's descriptors lacked a first or a last piece, or disagreed with each other.
    BrokenChain,
    /// A descriptor was changed while the chip owned it.
    DescriptorChanged,
    /// A descriptor's ownership could reach the chip before its other fields, or a new frame could
    /// overwrite one that the chip had yet to read.
    MissingBarrier,
    /// A frame was longer than the chip can send as it is set up.
    FrameTooLong,
    /// An offload was asked for that does not fit the frame.
    BadOffload,
    /// A large send passed the chip's limits.
    LargeSendLimit,
    /// An address needed more bits than the chip drives.
    AddressTooHigh,
    /// The chip was sent to memory that it was never granted, or that has been taken back.
    DmaOutsideGrant,
    /// The chip wrote under a cache line that the CPU had changed and not written back.
    DirtyCacheLine,
    /// Cache upkeep could drop a line that also holds memory which was not mapped with it.
    SharedCacheLine,
    /// The driver unmapped or synced memory that is not mapped.
    NotMapped,
    /// A producer index left its ring, or overtook entries that the chip still had.
    RingOverflow,
    /// A chip or its firmware was configured or started in a way that it cannot run after.
    BadStart,
    /// Two commands that exclude each other were under way at once.
    CommandsOverlap,
    /// A pointer was written while the chip was using it.
    WriteWhileRunning,
    /// A descriptor lay across a boundary that the chip does not carry over.
    PageCrossed,
    /// The chip was led to a descriptor that it had finished with, and that was not renewed.
    StaleDescriptor,
}

/// One breach of a [`Rule`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The rule that was broken.
    pub rule: Rule,
    /// When.
    pub time: Time,
    /// The register, address or length concerned, in words.
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}: {}", self.rule, self.time, self.detail)
    }
}

impl std::error::Error for Violation {}

/// The violations that nobody has taken yet. Only the first few are kept.
#[derive(Debug, Default)]
pub struct Violations(Vec<Violation>);

impl Violations {
    /// Later ones mostly follow from the first.
    const KEPT: usize = 64;

    /// Records a violation.
    #[cold]
    pub fn record(&mut self, rule: Rule, time: Time, detail: fmt::Arguments<'_>) {
        if self.0.len() < Self::KEPT {
            self.0.push(Violation { rule, time, detail: detail.to_string() });
        }
    }

    /// Takes them all, oldest first.
    pub fn take(&mut self) -> Vec<Violation> {
        std::mem::take(&mut self.0)
    }
}
