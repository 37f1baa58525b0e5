//! One PCI function's configuration space.

use crate::Width;

const SIZE: usize = 256;
const COMMAND: usize = 0x04;
const DECODE_IO: u32 = 1 << 0;
const DECODE_MEMORY: u32 = 1 << 1;
const BUS_MASTER: u32 = 1 << 2;
const INTX_DISABLE: u32 = 1 << 10;
const BARS: usize = 0x10;
const BAR_COUNT: usize = 6;
const INTERRUPT_LINE: usize = 0x3c;

const POWER: usize = 0x40;
const POWER_CONTROL: usize = POWER + 4;
const D3_HOT: u32 = 3;
const KEEPS_STATE_IN_D3: u32 = 1 << 3;
const PME_ENABLE: u32 = 1 << 8;
const PME_STATUS: u32 = 1 << 15;

const EXPRESS: usize = 0x70;
const DEVICE_CONTROL: usize = EXPRESS + 0x08;
const LINK_CONTROL: usize = EXPRESS + 0x10;
/// L0s, L1 and CLKREQ.
const LINK_POWER_SAVING: u32 = 0x0103;

/// A base address register, and the size of its window: a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bar {
    /// I/O ports.
    Io(u32),
    /// Memory below 4 GiB.
    Memory32(u32),
    /// Memory anywhere. It takes the next register too.
    Memory64(u32),
}

impl Bar {
    /// The window's length in bytes.
    pub const fn size(self) -> usize {
        let (Self::Io(size) | Self::Memory32(size) | Self::Memory64(size)) = self;
        size as usize
    }

    /// Whether it lies in memory space.
    pub(crate) const fn is_memory(self) -> bool {
        !matches!(self, Self::Io(_))
    }
}

/// The configuration space of an Ethernet function with interrupt pin A and power management.
#[derive(Clone, Debug)]
pub struct ConfigSpace {
    bytes: [u8; SIZE],
    writable: [u8; SIZE],
    power_on: [u8; SIZE],
    bars: [Option<Bar>; BAR_COUNT],
}

impl ConfigSpace {
    /// A conventional PCI function with no BAR yet.
    pub fn new(vendor: u16, device: u16, revision: u8) -> Self {
        let id = u32::from(device) << 16 | u32::from(vendor);
        Self { bytes: [0; SIZE], writable: [0; SIZE], power_on: [0; SIZE], bars: [None; BAR_COUNT] }
            .define(0x00, id, 0)
            .define(COMMAND, 0x0010_0000, 0x0557)
            .define(0x08, 0x0200_0000 | u32::from(revision), 0)
            .define(0x0c, 0, 0xffff)
            .define(0x2c, id, 0)
            .define(0x34, POWER as u32, 0)
            .define(INTERRUPT_LINE, 0x0100, 0xff)
            // Version 1.2, with PME from D0, D3hot and D3cold.
            .define(POWER, 0xc803_0001, 0)
            .define(POWER_CONTROL, 0, PME_ENABLE | D3_HOT)
    }

    /// What a card on another bus has: no function, and one window of `size` bytes.
    pub(crate) fn absent(size: u32) -> Self {
        let mut bars = [None; BAR_COUNT];
        bars[0] = Some(Bar::Memory32(size));
        let empty = Self { bytes: [0; SIZE], writable: [0; SIZE], power_on: [0; SIZE], bars };
        empty.define(0x00, u32::MAX, 0)
    }

    /// Adds base address register number `index`.
    ///
    /// # Panics
    /// If there is no such register, or the size is not a power of two.
    #[must_use]
    pub fn with_bar(mut self, index: usize, bar: Bar) -> Self {
        assert!(bar.size().is_power_of_two(), "a BAR's size must be a power of two");
        self.bars[index] = Some(bar);
        let (at, address_bits) = (BARS + 4 * index, !(bar.size() as u32 - 1));
        match bar {
            Bar::Io(_) => self.define(at, 1, address_bits),
            Bar::Memory32(_) => self.define(at, 0, address_bits),
            Bar::Memory64(_) => self.define(at, 4, address_bits).define(at + 4, 0, u32::MAX),
        }
    }

    /// Makes it a PCI Express endpoint: one lane, with ASPM and CLKREQ.
    #[must_use]
    pub fn with_express(self) -> Self {
        self.define(POWER, 0xc803_0001 | (EXPRESS as u32) << 8, 0)
            .define(POWER_CONTROL, KEEPS_STATE_IN_D3, PME_ENABLE | D3_HOT)
            .define(0x0c, 0, 0xff)
            .define(EXPRESS, 0x0001_0010, 0)
            .define(EXPRESS + 0x04, 0x8000, 0)
            .define(DEVICE_CONTROL, 0x2010, 0x78ff)
            .define(EXPRESS + 0x0c, 0x0004_0c11, 0)
            .define(LINK_CONTROL, 0x1011_0000, LINK_POWER_SAVING | 0xc8)
    }

    fn define(mut self, offset: usize, value: u32, writable: u32) -> Self {
        Width::Dword.store(&mut self.bytes, offset, value);
        Width::Dword.store(&mut self.power_on, offset, value);
        Width::Dword.store(&mut self.writable, offset, writable);
        self
    }

    /// Reads a register. Beyond the first 256 bytes there are only ones.
    pub fn read(&self, offset: usize, width: Width) -> u32 {
        if offset > SIZE - width.bytes() {
            width.all_ones()
        } else {
            width.load(&self.bytes, offset)
        }
    }

