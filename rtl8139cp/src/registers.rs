//! The registers that only the 8139C+ has, or has in its own place.

use barewire_common::internal::Register;

/// The transmit doorbell.
pub(crate) const TPPOLL: Register<u8> = Register::at(0xd9);
pub(crate) const TIMER_INT: Register<u32> = Register::at(0x54);
pub(crate) const CONFIG3: Register<u8> = Register::at(0x59);
pub(crate) const CONFIG5: Register<u8> = Register::at(0xd8);

/// Media status.
pub(crate) const MSR: Register<u8> = Register::at(0x58);
pub(crate) const MSR_LINK_DOWN: u8 = 1 << 2;
pub(crate) const MSR_10_MBPS: u8 = 1 << 3;
/// Obey pause frames, and send them, on a link that has negotiated them.
pub(crate) const MSR_FLOW_CONTROL: u8 = 0b11 << 6;

/// The PHY's control register. Writable only while unlocked.
pub(crate) const BMCR: Register<u16> = Register::at(0x62);
/// The abilities that we advertise.
pub(crate) const ANAR: Register<u16> = Register::at(0x66);
/// The abilities that the partner advertised.
pub(crate) const ANLPAR: Register<u16> = Register::at(0x68);

/// In CPCR: receive and transmit by descriptors.
pub(crate) const CPCR_DESCRIPTOR_MODE: u16 = 0b11;

/// RCR: start DMA at 512 bytes in the FIFO, in bursts of 256.
pub(crate) const RCR_VALUE: u32 = 0xa400;
/// TCR: the standard gap between frames, and DMA in bursts of 1024 bytes.
pub(crate) const TCR_VALUE: u32 = 0x0300_0600;
pub(crate) const TCR_LOOPBACK: u32 = 0b11 << 17;
/// Start sending at 192 bytes in the FIFO.
pub(crate) const ETTHR_VALUE: u8 = 0x06;
