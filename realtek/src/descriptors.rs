//! The 16-byte descriptors: four little-endian words.

use barewire_common::internal::{Entry, Table, Transport, Work};
use barewire_common::platform::Dma;
use barewire_common::{Counter, Vlan};

pub(crate) const DESCRIPTOR_BYTES: usize = 16;
pub(crate) const RING_ALIGN: usize = 256;

pub(crate) type Descriptors<M> = Table<M, u32, 4>;

/// The chip's.
pub(crate) const OWN: u32 = 1 << 31;
/// The last of the ring. There is no length register.
pub(crate) const EOR: u32 = 1 << 30;
/// The first piece of a frame.
pub(crate) const FS: u32 = 1 << 29;
/// The last piece of a frame.
pub(crate) const LS: u32 = 1 << 28;

/// One descriptor, in the CPU's byte order.
pub(crate) struct Descriptor<'a, M>(Entry<'a, M, u32, 4>);

impl<'a, M: Dma> Descriptor<'a, M> {
    pub(crate) fn at(table: &'a Descriptors<M>, slot: usize) -> Option<Self> {
        table.entry(slot).map(Self)
    }

    /// Word 0: ownership, flags and length.
    pub(crate) fn status(&self) -> u32 {
        u32::from_le(self.0.load::<0>())
    }

    pub(crate) fn set_status(&self, status: u32) {
        self.0.store::<0>(status.to_le());
    }

    /// Word 1: the tag, and second-generation offloads.
    pub(crate) fn options(&self) -> u32 {
        u32::from_le(self.0.load::<1>())
    }

    pub(crate) fn set_options(&self, options: u32) {
        self.0.store::<1>(options.to_le());
    }

    pub(crate) fn set_address(&self, bus_address: u64) {
        self.0.store::<2>((bus_address as u32).to_le());
        self.0.store::<3>(((bus_address >> 32) as u32).to_le());
    }
}

/// Word 0 of a receive descriptor that the chip has filled. The 8139C+ has its status bits at
/// the places given here; the gigabit chips have them `SHIFT` places higher, above a longer length.
#[derive(Clone, Copy)]
pub(crate) struct RxStatus {
    pub(crate) word: u32,
    pub(crate) shift: u32,
}

impl RxStatus {
    const CHECKSUM_FAILED: u32 = 0b111 << 13;
    const PROTOCOL: u32 = 0b11 << 16;
    const PROTOCOL_TCP: u32 = 1 << 16;
    const PROTOCOL_UDP: u32 = 2 << 16;
    const CRC: u32 = 1 << 18;
    const RUNT: u32 = 1 << 19;
    const ERROR_SUMMARY: u32 = 1 << 20;
    /// Set on frames over [`Self::WATCHDOG_BYTES`], good ones too, along with the summary.
    const WATCHDOG: u32 = 1 << 21;
    const WATCHDOG_BYTES: usize = 4096;
    /// Only the 8139C+ has it.
    const ALIGNMENT: u32 = 1 << 27;

    fn bits(self, mask: u32) -> u32 {
        (self.word & !(OWN | EOR | FS | LS)) >> self.shift & mask
    }

    /// With the FCS.
    pub(crate) fn len(self) -> usize {
        (self.word & ((1 << (13 + self.shift)) - 1)) as usize
    }

    pub(crate) fn error(self) -> Option<Counter> {
        match self.bits(Self::CRC | Self::RUNT | Self::ERROR_SUMMARY | Self::ALIGNMENT) {
            0 => None,
            bits if bits & Self::RUNT != 0 => Some(Counter::RxRunt),
            bits if bits & Self::ALIGNMENT != 0 => Some(Counter::RxFrameError),
            bits if bits & Self::CRC != 0 => Some(Counter::RxCrcError),
            _ if self.bits(Self::WATCHDOG) == 0 => Some(Counter::RxFrameError),
            _ => (self.len() <= Self::WATCHDOG_BYTES).then_some(Counter::RxOversize),
        }
    }

    /// No fail bit is not enough: a chip that checked nothing names no protocol.
    pub(crate) fn verified(self) -> Option<Transport> {
        match self.bits(Self::PROTOCOL | Self::CHECKSUM_FAILED) {
            Self::PROTOCOL_TCP => Some(Transport::Tcp),
            Self::PROTOCOL_UDP => Some(Transport::Udp),
            _ => None,
        }
    }
}

/// The tag in word 1 of a receive descriptor. Tags are byte-swapped there, in both directions.
pub(crate) fn stripped_tag(options: u32) -> Option<Vlan> {
    (options & 1 << 16 != 0).then_some(Vlan::from_tci((options as u16).swap_bytes()))
}

/// The bits for words 0 and 1 that ask for `work` and a tag. Every piece of a frame has them.
#[inline]
pub(crate) fn tx_request(second_generation: bool, work: Work, vlan: Option<Vlan>) -> (u32, u32) {
    // Where the transport header starts, in the untagged and optionless packets that we offload.
    const IPV4_OFFSET: u32 = 34 << 18;
    const IPV6_OFFSET: u32 = 54 << 18;

    let tag = vlan.map_or(0, |vlan| 1 << 17 | u32::from(vlan.tci().swap_bytes()));
    let choose =
        |transport, tcp: u32, udp: u32| if transport == Transport::Tcp { tcp } else { udp };
    let (status, options) = match (second_generation, work) {
        // The transport's bit does nothing without the IP header's.
        (false, Work::Ipv4Checksum(it)) => (1 << 18 | choose(it, 1 << 16, 1 << 17), 0),
        (false, Work::LargeSend(mss)) => (1 << 27 | u32::from(mss) << 16, 0),
        (true, Work::Ipv4Checksum(it)) => (0, 1 << 29 | choose(it, 1 << 30, 1 << 31) | IPV4_OFFSET),
        (true, Work::Ipv6Checksum(it)) => (0, 1 << 28 | choose(it, 1 << 30, 1 << 31) | IPV6_OFFSET),
        (true, Work::LargeSend(mss)) => (1 << 26 | IPV4_OFFSET, u32::from(mss) << 18),
        _ => (0, 0),
    };
    (status, options | tag)
}

const TX_UNDERRUN: u32 = 1 << 25;
const TX_ERROR_SUMMARY: u32 = 1 << 23;
/// The 8139C+ sets one of these in the last piece of a frame that it lost.
pub(crate) const TX_FAILED: u32 = TX_UNDERRUN | TX_ERROR_SUMMARY;

/// Why it lost the frame whose last piece has `status`.
pub(crate) fn tx_error(status: u32) -> Counter {
    const LATE_COLLISION: u32 = 1 << 22;
    const LINK_FAILURE: u32 = 1 << 21;
    const EXCESS_COLLISIONS: u32 = 1 << 20;

    match status {
        _ if status & TX_UNDERRUN != 0 => Counter::TxUnderrun,
        _ if status & (LATE_COLLISION | EXCESS_COLLISIONS) != 0 => Counter::TxCollision,
        _ if status & LINK_FAILURE != 0 => Counter::TxCarrierLost,
        _ => Counter::TxError,
    }
}
