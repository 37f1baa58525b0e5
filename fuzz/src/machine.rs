//! A chip, its memory and its faults, and the checks on what a driver does to them.

use std::cell::{RefCell, RefMut};

use barewire_common::memory::Region;

use crate::faults::{Faults, Space};
use crate::{Area, Bound, Chip, Input, Memory, frames};

/// An input ends after this many accesses, so that none is slow.
const ACCESSES_PER_INPUT: u64 = 60_000;
const MAX_PLANS: usize = 8;

pub struct Machine<C> {
    world: RefCell<World<C>>,
    pub(crate) window: usize,
    pub(crate) has_pci: bool,
}

pub(crate) struct World<C> {
    pub(crate) chip: C,
    pub(crate) memory: Memory,
    pub(crate) faults: Faults,
    pub(crate) configuration: [u32; 64],
    /// Mischief that is to come between two accesses: after how many, and its choices.
    plans: Vec<(u16, Vec<u8>)>,
    /// The chip does nothing while the driver waits.
    lazy: bool,
    /// A chip that writes to a lent frame is beyond any driver, so it holds still meanwhile.
    lent: bool,
    accesses: u64,
    /// What the present call has left.
    accesses_left: u32,
    delay_left_ns: u64,
}

impl<C: Chip> Machine<C> {
    pub fn new(chip: C, input: &mut Input) -> Self {
        let window = input.maybe(|input| chip.window() >> input.below(3)).unwrap_or(chip.window());
        let id = chip.pci_id().filter(|_| !input.any::<bool>());
        // An I/O BAR, and a list of two capabilities: power management and PCI Express.
        let mut configuration = [0; 64];
        let words = [(0x04, 1 << 20), (0x10, 0xc001), (0x34, 0x40), (0x40, 0x5001), (0x50, 0x10)];
        for (offset, word) in [(0, id.unwrap_or(0))].into_iter().chain(words) {
            configuration[offset / 4] = word;
        }
        let mut world = World {
            chip,
            memory: Memory::default(),
            faults: Faults::default(),
            configuration,
            plans: Vec::new(),
            lazy: false,
            lent: false,
            accesses: 0,
            accesses_left: 0,
            delay_left_ns: 0,
        };
        // This spoils set-up.
        while input.rarely() {
            world.meddle(input);
        }
        world.allow(C::BOUND);
        Self { world: RefCell::new(world), window, has_pci: id.is_some() }
    }

    pub(crate) fn world(&self) -> RefMut<'_, World<C>> {
        self.world.borrow_mut()
    }

    /// Regions for descriptors and buffers, which the input places and may spoil.
    ///
    /// # Safety
    /// They are not used once the machine is gone.
    pub unsafe fn allocate(&self, lens: [usize; 2], input: &mut Input) -> [Region; 2] {
        // SAFETY: the machine owns the memory.
        unsafe { self.world().memory.allocate(lens, input) }
    }

    /// Bytes that the chip never sees, and that frames may be lent from.
    ///
    /// # Safety
    /// They are not used once the machine is gone.
    pub unsafe fn allocate_private(&self, len: usize) -> &'static mut [u8] {
        // SAFETY: the machine owns the memory.
        unsafe { self.world().memory.allocate_private(len) }
    }

    pub fn with_chip<T>(&self, act: impl FnOnce(&mut C, &mut Memory) -> T) -> T {
        let world = &mut *self.world();
        act(&mut world.chip, &mut world.memory)
    }

    /// Starts a new call, which has to keep within `bound`.
    pub fn allow(&self, bound: Bound) {
        self.world().allow(bound);
    }

    pub(crate) fn is_tired(&self) -> bool {
        self.world().accesses > ACCESSES_PER_INPUT
    }

    /// Checks where a frame is lent from, and runs `borrow` while the chip holds still.
    pub(crate) fn lend(&self, frame: *const [u8], area: Area, borrow: impl FnOnce()) {
        let mut world = self.world();
        let (start, len) = (frame.cast(), frame.len());
        let inside = world.memory.locate(area, start, len).is_some();
        assert!(inside || world.memory.is_private(start, len), "{frame:?} is outside {area:?}");
        let outer = std::mem::replace(&mut world.lent, true);
        drop(world);
        borrow();
        self.world().lent = outer;
    }
}

impl<C: Chip> World<C> {
    fn allow(&mut self, bound: Bound) {
        (self.accesses_left, self.delay_left_ns) = (bound.accesses, bound.delay_ms * 1_000_000);
    }

    /// Counts an access, and lets the chip go first if that was planned.
    pub(crate) fn access(&mut self) {
        self.accesses += 1;
        self.accesses_left = self.accesses_left.checked_sub(1).expect("too many accesses");
        if self.lent || self.plans.is_empty() {
            return;
        }
        self.plans.iter_mut().for_each(|(after, _)| *after = after.saturating_sub(1));
        while let Some(due) = self.plans.iter().position(|&(after, _)| after == 0) {
            let (_, choices) = self.plans.remove(due);
            self.meddle(&mut Input::new(&choices));
        }
    }

    pub(crate) fn delay(&mut self, ns: u64) {
        self.delay_left_ns = self.delay_left_ns.checked_sub(ns).expect("too long a delay");
        if !self.lazy && !self.lent {
            self.chip.work(&mut self.memory);
        }
    }

    /// Has the chip receive a frame, or many of the same.
    pub(crate) fn receive(&mut self, input: &mut Input) {
        let copies = input.pick(&[1, 1, 1, 1, 2, 3, 5, 9, 40]);
        let (frame, spoilers) = (frames::any(input), input.bytes(12));
        for _ in 0..copies {
            self.chip.receive(&mut self.memory, &frame, &mut Input::new(spoilers));
        }
        self.accesses += copies * (frame.len() as u64 / 64);
    }

    /// Has the hardware do one thing, good or bad.
    pub(crate) fn meddle(&mut self, input: &mut Input) {
        let Self { chip, memory, faults, .. } = self;
        match input.below(20) {
            0..4 => self.receive(input),
            4 => _ = chip.send(memory, input),
            5 => _ = (0..64).all(|_| chip.send(memory, &mut Input::new(&[]))),
            6 | 7 => chip.report(memory, input),
            8 => memory.scribble(input),
            9 | 10 => faults.add(Space::Registers, Some(chip.choose_register(input) as u64), input),
            11 => faults.add(Space::Registers, None, input),
            12 | 13 => faults.add(Space::Descriptors, None, input),
            14 => faults.add(Space::Configuration, Some(4 * input.below(24) as u64), input),
            15 => *faults = Faults::default(),
            16 if input.rarely() => faults.gone = true,
            16 => self.lazy = !self.lazy,
            _ => {
                let after = if input.rarely() { input.any() } else { input.below(32) as u16 };
                let choices = input.bytes(48);
                if self.plans.len() < MAX_PLANS {
                    self.plans.push((after, choices.to_vec()));
                }
            }
        }
    }
}
