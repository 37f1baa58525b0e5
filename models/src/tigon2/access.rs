//! BAR 0: the registers, the mailboxes and the SRAM window.

use super::boot::Cpu;
use super::posted::Ring;
use super::sram::{self, FIRMWARE_AREA, SHARED};
use super::{Builder, Errata, Tigon2};
use crate::pci::bus::{Bus, Master};
use crate::{Context, Model, Rule, Time, Width};

const CONFIG_MIRROR_END: usize = 0x040;
const HOST_CONTROL: usize = 0x040;
const LOCAL_CONTROL: usize = 0x044;
const MISC_CONFIG: usize = 0x050;
const TIMER: usize = 0x054;
const PCI_STATE: usize = 0x05c;
const WINDOW_BASE: usize = 0x068;
const WINDOW_DATA: usize = 0x06c;
const ASSIST_STATE: usize = 0x11c;
const CPU_A_STATE: usize = 0x140;
const CPU_A_COUNTER: usize = 0x144;
const CPU_B_STATE: usize = 0x240;
const WINDOW_END: usize = 0x1000;
const WINDOW_MASK: u32 = 0x7ff;

const CLEAR_INTERRUPT: u32 = 0x02;
const HARD_RESET: u32 = 0x08;
const BYTE_SWAP: u32 = 0x10;
const WORD_SWAP: u32 = 0x20;
const MASK_PIN: u32 = 0x40;

const BANK_SIZE: u32 = 0x300;
const BANKS_OF_512_KIB: u32 = 0x200;
const SYNCHRONOUS_SRAM: u32 = 1 << 20;
const EEPROM_CLOCK: u32 = 1 << 20;
const EEPROM_DRIVE: u32 = 1 << 21;
const EEPROM_OUT: u32 = 1 << 22;
const EEPROM_IN: u32 = 1 << 23;

const READ_MULTIPLE: u32 = 1 << 17;
const BUS_IS_FAST: u32 = 1 << 19;
const BUS_IS_NARROW: u32 = 1 << 20;
const WRITES_ALIGNED: u32 = 1 << 23;
const BUS_COMMANDS: u32 = 0x76;
const BURST_LIMITS: [usize; 7] = [4, 16, 32, 64, 128, 256, 1024];
const CONFIG_INVALIDATE: u32 = 1 << 4;

/// The registers below the SRAM. Those that the model does not know are plain storage.
pub(super) struct Registers([u32; SHARED.start / 4]);

impl Registers {
    pub(super) fn after_reset(board: &Builder) -> Self {
        let mut registers = Self([0; _]);
        let fast = board.bus.is_none_or(|bus| bus.hertz() > Bus::MHZ_33);
        let narrow = board.bus.is_some_and(|bus| bus.bits() == 32)
            && !board.errata.contains(Errata::MISTAKES_SLOT);
        registers.set(PCI_STATE, u32::from(fast) * BUS_IS_FAST + u32::from(narrow) * BUS_IS_NARROW);
        registers
    }

    fn get(&self, offset: usize) -> u32 {
        self.0[offset / 4]
    }

    /// Returns the bits that changed.
    fn set(&mut self, offset: usize, value: u32) -> u32 {
        std::mem::replace(&mut self.0[offset / 4], value) ^ value
    }

    fn has(&self, offset: usize, bits: u32) -> bool {
        self.get(offset) & bits != 0
    }

    pub(super) fn swap_bytes(&mut self) {
        self.set(HOST_CONTROL, BYTE_SWAP);
    }

    pub(super) fn masks_interrupt(&self) -> bool {
        self.has(HOST_CONTROL, MASK_PIN)
    }

    pub(super) fn writes_aligned(&self) -> bool {
        self.has(PCI_STATE, WRITES_ALIGNED)
    }

    pub(super) fn program_counter(&self) -> u32 {
        self.get(CPU_A_COUNTER)
    }

    fn swapped(&self, value: u32) -> u32 {
        if self.has(HOST_CONTROL, BYTE_SWAP) { value.swap_bytes() } else { value }
    }

