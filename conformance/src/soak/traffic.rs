//! What a user and a peer do, one step at a time.

use std::time::Duration;

use barewire_common::MacAddress;
use barewire_models::Time;

use super::episode::{CONTROL, DATA_PATH, Episode, Lab};
use crate::Path;
use crate::dice::{pick, scattered};

const LONGEST_BURST: usize = 48;
/// The peer queues no more frames than about this many.
const BACKLOG: usize = 64;
const GROUP: MacAddress = MacAddress([0x01, 0, 0x5e, 0, 0, 0x42]);

impl Lab {
    /// Takes a raw frame, and scribbles over its buffer as a user may. Returns whether one came.
    pub(super) fn take(&mut self, path: &mut dyn Path) -> bool {
        let (calls, bench, before) = (self.calls.clone(), self.bench.clone(), self.inbound.lent);
        self.watch.begin("a raw receive", DATA_PATH);
        calls.take(&bench, path, &mut |frame, vlan, checksums| {
            self.receive(frame, Some((vlan, checksums)));
            frame.fill(0xdd);
        });
        self.inbound.lent != before
    }

    fn stack_take(&mut self, path: &mut dyn Path) -> bool {
        let before = self.inbound.lent;
        self.watch.begin("smoltcp's receive", CONTROL);
        path.stack_take_with(self.bench.instant(), &mut |frame, spend| {
            if self.rng.u8(..4) == 0 {
                self.spend(spend, false);
            }
            self.receive(frame, None);
        });
        self.inbound.lent != before
    }

    fn stack_send(&mut self, path: &mut dyn Path) -> bool {
        let before = self.outbound.accepted;
        self.watch.begin("smoltcp's transmit", CONTROL);
        path.stack_send_with(self.bench.instant(), &mut |spend| self.spend(spend, true));
        self.outbound.accepted != before
    }

    /// Moves frames one way, raw or as a stack, until none is there or the burst is over.
    fn burst(&mut self, path: &mut dyn Path, sends: bool) {
        let one = match (sends, self.rng.u8(..3) == 0) {
            (true, true) => Self::stack_send,
            (true, false) => Self::send_any,
            (false, true) => Self::stack_take,
            (false, false) => Self::take,
        };
        let most = scattered(&mut self.rng, if sends { LONGEST_BURST } else { 8 * LONGEST_BURST });
        for _ in 0..most {
            if !one(self, path) {
                break;
            }
        }
        self.watch.begin("the end of a batch", DATA_PATH);
    }
}

impl Episode {
    pub(super) fn service(&mut self) {
        let now = self.lab.bench.instant();
        let due = self.step(|it| it.control("service", |nic| nic.service(now)));
        let due = due.map(|due| Time::from_nanos(due.micros().saturating_mul(1000)));
        self.lab.service_due = due.unwrap_or(self.lab.bench.now() + Duration::from_millis(100));
    }

    /// Lets time pass as a user who wakes at each deadline would.
    pub(super) fn idle(&mut self, span: Duration) {
        let end = self.lab.bench.now() + span;
        while self.lab.bench.now() < end {
            self.service();
            let soonest = self.lab.bench.now() + Duration::from_micros(1);
            self.step(|it| it.lab.bench.advance_to(it.lab.service_due.max(soonest).min(end)));
        }
    }

    /// One step of traffic. While a fault lasts, the calls that read registers are `frequent`.
    pub(super) fn move_traffic(&mut self, frequent: bool) {
        let choice = self.lab.rng.u8(..if frequent { 38 } else { 33 });
        self.step(|it| match choice {
            0..8 => it.offer_burst(),
            8..19 => it.burst(false),
            19..26 => it.burst(true),
            26..30 => {
                let frames = scattered(&mut it.lab.rng, LONGEST_BURST);
                it.lab.let_frames_pass(frames);
            }
            30 | 31 => it.sleep(),
            _ => it.make_rare_call(),
        });
        if self.lab.rng.u8(..64) == 0 {
            let span = Duration::from_millis(scattered(&mut self.lab.rng, 300) as u64);
            self.idle(span);
        } else if self.lab.bench.now() >= self.lab.service_due || choice.is_multiple_of(4) {
            self.service();
        }
    }

    fn offer_burst(&mut self) {
        let lab = &mut self.lab;
        // Mostly within the ring, since a flood is a fault of its own.
        let frames = scattered(&mut lab.rng, LONGEST_BURST.min(4 * lab.limits.rx_frames));
        (0..frames).for_each(|_| lab.offer_any());
        let waiting = lab.bench.frames_waiting();
        let passing = if waiting > BACKLOG { waiting } else { lab.rng.usize(..=frames) };
        lab.let_frames_pass(passing);
    }

    fn burst(&mut self, sends: bool) {
        let (Some(nic), lab) = (&mut self.nic, &mut self.lab) else { return };
        match lab.rng.u8(..64) {
            // One guard in many is forgotten.
            choice @ 0..20 => nic.batch(choice == 0, &mut |path| lab.burst(path, sends)),
            _ => lab.burst(&mut **nic, sends),
        }
    }

    /// Sleeps until the interrupt or the deadline.
    fn sleep(&mut self) {
        let Some(handler) = self.handler.clone() else { return self.lab.let_frames_pass(1) };
        if self.control("arming", |nic| nic.arm_interrupts()) == Some(true) {
            let (bench, longest) = (&self.lab.bench, self.lab.wire_time(4000));
            let limit = (self.lab.service_due - bench.now()).min(longest);
            if bench.advance_until(limit, || bench.interrupt()) {
                self.lab.watch.begin("the interrupt handler", DATA_PATH);
                handler.on_level();
            }
        }
        self.control("disarming", |nic| nic.disarm_interrupts());
    }

    /// Their errors are the fault's, and what they leave behind is for recovery to find.
    fn make_rare_call(&mut self) {
        let (now, on) = (self.lab.bench.instant(), self.lab.rng.bool());
        let address = MacAddress(crate::frames::OURS);
        // The older 8139 restarts reception for it.
        let is_harmless = !self.lab.bench.claims.exceptions.byte_ring;
        match pick(&mut self.lab.rng, &[0, 0, 0, 1, 2, 3, 4, 5, 6]) {
            0 => self.control("counters", |nic| _ = nic.counters()),
            1 => self.control("link", |nic| _ = nic.link()),
            2 if on => self.control("joining", |nic| _ = nic.join_multicast(GROUP)),
            2 => self.control("leaving", |nic| _ = nic.leave_multicast(GROUP)),
            3 => self.control("setting the address", |nic| _ = nic.set_mac_address(address)),
            4 => {
                self.lab.meddling.get().trail.switches += u64::from(!is_harmless);
                self.control("setting the filter", |nic| _ = nic.set_promiscuous(on))
            }
            5 => self.control("asking for idleness", |nic| _ = nic.is_idle()),
            _ => self.control("unused tokens", |nic| nic.waste_tokens(now)),
        };
    }
}
