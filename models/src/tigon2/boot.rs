//! Reset, the boot ROM, and the checks that stand in for executing an image.

use super::access::Registers;
use super::events::Event;
use super::sram::{self, FIRMWARE_AREA};
use super::{Errata, Firmware, Revision, Tigon2};
use crate::time::expire;
use crate::{Context, Rule, Time};

const RESET: u32 = 0x01;
const SINGLE_STEP: u32 = 0x02;
const SELF_TEST_FAILED: u32 = 0x10;
const HALT: u32 = 0x1_0000;
const HALT_INSTRUCTION: u32 = 0x4_0000;
/// Alteon's images begin with a word of zero, but not with this many bytes of it.
const ENTRY_BYTES: u32 = 64;

/// What CPU A is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cpu {
    BootRom(Time),
    /// With the state bits that say why.
    Halted(u32),
    Starting(Time),
    Firmware,
    /// Running, to no purpose.
    Lost,
}

impl Tigon2 {
    pub(super) fn hard_reset(&mut self, now: Time) {
        self.registers = Registers::after_reset(&self.board);
        self.cpu_a = Cpu::BootRom(now + self.board.timing.boot_rom);
        (self.cpu_b_runs, self.wedged, self.interrupt) = (false, false, false);
        self.firmware = Firmware::default();
        self.faults.transmitter_hung = false;
        self.sram.wear();
    }

    pub(super) fn refuses_to_stop(&self) -> bool {
        self.faults.will_not_stop && self.runs_firmware()
    }

    /// What a DMA error does. CPU B has nothing more to feed.
    pub(super) fn crash(&mut self) {
        (self.cpu_a, self.wedged) = (Cpu::Halted(HALT_INSTRUCTION), true);
        self.firmware.dma = Default::default();
    }

    pub(super) fn cpu_a_state(&self) -> u32 {
        let stopped = if let Cpu::Halted(why) = self.cpu_a { why } else { 0 };
        stopped | if self.faults.self_test_failed { SELF_TEST_FAILED } else { 0 }
    }

    pub(super) fn cpu_b_state(&self) -> u32 {
        let noisy = self.board.errata.contains(Errata::CPU_B_SELF_TEST_BIT);
        u32::from(!self.cpu_b_runs) * HALT + u32::from(noisy) * SELF_TEST_FAILED
    }

    pub(super) fn control_cpu_a(&mut self, cx: &mut Context<'_>, value: u32) {
        match self.cpu_a {
            _ if self.refuses_to_stop() => {}
            Cpu::Halted(why) if value & HALT != 0 => self.cpu_a = Cpu::Halted(why | HALT),
            running if value & HALT != 0 => {
                self.wedged |= matches!(running, Cpu::BootRom(_))
                    && self.board.errata.contains(Errata::BOOT_ROM_RACE);
                self.cpu_a = Cpu::Halted(HALT);
            }
            _ if value & RESET != 0 => {
                self.cpu_a = Cpu::BootRom(cx.now + self.board.timing.boot_rom);
            }
            Cpu::Halted(_) if value & SINGLE_STEP == 0 => self.release_cpu_a(cx),
            _ => {}
        }
    }

    pub(super) fn control_cpu_b(&mut self, cx: &mut Context<'_>, value: u32) {
        if value & HALT != 0 {
            self.cpu_b_runs &= self.refuses_to_stop();
        } else if !self.cpu_b_runs && value & RESET == 0 {
            cx.violate(Rule::BadStart, format_args!("CPU B was released; firmware does that"));
        }
    }

    fn release_cpu_a(&mut self, cx: &mut Context<'_>) {
        self.cpu_a = Cpu::Lost;
        if let Some(fault) = self.load_fault() {
            return cx.violate(Rule::BadStart, format_args!("CPU A was released, but {fault}"));
        }
        self.sram.wear();
        self.entry_point = Some(self.registers.program_counter());
        self.firmware = Firmware::default();
        if !self.wedged {
            self.cpu_a = Cpu::Starting(cx.now + self.board.timing.start);
        }
    }

    fn load_fault(&self) -> Option<String> {
        let entry = self.registers.program_counter();
        Some(if self.board.revision != Revision::Tigon2 {
            format!("the chip is revision {}", self.board.revision as u32)
        } else if self.cpu_b_runs {
            "CPU B still runs the last firmware".into()
        } else if let Some(setting) = self.unfit_setting() {
            setting.into()
        } else if let Some(address) = self.sram.first_stale() {
            format!("SRAM {address:#x} was neither cleared nor loaded for this start")
        } else if !FIRMWARE_AREA.contains(&entry) || !entry.is_multiple_of(4) {
            format!("its program counter is {entry:#x}")
        } else if self.sram(entry..entry + ENTRY_BYTES).iter().all(|&word| word == 0) {
            format!("nothing was loaded at {entry:#x}")
        } else {
            return None;
        })
    }

    pub(super) fn boot_deadline(&self) -> Option<Time> {
        match self.cpu_a {
            Cpu::BootRom(ends) if !self.faults.boot_rom_stuck => Some(ends),
            Cpu::Starting(ends) if !self.faults.firmware_never_starts => {
                self.config.masters_bus().then_some(ends)
            }
            _ => None,
        }
    }

    pub(super) fn run_boot(&mut self, cx: &mut Context<'_>) {
        if expire(&mut self.boot_deadline(), cx.now) {
            match self.cpu_a {
                Cpu::BootRom(_) => self.cpu_a = Cpu::Halted(HALT_INSTRUCTION),
                _ => self.start_firmware(cx),
            }
        }
        if self.runs_firmware() && std::mem::take(&mut self.faults.halt_cpu) {
            self.crash();
        }
    }

    fn start_firmware(&mut self, cx: &mut Context<'_>) {
        let Some(info) = self.read_info(cx) else { return self.crash() };
        (self.cpu_a, self.cpu_b_runs) = (Cpu::Firmware, true);
        (self.firmware.info, self.firmware.started) = (info, cx.now);
        self.firmware.filter.station = self.sram.address_at(sram::STATION);
        self.start_statistics();
        self.raise_event(Event::Running);
        match self.configuration_fault() {
            None => self.firmware.info.valid = true,
            Some(fault) => {
                cx.violate(Rule::BadStart, format_args!("bad configuration: {fault}"));
                self.raise_event(Event::BadConfiguration);
            }
        }
        self.start_link(cx.now);
    }
}
