//! A chip that firmware has left running, in memory that no driver knows of.

use super::Sonic;
use super::map::*;
use crate::Time;

const BASE: u32 = 0x00e0_0000;
const FRAMES: u16 = 8;
const DESCRIPTORS: u16 = 0x100;
const BUFFERS: u16 = 0x400;
const BUFFER_BYTES: u16 = 0x600;

/// The firmware's rings and buffers.
pub(super) struct FirmwareMemory(Vec<u8>);

impl FirmwareMemory {
    pub(super) fn at(&mut self, address: u32, length: usize) -> Option<&mut [u8]> {
        let start = address.checked_sub(BASE)? as usize;
        self.0.get_mut(start..)?.get_mut(..length)
    }
}

impl Sonic {
    pub(super) fn start_as_firmware(&mut self) {
        self.registers[DCR] = if self.wiring.narrow { 0 } else { dcr::DW } | 3 << dcr::TFT_SHIFT;
        let (slot, page) = (self.slot() as u16, halves(BASE)[1]);
        let descriptor = |n: u16| DESCRIPTORS + n % FRAMES * 7 * slot;
        let mut memory = vec![0; usize::from(BUFFERS + FRAMES * BUFFER_BYTES)];
        for n in 0..FRAMES {
            let resource = [BUFFERS + n * BUFFER_BYTES, page, BUFFER_BYTES / 2, 0];
            let link = descriptor(n + 1) | u16::from(n + 1 == FRAMES);
            for (at, fields) in
                [(n * 4 * slot, &resource[..]), (descriptor(n), &[0, 0, 0, 0, 0, link, 1])]
            {
                let bytes = self.encode(fields);
                memory[usize::from(at)..][..bytes.len()].copy_from_slice(&bytes);
            }
        }
        self.firmware = Some(FirmwareMemory(memory));
        for (index, value) in [
            (CR, cr::RXEN | cr::ST),
            (RCR, rcr::PRO | rcr::AMC | rcr::BRD),
            (IMR, 0x7fff),
            (ISR, isr::LCD | isr::TXDN),
            (CE, 0xffff),
            (URRA, page),
            (RSA, 0),
            (REA, (FRAMES + 1) * 4 * slot),
            (RRP, 4 * slot),
            (RWP, FRAMES * 4 * slot),
            (URDA, page),
            (CRDA, descriptor(0)),
        ] {
            self.registers[index] = value;
        }
        self.registers.set_pair(CRBA, join(BUFFERS, page));
        self.registers.set_pair(RBWC, u32::from(BUFFER_BYTES / 2));
        self.resources.has_buffer = true;
        self.timer_ticked = Some(Time::ZERO);
    }
}
