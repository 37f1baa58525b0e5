//! A PC with one PCI card, and half of its RAM above 4 GiB.

use std::io::Write;
use std::process::Command;
use std::rc::Rc;

use anyhow::Result;
use barewire_common::platform::PciConfig;
use xtask::setup::QEMU_X86;

use super::machine::{Backend, Machine, RAM_BYTES, Window};

/// A stretch of RAM: its offset in the file, and its bus address.
pub(super) type Bank = (usize, u64);
/// It starts past the PC's holes.
pub(super) const LOW_RAM: Bank = (1 << 20, 1 << 20);
pub(super) const HIGH_RAM: Bank = (RAM_BYTES / 2, 1 << 32);

const HALT: u8 = 0xf4;
const DEVICE: u32 = 4;
const WINDOW_BASE: u32 = 0xe000_0000;
const COMMAND: u16 = 0x04;
const BUS_MASTER: u32 = 1 << 2;
const INTERRUPT_PENDING: u32 = 1 << 19;

/// The card's place on the bus.
#[derive(Clone)]
pub(super) struct Slot(pub(super) Rc<Machine>);

impl Slot {
    /// `device` is QEMU's name for the card, with any options.
    pub(super) fn start(device: &str, backend: Backend) -> Result<Self> {
        let mut firmware = tempfile::NamedTempFile::new()?;
        firmware.write_all(&[HALT; 64 * 1024])?;
        let mut command = Command::new(QEMU_X86.path()?);
        command.args(["-M", &format!("pc,max-ram-below-4g={}", HIGH_RAM.0)]);
        command.args(["-device", &format!("{device},addr={DEVICE},netdev=wire,romfile=")]);
        command.arg("-bios").arg(firmware.path());
        Machine::start(command, backend).map(Self)
    }

    /// Gives a memory BAR an address, as firmware would. Decoding and bus mastering stay off.
    pub(super) fn assign(&self, bar: u16, size: usize) -> Window {
        self.clone().write(0x10 + 4 * bar, WINDOW_BASE);
        Window { machine: self.0.clone(), base: WINDOW_BASE as usize, size }
    }

    pub(super) fn is_bus_master(&self) -> bool {
        self.clone().read(COMMAND) & BUS_MASTER != 0
    }

    pub(super) fn is_interrupting(&self) -> bool {
        self.clone().read(COMMAND) & INTERRUPT_PENDING != 0
    }

    fn select(&self, offset: u16) {
        self.0.ask(&format!("outl 0xcf8 {}", 1 << 31 | DEVICE << 11 | u32::from(offset)));
    }
}

impl PciConfig for Slot {
    fn read(&mut self, offset: u16) -> u32 {
        self.select(offset);
        self.0.ask("inl 0xcfc")
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.select(offset);
        self.0.ask(&format!("outl 0xcfc {value}"));
    }
}
