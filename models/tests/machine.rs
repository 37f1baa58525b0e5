//! Each hazard catches the step that a scripted driver leaves out, and spares one that takes it.

#[allow(dead_code, unused_imports, reason = "the Realtek tests use the rest")]
#[path = "realtek/script.rs"]
mod script;

use std::collections::BTreeSet;
use std::ptr::NonNull;

use barewire_common::platform::Direction::{FromDevice, ToDevice};
use barewire_common::platform::{Direction, Dma, Field};
use barewire_models::host::{Access, Hazards, HostDma};
use script::*;

/// The page's bus address.
const BUS: u64 = 0x7_0000_0000;
const LINES: [usize; 4] = [16, 32, 64, 128];
const IMR: usize = 0x3c;

#[repr(align(4096))]
struct Page([u8; 4096]);

/// A machine with one mapped page of zeros, less its first `skipped` bytes.
struct Rig {
    card: Script,
    dma: HostDma,
    page: NonNull<u8>,
}

impl Rig {
    fn new(hazards: Hazards, seed: u64, line: Option<usize>, skipped: usize) -> Self {
        let card =
            Script::cold(Options::new().hazards(hazards, seed).attach(Realtek::new(Rtl8168H)));
        // SAFETY: the page is leaked, and reached only through raw pointers.
        let (_, dma, _) = unsafe { card.platform() };
        let page = NonNull::from(&mut Box::leak(Box::new(Page([0; 4096]))).0).cast();
        let rig = Self { card, dma, page };
        let memory = rig.range(skipped, 4096 - skipped);
        line.inspect(|&line| rig.card.put_behind_cache(memory, line));
        rig.card.set_bus_base(BUS);
        // SAFETY: the range is inside the leaked page.
        unsafe { rig.dma.map(memory) }.unwrap();
        rig.give(skipped, memory.len(), ToDevice);
        rig.dma.write_barrier();
        rig
    }

    fn range(&self, offset: usize, len: usize) -> NonNull<[u8]> {
        // SAFETY: every caller stays within the page.
        NonNull::slice_from_raw_parts(unsafe { self.page.add(offset) }, len)
    }

    fn field(&self, offset: usize) -> &Field<u32> {
        // SAFETY: the page is leaked and aligned, and `Field` allows shared mutation.
        unsafe { self.range(offset, 4).cast().as_ref() }
    }

    fn load(&self, offset: usize) -> u8 {
        u32::from_le(self.dma.load32(self.field(offset))) as u8
    }

    fn store(&self, offset: usize, value: u32) {
        // SAFETY: the page is the test's own, and is never freed.
        unsafe { self.dma.store32(self.field(offset), value.to_le()) }
    }

    fn cpu_writes(&self, offset: usize, byte: u8) {
        // SAFETY: the card does not run meanwhile.
        unsafe { self.range(offset, 1).cast().write(byte) }
    }

    fn cpu_sees(&self, offset: usize) -> u8 {
        // SAFETY: as above.
        unsafe { self.range(offset, 1).cast().read() }
    }

    fn card_writes(&self, offset: usize, byte: u8) {
        self.card.write_memory(BUS + offset as u64, &[byte]);
    }

    fn card_sees(&self, offset: usize) -> u8 {
        self.card.read_memory(BUS + offset as u64, 1)[0]
    }

    fn give(&self, offset: usize, len: usize, direction: Direction) {
        // SAFETY: the range is mapped, and a shared line harms only the test's own bytes.
        unsafe { self.dma.sync_for_device(self.range(offset, len), direction) }
    }

    fn take(&self, offset: usize, len: usize, direction: Direction) {
        // SAFETY: as above.
        unsafe { self.dma.sync_for_cpu(self.range(offset, len), direction) }
    }

    fn queue_a_frame(&mut self) {
        self.card.start();
        self.card.negotiate();
        self.card.wait_for_link().unwrap();
        self.card.queue(0, &[&[0; 60]], [0; 2]);
    }
}

/// Asserts that the seeds give exactly the `expected` outcomes of `script`.
#[track_caller]
fn assert_outcomes<T: Ord + std::fmt::Debug, const N: usize>(
    (hazards, line): (Hazards, Option<usize>),
    expected: [T; N],
    script: impl Fn(&mut Rig) -> T,
) {
    let seen = (0..48).map(|seed| script(&mut Rig::new(hazards, seed, line, 0)));
    assert_eq!(BTreeSet::from_iter(seen), expected.into(), "with {hazards:?} and {line:?}");
}

