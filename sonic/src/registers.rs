//! The registers, by index, under the data sheet's names. All have 16 bits.

use bitflags::bitflags;

pub(crate) const COUNT: usize = 64;

/// A register's index. The board says where that is.
#[derive(Clone, Copy)]
pub(crate) struct Register(pub(crate) usize);

/// Commands. A one starts one and a zero does nothing, so it is never read and written back.
pub(crate) const CR: Register = Register(0x00);
/// Ends the list after the frame being sent. QEMU loops for ever on a `TXP` while this is set.
pub(crate) const CR_HTX: u16 = 1 << 0;
pub(crate) const CR_TXP: u16 = 1 << 1;
pub(crate) const CR_RXDIS: u16 = 1 << 2;
pub(crate) const CR_RXEN: u16 = 1 << 3;
pub(crate) const CR_STP: u16 = 1 << 4;
pub(crate) const CR_ST: u16 = 1 << 5;
/// The first write without it clears it, and does nothing else.
pub(crate) const CR_RST: u16 = 1 << 7;
pub(crate) const CR_RRRA: u16 = 1 << 8;
/// Set together with `TXP`, it locks the chip up.
pub(crate) const CR_LCAM: u16 = 1 << 9;

/// Writable only in reset, like `DCR2` and `CE`.
pub(crate) const DCR: Register = Register(0x01);
pub(crate) const DCR2: Register = Register(0x3f);

pub(crate) const RCR: Register = Register(0x02);
pub(crate) const RCR_KEEP_DAMAGED: u16 = 1 << 15;
pub(crate) const RCR_KEEP_RUNTS: u16 = 1 << 14;
pub(crate) const RCR_BROADCAST: u16 = 1 << 13;
pub(crate) const RCR_ALL_UNICAST: u16 = 1 << 12;
pub(crate) const RCR_ALL_MULTICAST: u16 = 1 << 11;
pub(crate) const RCR_LOOPBACK_SHIFT: u32 = 9;

pub(crate) const IMR: Register = Register(0x04);
pub(crate) const ISR: Register = Register(0x05);

/// The transmit list: its page, and the descriptor that `TXP` starts from.
pub(crate) const UTDA: Register = Register(0x06);
pub(crate) const CTDA: Register = Register(0x07);
/// The receive list: its page, and the next descriptor.
pub(crate) const URDA: Register = Register(0x0d);
pub(crate) const CRDA: Register = Register(0x0e);
/// A buffer with fewer words left than this takes no further frame.
pub(crate) const EOBC: Register = Register(0x13);

/// The resource ring: its page, start and end, the chip's place in it, and ours.
pub(crate) const URRA: Register = Register(0x14);
pub(crate) const RSA: Register = Register(0x15);
pub(crate) const REA: Register = Register(0x16);
pub(crate) const RRP: Register = Register(0x17);
pub(crate) const RWP: Register = Register(0x18);

/// The CAM entry that `CAP` shows while the chip is in reset.
pub(crate) const CEP: Register = Register(0x21);
pub(crate) const CAP: [Register; 3] = [Register(0x24), Register(0x23), Register(0x22)];
pub(crate) const CE: Register = Register(0x25);
/// The records for `LCAM`: where they are in the resource ring's page, and how many.
pub(crate) const CDP: Register = Register(0x26);
pub(crate) const CDC: Register = Register(0x27);

/// The silicon's revision.
pub(crate) const SR: Register = Register(0x28);
/// The timer's halves.
pub(crate) const WT0: Register = Register(0x29);
pub(crate) const WT1: Register = Register(0x2a);
pub(crate) const RSC: Register = Register(0x2b);
/// CRCT, FAET and MPT.
pub(crate) const TALLIES: [Register; 3] = [Register(0x2c), Register(0x2d), Register(0x2e)];

bitflags! {
    /// The bits of ISR and IMR that the driver acts on.
    #[derive(Clone, Copy)]
    pub(crate) struct Events: u16 {
        /// RFO: a frame was lost because the bus was too slow.
        const FIFO_OVERRUN = 1 << 0;
        /// RBAE: a frame was too long. Its buffer is used up, and no descriptor says so.
        const BUFFER_EXCEEDED = 1 << 4;
        /// RBE: the last buffer has been fetched. Clearing it is a command to fetch another.
        const BUFFERS_EXHAUSTED = 1 << 5;
        /// RDE.
        const DESCRIPTORS_EXHAUSTED = 1 << 6;
        /// TC.
        const TIMER = 1 << 7;
        /// TXER.
        const TX_ABORTED = 1 << 8;
        /// TXDN: the whole list has been sent.
        const TX_DONE = 1 << 9;
        /// PKTRX.
        const RECEIVED = 1 << 10;
        /// PINT: a descriptor that asks for this has been read.
        const TX_PROGRESS = 1 << 11;
        /// BR: DMA waits until this is cleared.
        const BUS_RETRY = 1 << 14;
    }
}

pub(crate) const ISR_ALL: u16 = 0x7fff;
