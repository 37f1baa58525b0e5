//! One episode: a card, its driver, and the checks that go with every call and every step.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::internal::new_limits;
use barewire_common::interrupt::Signal;
use barewire_common::{Limits, Priority, State};
use barewire_models::host::Access;
use barewire_models::{Rule, Time};
use fastrand::Rng;

use super::check::{broken, ensure};
use super::inbound::Inbound;
use super::outbound::Outbound;
use super::plan::Plan;
use super::round::Round;
use super::{Calls, Score};
use crate::meddling::Meddling;
use crate::meddling::lies::Topic;
use crate::{Bench, Handler, Nic, Refusal};

const ROUNDS: usize = 8;
/// A chip that takes many accesses to start gets more traffic, or it would do little but restart.
const ACCESSES_PER_STRETCH: usize = 1 << 15;

/// While a Tigon is asked for its statistics, its event ring lasts a quarter of a second.
const LONG_STALL: Duration = Duration::from_millis(200);

/// What one call may take: accesses, and time in the platform's delay.
#[derive(Clone, Copy)]
pub(super) struct Bound(u64, Duration);

/// Raw frames never wait. The longest ring has 511 buffers.
pub(super) const DATA_PATH: Bound = Bound(12_000, Duration::ZERO);
/// Any other call may restart the chip, and a Tigon's memory is cleared word by word.
pub(super) const CONTROL: Bound = Bound(300_000, Duration::from_secs(5));

/// The rules that hold whatever the chip has said.
const MEMORY_RULES: [Rule; 4] =
    [Rule::DmaOutsideGrant, Rule::NotMapped, Rule::AddressTooHigh, Rule::NoSuchRegister];

/// Runs before each access of the driver.
pub(super) struct Watch {
    call: Cell<(&'static str, Bound)>,
    used: Cell<Bound>,
    /// How many more accesses come before `ambush`.
    pub(super) fuse: Cell<usize>,
    pub(super) ambush: RefCell<Option<Box<dyn FnOnce()>>>,
}

impl Watch {
    pub(super) fn begin(&self, name: &'static str, bound: Bound) {
        self.call.set((name, bound));
        self.used.set(Bound(0, Duration::ZERO));
    }

    fn see(&self, access: Access) {
        let ((name, Bound(most, longest)), Bound(count, mut delayed)) =
            (self.call.get(), self.used.get());
        if let Access::Delay(span) = access {
            delayed += span;
            ensure!(delayed <= longest, Bounded, "{name} has waited for {delayed:?}");
        }
        ensure!(count < most, Bounded, "{name} has made {count} accesses");
        self.used.set(Bound(count + 1, delayed));
        if self.fuse.replace(self.fuse.get().saturating_sub(1)) == 1 {
            self.spring();
        }
    }