    /// Writes a register. Returns true if that reset the function, as leaving D3 does on
    /// conventional PCI.
    pub fn write(&mut self, offset: usize, width: Width, value: u32) -> bool {
        let was_asleep = self.asleep();
        for (at, byte) in (offset..SIZE).zip(value.to_le_bytes()).take(width.bytes()) {
            self.bytes[at] = self.bytes[at] & !self.writable[at] | byte & self.writable[at];
            if at == POWER_CONTROL + 1 {
                self.bytes[at] &= !(byte & (PME_STATUS >> 8) as u8);
            }
        }
        let resets = was_asleep && !self.asleep() && !self.has(POWER_CONTROL, KEEPS_STATE_IN_D3);
        if resets {
            self.bytes[..POWER].copy_from_slice(&self.power_on[..POWER]);
        }
        resets
    }

    /// Returns to the state of power-on.
    pub fn reset(&mut self) {
        self.bytes = self.power_on;
    }

    fn has(&self, offset: usize, bits: u32) -> bool {
        Width::Word.load(&self.bytes, offset) & bits != 0
    }

    /// Base address register number `index`.
    pub fn bar(&self, index: usize) -> Option<Bar> {
        *self.bars.get(index)?
    }

    /// The BAR that holds a bus address, and the offset into it.
    pub fn locate(&self, is_memory: bool, address: u64) -> Option<(usize, usize)> {
        (0..BAR_COUNT).find_map(|index| {
            let bar = self.bar(index).filter(|bar| bar.is_memory() == is_memory)?;
            let word = |n| u64::from(self.read(BARS + 4 * n, Width::Dword));
            let high = if matches!(bar, Bar::Memory64(_)) { word(index + 1) << 32 } else { 0 };
            let size = bar.size() as u64;
            let offset = address.checked_sub(high | word(index) & !(size - 1))?;
            (offset < size).then_some((index, offset as usize))
        })
    }

    /// Whether the function answers in that BAR's window.
    pub fn decodes(&self, index: usize) -> bool {
        let enable = |bar: Bar| if bar.is_memory() { DECODE_MEMORY } else { DECODE_IO };
        !self.asleep() && self.bar(index).is_some_and(|bar| self.has(COMMAND, enable(bar)))
    }

    /// Whether the function may start DMA.
    pub fn masters_bus(&self) -> bool {
        !self.asleep() && self.has(COMMAND, BUS_MASTER)
    }

    /// Whether a pending interrupt reaches the pin.
    pub fn drives_interrupt_pin(&self) -> bool {
        !self.asleep() && !self.has(COMMAND, INTX_DISABLE)
    }

    /// Whether it is in any power state but D0.
    pub(crate) fn asleep(&self) -> bool {
        self.has(POWER_CONTROL, D3_HOT)
    }

    /// Notes a wake event.
    pub(crate) fn raise_wake(&mut self) {
        self.bytes[POWER_CONTROL + 1] |= (PME_STATUS >> 8) as u8;
    }

    /// Whether it asserts PME, to wake the machine.
    pub fn wakes_host(&self) -> bool {
        self.has(POWER_CONTROL, PME_STATUS) && self.has(POWER_CONTROL, PME_ENABLE)
    }

    /// Whether any of L0s, L1 and CLKREQ is on.
    pub fn saves_link_power(&self) -> bool {
        self.has(LINK_CONTROL, LINK_POWER_SAVING)
    }

    /// The longest read request in bytes, on PCI Express.
    pub(crate) fn read_request_size(&self) -> Option<usize> {
        self.has(EXPRESS, 0xff).then(|| 128 << (self.read(DEVICE_CONTROL, Width::Word) >> 12 & 7))
    }

    /// The 32-bit writes by which firmware would leave the function in `state`.
    pub(crate) fn firmware_writes(&self, state: FirmwareState) -> Vec<(usize, u32)> {
        let mut writes = vec![(POWER_CONTROL, 0), (INTERRUPT_LINE, 11)];
        for (index, bar) in self.bars.iter().enumerate() {
            let base = |bar: Bar| {
                if bar.is_memory() { 0xfe00_0000 + ((index as u32) << 20) } else { 0xc000 }
            };
            writes.extend(bar.map(|bar| (BARS + 4 * index, base(bar))));
        }
        let decode = DECODE_IO | DECODE_MEMORY;
        writes.extend(match state {
            FirmwareState::Ready => {
                [(COMMAND, decode | BUS_MASTER), (LINK_CONTROL, 0), (POWER_CONTROL, 0)]
            }
            FirmwareState::Idle => {
                [(COMMAND, decode), (LINK_CONTROL, LINK_POWER_SAVING), (POWER_CONTROL, 0)]
            }
            FirmwareState::Asleep => {
                [(COMMAND, 0), (LINK_CONTROL, LINK_POWER_SAVING), (POWER_CONTROL, D3_HOT)]
            }
        });
        writes
    }
}

/// How firmware left a function. Its BARs have addresses in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FirmwareState {
    /// Awake, decoding and mastering the bus, with link power saving off.
    Ready,
    /// Awake and decoding, but with bus mastering off and link power saving on.
    Idle,
    /// In D3hot, with decoding and bus mastering off and link power saving on.
    Asleep,
}
