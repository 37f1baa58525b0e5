//! The command register, the software reset and the timer.

use std::time::Duration;

use super::map::*;
use super::{Assumptions, Sonic};
use crate::{Context, Rule, Time};

const TICK_NANOS: u64 = 200;

/// The registers that each command needs, since they hold noise at power-on.
const NEEDS: [(u16, &[usize]); 4] = [
    (cr::TXP, &[UTDA, CTDA]),
    (cr::RRRA, &[URRA, RSA, REA, RRP, RWP]),
    (cr::RXEN, &[URRA, RSA, REA, RRP, RWP, URDA, CRDA]),
    (cr::LCAM, &[URRA, CDP, CDC]),
];

impl Sonic {
    pub(super) fn in_reset(&self) -> bool {
        self.registers.any(CR, cr::RST)
    }

    pub(super) fn command(&mut self, cx: &mut Context<'_>, mut bits: u16) {
        if self.faults.will_not_stop {
            bits &= !(cr::RST | cr::RXDIS | cr::HTX);
        }
        if bits & cr::ACTIVE != 0 && (self.in_reset() || bits & cr::RST != 0) {
            cx.violate(Rule::WriteDuringReset, format_args!("command {bits:#06x} is lost"));
        }
        if bits & cr::RST != 0 {
            self.enter_reset();
        } else if self.in_reset() {
            self.leave_reset();
        } else {
            self.check_set_up(cx, bits);
            self.start(cx, bits);
        }
        let runs = self.registers[CR] & (cr::ST | cr::RST) == cr::ST;
        self.timer_ticked = runs.then(|| self.timer_ticked.unwrap_or(cx.now));
    }

    fn check_set_up(&mut self, cx: &mut Context<'_>, bits: u16) {
        let unwritten = |indices: &[usize]| {
            indices.iter().copied().find(|index| self.written >> index & 1 == 0)
        };
        for (command, pointers) in NEEDS.into_iter().filter(|need| bits & need.0 != 0) {
            for (rule, indices) in [(Rule::BadStart, &[DCR, DCR2][..]), (Rule::NoRing, pointers)] {
                if let Some(index) = unwritten(indices) {
                    let detail = format_args!(
                        "command {command:#06x} before any write to register {index:#04x}"
                    );
                    cx.violate(rule, detail);
                }
            }
        }
    }

    fn start(&mut self, cx: &mut Context<'_>, bits: u16) {
        let given = |command| bits & command != 0;
        let fresh = bits & !self.registers[CR];
        if given(cr::TXP) && !self.assumes(Assumptions::HTX_STAYS_SET) {
            self.registers[CR] &= !cr::HTX;
        }
        self.registers[CR] |= bits;
        if given(cr::STP) {
            self.registers[CR] &= !cr::ST;
        } else if given(cr::ST) {
            self.registers[CR] &= !cr::STP;
        }
        if given(cr::RXDIS) && self.registers.any(CR, cr::RXEN) {
            self.receiver.stops_at.get_or_insert(cx.now + self.timing.stop_receiver);
        } else if given(cr::RXEN) {
            self.registers[CR] &= !cr::RXDIS;
            self.receiver.stops_at = None;
        }
        if fresh & (cr::TXP | cr::LCAM) != 0 && !self.registers[CR] & (cr::TXP | cr::LCAM) == 0 {
            let detail = format_args!("LCAM and TXP together lock the chip up");
            self.lock_up::<()>(cx, Rule::CommandsOverlap, detail);
        }
        if fresh & cr::TXP != 0 {
            self.start_transmitter(cx.now);
        }
        if fresh & cr::RRRA != 0 {
            self.start_resource_read(cx);
        }
        if fresh & cr::LCAM != 0 {
            self.start_cam_load(cx);
        }
    }

    fn enter_reset(&mut self) {
        self.activity.resets += u64::from(!self.in_reset());
        self.stop_dma();
        let kept = if self.assumes(Assumptions::RESET_KEEPS_RXEN) { cr::RXEN } else { 0 };
        self.registers.change(CR, cr::HTX | cr::ACTIVE & !kept, cr::RST | cr::RXDIS);
    }

    fn leave_reset(&mut self) {
        if self.faults.reset_stuck {
            return;
        }
        self.registers[CR] &= !cr::RST;
        if self.assumes(Assumptions::RESET_STARTS_TIMER) {
            self.registers.change(CR, cr::STP, cr::ST);
        }
    }

    pub(super) fn stop_dma(&mut self) {
        self.transmitter = Default::default();
        self.receiver.step = None;
        self.resources.stop();
        (self.cam_load_ends, self.timer_ticked, self.firmware) = (None, None, None);
        (self.locked_up, self.faults.transmitter_hung) = (false, false);
    }

    /// Brings WT0 and WT1 up to date.
    pub(super) fn run_timer(&mut self, now: Time) {
        let Some(ticked) = self.timer_ticked else { return };
        let ticks = (now - ticked).as_nanos() as u64 / TICK_NANOS;
        let count = self.registers.pair(WT0);
        if ticks > count.into() {
            self.raise(isr::TC);
        }
        self.registers.set_pair(WT0, count.wrapping_sub(ticks as u32));
        self.timer_ticked = Some(ticked + Duration::from_nanos(ticks * TICK_NANOS));
    }

    pub(super) fn timer_deadline(&self) -> Option<Time> {
        let ticks = u64::from(self.registers.pair(WT0)) + 1;
        let ticked = self.timer_ticked.filter(|_| !self.registers.any(ISR, isr::TC))?;
        Some(ticked + Duration::from_nanos(ticks * TICK_NANOS))
    }
}
