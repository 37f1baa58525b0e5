//! The register map: where each register is, how wide, and what its bits mean.

use super::revision::Era;
use crate::Width::{self, Byte, Dword, Word};

pub(super) const SIZE: usize = 256;

pub(super) mod command {
    pub(crate) const STOP_REQUEST: u32 = 1 << 7;
    pub(crate) const RESET: u32 = 1 << 4;
    pub(crate) const RECEIVE: u32 = 1 << 3;
    pub(crate) const TRANSMIT: u32 = 1 << 2;
}

pub(super) mod event {
    pub(crate) const RECEIVED: u32 = 1 << 0;
    pub(crate) const RECEIVE_ERROR: u32 = 1 << 1;
    pub(crate) const SENT: u32 = 1 << 2;
    pub(crate) const SEND_ERROR: u32 = 1 << 3;
    pub(crate) const NO_RECEIVE_DESCRIPTOR: u32 = 1 << 4;
    pub(crate) const LINK_CHANGE: u32 = 1 << 5;
    pub(crate) const FIFO_OVERFLOW: u32 = 1 << 6;
    pub(crate) const NO_SEND_DESCRIPTOR: u32 = 1 << 7;
    pub(crate) const SOFTWARE: u32 = 1 << 8;
    pub(crate) const SPURIOUS: u32 = 1 << 10;
    pub(crate) const TIMER: u32 = 1 << 14;
    pub(crate) const SYSTEM_ERROR: u32 = 1 << 15;
}

pub(super) mod accept {
    pub(crate) const ANY_UNICAST: u32 = 1 << 0;
    pub(crate) const OWN: u32 = 1 << 1;
    pub(crate) const MULTICAST: u32 = 1 << 2;
    pub(crate) const BROADCAST: u32 = 1 << 3;
    pub(crate) const RUNT: u32 = 1 << 4;
    pub(crate) const ERRORED: u32 = 1 << 5;
    pub(crate) const ALL: u32 = 0x3f;
}

pub(super) mod cplus {
    pub(crate) const TRANSMIT_RINGS: u32 = 1 << 0;
    pub(crate) const RECEIVE_RING: u32 = 1 << 1;
    pub(crate) const DUAL_ADDRESS: u32 = 1 << 4;
    pub(crate) const CHECK_SUMS: u32 = 1 << 5;
    pub(crate) const STRIP_TAGS: u32 = 1 << 6;
    pub(crate) const NO_FRAME_COUNTERS: u32 = 1 << 7;
}

pub(super) mod poll {
    /// The high-priority ring's bit, then the normal ring's.
    pub(crate) const RINGS: [u32; 2] = [1 << 7, 1 << 6];
    pub(crate) const SOFTWARE_INTERRUPT: u32 = 1 << 0;
}

/// In TCR.
pub(super) const OMIT_FCS: u32 = 1 << 16;
pub(super) const LOOPBACK: u32 = 3 << 17;
pub(super) const QUEUE_EMPTY: u32 = 1 << 11;
pub(super) const XID_BITS: u32 = 0xfcf << 20;
/// In the older chips' CR: nothing is unread.
pub(super) const RING_EMPTY: u32 = 1 << 0;
/// In their CSCR.
pub(super) const LINK_UP: u32 = 1 << 10;
pub(super) const LINK_CHANGED: u32 = 1 << 11;
/// In the 8139A's Config1: power down, and sleep.
pub(super) const LOW_POWER: u32 = 0b11;
/// In HltClk.
pub(super) const CLOCK_HALTED: u32 = b'H' as u32;
/// In register F0.
pub(super) const RX_GATE: u32 = 1 << 19;

