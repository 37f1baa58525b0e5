//! The faults: how each is drawn, begins and ends.

use std::time::Duration;

use barewire_common::platform::MapError;
use barewire_models::Abilities;
use fastrand::Rng;

use super::check::{broken, ensure};
use super::episode::{CONTROL, Episode};
use super::inbound::Sort;
use crate::dice::{pick, scattered};
use crate::meddling::Aftermath;
use crate::meddling::lies::{self, Flaw, Topic};
use crate::{Claims, Fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trouble {
    Flood,
    BadFrames,
    Giants,
    Wrap,
    LinkFlap,
    Mishaps,
    HungTransmitter,
    Restart,
    Stop,
    Replace,
    FailedMapping,
    BusError,
    StuckStep,
    WillNotStop,
    Removed,
    Reset,
    Lie(lies::Lie),
}

use Trouble::*;

/// What the user does, and the chip's faults can meet half way.
pub(super) const CALLS: [Trouble; 3] = [Restart, Stop, Replace];

impl Trouble {
    pub(super) fn draw(rng: &mut Rng) -> Self {
        use {Flaw::*, Topic::*};
        let topic = pick(rng, &[Receive, Receive, Receive, Send, Send, Events, Counts]);
        match rng.u8(..16) {
            0..5 => {
                pick(rng, &[Flood, BadFrames, Giants, Wrap, LinkFlap, Mishaps, HungTransmitter])
            }
            5 => pick(rng, &[Restart, Stop, Replace, FailedMapping]),
            6..9 => pick(rng, &[BusError, StuckStep, WillNotStop, Removed, Removed, Reset, Reset]),
            9 | 10 => Lie(pick(rng, &[lies::Lie::RegisterGarbage, lies::Lie::RegisterBit])),
            _ => {
                let flaw = pick(rng, &[Garbage, Garbage, StuckBit, Lost, Repeated, Overtaken]);
                Lie(lies::Lie::InMemory(flaw, topic))
            }
        }
    }

    /// Its row in the table.
    pub(super) fn row(self) -> (u8, &'static str) {
        use lies::Lie::*;
        match self {
            Flood => (0, "flood"),
            BadFrames => (1, "run of bad frames"),
            Giants => (2, "giant frames"),
            Wrap => (3, "counters wrap"),
            LinkFlap => (4, "link flap"),
            Mishaps => (5, "the chip's own mishaps"),
            HungTransmitter => (6, "hung transmitter"),
            Restart => (7, "restart"),
            Stop => (8, "stop"),
            Replace => (9, "release or drop"),
            FailedMapping => (10, "failed mapping"),
            BusError => (11, "bus error"),
            StuckStep => (12, "a step never ends"),
            WillNotStop => (13, "will not stop"),
            Removed => (14, "card removed"),
            Reset => (15, "reset by another"),
            Lie(InMemory(Flaw::Garbage, Topic::Receive)) => (16, "garbage in receive reports"),
            Lie(InMemory(Flaw::Garbage, Topic::Send)) => (17, "garbage in send reports"),
            Lie(InMemory(Flaw::Garbage, Topic::Events)) => (18, "garbage in events"),
            Lie(InMemory(Flaw::Garbage, _)) => (19, "garbage in statistics"),
            Lie(InMemory(Flaw::StuckBit, _)) => (20, "stuck bit in reports"),
            Lie(InMemory(Flaw::Lost, _)) => (21, "reports lost"),
            Lie(InMemory(Flaw::Repeated, _)) => (22, "reports repeated"),
            Lie(InMemory(Flaw::Overtaken, _)) => (23, "reports out of order"),
            Lie(RegisterGarbage) => (24, "garbage in registers"),
            Lie(RegisterBit) => (25, "stuck bit in a register"),
        }
    }

    /// It can stop the chip without warning, or keep its counts from the driver.
    pub(super) fn is_grave(self) -> bool {
        matches!(self, BusError | StuckStep | WillNotStop | Removed | Reset)
    }

    /// The faults that it gives the model.
    fn faults(self, rng: &mut Rng, claims: &Claims) -> Vec<Fault> {
        match self {
            Mishaps => (0..scattered(rng, 8)).map(|_| Fault::Mishap(rng.u8(..))).collect(),
            HungTransmitter => vec![Fault::HungTransmitter],
            BusError => vec![Fault::BusError],
            StuckStep => vec![Fault::Stuck(pick(rng, claims.awaited))],
            WillNotStop => vec![Fault::WillNotStop],
            Removed => vec![Fault::Gone],
            _ => Vec::new(),
        }
    }
}

impl Episode {
    /// What begins `trouble` at the card, for any access of the driver to set off.
    pub(super) fn ambush(&mut self, trouble: Trouble) -> Box<dyn FnOnce()> {
        let lab = &mut self.lab;
        let faults = trouble.faults(&mut lab.rng, &lab.bench.claims);
        let reset = pick(&mut lab.rng, &[Aftermath::Bare, Aftermath::Restored]);
        let (inject, machine) = (lab.bench.injector(), lab.bench.untyped());
        let meddling = lab.meddling.clone();
        if trouble == WillNotStop && lab.bench.claims.exceptions.byte_ring {
            // Its driver turns the receiver off to find its place, and is then told a false one.
            meddling.get().liar.confess(Topic::Receive);
        }
        Box::new(move || match trouble {
            LinkFlap => machine.set_plugged(false),
            Reset => meddling.get().reset = Some(reset),
            Lie(lie) => meddling.get().liar.begin(lie),
            _ => faults.into_iter().for_each(inject),
        })
    }

    /// Does the part of `trouble` that is the peer's or the user's.
    pub(super) fn cause(&mut self, trouble: Trouble) {
        let lab = &mut self.lab;
        let some_rings = scattered(&mut lab.rng, 3 * lab.limits.rx_frames + 64);
        match trouble {
            Flood => {
                // Long ones also fill the card's own memory.
                let len = pick(&mut lab.rng, &[60, lab.limits.max_frame()]);
                (0..lab.limits.rx_frames + some_rings).for_each(|_| lab.offer(len, Sort::Good));
                lab.bench.advance(lab.wire_time(len) * lab.bench.frames_waiting() as u32);
            }
            BadFrames => (0..some_rings).for_each(|_| lab.offer_bad()),
            Giants => {
                let longest = lab.bench.claims.exceptions.blind_above.unwrap_or(16_000) - 4;
                for _ in 0..scattered(&mut lab.rng, 4) {
                    let len = lab.rng.usize(lab.limits.max_frame() + 1..=longest);
                    lab.offer(len, Sort::Oversize);
                }
            }
            Restart => _ = self.restart(),
            Stop => {
                self.stop();
                self.restart();
            }
            Replace => {
                self.take_apart();
                _ = self.construct();
            }
            FailedMapping => self.fail_a_mapping(),
            _ => {}
        }
    }

    pub(super) fn cure(&mut self, trouble: Trouble) {
        let lab = &mut self.lab;
        match trouble {
            LinkFlap => {
                if lab.bench.claims.negotiates {
                    let modes = [Abilities::GIGABIT, Abilities::GIGABIT, Abilities::FAST];
                    lab.bench.set_partner(Some(pick(&mut lab.rng, &modes) | Abilities::PAUSE));
                }
                lab.bench.set_plugged(true);
            }
            // Long enough for the watchdog, or not.
            HungTransmitter if lab.rng.bool() => self.idle(Duration::from_secs(5)),
            // A card that comes back has been without power.
            Removed => lab.meddling.get().reset = Some(Aftermath::Bare),
            Lie(_) => lab.meddling.get().liar.end(),
            _ => {}
        }
    }

    /// Has the chip count so many frames as missed that its counter wraps, in three parts.
    pub(super) fn wrap_counters(&mut self) {
        let frames = 3 << (self.lab.bench.claims.missed_bits - 3);
        for _ in 0..3 {
            self.lab.bench.inject(Fault::Missed(frames));
            self.lab.round.phantoms += u64::from(frames);
            self.step(|it| it.control("counters", |nic| nic.counters()));
        }
    }

    pub(super) fn restart(&mut self) -> bool {
        self.lab.meddling.get().liar.forget_forgeries();
        self.lab.round.restarts_asked += 1;
        self.control("restart", |nic| nic.restart()) == Some(Ok(()))
    }

    fn stop(&mut self) {
        let calls = self.lab.calls.clone();
        if self.control("stop", |nic| calls.stop(nic)) == Some(Ok(())) {
            self.expect_no_dma("stop");
        }
    }

    /// Tempts a card that has been stopped.
    fn expect_no_dma(&mut self, after: &str) {
        let lab = &mut self.lab;
        let before = lab.meddling.get().trail.transfers;
        (0..3).for_each(|_| lab.offer(60, Sort::Good));
        lab.bench.advance(Duration::from_millis(pick(&mut lab.rng, &[1, 1, 200])));
        let transfers = lab.meddling.get().trail.transfers - before;
        ensure!(transfers == 0, Stop, "the chip made {transfers} transfers after {after}");
    }

    /// Releases the driver or drops it.
    pub(super) fn take_apart(&mut self) {
        let stops_first = self.lab.rng.bool();
        if stops_first {
            self.stop();
        }
        self.bank_counters();
        // What a running driver counts on its way out goes with it.
        self.lab.round.uncounted |= !stops_first;
        let (Some(nic), lab) = (self.nic.take(), &mut self.lab) else { return };
        lab.meddling.get().liar.forget_forgeries();
        lab.watch.begin("release", CONTROL);
        // One that is not released is dropped.
        let released = lab.rng.bool().then(move || nic.release());
        let kept = lab.bench.mapped().contains(&lab.regions[0]);
        let excusable = lab.round.is_grave() || lab.meddling.get().liar.all_told() != 0;
        match (released, kept) {
            (Some(Err(error)), false) => broken!(Stop, "memory was unmapped after {error}"),
            (Some(Ok(())), true) => broken!(Recovery, "memory came back mapped"),
            (_, true) => ensure!(excusable, Recovery, "a sound card's memory was kept"),
            (_, false) => self.expect_no_dma("the driver had gone"),
        }
    }

    fn fail_a_mapping(&mut self) {
        self.take_apart();
        let lab = &mut self.lab;
        lab.bench.fail_maps_after(lab.rng.usize(..2), MapError::OutOfReach);
        let Err(refusal) = self.construct() else {
            broken!(Memory, "the driver started without its memory");
        };
        let lab = &self.lab;
        let excusable = lab.round.is_grave() || lab.meddling.get().liar.all_told() != 0;
        ensure!(refusal.memory_returned || excusable, Recovery, "a failed mapping cost the memory");
        lab.bench.allow_maps();
        _ = self.construct();
    }
}
