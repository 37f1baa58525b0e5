//! The interrupt line, its moderation and the timer.

use std::time::Duration;

use super::map::{Register, cplus, event};
use super::revision::Era;
use super::{Errata, Realtek};
use crate::time::{earliest, expire};
use crate::{Speed, Time};

const MODERATED: [u32; 2] = [event::RECEIVED, event::SENT];

#[derive(Default)]
pub(super) struct Interrupts {
    /// For each of [`MODERATED`].
    held: [Held; 2],
    timer_zero: Time,
    timer_fires: Option<Time>,
    pub(super) line_dead: bool,
}

#[derive(Default)]
struct Held {
    frames: u32,
    until: Option<Time>,
}

impl Interrupts {
    /// The timer runs on.
    pub(super) fn reset(&mut self) {
        *self =
            Self { timer_zero: self.timer_zero, timer_fires: self.timer_fires, ..Self::default() };
    }

    pub(super) fn next_event(&self) -> Option<Time> {
        earliest([self.held[0].until, self.held[1].until, self.timer_fires])
    }
}

impl Realtek {
    pub(super) fn interrupt_pending(&self) -> bool {
        self.registers.any(Register::Status, self.registers[Register::Mask])
            && !self.interrupts.line_dead
    }

    pub(super) fn raise(&mut self, events: u32) {
        self.registers[Register::Status] |= events;
    }

    pub(super) fn announce_frame(&mut self, now: Time) {
        self.raise_moderated(now, event::RECEIVED);
        if self.errata.contains(Errata::SPURIOUS_STATUS) && self.noise.u8(..16) == 0 {
            self.raise(event::SPURIOUS);
        }
    }

    /// Raises ROK or TOK when IntrMitigate allows.
    pub(super) fn raise_moderated(&mut self, now: Time, event: u32) {
        let which = usize::from(event == event::SENT);
        let setting = self.registers[Register::Mitigation] >> (8 * which);
        let (units, frames) = (setting >> 4 & 0xf, 4 * (setting & 0xf));
        if units == 0 || self.traits.era <= Era::CPlus {
            return self.raise(event);
        }
        let uncounted = self.traits.era >= Era::EVl
            && self.registers.any(Register::CPlusCommand, cplus::NO_FRAME_COUNTERS);
        let wait = self.moderation_unit() * units;
        let held = &mut self.interrupts.held[which];
        held.frames += 1;
        held.until.get_or_insert(now + wait);
        if !uncounted && held.frames == frames {
            *held = Held::default();
            self.raise(event);
        }
    }

    fn moderation_unit(&self) -> Duration {
        let nanos = match self.phy.link().map_or(Speed::Mbps1000, |link| link.speed) {
            Speed::Mbps10 => 40_960,
            Speed::Mbps100 => 2_560,
            Speed::Mbps1000 if self.traits.era == Era::Pci => 320,
            Speed::Mbps1000 => 5_000,
        };
        Duration::from_nanos(
            nanos * [1, 8, 16, 32][self.registers[Register::CPlusCommand] as usize & 3],
        )
    }

    /// One clock of a 33 MHz bus, or of PCI Express's 125 MHz.
    fn tick_nanos(&self) -> u64 {
        if self.traits.era >= Era::B { 8 } else { 30 }
    }

    pub(super) fn timer_count(&self, now: Time) -> u32 {
        ((now.as_nanos() - self.interrupts.timer_zero.as_nanos()) / self.tick_nanos()) as u32
    }

    pub(super) fn write_timer(&mut self, now: Time, register: Register, value: u32) {
        match register {
            Register::TimerCount => self.interrupts.timer_zero = now,
            _ => self.registers[register] = value,
        }
        let limit = self.registers[Register::TimerLimit];
        let ticks = u64::from(limit.wrapping_sub(self.timer_count(now)));
        self.interrupts.timer_fires =
            (limit != 0).then(|| now + Duration::from_nanos(ticks * self.tick_nanos()));
    }

    pub(super) fn run_timers(&mut self, now: Time) {
        if expire(&mut self.interrupts.timer_fires, now) {
            self.raise(event::TIMER);
        }
        for (which, event) in MODERATED.into_iter().enumerate() {
            if expire(&mut self.interrupts.held[which].until, now) {
                self.interrupts.held[which].frames = 0;
                self.raise(event);
            }
        }
    }
}