const ANY_ORDER: [[u8; 2]; 4] = [[0, 0], [0, 1], [1, 0], [1, 1]];
/// The data first, and then its flag.
const IN_ORDER: [[u8; 2]; 2] = [[1, 0], [1, 1]];

#[test]
fn a_flag_overtakes_a_field_or_a_frame_until_a_write_barrier() {
    let field: fn(&Rig) = |rig| rig.store(0, 1);
    let frame: fn(&Rig) = |rig| {
        rig.cpu_writes(0, 1);
        rig.give(0, 60, ToDevice);
    };
    for fill in [field, frame] {
        let publish = |rig: &Rig, barrier: bool| {
            fill(rig);
            barrier.then(|| rig.dma.write_barrier());
            rig.store(256, 1);
            assert_eq!(rig.load(256), 1, "the CPU sees its own");
            let seen = [0, 256].map(|offset| rig.card_sees(offset));
            rig.card.pass(20);
            assert_eq!([0, 256].map(|offset| rig.card_sees(offset)), [1, 1], "no store is lost");
            seen
        };
        assert_outcomes((Hazards::LATE_STORES, None), ANY_ORDER, |rig| publish(rig, false));
        assert_outcomes((Hazards::LATE_STORES, None), IN_ORDER, |rig| publish(rig, true));
    }
}

#[test]
fn a_field_or_a_frame_is_older_than_its_flag_until_a_read_barrier() {
    let field: fn(&Rig) -> u8 = |rig| rig.load(0);
    for data in [field, |rig| rig.cpu_sees(0)] {
        let consume = |rig: &Rig, barrier: bool| {
            [0, 256].into_iter().for_each(|offset| rig.card_writes(offset, 1));
            assert_eq!(rig.card_sees(0), 1, "the card sees its own");
            let flag = rig.load(256);
            barrier.then(|| rig.dma.read_barrier());
            [data(rig), flag]
        };
        assert_outcomes((Hazards::STALE_LOADS, None), ANY_ORDER, |rig| consume(rig, false));
        assert_outcomes((Hazards::STALE_LOADS, None), IN_ORDER, |rig| consume(rig, true));
    }
}

#[test]
fn a_late_store_undoes_what_the_card_wrote_since() {
    let overwrite = |rig: &Rig, barrier: bool| {
        rig.store(0, 1);
        barrier.then(|| rig.dma.write_barrier());
        rig.card_writes(0, 2);
        rig.cpu_sees(0)
    };
    assert_outcomes((Hazards::LATE_STORES, None), [1, 2], |rig| overwrite(rig, false));
    assert_outcomes((Hazards::LATE_STORES, None), [2], |rig| overwrite(rig, true));
}

#[test]
fn one_field_never_goes_back_to_an_older_value() {
    assert_outcomes((Hazards::all(), None), [(true, 3, 3)], |rig| {
        rig.card_writes(0, 1);
        rig.card_writes(0, 2);
        let loads = [(); 4].map(|()| rig.load(0));
        rig.store(0, 3);
        rig.dma.read_barrier();
        rig.dma.write_barrier();
        (loads.is_sorted(), rig.cpu_sees(0), rig.card_sees(0))
    });
}

#[test]
fn reusing_a_sent_frames_bytes_takes_a_barrier() {
    for (barrier, rules) in [(false, vec![Rule::MissingBarrier]), (true, vec![])] {
        let mut rig = Rig::new(Hazards::STALE_LOADS, 0, None, 0);
        rig.queue_a_frame();
        rig.card.write_memory(rig.card.rings[0] + 8, &BUS.to_le_bytes());
        rig.card.ring(0x40);
        assert_eq!(rig.card.sent().len(), 1);
        barrier.then(|| rig.dma.read_barrier());
        rig.give(0, 60, ToDevice);
        assert_eq!(rig.card.broken_rules(), rules);
    }
}

