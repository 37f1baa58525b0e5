//! Every path that reaches a barrier, on machines that take every liberty with order and caches.

mod control;
mod traffic;

use std::ops::Range;
use std::time::Duration;

use barewire_common::{Config, Counter, Error, Vlan};
use barewire_models::Time;
use barewire_models::host::{Hazards, Options};
use fastrand::Rng;

use crate::frames::{VLAN, inbound, outbound, tagged};
use crate::{Chip, Rig, Setup, Size};

const HOSTILE: Range<u64> = 0..6;
const PUNCTUAL: Range<u64> = 6..8;
const LINGERING: Range<u64> = 8..9;
const WORST_ORDER: Range<u64> = 9..10;
/// The cases here run [`exercise`] on every machine below this number.
pub const MACHINES: u64 = WORST_ORDER.end;

type Workload = fn(&mut Run);

const WORKLOADS: [Workload; 13] = [
    traffic::lone_frames_leave_with_no_further_call,
    traffic::frames_cross_whenever_they_are_polled,
    traffic::a_frame_follows_at_any_moment_of_the_one_before,
    traffic::full_transmit_rings_leave,
    traffic::large_sends_and_urgent_frames_leave,
    traffic::an_overflow_is_counted_and_ends,
    traffic::a_flood_may_follow_a_drain,
    traffic::a_frame_lands_as_a_long_run_ends,
    control::a_sleeper_misses_no_frame,
    control::settings_hold_once_they_are_made,
    control::housekeeping_comes_hard_upon_the_card,
    control::a_stop_sends_or_counts_every_frame,
    traffic::frames_cross_whenever_they_are_polled,
];

/// A driver on one of the machines.
struct Run {
    rig: Rig,
    dice: Rng,
    vlan: Option<Vlan>,
    /// Frames so far, so that no two are alike.
    numbered: usize,
}

impl Run {
    /// Mostly short, since races are won between frames.
    fn length(&mut self) -> usize {
        let longest = if self.dice.u8(..4) == 0 { 1514 } else { 200 };
        self.dice.usize(60..=longest)
    }

    /// Queues a new frame for the card, and returns it as a user should get it.
    fn offer(&mut self, len: usize) -> Vec<u8> {
        self.numbered += 1;
        let frame = inbound(self.numbered, len);
        self.rig.send(tagged(&frame, self.vlan));
        frame
    }

    fn new_outbound(&mut self, len: usize) -> Vec<u8> {
        self.numbered += 1;
        outbound(self.numbered, len)
    }

    /// Lets the card do one thing, so that the driver's next look comes hard upon it.
    fn step(&self) {
        let latest = self.rig.now() + Duration::from_millis(1);
        self.rig.advance_to(self.rig.next_event().map_or(latest, |due| due.min(latest)));
    }

    /// Like `settle`, but what the card wrote last may still be hidden from the CPU.
    fn let_card_finish(&self) {
        let soon = |due: &Time| *due - self.rig.now() < Duration::from_micros(500);
        while let Some(due) = self.rig.next_event().filter(soon) {
            self.rig.advance_to(due);
        }
    }

    /// Takes what has arrived, which must be some of `offered` in their order.
    #[track_caller]
    fn receive_some_of(&mut self, offered: &[Vec<u8>]) {
        let (received, mut rest) = (self.rig.received(), offered.iter());
        assert!(received.iter().all(|frame| rest.any(|it| it == frame)), "another frame arrived");
    }

    #[track_caller]
    fn assert_sent(&self, sent: &[Vec<u8>], queued: &[Vec<u8>]) {
        let expected = queued.iter().map(|frame| tagged(frame, self.vlan));
        assert!(
            expected.eq(sent.iter().cloned()),
            "{} of {} frames left, or one changed",
            sent.len(),
            queued.len()
        );
    }

