//! What every model is to the machine around it, and what that machine is to the model.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::pci::config::ConfigSpace;
use crate::{Abilities, Link, Rule, Speed, Time, Violations, Width};

/// A card that a [`Harness`](crate::Harness) can hold: a [`Realtek`](crate::realtek::Realtek), a
/// [`Tigon2`](crate::tigon2::Tigon2) or a [`Sonic`](crate::sonic::Sonic).
///
/// It is for use as a bound. Implementing it is no part of the stable interface.
pub trait Card: Model {}

impl<M: Model> Card for M {}

/// A network card as its bus and its wire see it.
///
/// A card has no thread and no clock. Whoever hosts it calls [`run`](Self::run) when
/// [`next_event`](Self::next_event) comes, and never lets time go backwards.
#[doc(hidden)]
pub trait Model: Any {
    /// Its configuration space, for decoding addresses. Drivers read it through
    /// [`read_config`](Self::read_config).
    fn config(&self) -> &ConfigSpace;
    /// A configuration read.
    fn read_config(&self, offset: usize, width: Width) -> u32;
    /// A configuration write.
    fn write_config(&mut self, cx: &mut Context<'_>, offset: usize, width: Width, value: u32);
    /// How many bits of a bus address it can drive at best.
    fn address_bits(&self) -> u32 {
        64
    }
    /// A read at `offset` into base address register `bar`.
    fn read(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width) -> u32;
    /// A write. Work that it starts is left to [`run`](Self::run).
    fn write(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width, value: u32);
    /// Whether a write of `value` at `offset` announces frames to send.
    fn is_doorbell(&self, offset: usize, value: u32) -> bool;
    /// What the register at `offset` reports, if a driver steers a ring by it.
    fn reports_at(&self, offset: usize) -> Option<Report> {
        let _ = offset;
        None
    }
    /// The bus's reset line.
    fn reset(&mut self, cx: &mut Context<'_>);
    /// Whether it has an interrupt pending.
    fn interrupt(&self) -> bool;

    /// Does everything that is due. It may be called at any time.
    fn run(&mut self, cx: &mut Context<'_>);
    /// When something is next due, if anything is.
    fn next_event(&self) -> Option<Time>;
    /// Whether it is watching memory, so that it should [`run`](Self::run) when memory changes.
    fn watches_memory(&self) -> bool;
    /// For each ring, the first descriptor that the chip could reach and does not own.
    fn awaited_descriptors(&self, memory: &mut dyn Memory) -> Vec<Handover>;

    /// The last bit of `frame` has arrived. It has no FCS; `intact` says whether that was right.
    fn receive(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool);
    /// Whether a frame of `length` bytes could arrive now without overflowing its FIFO.
    fn has_room(&self, length: usize) -> bool;
    /// What its PHY offers the other end, or `None` while it is silent.
    fn advertised(&self) -> Option<Abilities>;
    /// What the other end offers from now on. `None` is a pulled cable.
    fn set_partner(&mut self, cx: &mut Context<'_>, partner: Option<Abilities>);
    /// The link, while it is up.
    fn link(&self) -> Option<Link>;
}

/// The methods of [`Model`] that change nothing, but for `interrupt`, for a card around `self.card`.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_queries {
    () => {
        $crate::forward_queries! {
            config() -> &$crate::internals::ConfigSpace;
            read_config(offset: usize, width: $crate::Width) -> u32;
            address_bits() -> u32;
            is_doorbell(offset: usize, value: u32) -> bool;
            reports_at(offset: usize) -> Option<$crate::internals::Report>;
            next_event() -> Option<$crate::Time>;
            watches_memory() -> bool;
            awaited_descriptors(memory: &mut dyn $crate::internals::Memory)
                -> Vec<$crate::internals::Handover>;
            has_room(length: usize) -> bool;
            advertised() -> Option<$crate::Abilities>;
            link() -> Option<$crate::Link>;
        }
    };
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {$(
        fn $method(&self $(, $argument: $type)*) -> $result {
            self.card.$method($($argument),*)
        }
    )+};
}

/// A descriptor that the chip is waiting for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handover {
    /// The bus address of the word that gives it to the chip.
    pub flag: u64,
    /// The bus addresses of the fields that must be in place by then.
    pub fields: Range<u64>,
}

/// What a DMA transfer carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "it is hidden")]
pub enum Content {
    /// Descriptors and counters, moved as whole bus words in rising order.
    Control,
    /// The bytes of a frame.
    Frame,
}

/// What a card tells its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Report {
    /// Something about a received frame that is not the driver's yet.
    Receiving,
    /// The frames that it has stored so far are the driver's.
    Received,
    /// It is done with a frame to send.
    Sent,
    /// An event, or the index of the event ring.
    Event,
    /// Its counters.
    Counts,
}

/// Why memory refused a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DmaFault {
    /// Some of the range was never granted.
    NeverGranted,
    /// The range was granted and has been taken back.
    Revoked,
    /// A dirty cache line would later overwrite what the chip wrote.
    DirtyLine,
}

