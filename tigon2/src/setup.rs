//! From a card in any state to one whose firmware is loaded.

use core::fmt;

use barewire_common::Error;
use barewire_common::internal::{Fault, Wait};
use barewire_common::platform::{DelayNs, Platform, Registers};

use crate::bus::Bus;
use crate::firmware::SRAM_END;
use crate::registers::{
    COMMAND_PRODUCER, COMMUNICATIONS, CPU_A_PC, CPU_A_STATE, CPU_B_STATE, CPU_HALT,
    CPU_HALT_EXECUTED, CPU_SELF_TEST_FAILED, CPU_SINGLE_STEP, HOST_CLEAR_INTERRUPT, HOST_MASK_PIN,
    HOST_RESET, HOST_REVISION_SHIFT, HOST_WORD_SWAP, IN_HANDLER, JUMBO_PRODUCER, LOCAL_BANK_SIZE,
    LOCAL_BANKS_OF_512K, LOCAL_CONTROL, MINI_PRODUCER, MISC_CONFIG, MISC_SYNCHRONOUS_SRAM,
    PCI_32_BIT, PCI_66_MHZ, PCI_BUS_COMMANDS, PCI_COMMAND, PCI_COMMAND_MWI, PCI_MINIMUM_DMA_SHIFT,
    PCI_READ_BURST_SHIFT, PCI_READ_MULTIPLE, PCI_STATE, PCI_TIMING, PCI_WRITE_BURST_SHIFT,
    SEND_PRODUCER, STANDARD_PRODUCER, STATION_ADDRESS,
};
use crate::{Firmware, Tuning};

const RESET_US: u32 = 5;
const BOOT_ROM: Wait = Wait::new("the boot ROM to finish", 100, 500_000);

/// Below this lie the mailboxes and the communications area.
const FIRST_CLEARED: u32 = 0x2000;

/// The PCI slot, as the card senses it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Slot {
    /// It is 64 bits wide, not 32.
    pub wide: bool,
    /// It runs at 66 MHz, not 33.
    pub fast: bool,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bits, mhz) = (if self.wide { 64 } else { 32 }, if self.fast { 66 } else { 33 });
        write!(f, "{bits}-bit, {mhz} MHz")
    }
}

/// Brings a chip in any state to a halt, with its interrupt pin masked.
///
/// Only a hard reset will do: a card that a crash left running may otherwise never start again.
pub(crate) fn reset<P: Platform>(bus: &mut Bus<P>) -> Result<(), Fault> {
    bus.status()?;
    bus.write_host_control(HOST_RESET);
    bus.status()?;
    bus.delay.delay_us(RESET_US);
    bus.write_host_control(HOST_WORD_SWAP | HOST_CLEAR_INTERRUPT | HOST_MASK_PIN);
    match bus.status()? >> HOST_REVISION_SHIFT {
        6 => {}
        4 => return Err(&Error::RefusedChip("a Tigon 1, which has another host interface")),
        5 => return Err(&Error::RefusedChip("a Tigon of revision 5, which no firmware accepts")),
        _ => return Err(&Error::RefusedChip("not a Tigon 2: its revision is not 6")),
    }

    // Halting and loading would race with the ROM.
    let ended = |state| state & (CPU_HALT_EXECUTED | CPU_SELF_TEST_FAILED) != 0;
    let state = bus.wait_for(&BOOT_ROM, CPU_A_STATE, ended);
    bus.modify(CPU_A_STATE, 0, CPU_HALT);
    bus.modify(CPU_B_STATE, 0, CPU_HALT);
    bus.write(IN_HANDLER, 1);
    bus.status()?;
    match state? & CPU_SELF_TEST_FAILED {
        0 => Ok(()),
        _ => Err(&Error::RefusedChip("a Tigon 2 that fails its self-test")),
    }
}

/// This corrupts the communications area. The bank size suits every board.
pub(crate) fn configure_sram<P: Platform>(bus: &Bus<P>) {
    bus.modify(LOCAL_CONTROL, LOCAL_BANK_SIZE, LOCAL_BANKS_OF_512K);
    bus.modify(MISC_CONFIG, 0, MISC_SYNCHRONOUS_SRAM);
}

