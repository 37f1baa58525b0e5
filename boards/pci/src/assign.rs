//! Numbering the buses and placing the BARs, where no firmware can be trusted to have done so.

use core::ops::{Range, RangeInclusive};

use pci_types::{ConfigRegionAccess, HeaderType, PciAddress, PciHeader};

use crate::functions;
use crate::scan::CLASS_NETWORK;

const COMMAND: u16 = 0x04;
const BARS: Range<u16> = 0x10..0x28;
const BAR_IS_IO: u32 = 1;
const BAR_IS_WIDE: u32 = 4;
const BAR_FLAGS: u32 = 0xf;
/// Each card gets pages of its own.
const LEAST_BAR: u64 = 4096;

/// A host bridge is of this class too, and must stay on.
const CLASS_BRIDGE: u8 = 0x06;
const BRIDGE_BARS: Range<u16> = 0x10..0x18;
const BUS_NUMBERS: u16 = 0x18;
const MEMORY_WINDOW: u16 = 0x20;
/// A bridge's I/O and prefetchable windows, each with its base above its limit.
const CLOSED_WINDOWS: [(u16, u32); 5] =
    [(0x1c, 0xf0), (0x30, 0), (0x24, 0xfff0), (0x28, 0), (0x2c, 0)];
const WINDOW_STEP: u64 = 1 << 20;

/// Gives every bus a number, and every network card's memory BARs an address in `window`, which
/// lies below 4 GiB. Every function but the host bridge is left switched off. Returns the numbers that are in use.
///
/// A BAR that does not fit gets address 0, and a bridge for which no number is left stays shut.
///
/// # Safety
/// Nothing uses any device on these buses, and the host bridge forwards `window`.
pub unsafe fn assign<A: ConfigRegionAccess + Copy>(
    access: A,
    buses: RangeInclusive<u8>,
    window: Range<u64>,
) -> RangeInclusive<u8> {
    // Address 0 means none.
    let free = window.start.max(1)..window.end;
    let mut walk = Walk { access, last_used: *buses.start(), last: *buses.end(), free };
    walk.bus(*buses.start());
    *buses.start()..=walk.last_used
}

struct Walk<A> {
    access: A,
    last_used: u8,
    last: u8,
    free: Range<u64>,
}

impl<A: ConfigRegionAccess + Copy> Walk<A> {
    fn write(&self, at: PciAddress, offset: u16, value: u32) {
        // SAFETY: the function exists, and `assign`'s caller says that nothing uses it.
        unsafe { self.access.write(at, offset, value) }
    }

    fn read(&self, at: PciAddress, offset: u16) -> u32 {
        // SAFETY: the function exists, and reading its configuration changes nothing.
        unsafe { self.access.read(at, offset) }
    }

    fn bus(&mut self, bus: u8) {
        let access = self.access;
        let kind = |at| PciHeader::new(at).header_type(access);
        // First, so that no address or number left by a loader clashes with a new one.
        for at in functions(access, bus) {
            if PciHeader::new(at).revision_and_class(access).1 != CLASS_BRIDGE {
                self.write(at, COMMAND, 0);
            } else if kind(at) == HeaderType::PciPciBridge {
                self.write(at, COMMAND, 0);
                self.write(at, BUS_NUMBERS, 0);
            }
        }
        for at in functions(access, bus) {
            let class = PciHeader::new(at).revision_and_class(access).1;
            match kind(at) {
                HeaderType::PciPciBridge if self.last_used < self.last => self.bridge(at),
                HeaderType::Endpoint if class == CLASS_NETWORK => self.place_bars(at, BARS),
                _ => {}
            }
        }
    }

    fn bridge(&mut self, at: PciAddress) {
        // It will decode memory, so its own registers need a place too.
        self.place_bars(at, BRIDGE_BARS);
        self.last_used += 1;
        let below = self.last_used;
        let numbers = |last| u32::from_le_bytes([at.bus(), below, last, 0]);
        self.write(at, BUS_NUMBERS, numbers(self.last));
        let base = self.align_for_bridge();
        self.bus(below);
        self.write(at, BUS_NUMBERS, numbers(self.last_used));
        let end = self.align_for_bridge();
        let window = if base < end { (end - WINDOW_STEP) | base >> 16 } else { 0xfff0 };
        self.write(at, MEMORY_WINDOW, window as u32);
        for (offset, value) in CLOSED_WINDOWS {
            self.write(at, offset, value);
        }
    }

    fn align_for_bridge(&mut self) -> u64 {
        self.free.start = self.free.start.next_multiple_of(WINDOW_STEP);
        self.free.start
    }

    fn place_bars(&mut self, at: PciAddress, mut bars: Range<u16>) {
        while !bars.is_empty() {
            let bar = bars.start;
            self.write(at, bar, u32::MAX);
            let answer = self.read(at, bar);
            let is_wide = answer & (BAR_IS_IO | BAR_IS_WIDE) == BAR_IS_WIDE;
            bars.start += if is_wide { 8 } else { 4 };
            if is_wide && bars.start <= bars.end {
                self.write(at, bar + 4, 0);
            }
            // No writable bit below 4 GiB makes a size that never fits.
            let size = (1 << (answer & !BAR_FLAGS).trailing_zeros()).max(LEAST_BAR);
            let start = self.free.start.next_multiple_of(size);
            let fits = answer & BAR_IS_IO == 0 && start + size <= self.free.end;
            self.write(at, bar, if fits { start as u32 } else { 0 });
            if fits {
                self.free.start = start + size;
            }
        }
    }
}
