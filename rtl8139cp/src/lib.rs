//! A `no_std`, zero-copy driver for the Realtek RTL8139C+, and a smoltcp `Device`. The chips before
//! it have theirs in [`older`].
//!
//! ```no_run
//! # #[cfg(feature = "smoltcp")]
//! # fn serve(bar1: *mut u8, sockets: &mut smoltcp::iface::SocketSet, now: fn() -> smoltcp::time::Instant)
//! # -> Result<(), rtl8139cp::Error> {
//! use rtl8139cp::{Coherent, Config, Driver, Mmio, Rtl8139, SpinDelay, Storage};
//! use smoltcp::iface::{self, Interface};
//!
//! static STORAGE: Storage = Storage::new();
//! // SAFETY: `bar1` is the card's memory BAR, and a pointer is also a bus address.
//! let platform = unsafe { (Mmio::new(bar1), Coherent::identity(), SpinDelay::new(5000)) };
//! let mut nic = Rtl8139::new(platform, STORAGE.take()?, Config::new())?;
//! let mut iface = Interface::new(iface::Config::new(nic.mac_address().into()), &mut nic, now());
//! loop {
//!     iface.poll(now(), &mut nic, sockets);
//! }
//! # }
//! ```
//!
//! # PCI
//!
//! Find the card by [`PCI_IDS`] and map BAR 1. Add a [`PciConfig`] as the platform's fourth
//! member, and the driver sees to the rest. Without one, first put the card in power state D0 and
//! turn on memory decoding and **bus mastering**, which firmware often leaves off.
//!
//! # Memory
//!
//! The default [`Storage`] takes 195 KiB, and the smallest useful one under 16 KiB. DMA memory
//! must lie below 4 GiB on the bus, unless [`Config::wide_addresses`] is set. A kernel with its
//! own allocator uses `Storage::place`:
//!
//! ```
//! # use rtl8139cp::{Memory, Region, Storage, buffer_size};
//! # fn dma_alloc(len: usize) -> Region { Region::from(vec![0; len].leak()) }
//! type Jumbo = Storage<32, 32, 65536, { buffer_size(4096) }>;
//! let memory: Memory = Jumbo::place(dma_alloc(Jumbo::DESCRIPTOR_BYTES), dma_alloc(Jumbo::BUFFER_BYTES));
//! ```
//!
//! A ring holds 64 descriptors at most, so this does not compile:
//!
//! ```compile_fail,E0080
//! static STORAGE: rtl8139cp::Storage<65> = rtl8139cp::Storage::new();
//! ```
//!
//! Nor does storage on the stack, which could end while the chip still writes to it:
//!
//! ```compile_fail,E0597
//! let storage: rtl8139cp::Storage = rtl8139cp::Storage::new();
//! let memory = storage.take();
//! ```
//!
//! # Features
//!
//! `smoltcp` and `large-send`, both on by default, and `defmt`. See [`common`].
#![no_std]
#![forbid(unsafe_code)]

mod link;
pub mod older;
mod registers;
mod setup;

#[cfg(all(doctest, feature = "smoltcp"))]
#[doc = include_str!("../README.md")]
struct Readme;

pub use barewire_common as common;
pub use barewire_common::memory::Region;
pub use barewire_common::platform::{Coherent, PciConfig, PciId, Platform, SpinDelay};
pub use barewire_common::{Config, Counter, Driver, Error, SetupError};
use barewire_realtek::registers::WINDOW_SIZE;
use barewire_realtek::{Family, Nic};
pub use barewire_realtek::{Tally, buffer_size};
#[doc(hidden)]
pub use setup::CPlus;

/// The cards that carry the chip. The older 8139, without descriptors, shares the first id: see
/// [`has_descriptors`].
pub const PCI_IDS: &[PciId] = CPlus::PCI_IDS;

/// Whether a card with this PCI id and revision is an 8139C+, for [`Rtl8139`]. Any other of
/// [`older::PCI_IDS`] needs [`older::Rtl8139`].
pub fn has_descriptors(id: PciId, revision: u8) -> bool {
    const FIRST_REVISION: u8 = 0x20;
    PCI_IDS.contains(&id) && (id != PCI_IDS[0] || revision >= FIRST_REVISION)
}

/// Static DMA memory for one card. Rings hold at most 64 descriptors.
///
/// The high-priority ring is off unless `PRIORITY` is given. QEMU's card ignores its doorbell.
pub type Storage<
    const RX: usize = 64,
    const TX: usize = 64,
    const ARENA: usize = { 96 * 1024 },
    const BUFFER: usize = { buffer_size(1500) },
    const PRIORITY: usize = 0,
> = barewire_realtek::Storage<CPlus, RX, TX, ARENA, BUFFER, PRIORITY>;

/// The card's memory BAR.
pub type Mmio = common::platform::Mmio<WINDOW_SIZE>;

/// DMA memory taken from a [`Storage`].
pub type Memory = barewire_realtek::Memory<CPlus>;

/// The driver. Most of its methods are those of [`Driver`].
pub struct Rtl8139<P: Platform>(Nic<P, CPlus>);

impl<P: Platform> Rtl8139<P> {
    /// Resets the chip and starts it. The link comes up a few seconds later.
    ///
    /// # Errors
    /// No card, another chip, an MTU above 4096 or above what the storage holds, memory that the
    /// card cannot reach, or a timeout that names the step. The memory comes back with the error.
    pub fn new(platform: P, memory: Memory, config: Config) -> Result<Self, SetupError<Memory>> {
        Nic::bring_up(platform, memory, config, |_, xid| CPlus::identify(xid), Self)
    }
}

barewire_realtek::wrap_nic!(Rtl8139, CPlus);