/// Loads the firmware into a halted chip, and leaves the communications area zeroed.
pub(crate) fn load<P: Platform>(bus: &Bus<P>, firmware: &Firmware<'_>, tuning: &Tuning) -> Slot {
    configure_sram(bus);
    let slot = write_pci_state(bus, tuning);

    // No further: on the smallest boards, addresses wrap there.
    bus.write_sram(FIRST_CLEARED, (FIRST_CLEARED..SRAM_END).step_by(4).map(|_| 0));
    for section in firmware.sections() {
        bus.write_sram(section.address, section.words());
    }

    for offset in COMMUNICATIONS.step_by(4) {
        bus.registers.write32(offset, 0);
    }
    for mailbox in
        [COMMAND_PRODUCER, SEND_PRODUCER, STANDARD_PRODUCER, JUMBO_PRODUCER, MINI_PRODUCER]
    {
        bus.write(mailbox, 0);
    }
    slot
}

/// Starts CPU A, whose firmware starts CPU B. The DMA assist is left to the firmware too: enabled
/// early, it has crashed hosts.
pub(crate) fn run<P: Platform>(bus: &Bus<P>, firmware: &Firmware<'_>) {
    bus.write(CPU_A_PC, firmware.start());
    bus.modify(CPU_A_STATE, CPU_HALT | CPU_SINGLE_STEP, 0);
}

fn write_pci_state<P: Platform>(bus: &Bus<P>, tuning: &Tuning) -> Slot {
    let mut sensed = bus.read(PCI_STATE) & (PCI_66_MHZ | PCI_32_BIT);
    // A card in a 32-bit slot may believe that it is in a 64-bit one. A write then reaches both
    // halves of a 64-bit word.
    if sensed & PCI_32_BIT == 0 {
        const PATTERN: u32 = 0x5555_aaaa;
        bus.write_pair(STATION_ADDRESS, [0, 0]);
        bus.write(STATION_ADDRESS[0], PATTERN);
        if bus.read(STATION_ADDRESS[1]) == PATTERN {
            sensed |= PCI_32_BIT;
        }
    }
    let bursts = (tuning.read_burst as u32) << PCI_READ_BURST_SHIFT
        | (tuning.write_burst as u32) << PCI_WRITE_BURST_SHIFT
        | u32::from(tuning.minimum_dma) << PCI_MINIMUM_DMA_SHIFT;
    bus.write(PCI_STATE, PCI_BUS_COMMANDS | PCI_READ_MULTIPLE | sensed | bursts);
    Slot { wide: sensed & PCI_32_BIT == 0, fast: sensed & PCI_66_MHZ != 0 }
}

/// Goes through the mirror in the BAR, so that it works without configuration space. Upper halves
/// are written as zeros: they are read-only, or cleared by writing ones.
pub(crate) fn write_bus_settings<P: Platform>(bus: &Bus<P>, tuning: &Tuning) -> Result<(), Fault> {
    let [line, latency, ..] = bus.read(PCI_TIMING).to_le_bytes();
    let line = tuning.cache_line.map_or(line, |bytes| (bytes / 4) as u8);
    let latency = tuning.latency_timer.unwrap_or(latency.max(Tuning::USUAL_LATENCY_CLOCKS));
    if tuning.write_and_invalidate && !matches!(line, 1 | 4 | 8 | 16 | 32 | 64) {
        return Err(&Error::Unsupported(
            "Memory Write and Invalidate without a cache line size of 4, or 16 to 256, bytes",
        ));
    }
    bus.write(PCI_TIMING, u32::from_le_bytes([line, latency, 0, 0]));
    let invalidate = if tuning.write_and_invalidate { PCI_COMMAND_MWI } else { 0 };
    bus.modify(PCI_COMMAND, 0xffff_0000 | PCI_COMMAND_MWI, invalidate);
    Ok(())
}
