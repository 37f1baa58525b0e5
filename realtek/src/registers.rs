//! The registers that every family has in the same place, by their data sheet names.

use barewire_common::internal::Register;

/// The bytes of the register window.
pub const WINDOW_SIZE: usize = 256;

/// Station address, octets 0 to 3. Writable only while unlocked.
pub const IDR0: Register<u32> = Register::at(0x00);
/// Station address, octets 4 and 5.
pub const IDR4: Register<u32> = Register::at(0x04);
/// The multicast hash.
pub const MAR: [Register<u32>; 2] = [Register::at(0x08), Register::at(0x0c)];
/// Tally dump address and command.
pub const DTCCR: AddressRegister = AddressRegister::at(0x10);
/// In the low half of [`DTCCR`]: dump now. It clears itself.
pub const DTCCR_DUMP: u32 = 1 << 3;
/// The normal transmit ring.
pub const TNPDS: AddressRegister = AddressRegister::at(0x20);
/// The high-priority transmit ring.
pub const THPDS: AddressRegister = AddressRegister::at(0x28);
/// The receive ring.
pub const RDSAR: AddressRegister = AddressRegister::at(0xe4);

/// Command.
pub const CR: Register<u8> = Register::at(0x37);
/// Reset. It clears itself.
pub const CR_RST: u8 = 1 << 4;
/// Receiver on.
pub const CR_RE: u8 = 1 << 3;
/// Transmitter on.
pub const CR_TE: u8 = 1 << 2;

/// Doorbell bit of the high-priority ring.
pub const TPPOLL_HPQ: u8 = 1 << 7;
/// Doorbell bit of the normal ring.
pub const TPPOLL_NPQ: u8 = 1 << 6;

/// Interrupt mask.
pub const IMR: Register<u16> = Register::at(0x3c);
/// Interrupt status. Bits latch whether masked or not; writing 1 clears them.
pub const ISR: Register<u16> = Register::at(0x3e);

/// Transmit configuration, and the chip's identity.
pub const TCR: Register<u32> = Register::at(0x40);
/// Receive configuration.
pub const RCR: Register<u32> = Register::at(0x44);
/// The timer, which counts bus clocks. Any write starts it from zero.
pub const TCTR: Register<u32> = Register::at(0x48);
/// Missed frames, in 24 bits. Any write clears it.
pub const MPC: Register<u32> = Register::at(0x4c);

/// The EEPROM's pins, and the lock on the station address and the configuration registers.
pub const CR9346: Register<u8> = Register::at(0x50);
/// Normal operation: locked.
pub const CR9346_LOCKED: u8 = 0x00;
/// Unlocked.
pub const CR9346_UNLOCKED: u8 = 0xc0;

/// Configuration 1.
pub const CONFIG1: Register<u8> = Register::at(0x52);
/// Power management on.
pub const CONFIG1_PM_ENABLE: u8 = 1 << 0;
/// In Config3: wake on a magic packet.
pub const CONFIG3_MAGIC: u8 = 1 << 5;
/// In Config3: wake when the link comes up.
pub const CONFIG3_LINK_UP: u8 = 1 << 4;
/// In Config5: wake on broadcast, multicast and unicast frames.
pub const CONFIG5_WAKE_FRAMES: u8 = 0b111 << 4;
/// In Config5: drive the LANWAKE pin.
pub const CONFIG5_LANWAKE: u8 = 1 << 1;

/// Early-receive interrupt select, on the PCI chips.
pub const MULINT: Register<u16> = Register::at(0x5c);

/// C+ command.
pub const CPCR: Register<u16> = Register::at(0xe0);
/// Strip VLAN tags.
pub const CPCR_RX_VLAN: u16 = 1 << 6;
/// Verify checksums.
pub const CPCR_RX_CHECKSUM: u16 = 1 << 5;
/// Dual address cycles: 64-bit addresses on a PCI bus.
pub const CPCR_DAC: u16 = 1 << 4;
/// Use PCI's multiple read and write commands.
pub const CPCR_MULTIPLE: u16 = 1 << 3;
/// Interrupt moderation.
pub const INTR_MITIGATE: Register<u16> = Register::at(0xe2);
/// The early-transmit threshold on PCI chips; the largest frame to send on PCI Express ones.
pub const ETTHR: Register<u8> = Register::at(0xec);

bitflags::bitflags! {
    /// The bits of [`ISR`] and [`IMR`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Events: u16 {
        /// A frame was received.
        const RX_OK = 1 << 0;
        /// A frame was received with an error.
        const RX_ERROR = 1 << 1;
        /// A frame was sent.
        const TX_OK = 1 << 2;
        /// A frame could not be sent.
        const TX_ERROR = 1 << 3;
        /// The receive ring was full.
        const RX_NO_DESCRIPTOR = 1 << 4;
        /// The link changed.
        const LINK_CHANGE = 1 << 5;
        /// The receive FIFO was full.
        const RX_FIFO_OVERFLOW = 1 << 6;
        /// The timer has reached its mark.
        const TIMER = 1 << 14;
        /// A bus transfer failed.
        const SYSTEM_ERROR = 1 << 15;
    }

    /// The low bits of [`RCR`]: which frames are taken.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accept: u32 {
        /// Any unicast address.
        const ALL_UNICAST = 1 << 0;
        /// The station address.
        const OWN = 1 << 1;
        /// Groups that pass the hash.
        const MULTICAST = 1 << 2;
        /// Broadcast.
        const BROADCAST = 1 << 3;
        /// Frames under 64 bytes.
        const RUNT = 1 << 4;
        /// Frames with errors.
        const ERRORED = 1 << 5;
    }
}

/// A bus address in two registers.
#[derive(Clone, Copy, Debug)]
pub struct AddressRegister {
    pub(crate) low: Register<u32>,
    high: Register<u32>,
}

impl AddressRegister {
    const fn at(offset: usize) -> Self {
        Self { low: Register::at(offset), high: Register::at(offset + 4) }
    }

    /// Always both halves, the high one first: some chips power up with noise in them, and some
    /// act as soon as the low one is written.
    pub(crate) fn write(self, window: &impl barewire_common::platform::Registers, address: u64) {
        self.high.write(window, (address >> 32) as u32);
        self.low.write(window, address as u32);
    }
}