#[test]
fn register_writes_land_late_and_in_order_until_a_read() {
    let unmask = |rig: &mut Rig, flush: bool| {
        rig.queue_a_frame();
        rig.card.ring(0x40);
        rig.card.settle();
        [0, 0, 0xffff].into_iter().for_each(|mask| rig.card.io.write16(IMR, mask));
        flush.then(|| rig.card.io.read8(0x37));
        let at_once = rig.card.interrupt();
        rig.card.pass(11);
        [at_once, rig.card.interrupt()]
    };
    let machine = (Hazards::POSTED_WRITES, None);
    let late =
        (0..8).any(|seed| unmask(&mut Rig::new(machine.0, seed, None, 0), false) == [false, true]);
    assert!(late);
    assert_outcomes(machine, [true], |rig| unmask(rig, false)[1]);
    assert_outcomes(machine, [[true, true]], |rig| unmask(rig, true));
}

#[test]
fn a_dirty_line_reaches_the_card_by_chance_until_it_is_cleaned() {
    for line in LINES {
        let send = |rig: &Rig| {
            [0, line - 1, line].into_iter().for_each(|offset| rig.cpu_writes(offset, 1));
            rig.give(0, 1, ToDevice);
            [0, line - 1, line].map(|offset| rig.card_sees(offset))
        };
        assert_outcomes((Hazards::EVICTION, Some(line)), [[1, 1, 0], [1, 1, 1]], |rig| send(rig));
        let late = (Hazards::LATE_STORES, Some(line));
        assert_outcomes(late, [[0, 0, 0], [1, 1, 0]], |rig| send(rig));
    }
}

#[test]
fn the_cards_bytes_reach_the_cpu_by_chance_until_their_line_is_dropped() {
    for line in LINES {
        let receive = |rig: &Rig, direction| {
            [line - 1, line].into_iter().for_each(|offset| rig.card_writes(offset, 1));
            rig.take(0, 1, direction);
            [line - 1, line].map(|offset| rig.cpu_sees(offset))
        };
        let machine = (Hazards::EVICTION, Some(line));
        assert_outcomes(machine, IN_ORDER, |rig| receive(rig, FromDevice));
        assert_outcomes(machine, ANY_ORDER, |rig| receive(rig, ToDevice));
    }
}

#[test]
fn in_a_line_that_both_sides_write_either_may_lose() {
    for line in LINES {
        // The third is a line that happened to be fetched between the two stores, and evicted after.
        assert_outcomes((Hazards::EVICTION, Some(line)), [[1, 0], [0, 1], [1, 1]], |rig| {
            rig.card_writes(0, 1);
            rig.cpu_writes(line - 1, 1);
            rig.take(0, 1, FromDevice);
            [0, line - 1].map(|offset| rig.cpu_sees(offset))
        });
        let rig = Rig::new(Hazards::EVICTION, 0, Some(line), 1);
        rig.take(line, 1, FromDevice);
        assert_eq!(rig.card.broken_rules(), []);
        rig.take(line - 1, 1, FromDevice);
        assert_eq!(rig.card.broken_rules(), [Rule::SharedCacheLine]);
    }
}

#[test]
fn none_some_or_all_of_the_cards_work_falls_before_a_barrier() {
    let sent_during_each_barrier = |hazards, seed| {
        let mut rig = Rig::new(hazards, seed, None, 0);
        rig.queue_a_frame();
        (0..3).for_each(|_| rig.card.queue(0, &[&[0; 60]], [0; 2]));
        rig.card.ring(0x40);
        Vec::from_iter((0..200).map(|_| {
            rig.dma.write_barrier();
            rig.card.take_frames().len()
        }))
    };
    let runs =
        |hazards| Vec::from_iter((0..48).map(|seed| sent_during_each_barrier(hazards, seed)));
    let seen = |hazards| BTreeSet::from_iter(runs(hazards).concat());
    assert!(seen(Hazards::JITTER).is_superset(&[0, 1, 4].into()));
    assert_eq!(seen(Hazards::empty()), [0].into());
    assert_eq!(runs(Hazards::all()), runs(Hazards::all()), "a seed gives the same run again");
}

#[test]
fn a_call_is_left_out_by_its_place_in_the_source() {
    let rig = Rig::new(Hazards::empty(), 0, Some(64), 0);
    rig.card.take_counts();
    let line = line!() + 2;
    rig.card.omit_calls(move |access, place| (access, place.line()) == (Access::ReadBarrier, line));
    rig.dma.read_barrier();
    rig.dma.read_barrier();
    assert_eq!(rig.card.take_counts().read_barriers, 1);
}
