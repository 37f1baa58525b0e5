//! The registers of the mode without descriptors.

use barewire_common::internal::Register;

/// Transmit status of each slot. Writing one sends its frame.
pub(super) const TSD: [Register<u32>; 4] =
    [Register::at(0x10), Register::at(0x14), Register::at(0x18), Register::at(0x1c)];
/// Where the bytes in the FIFO at which sending starts lie in TSD, in units of 32.
pub(super) const TSD_THRESHOLD_SHIFT: u32 = 16;
/// The count of collisions, and the late one.
pub(super) const TSD_COLLISIONS: u32 = 0xf << 24 | 1 << 29;
/// Means something only on an aborted frame: at 100 Mb/s it is always set.
pub(super) const TSD_CARRIER_LOST: u32 = 1 << 31;

/// Transmit start address of each slot: a multiple of 4.
pub(super) const TSAD: [Register<u32>; 4] =
    [Register::at(0x20), Register::at(0x24), Register::at(0x28), Register::at(0x2c)];

/// Four status bits of every slot. These are slot 0's, and each later slot's sit one place higher.
pub(super) const TX_SUMMARY: Register<u16> = Register::at(0x60);
pub(super) const SUMMARY_FETCHED: u16 = 1 << 0;
pub(super) const SUMMARY_ABORTED: u16 = 1 << 4;
pub(super) const SUMMARY_UNDERRUN: u16 = 1 << 8;
pub(super) const SUMMARY_SENT: u16 = 1 << 12;

/// The receive ring's address.
pub(super) const RBSTART: Register<u32> = Register::at(0x30);
/// How far the driver has read, less [`CAPR_LAG`].
pub(super) const CAPR: Register<u16> = Register::at(0x38);
pub(super) const CAPR_LAG: u16 = 16;
/// How far the chip has written.
pub(super) const CBR: Register<u16> = Register::at(0x3a);

/// RCR: start DMA when the whole frame is in the FIFO, in bursts of any length.
pub(super) const RCR_VALUE: u32 = 0xe700;
/// In RCR: a frame that reaches the ring's end runs on behind it.
pub(super) const RCR_WRAP: u32 = 1 << 7;
/// Where the ring's size lies in RCR: 8 KiB, doubled that many times.
pub(super) const RCR_SIZE_SHIFT: u32 = 11;

/// Stops and starts the chip's clock.
pub(super) const HLTCLK: Register<u8> = Register::at(0x5b);
pub(super) const HLTCLK_RUN: u8 = b'R';
/// In Config1, before the 8139B: power down, and sleep.
pub(super) const CONFIG1_LOW_POWER: u8 = 0b11;