/// A register that does something, or whose width is known. The rest are plain storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Register {
    StationLow,
    StationHigh,
    HashLow,
    HashHigh,
    TallyLow,
    TallyHigh,
    NormalLow,
    NormalHigh,
    PriorityLow,
    PriorityHigh,
    Command,
    Poll,
    Mask,
    Status,
    TransmitConfig,
    ReceiveConfig,
    TimerCount,
    Missed,
    EepromCommand,
    Config0,
    Config1,
    Config2,
    Config3,
    Config4,
    Config5,
    TimerLimit,
    MediaStatus,
    EarlyInterrupts,
    PhyControl,
    PhyStatus,
    PhyAdvertise,
    PhyPartner,
    PhyExpansion,
    PhyAccess,
    CsiData,
    CsiAccess,
    LinkStatus,
    EriData,
    EriAccess,
    EphyAccess,
    MacOcp,
    PhyOcp,
    Mcu,
    MaxReceive,
    FuseAccess,
    CPlusCommand,
    Mitigation,
    ReceiveLow,
    ReceiveHigh,
    TransmitThreshold,
    Misc,
    Slot0,
    Slot1,
    Slot2,
    Slot3,
    SlotAddress0,
    SlotAddress1,
    SlotAddress2,
    SlotAddress3,
    SlotSummary,
    RingStart,
    ReadPointer,
    WritePointer,
    HaltClock,
    LinkCheck,
}

impl Register {
    pub(super) const SLOT_STATUSES: [Self; 4] =
        [Self::Slot0, Self::Slot1, Self::Slot2, Self::Slot3];
    pub(super) const SLOT_ADDRESSES: [Self; 4] =
        [Self::SlotAddress0, Self::SlotAddress1, Self::SlotAddress2, Self::SlotAddress3];

    /// Its place among `slots`.
    pub(super) fn slot_in(self, slots: [Self; 4]) -> Option<usize> {
        slots.iter().position(|&slot| slot == self)
    }

    /// Its offset and width on a part of `era`, if that part has it.
    pub(super) fn place(self, era: Era) -> Option<(usize, Width)> {
        let old = era <= Era::CPlus;
        let rings = era > Era::Older;
        let moved = |before, after| if old { before } else { after };
        Some(match self {
            Self::StationLow => (0x00, Dword),
            Self::StationHigh => (0x04, Dword),
            Self::HashLow => (0x08, Dword),
            Self::HashHigh => (0x0c, Dword),
            Self::TallyLow if rings => (0x10, Dword),
            Self::TallyHigh if rings => (0x14, Dword),
            Self::NormalLow if rings => (0x20, Dword),
            Self::NormalHigh if rings => (0x24, Dword),
            Self::PriorityLow if rings => (0x28, Dword),
            Self::PriorityHigh if rings => (0x2c, Dword),
            Self::Command => (0x37, Byte),
            Self::Poll if rings => (moved(0xd9, 0x38), Byte),
            Self::Mask => (0x3c, Word),
            Self::Status => (0x3e, Word),
            Self::TransmitConfig => (0x40, Dword),
            Self::ReceiveConfig => (0x44, Dword),
            Self::TimerCount => (0x48, Dword),
            Self::Missed => (0x4c, Dword),
            Self::EepromCommand => (0x50, Byte),
            Self::Config0 => (0x51, Byte),
            Self::Config1 => (0x52, Byte),
            Self::Config2 if !old => (0x53, Byte),
            Self::Config3 => (moved(0x59, 0x54), Byte),
            Self::Config4 => (moved(0x5a, 0x55), Byte),
            Self::Config5 => (moved(0xd8, 0x56), Byte),
            Self::TimerLimit => (moved(0x54, 0x58), Dword),
            Self::MediaStatus if old => (0x58, Byte),
            Self::EarlyInterrupts => (0x5c, Word),
            Self::PhyControl if old => (0x62, Word),
            Self::PhyStatus if old => (0x64, Word),
            Self::PhyAdvertise if old => (0x66, Word),
            Self::PhyPartner if old => (0x68, Word),
            Self::PhyExpansion if old => (0x6a, Word),
            Self::PhyAccess if !old => (0x60, Dword),
            Self::CsiData if era >= Era::B => (0x64, Dword),
            Self::CsiAccess if era >= Era::B => (0x68, Dword),
            Self::LinkStatus if !old => (0x6c, Byte),
            Self::EriData if era >= Era::B => (0x70, Dword),
            Self::EriAccess if era >= Era::B => (0x74, Dword),
            Self::EphyAccess if era >= Era::B => (0x80, Dword),
            Self::MacOcp if era >= Era::G => (0xb0, Dword),
            Self::PhyOcp if era >= Era::G => (0xb8, Dword),
            Self::Mcu if era >= Era::EVl => (0xd3, Byte),
            Self::MaxReceive if !old => (0xda, Word),
            Self::FuseAccess if era >= Era::D => (0xdc, Dword),
            Self::CPlusCommand if rings => (0xe0, Word),
            Self::Mitigation if rings => (0xe2, Word),
            Self::ReceiveLow if rings => (0xe4, Dword),
            Self::ReceiveHigh if rings => (0xe8, Dword),
            Self::TransmitThreshold if rings => (0xec, Byte),
            Self::Misc if era >= Era::G => (0xf0, Dword),
            _ if rings => return None,
            Self::SlotSummary => (0x60, Word),
            Self::RingStart => (0x30, Dword),
            Self::ReadPointer => (0x38, Word),
            Self::WritePointer => (0x3a, Word),
            Self::HaltClock => (0x5b, Byte),
            Self::LinkCheck => (0x74, Word),
            _ => {
                let status = self.slot_in(Self::SLOT_STATUSES).map(|slot| 0x10 + 4 * slot);
                let address = self.slot_in(Self::SLOT_ADDRESSES).map(|slot| 0x20 + 4 * slot);
                (status.or(address)?, Dword)
            }
        })
    }