    pub(super) fn spring(&self) {
        if let Some(ambush) = self.ambush.take() {
            ambush();
        }
    }
}

/// Everything but the driver.
pub(super) struct Lab {
    pub(super) plan: Plan,
    pub(super) rng: Rng,
    pub(super) calls: Rc<dyn Calls>,
    pub(super) bench: Rc<Bench>,
    pub(super) meddling: Meddling,
    pub(super) watch: Rc<Watch>,
    pub(super) inbound: Inbound,
    pub(super) outbound: Outbound,
    pub(super) round: Round,
    pub(super) score: Score,
    pub(super) limits: Limits,
    pub(super) has_priority_ring: bool,
    /// Where the driver's descriptors and its buffers lie.
    pub(super) regions: [Range<usize>; 2],
    /// The least range around all that a copying driver has lent.
    pub(super) staging: Option<Range<usize>>,
    pub(super) service_due: Time,
}

pub(super) struct Episode {
    pub(super) nic: Option<Box<dyn Nic>>,
    pub(super) handler: Option<Rc<dyn Handler>>,
    /// How many short frames the first driver could queue, in the normal and the urgent ring.
    pub(super) send_capacity: [Option<usize>; 2],
    /// How many times longer than usual each run of traffic is.
    pub(super) stretch: usize,
    pub(super) lab: Lab,
}

impl Episode {
    pub(super) fn new(plan: Plan, calls: Rc<dyn Calls>) -> Self {
        let mut rng = plan.rng.clone();
        let meddling = Meddling::new(rng.fork());
        let bench = Rc::new(plan.bench(&meddling));
        let watch = Rc::new(Watch {
            call: Cell::new(("the constructor", CONTROL)),
            used: Cell::new(CONTROL),
            fuse: Cell::new(0),
            ambush: RefCell::new(None),
        });
        let hook = watch.clone();
        bench.before_each_access(move |access| hook.see(access));
        let lab = Lab {
            limits: new_limits(plan.config.mtu, 0, None),
            plan,
            rng,
            calls,
            bench,
            meddling,
            watch,
            inbound: Inbound::default(),
            outbound: Outbound::default(),
            round: Round::default(),
            score: Score::default(),
            has_priority_ring: false,
            regions: [0..0, 0..0],
            staging: None,
            service_due: Time::ZERO,
        };
        Self { nic: None, handler: None, send_capacity: [None; 2], stretch: 1, lab }
    }

    pub(super) fn run(&mut self) {
        if let Err(refusal) = self.construct() {
            broken!(Recovery, "the driver does not start on a sound card: {}", refusal.error);
        }
        self.stretch += self.lab.watch.used.get().0 as usize / ACCESSES_PER_STRETCH;
        self.recover();
        self.close_round();
        for _ in 0..ROUNDS {
            self.play_round();
        }
        self.lab.round.number += 1;
        self.step(Self::take_apart);
        self.lab.score.episodes = 1;
        self.lab.score.virtual_time = self.lab.bench.now() - Time::ZERO;
    }

    pub(super) fn scene(&self) -> String {
        let Round { number, troubles, .. } = &self.lab.round;
        format!("round {number}, {troubles:?}, at {}", self.lab.bench.now())
    }

    pub(super) fn construct(&mut self) -> Result<(), Refusal> {
        let lab = &mut self.lab;
        let mapped = lab.bench.mapped();
        lab.watch.begin("the constructor", CONTROL);
        let mut nic = lab.bench.start().inspect_err(|refusal| {
            let clean = !refusal.memory_returned || lab.bench.mapped() == mapped;
            ensure!(clean, Recovery, "memory came back mapped, after {}", refusal.error);
        })?;
        let mapped = lab.bench.mapped();
        lab.regions = mapped.last_chunk().expect("a driver maps two regions").clone();
        (lab.limits, lab.staging, lab.service_due) = (nic.limits(), None, Time::ZERO);
        lab.has_priority_ring = nic.set_priority_rule(Priority::Never).is_ok();
        lab.round.meet_driver(lab.meddling.get().liar.all_told() != 0);
        if lab.plan.interrupts {
            self.handler = Some(nic.interrupt_handle(Box::leak(Box::new(Signal::new()))));
        }
        self.nic = Some(nic);
        Ok(())
    }

    /// Makes a call other than for frames, if there is a driver.
    pub(super) fn control<T>(
        &mut self,
        name: &'static str,
        call: impl FnOnce(&mut dyn Nic) -> T,
    ) -> Option<T> {
        self.lab.watch.begin(name, CONTROL);
        let began = self.lab.bench.now();
        let result = call(self.nic.as_deref_mut()?);
        let (now, Bound(_, delayed)) = (self.lab.bench.now(), self.lab.watch.used.get());
        if now - began > delayed + LONG_STALL {
            self.lab.round.held_up = Some(now);
        }
        Some(result)
    }

    pub(super) fn is_running(&mut self) -> bool {
        self.nic.as_mut().is_some_and(|nic| nic.state() == State::Running)
    }