    /// The SRAM address behind an offset. Unswapped, the halves of a 64-bit word change places.
    fn sram_address(&self, offset: usize) -> Option<u32> {
        let base = self.get(WINDOW_BASE);
        let address = match offset {
            WINDOW_DATA => base,
            _ if SHARED.contains(&offset) => (offset - SHARED.start) as u32,
            _ if offset >= SHARED.end => base & !WINDOW_MASK | offset as u32 & WINDOW_MASK,
            _ => return None,
        };
        Some(if self.has(HOST_CONTROL, WORD_SWAP) { address } else { address ^ 4 })
    }
}

impl Tigon2 {
    pub(super) fn accepts(
        &self,
        cx: &mut Context<'_>,
        bar: usize,
        offset: usize,
        width: Width,
    ) -> bool {
        if self.faults.gone || !self.config.decodes(bar) {
            return false;
        }
        if width != Width::Dword || !offset.is_multiple_of(4) {
            cx.violate(Rule::AccessWidth, format_args!("{} bytes at {offset:#x}", width.bytes()));
            return false;
        }
        if offset >= WINDOW_END {
            cx.violate(Rule::NoSuchRegister, format_args!("offset {offset:#x}"));
        }
        offset < WINDOW_END
    }

    pub(super) fn read_at(&mut self, now: Time, offset: usize) -> u32 {
        let stored = |offset| self.registers.get(offset);
        let value = match (offset, self.registers.sram_address(offset)) {
            (_, Some(address)) => self.sram.load(address),
            (..CONFIG_MIRROR_END, _) => self.config.read(offset, Width::Dword),
            (HOST_CONTROL, _) => {
                (self.board.revision as u32) << 28 | stored(offset) | u32::from(self.interrupt)
            }
            (LOCAL_CONTROL, _) => stored(offset) | if self.eeprom.line() { EEPROM_IN } else { 0 },
            (TIMER, _) => (now - self.firmware.started).as_micros() as u32,
            (CPU_A_STATE, _) => self.cpu_a_state(),
            (CPU_B_STATE, _) => self.cpu_b_state(),
            _ => stored(offset),
        };
        self.registers.swapped(value)
    }

    pub(super) fn write_at(&mut self, cx: &mut Context<'_>, offset: usize, value: u32) {
        let value = self.registers.swapped(value);
        match (offset, self.registers.sram_address(offset)) {
            (_, Some(address)) if SHARED.contains(&offset) => {
                self.write_shared(cx, SHARED.start + address as usize, value);
            }
            (_, Some(address)) => self.write_window(cx, address, value),
            (..CONFIG_MIRROR_END, _) => self.write_config(cx, offset, Width::Dword, value),
            (HOST_CONTROL, _) if value & HARD_RESET != 0 => {
                if !self.refuses_to_stop() {
                    self.hard_reset(cx.now);
                }
            }
            (HOST_CONTROL, _) => {
                self.registers.set(offset, value & (BYTE_SWAP | WORD_SWAP | MASK_PIN));
                self.interrupt &= value & CLEAR_INTERRUPT == 0;
            }
            (LOCAL_CONTROL, _) => self.write_local_control(cx, value),
            (CPU_A_STATE, _) => self.control_cpu_a(cx, value),
            (CPU_B_STATE, _) => self.control_cpu_b(cx, value),
            (ASSIST_STATE, _) if value & 1 != 0 && !self.has_image() => cx.violate(
                Rule::BadStart,
                format_args!("the DMA assist was enabled before firmware was loaded"),
            ),
            _ => {
                let changed = self.registers.set(offset, value);
                if offset == MISC_CONFIG && changed & SYNCHRONOUS_SRAM != 0 {
                    self.disturb_sram();
                }
            }
        }
    }

    fn has_image(&self) -> bool {
        self.runs_firmware() || self.sram.first_stale().is_none()
    }