/// The host's memory as a bus master reaches it. Transfers take effect in the order of the calls.
pub trait Memory {
    /// Reads from a bus address.
    ///
    /// # Errors
    /// If the card may not read all of that range.
    fn read(&mut self, address: u64, into: &mut [u8], content: Content) -> Result<(), DmaFault>;

    /// Writes to a bus address.
    ///
    /// # Errors
    /// If the card may not write all of that range.
    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault>;

    /// Writes [control data](Content::Control). Cards write all of theirs this way.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    fn report(&mut self, address: u64, from: &[u8], about: Report) -> Result<(), DmaFault> {
        let _ = about;
        self.write(address, from, Content::Control)
    }
}

/// The card's end of the wire.
pub trait Port {
    /// Sends `frame`, which has no FCS, as soon after `now` as the wire is free. Returns when the
    /// wire is free again.
    fn send(&mut self, now: Time, frame: &[u8], intact: bool, speed: Speed) -> Time;

    /// How long a frame of `length` bytes keeps the transmitter busy.
    fn occupancy(&self, length: usize, speed: Speed) -> Duration;
}

/// Everything around a card during one call.
#[non_exhaustive]
pub struct Context<'a> {
    /// The time.
    pub now: Time,
    /// The host's memory.
    pub memory: &'a mut dyn Memory,
    /// The wire.
    pub port: &'a mut dyn Port,
    violations: &'a mut Violations,
}

impl<'a> Context<'a> {
    /// Gathers a card's surroundings.
    pub fn new(
        now: Time,
        memory: &'a mut dyn Memory,
        port: &'a mut dyn Port,
        violations: &'a mut Violations,
    ) -> Self {
        Self { now, memory, port, violations }
    }

    /// The memory, the wire and the violations, for a card inside another to get different ones.
    pub fn parts(&mut self) -> (&mut dyn Memory, &mut dyn Port, &mut Violations) {
        (self.memory, self.port, self.violations)
    }

    /// Records that the driver broke a rule.
    pub fn violate(&mut self, rule: Rule, detail: fmt::Arguments<'_>) {
        self.violations.record(rule, self.now, detail);
    }

    /// Reads memory. A refusal is recorded as a violation, and gives `None`.
    pub(crate) fn dma_read(
        &mut self,
        address: u64,
        into: &mut [u8],
        content: Content,
    ) -> Option<()> {
        let outcome = self.memory.read(address, into, content);
        outcome.map_err(|fault| self.refuse("read", address, into.len(), content, fault)).ok()
    }

    /// Writes memory. A refusal is recorded as a violation, and gives `None`.
    pub(crate) fn dma_write(&mut self, address: u64, from: &[u8], content: Content) -> Option<()> {
        let outcome = self.memory.write(address, from, content);
        outcome.map_err(|fault| self.refuse("write", address, from.len(), content, fault)).ok()
    }

    /// Like [`dma_write`](Self::dma_write), for control data.
    pub(crate) fn report(&mut self, address: u64, from: &[u8], about: Report) -> Option<()> {
        let outcome = self.memory.report(address, from, about);
        let refuse = |fault| self.refuse("write", address, from.len(), Content::Control, fault);
        outcome.map_err(refuse).ok()
    }

    fn refuse(&mut self, verb: &str, address: u64, len: usize, content: Content, fault: DmaFault) {
        let (rule, why) = match fault {
            DmaFault::NeverGranted => (Rule::DmaOutsideGrant, "is not granted memory"),
            DmaFault::Revoked => (Rule::DmaOutsideGrant, "has been unmapped"),
            DmaFault::DirtyLine => (Rule::DirtyCacheLine, "lies under a dirty cache line"),
        };
        let what = match content {
            Content::Control => "control data",
            Content::Frame => "a frame",
        };
        self.violate(
            rule,
            format_args!("{verb} of {len} bytes of {what} at {address:#x}, which {why}"),
        );
    }
}
