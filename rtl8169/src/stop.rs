//! Bringing DMA to an end, which each era of the chip does its own way.
//!
//! A wait that runs out is not an error here: the reset that follows decides.

use barewire_common::internal::Wait;
use barewire_common::platform::{DelayNs, Platform};
use barewire_realtek::internal::Bus;
use barewire_realtek::internal::registers::{CR, CR_RE, CR_TE, TCR};

use crate::indirect::modify_on_chip;
use crate::registers::{
    CR_STOP_REQUEST, MCU, MCU_FIFOS_EMPTY, MCU_LISTS_READY, MCU_OUT_OF_BAND, MISC, MISC_RX_GATE,
    TCR_EMPTY,
};
use crate::revision::Era;

const SETTLE_US: u32 = 100;
const GATE_MS: u32 = 2;
const LAST_FRAME: Wait = Wait::new("the transmitter to empty", 100, 67_000);
const MICROCONTROLLER: Wait = Wait::new("the chip's microcontroller", 100, 4_200);

/// An on-chip register that hands the FIFOs' lists from the microcontroller to the host.
const LIST_CONTROL: u16 = 0xe8de;
const LISTS_OUT_OF_BAND: u16 = 1 << 14;
const LISTS_REBUILD: u16 = 1 << 15;

pub(crate) fn drain<P: Platform>(era: Era, bus: &mut Bus<P>) {
    if era == Era::Gated {
        shut_gate(bus);
        return bus.delay.delay_ms(GATE_MS);
    }
    bus.modify(CR, 0, CR_STOP_REQUEST);
    if era == Era::Extended {
        let _ = bus.wait_for(&LAST_FRAME, TCR, TCR_EMPTY, TCR_EMPTY);
    } else {
        bus.flush();
        bus.delay.delay_us(SETTLE_US);
    }
}

/// From the 8168G on, the chip's microcontroller has the FIFOs until a driver takes them.
pub(crate) fn leave_out_of_band_mode<P: Platform>(bus: &mut Bus<P>) {
    shut_gate(bus);
    bus.modify(CR, CR_RE | CR_TE, 0);
    bus.flush();
    bus.delay.delay_ms(1);
    bus.modify(MCU, MCU_OUT_OF_BAND, 0);
    for (clear, set) in [(LISTS_OUT_OF_BAND, 0), (0, LISTS_REBUILD)] {
        modify_on_chip(bus, LIST_CONTROL, clear, set);
        wait_for_microcontroller(bus, MCU_LISTS_READY);
    }
}

fn shut_gate<P: Platform>(bus: &mut Bus<P>) {
    bus.modify(MISC, 0, MISC_RX_GATE);
    bus.flush();
    bus.delay.delay_ms(GATE_MS);
    let _ = bus.wait_for(&MICROCONTROLLER, TCR, TCR_EMPTY, TCR_EMPTY);
    wait_for_microcontroller(bus, MCU_FIFOS_EMPTY);
}

fn wait_for_microcontroller<P: Platform>(bus: &mut Bus<P>, bits: u8) {
    let _ = bus.wait_for(&MICROCONTROLLER, MCU, bits.into(), bits.into());
}
