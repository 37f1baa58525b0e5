//! The registers that only the gigabit family has, or has in its own place.

use barewire_common::internal::Register;

/// The transmit doorbell.
pub(crate) const TPPOLL: Register<u8> = Register::at(0x38);
/// In CR: finish what is under way and fetch no more.
pub(crate) const CR_STOP_REQUEST: u8 = 1 << 7;

/// TCR: the standard gap between frames, and DMA bursts of any length.
pub(crate) const TCR_VALUE: u32 = 0x0300_0700;
/// In TCR, from the 8168E-VL on: the chip divides its FIFO by itself.
pub(crate) const TCR_AUTO_FIFO: u32 = 1 << 7;
/// In TCR, from the 8168E-VL on: nothing is left to send.
pub(crate) const TCR_EMPTY: u32 = 1 << 11;
pub(crate) const TCR_LOOPBACK: u32 = 1 << 17;

pub(crate) const CONFIG2: Register<u8> = Register::at(0x53);
/// The PCI clock: 0 for 33 MHz.
pub(crate) const CONFIG2_BUS_CLOCK: u8 = 0b111;
/// On the PCI chips. Later ones gave the bit to the next.
pub(crate) const CONFIG2_MSI: u8 = 1 << 5;
pub(crate) const CONFIG2_PME_SIGNAL: u8 = 1 << 5;
pub(crate) const CONFIG2_CLKREQ: u8 = 1 << 7;
pub(crate) const CONFIG3: Register<u8> = Register::at(0x54);
pub(crate) const CONFIG3_READY_FOR_L23: u8 = 1 << 1;
pub(crate) const CONFIG3_JUMBO: u8 = 1 << 2;
pub(crate) const CONFIG4: Register<u8> = Register::at(0x55);
pub(crate) const CONFIG5: Register<u8> = Register::at(0x56);
pub(crate) const CONFIG5_ASPM: u8 = 1 << 0;
pub(crate) const TIMER_INT: Register<u32> = Register::at(0x58);

/// The PHY's registers, up to the 8168F.
pub(crate) const PHYAR: Register<u32> = Register::at(0x60);
pub(crate) const PHY_STATUS: Register<u8> = Register::at(0x6c);
pub(crate) const PHY_STATUS_FULL_DUPLEX: u8 = 1 << 0;
pub(crate) const PHY_STATUS_LINK: u8 = 1 << 1;
pub(crate) const PHY_STATUS_100: u8 = 1 << 3;
pub(crate) const PHY_STATUS_1000: u8 = 1 << 4;
pub(crate) const PHY_STATUS_PAUSE: u8 = 0b11 << 5;
pub(crate) const PHY_STATUS_FIBRE: u8 = 1 << 7;
/// Power management.
pub(crate) const PMCH: Register<u8> = Register::at(0x6f);
pub(crate) const PMCH_PHY_CLOCK: u8 = 1 << 7;

/// The extended registers' data and command.
pub(crate) const ERIDR: Register<u32> = Register::at(0x70);
pub(crate) const ERIAR: Register<u32> = Register::at(0x74);
/// Bus timing of the 8169SC. Its fields are undocumented.
pub(crate) const SC_TIMING: Register<u32> = Register::at(0x7c);
/// Undocumented. Every PCI chip gets 1.
pub(crate) const PCI_PHY_CONTROL: Register<u8> = Register::at(0x82);
/// The MAC's and the PHY's on-chip registers, from the 8168G on.
pub(crate) const MAC_OCP: Register<u32> = Register::at(0xb0);
pub(crate) const PHY_OCP: Register<u32> = Register::at(0xb8);

/// The chip's own microcontroller, from the 8168G on.
pub(crate) const MCU: Register<u8> = Register::at(0xd3);
pub(crate) const MCU_LISTS_READY: u8 = 1 << 1;
pub(crate) const MCU_FIFOS_EMPTY: u8 = 0b11 << 4;
pub(crate) const MCU_OUT_OF_BAND: u8 = 1 << 7;

/// The longest frame to receive, with its FCS.
pub(crate) const RMS: Register<u16> = Register::at(0xda);
/// In CPCR, on PCI Express: set by the board, and to be kept.
pub(crate) const CPCR_NORMAL_MODE: u16 = 1 << 13;
pub(crate) const CPCR_ANALOGUE_PLL: u16 = 1 << 14;

pub(crate) const MISC: Register<u32> = Register::at(0xf0);
/// Nothing is received while this is set, and a reset leaves it as it is.
pub(crate) const MISC_RX_GATE: u32 = 1 << 19;