    #[rustfmt::skip]
    const ALL: [Self; 65] = {
        use Register::*;
        [
            StationLow, StationHigh, HashLow, HashHigh, TallyLow, TallyHigh, NormalLow, NormalHigh,
            PriorityLow, PriorityHigh, Command, Poll, Mask, Status, TransmitConfig, ReceiveConfig,
            TimerCount, Missed, EepromCommand, Config0, Config1, Config2, Config3, Config4, Config5,
            TimerLimit, MediaStatus, EarlyInterrupts, PhyControl, PhyStatus, PhyAdvertise,
            PhyPartner, PhyExpansion, PhyAccess, CsiData, CsiAccess, LinkStatus, EriData, EriAccess,
            EphyAccess, MacOcp, PhyOcp, Mcu, MaxReceive, FuseAccess, CPlusCommand, Mitigation,
            ReceiveLow, ReceiveHigh, TransmitThreshold, Misc, Slot0, Slot1, Slot2, Slot3,
            SlotAddress0, SlotAddress1, SlotAddress2, SlotAddress3, SlotSummary, RingStart,
            ReadPointer, WritePointer, HaltClock, LinkCheck,
        ]
    };
}

/// A register and where it is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub(super) register: Register,
    pub(super) offset: usize,
    pub(super) width: Width,
}

/// The contents of the registers. One that a part lacks stays zero.
pub(super) struct RegisterFile {
    values: [u32; Register::ALL.len()],
    by_offset: [Option<Placed>; SIZE],
    pub(super) unnamed: [u8; SIZE],
}

impl RegisterFile {
    pub(super) fn new(era: Era) -> Self {
        let mut by_offset = [None; SIZE];
        for register in Register::ALL {
            if let Some((offset, width)) = register.place(era) {
                by_offset[offset..][..width.bytes()].fill(Some(Placed { register, offset, width }));
            }
        }
        Self { values: [0; _], by_offset, unnamed: [0; SIZE] }
    }

    /// The first register that an access touches.
    pub(super) fn find(&self, offset: usize, width: Width) -> Option<Placed> {
        self.by_offset[offset..][..width.bytes()].iter().find_map(|placed| *placed)
    }

    pub(super) fn any(&self, register: Register, bits: u32) -> bool {
        self[register] & bits != 0
    }

    pub(super) fn pair(&self, low: Register, high: Register) -> u64 {
        u64::from(self[high]) << 32 | u64::from(self[low])
    }
}

impl std::ops::Index<Register> for RegisterFile {
    type Output = u32;

    fn index(&self, register: Register) -> &u32 {
        &self.values[register as usize]
    }
}

impl std::ops::IndexMut<Register> for RegisterFile {
    fn index_mut(&mut self, register: Register) -> &mut u32 {
        &mut self.values[register as usize]
    }
}
