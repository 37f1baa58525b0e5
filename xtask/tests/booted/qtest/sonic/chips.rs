//! The two SONICs behind one interface: a little-endian one as on a Jazz, or a Quadra's.

use std::io::Write;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use barewire_models::internals::{Content, Context, DmaFault, Memory, Model, Port, Violations};
use barewire_models::sonic::{ByteOrder, Revision, Sonic};
use barewire_models::{Abilities, Speed, Time, Width};
use xtask::setup::{QEMU_M68K, QEMU_MIPS_LITTLE};

use crate::qtest::machine::{Backend, Machine};

/// The memory that scripts use, from bus address 0.
const RAM: usize = 4 << 20;
const STRIDE: usize = 4;

pub(super) trait Chip {
    /// All 32 data lines, with the register in the low half.
    fn read(&mut self, register: usize) -> u32;
    fn write(&mut self, register: usize, value: u16);
    fn load(&mut self, address: usize, len: usize) -> Vec<u8>;
    fn store(&mut self, address: usize, bytes: &[u8]);
    /// A frame arrives, with a right FCS.
    fn deliver(&mut self, frame: &[u8]);
    /// The frames on the wire since the last call.
    fn sent(&mut self) -> Vec<Vec<u8>>;
    /// Lets the chip finish what it has begun.
    fn settle(&mut self);
}

pub(super) struct Modelled {
    card: Sonic,
    now: Time,
    ram: Ram,
    cable: Cable,
    pub(super) violations: Violations,
}

struct Ram(Vec<u8>);
struct Cable(Vec<Vec<u8>>);

impl Ram {
    fn range(&mut self, address: u64, len: usize) -> Result<&mut [u8], DmaFault> {
        self.0.get_mut(address as usize..address as usize + len).ok_or(DmaFault::NeverGranted)
    }
}

impl Memory for Ram {
    fn read(&mut self, address: u64, into: &mut [u8], _: Content) -> Result<(), DmaFault> {
        self.range(address, into.len()).map(|bytes| into.copy_from_slice(bytes))
    }

    fn write(&mut self, address: u64, from: &[u8], _: Content) -> Result<(), DmaFault> {
        self.range(address, from.len()).map(|bytes| bytes.copy_from_slice(from))
    }
}

impl Port for Cable {
    fn send(&mut self, now: Time, frame: &[u8], _: bool, speed: Speed) -> Time {
        self.0.push(frame.to_vec());
        now + self.occupancy(frame.len(), speed)
    }

    fn occupancy(&self, length: usize, _: Speed) -> Duration {
        Duration::from_nanos(800 * (length as u64 + 24))
    }
}

impl Modelled {
    pub(super) fn new(order: ByteOrder) -> Self {
        let lane = if order == ByteOrder::Big { 2 } else { 0 };
        let mut model = Self {
            card: Sonic::builder(Revision::Dp83932B, order).registers(STRIDE, lane).build(),
            now: Time::ZERO,
            ram: Ram(vec![0; RAM]),
            cable: Cable(Vec::new()),
            violations: Violations::default(),
        };
        model.with(|card, cx| card.set_partner(cx, Some(Abilities::forced(Speed::Mbps10, false))));
        model
    }

    fn with<T>(&mut self, step: impl FnOnce(&mut Sonic, &mut Context<'_>) -> T) -> T {
        let mut cx = Context::new(self.now, &mut self.ram, &mut self.cable, &mut self.violations);
        step(&mut self.card, &mut cx)
    }
}

impl Chip for Modelled {
    fn read(&mut self, register: usize) -> u32 {
        self.with(|card, cx| card.read(cx, 0, register * STRIDE, Width::Dword))
    }

    fn write(&mut self, register: usize, value: u16) {
        self.with(|card, cx| card.write(cx, 0, register * STRIDE, Width::Dword, value.into()));
    }

    fn load(&mut self, address: usize, len: usize) -> Vec<u8> {
        self.ram.0[address..][..len].to_vec()
    }

    fn store(&mut self, address: usize, bytes: &[u8]) {
        self.ram.0[address..][..bytes.len()].copy_from_slice(bytes);
    }

    fn deliver(&mut self, frame: &[u8]) {
        self.with(|card, cx| card.receive(cx, frame, true));
    }

    fn sent(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.cable.0)
    }

    fn settle(&mut self) {
        let end = self.now + Duration::from_millis(20);
        while let Some(due) = self.card.next_event().filter(|&due| due <= end) {
            self.now = self.now.max(due);
            self.with(|card, cx| card.run(cx));
        }
        self.now = end;
    }
}

pub(super) struct Emulated {
    machine: Rc<Machine>,
    registers: usize,
}

impl Emulated {
    pub(super) fn start(order: ByteOrder) -> Result<Self> {
        /// A stack pointer, the entry's offset, and `stop #0x2700`.
        const STOP: &[u8] = &[0, 0, 0, 0, 0, 0, 0, 8, 0x4e, 0x72, 0x27, 0x00];
        const WAIT: &[u8] = &0x4200_0020_u32.to_le_bytes();
        let (qemu, board, code, registers) = match order {
            ByteOrder::Big => (&QEMU_M68K, "q800", STOP, 0x50f0_a000),
            ByteOrder::Little => (&QEMU_MIPS_LITTLE, "magnum", WAIT, 0x8000_1000),
        };
        let mut firmware = tempfile::NamedTempFile::new()?;
        firmware.write_all(code)?;
        let mut command = Command::new(qemu.path()?);
        command.args(["-M", board, "-net", "nic,model=dp83932,netdev=wire", "-bios"]);
        command.arg(firmware.path());
        let chip = Self { machine: Machine::start(command, Backend::Test)?, registers };
        if order == ByteOrder::Little {
            chip.map_ram_to_itself();
        }
        Ok(chip)
    }

    /// Fills the Jazz's DMA table, which lies behind the scripts' memory.
    fn map_ram_to_itself(&self) {
        let table: Vec<_> = (0..RAM as u64).step_by(4096).flat_map(u64::to_le_bytes).collect();
        self.machine.store(RAM, &table);
        self.machine.ask(&format!("writel 0x80000018 {RAM}"));
        self.machine.ask(&format!("writel 0x80000020 {}", table.len()));
    }
}

impl Chip for Emulated {
    fn read(&mut self, register: usize) -> u32 {
        self.machine.ask(&format!("readl {}", self.registers + register * STRIDE))
    }

    fn write(&mut self, register: usize, value: u16) {
        self.machine.ask(&format!("writel {} {value}", self.registers + register * STRIDE));
    }

    fn load(&mut self, address: usize, len: usize) -> Vec<u8> {
        self.machine.load(address, len)
    }

    fn store(&mut self, address: usize, bytes: &[u8]) {
        self.machine.store(address, bytes);
    }

    fn deliver(&mut self, frame: &[u8]) {
        self.machine.deliver(frame);
    }

    fn sent(&mut self) -> Vec<Vec<u8>> {
        self.machine.sent()
    }

    /// It does everything within the access that asks for it.
    fn settle(&mut self) {}
}