    /// Does `work`, and then looks at the wire and at what the model has to complain of.
    pub(super) fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (told, arrived, switches, handovers, resets) = {
            let trail = &self.lab.meddling.get().trail;
            (trail.told, trail.arrived, trail.switches, trail.handovers, trail.resets)
        };
        let (left, ran) = (self.lab.outbound.left(), self.is_running());
        let result = work(self);
        let runs = self.is_running();
        self.lab.check_rules();
        self.lab.watch_wire();
        let Lab { meddling, bench, round, .. } = &mut self.lab;
        let was_reset = meddling.get().trail.resets != resets;
        if was_reset && bench.claims.exceptions.byte_ring && bench.is_running() {
            // Restarting reception has hidden the reset, and the chip is at another slot to send.
            meddling.get().liar.confess(Topic::Send);
        }
        let trail = &mut meddling.get().trail;
        if trail.switches != switches || !ran || !runs {
            trail.excuse_stop(told, arrived, left);
            round.stored_at_stop |= trail.handovers != handovers;
        }
        result
    }
}

impl Lab {
    pub(super) fn lied_about(&self, topic: Topic) -> bool {
        self.meddling.get().liar.told(topic) != 0
    }

    fn check_rules(&mut self) {
        for violation in self.bench.take_violations() {
            ensure!(!MEMORY_RULES.contains(&violation.rule), Memory, "{violation}");
            let misled = self.meddling.get().liar.all_told() != 0 || self.round.was_reset();
            ensure!(misled, Rules, "{violation}");
        }
    }

    /// Checks a buffer that the driver has lent, and at times lets the chip work while it is held.
    pub(super) fn check_loan(&mut self, buffer: &[u8], topic: Topic) {
        let Range { start, end } = buffer.as_ptr_range();
        let (lent, exceptions) = (start.addr()..end.addr(), &self.bench.claims.exceptions);
        let inside = if let Some(bytes) = exceptions.staging_bytes {
            let span = self.staging.get_or_insert(lent.clone());
            *span = span.start.min(lent.start)..span.end.max(lent.end);
            span.len() <= bytes
        } else {
            let region = &self.regions[usize::from(topic == Topic::Send || !exceptions.byte_ring)];
            region.start <= lent.start && lent.end <= region.end
        };
        ensure!(inside, Memory, "{} bytes were lent from outside the buffers", lent.len());

        if self.rng.u8(..32) == 0 {
            drop((self.bench.take_frame_reads(), self.bench.take_frame_writes()));
            self.let_frames_pass(2);
            let mut transfers = self.bench.take_frame_reads();
            transfers.extend(self.bench.take_frame_writes());
            let touched = transfers.iter().any(|it| it.start < lent.end && lent.start < it.end);
            ensure!(!touched || self.lied_about(topic), Loan, "the chip used a lent buffer");
        }
    }

    /// The time that a frame of `len` bytes takes on the wire, at the link's speed or the best.
    pub(super) fn wire_time(&self, len: usize) -> Duration {
        let best = u64::from(self.bench.claims.speed.mbps()) * 1_000_000;
        let rate = self.bench.link().map_or(best, |link| link.speed.bits_per_second());
        Duration::from_nanos((len as u64 + 24) * 8_000_000_000 / rate)
    }

    /// Lets about the time pass that so many frames take.
    pub(super) fn let_frames_pass(&mut self, frames: usize) {
        let len = self.rng.usize(..400);
        self.bench.advance(self.wire_time(len) * frames as u32);
    }

    /// A numbered frame's length: mostly short, with every other and both limits mixed in.
    pub(super) fn draw_len(&mut self, shortest: usize) -> usize {
        let longest = self.limits.max_frame();
        match self.rng.u8(..32) {
            0 => longest - self.rng.usize(..5),
            1 | 2 => self.rng.usize(shortest..=longest),
            3..6 => self.rng.usize(shortest..=300),
            _ => self.rng.usize(shortest.max(56)..=96),
        }
    }
}
