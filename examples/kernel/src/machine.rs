//! The kernel's own devices: a console, a clock and PCI configuration space.

use core::arch::asm;
use core::fmt;

use rtl8139cp::common::platform::DelayNs;
use rtl8139cp::{PciConfig, PciId};
use smoltcp::time::Instant;

use crate::memory::pointer_to;

/// QEMU's first serial port, which needs no set-up and is never busy.
pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            // SAFETY: this port is the UART's.
            unsafe { asm!("out dx, al", in("dx") 0x3f8, in("al") byte) };
        }
        Ok(())
    }
}

/// The HPET, at its usual address.
#[derive(Clone, Copy)]
pub struct Clock {
    femtos_per_tick: u64,
}

impl Clock {
    fn register(offset: usize) -> *mut u64 {
        pointer_to(0xfed0_0000 + offset).cast()
    }

    pub fn start() -> Self {
        // SAFETY: these are its capabilities and its configuration, which are mapped uncached.
        unsafe {
            Self::register(0x10).write_volatile(1);
            Self { femtos_per_tick: Self::register(0).read_volatile() >> 32 }
        }
    }

    fn nanos(self) -> u128 {
        // SAFETY: this is its counter.
        let ticks = unsafe { Self::register(0xf0).read_volatile() };
        u128::from(ticks) * u128::from(self.femtos_per_tick) / 1_000_000
    }

    pub fn now(self) -> Instant {
        Instant::from_micros((self.nanos() / 1000) as i64)
    }
}

impl DelayNs for Clock {
    fn delay_ns(&mut self, ns: u32) {
        let end = self.nanos() + u128::from(ns);
        while self.nanos() <= end {}
    }
}

/// A device on PCI bus 0, by its slot.
pub struct PciDevice(u32);

impl PciDevice {
    pub fn find(ids: &[PciId]) -> Option<Self> {
        (0..32).map(Self).find_map(|mut device| {
            let id = device.read(0);
            ids.contains(&PciId::new(id as u16, (id >> 16) as u16)).then_some(device)
        })
    }

    /// Where a 32-bit memory BAR is mapped. Firmware has placed it.
    pub fn bar(&mut self, index: u16) -> *mut u8 {
        pointer_to(self.read(0x10 + 4 * index) as usize & !0xf)
    }

    fn select(&self, offset: u16) {
        let address = 1 << 31 | self.0 << 11 | u32::from(offset);
        // SAFETY: this is the configuration address port, and nothing runs beside us.
        unsafe { asm!("out dx, eax", in("dx") 0xcf8, in("eax") address) };
    }
}

impl PciConfig for PciDevice {
    fn read(&mut self, offset: u16) -> u32 {
        let value;
        self.select(offset);
        // SAFETY: this is the configuration data port.
        unsafe { asm!("in eax, dx", in("dx") 0xcfc, out("eax") value) };
        value
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.select(offset);
        // SAFETY: this is the configuration data port, and only the device's driver writes.
        unsafe { asm!("out dx, eax", in("dx") 0xcfc, in("eax") value) };
    }
}