    /// Runs `work`, which must lose no frame and need no restart.
    #[track_caller]
    fn without_loss(&mut self, work: impl FnOnce(&mut Self)) {
        let harm = |rig: &mut Rig| (rig.losses(), rig.count(Counter::Restarts));
        let before = harm(&mut self.rig);
        work(self);
        assert_eq!(harm(&mut self.rig), before);
    }
}

/// Numbers from [`MACHINES`] on give the same machines with other seeds.
fn machine(chip: &Chip, seed: u64) -> Setup {
    let (number, setup) = (seed % MACHINES, chip.setup().seed(seed));
    let coherent = setup.clone().cache_lines(None, None);
    match number {
        _ if HOSTILE.contains(&number) => setup.hostile(seed / MACHINES * HOSTILE.end + number),
        // Time that passes lets stores land, so the closest races need a machine without jitter.
        _ if PUNCTUAL.contains(&number) => coherent.hazards(Hazards::all() - Hazards::JITTER, seed),
        // Stores outlast even the delays of set-up.
        _ if LINGERING.contains(&number) => {
            let options = Options::new().longest_lag(Duration::from_millis(2));
            setup.options(options).hazards(Hazards::LATE_STORES, seed)
        }
        _ => setup,
    }
}

/// Runs every workload on the machine that `seed` picks.
pub fn exercise(chip: &Chip, seed: u64) {
    let vlan = (seed / 2).is_multiple_of(2).then_some(VLAN);
    let config = Config::new().with_large_send(chip.claims.large_send);
    let config = vlan.map_or(config, |vlan| config.with_vlan(vlan));
    let size = if seed.is_multiple_of(2) { Size::Smallest } else { Size::TwoRings };
    let rig = machine(chip, seed).size(size).config(config).rig();
    let mut run = Run { dice: rig.dice(), rig, vlan, numbered: 0 };
    for workload in WORKLOADS {
        workload(&mut run);
        run.rig.assert_no_violations();
    }
    control::a_release_ends_all_dma(run);
}

fn exercise_on(chip: &Chip, machines: Range<u64>) {
    for seed in machines {
        // Shown only if the case fails.
        println!("on machine {seed}");
        exercise(chip, seed);
    }
}

pub(super) fn everything_works_with_every_hazard_and_cache_line(chip: &Chip) {
    exercise_on(chip, HOSTILE);
}

pub(super) fn everything_works_when_accesses_pass_each_other_closely(chip: &Chip) {
    exercise_on(chip, PUNCTUAL);
}

pub(super) fn everything_works_when_stores_linger(chip: &Chip) {
    exercise_on(chip, LINGERING);
}

pub(super) fn everything_works_when_ownership_goes_first(chip: &Chip) {
    exercise_on(chip, WORST_ORDER);
}

pub(super) fn cached_descriptors_are_refused_whatever_the_line(chip: &Chip) {
    for (seed, line) in [16, 32, 64, 128].into_iter().enumerate() {
        let buffers = (seed % 2 == 0).then_some(line);
        let bench = chip.setup().hostile(seed as u64).cache_lines(Some(line), buffers).bench();
        let refusal = bench.refusal();
        assert_eq!((refusal.error, refusal.memory_returned), (Error::CachedDescriptors, true));
        assert_eq!((bench.is_running(), bench.mapped()), (false, vec![]));
    }
}

/// The model reports a dropped line, or a write by the card, that reaches beyond the region.
pub(super) fn buffers_keep_clear_of_lines_that_their_region_shares(chip: &Chip) {
    for (offset, line) in [(1, 128), (15, 16), (4095, 32), (130, 64)] {
        let setup = chip.setup().hostile(offset as u64).size(Size::Smallest).offset(offset);
        let rig = setup.cache_lines(None, Some(line)).rig();
        let mut run = Run { dice: rig.dice(), rig, vlan: None, numbered: 0 };
        traffic::frames_cross_whenever_they_are_polled(&mut run);
    }
}
