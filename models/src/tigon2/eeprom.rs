//! An AT24C32 on two I²C pins.

use std::time::Duration;

use crate::ethernet::Address;
use crate::{Context, Rule, Time};

const SIZE: usize = 4096;
const STATION_AT: usize = 0x8e;
const SELECT_WRITE: u8 = 0xa0;
const SELECT_READ: u8 = 0xa1;

/// What the byte on the bus means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Idle,
    Select,
    AddressHigh,
    AddressLow,
    Write,
    Read,
}

pub(super) struct Eeprom {
    pub(super) silent: bool,
    bytes: Vec<u8>,
    pointer: usize,
    phase: Phase,
    /// The phase after this byte's acknowledge.
    next: Phase,
    /// Clock pulses of this byte so far. The ninth is the acknowledge.
    pulses: u8,
    shift: u8,
    clock: bool,
    last_edge: Time,
    host_releases: bool,
    pulls_low: bool,
}

impl Eeprom {
    pub(super) fn new(address: Address) -> Self {
        let mut bytes = vec![0xff; SIZE];
        bytes[STATION_AT - 2..STATION_AT].fill(0);
        bytes[STATION_AT..][..6].copy_from_slice(&address);
        Self {
            silent: false,
            bytes,
            pointer: 0,
            phase: Phase::Idle,
            next: Phase::Idle,
            pulses: 0,
            shift: 0,
            clock: false,
            last_edge: Time::ZERO,
            host_releases: true,
            pulls_low: false,
        }
    }

    /// The data line, which either side can pull low.
    pub(super) fn line(&self) -> bool {
        self.host_releases && !self.pulls_low
    }

    /// If both pins change at once, the data changes while the clock is low.
    pub(super) fn drive(&mut self, cx: &mut Context<'_>, clock: bool, data: bool, edge: Duration) {
        let (was_clock, was_line) = (std::mem::replace(&mut self.clock, clock), self.line());
        self.host_releases = data;
        if clock != was_clock {
            let held = cx.now - std::mem::replace(&mut self.last_edge, cx.now);
            if held < edge && self.phase != Phase::Idle {
                cx.violate(Rule::CommandWhileBusy, format_args!("EEPROM clock held for {held:?}"));
            }
        }
        match (was_clock, clock) {
            (true, true) if self.line() != was_line => {
                self.phase = if was_line && !self.silent { Phase::Select } else { Phase::Idle };
                self.pulses = 0;
            }
            _ if self.phase == Phase::Idle => {}
            (false, true) => self.rise(),
            (true, false) => self.fall(),
            _ => {}
        }
    }

    fn rise(&mut self) {
        self.pulses += 1;
        match (self.phase, self.pulses) {
            (Phase::Read, 9) => self.next = if self.line() { Phase::Idle } else { Phase::Read },
            (Phase::Read, _) | (_, 9) => {}
            _ => self.shift = self.shift << 1 | u8::from(self.line()),
        }
    }

    fn fall(&mut self) {
        if self.pulses == 9 {
            (self.phase, self.pulses) = (self.next, 0);
            if self.phase == Phase::Read {
                self.shift = *self.advance();
            }
        }
        self.pulls_low = match (self.phase, self.pulses) {
            (Phase::Read, bit) => bit < 8 && self.shift << bit & 0x80 == 0,
            (_, 8) => {
                self.next = self.take_byte();
                self.next != Phase::Idle
            }
            _ => false,
        };
    }

    fn take_byte(&mut self) -> Phase {
        match (self.phase, self.shift) {
            (Phase::Select, SELECT_WRITE) => Phase::AddressHigh,
            (Phase::Select, SELECT_READ) => Phase::Read,
            (Phase::AddressHigh, high) => {
                self.pointer = (usize::from(high) << 8) % SIZE;
                Phase::AddressLow
            }
            (Phase::AddressLow, low) => {
                self.pointer |= usize::from(low);
                Phase::Write
            }
            (Phase::Write, byte) => {
                *self.advance() = byte;
                Phase::Write
            }
            _ => Phase::Idle,
        }
    }

    fn advance(&mut self) -> &mut u8 {
        let at = self.pointer;
        self.pointer = (at + 1) % SIZE;
        &mut self.bytes[at]
    }
}