    fn write_local_control(&mut self, cx: &mut Context<'_>, value: u32) {
        let changed = self.registers.set(LOCAL_CONTROL, value & !EEPROM_IN);
        if changed & BANK_SIZE != 0 {
            self.disturb_sram();
        }
        if changed & EEPROM_CLOCK != 0 && self.runs_firmware() {
            cx.violate(Rule::CommandWhileBusy, format_args!("EEPROM used while firmware runs"));
        }
        let released = value & EEPROM_DRIVE == 0 || value & EEPROM_OUT != 0;
        self.eeprom.silent = self.faults.eeprom_silent;
        self.eeprom.drive(cx, value & EEPROM_CLOCK != 0, released, self.board.timing.eeprom_edge);
    }

    /// A change of the SRAM's settings corrupts the mode word and its neighbours.
    fn disturb_sram(&mut self) {
        for offset in [sram::MODE - 4, sram::MODE, sram::MODE + 4] {
            self.sram[offset] = self.noise.u32(..);
        }
    }

    fn write_window(&mut self, cx: &mut Context<'_>, address: u32, value: u32) {
        if address >= FIRMWARE_AREA.start && !matches!(self.cpu_a, Cpu::Halted(_)) {
            cx.violate(Rule::BadStart, format_args!("SRAM {address:#x} written while CPU A runs"));
        }
        self.sram.store(address, value);
    }

    fn write_shared(&mut self, cx: &mut Context<'_>, offset: usize, value: u32) {
        self.sram[offset] = value;
        if offset >= sram::STATION && self.mistakes_slot() {
            self.sram[offset | 4] = value;
        }
        // Firmware learns of a mailbox by the write, and so misses those before its start.
        let listening = matches!(self.cpu_a, Cpu::Starting(_) | Cpu::Firmware);
        match offset {
            sram::IN_HANDLER => self.interrupt = false,
            _ if !listening => {}
            sram::COMMAND_PRODUCER => self.publish_commands(cx, value),
            sram::SEND_PRODUCER => self.publish_sends(cx, value),
            sram::STANDARD_PRODUCER => self.publish_buffers(cx, Ring::Standard, value),
            sram::JUMBO_PRODUCER => self.publish_buffers(cx, Ring::Jumbo, value),
            sram::MINI_PRODUCER => self.publish_buffers(cx, Ring::Mini, value),
            sram::RECEIVE_TICKS => self.firmware.returned.tick = None,
            sram::SEND_TICKS => self.firmware.sent.tick = None,
            sram::STATISTICS_TICKS => self.firmware.statistics_due = None,
            _ => {}
        }
    }

    fn mistakes_slot(&self) -> bool {
        self.board.errata.contains(Errata::MISTAKES_SLOT)
            && !self.registers.has(PCI_STATE, BUS_IS_NARROW)
    }

    /// The register setting, if any, that no firmware could run with.
    pub(super) fn unfit_setting(&self) -> Option<&'static str> {
        let registers = &self.registers;
        let faults = [
            (!registers.has(HOST_CONTROL, WORD_SWAP), "word swap is off in host control"),
            (registers.get(LOCAL_CONTROL) & BANK_SIZE != BANKS_OF_512_KIB, "banks are not 512 KiB"),
            (!registers.has(MISC_CONFIG, SYNCHRONOUS_SRAM), "SRAM is not set to synchronous"),
            (registers.get(PCI_STATE) >> 24 != BUS_COMMANDS, "PCI state lacks the bus commands"),
            (self.mistakes_slot(), "the card drives 64 bits in a 32-bit slot"),
        ];
        faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
    }

    /// How PCI state and configuration space tell it to use the bus.
    pub(super) fn master(&self) -> Master {
        let state = self.registers.get(PCI_STATE);
        let limit = |field: u32| (field as usize & 7).checked_sub(1).map(|at| BURST_LIMITS[at]);
        let invalidates = self.config.read(0x04, Width::Word) & CONFIG_INVALIDATE != 0;
        Master {
            read_limit: limit(state >> 2),
            write_limit: limit(state >> 5),
            read_multiple: state & READ_MULTIPLE != 0,
            invalidate_line: invalidates.then(|| 4 * self.config.read(0x0c, Width::Byte) as usize),
            narrow: state & BUS_IS_NARROW != 0,
        }
    }
}
