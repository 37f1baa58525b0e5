//! Reads that give what the fuzzer likes.

use crate::Input;

/// More would cost every read, and find nothing new.
const MAX_FAULTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Registers,
    Descriptors,
    Configuration,
}

struct Fault {
    space: Space,
    /// Without one, it is wherever the read that follows those skipped goes.
    place: Option<u64>,
    skip: u16,
    times: u32,
    clear: u32,
    flip: u32,
    add: i8,
}

#[derive(Default)]
pub(crate) struct Faults {
    list: Vec<Fault>,
    /// The card reads as all ones.
    pub(crate) gone: bool,
}

impl Faults {
    pub(crate) fn add(&mut self, space: Space, place: Option<u64>, input: &mut Input) {
        let skip = if input.rarely() { input.any() } else { input.below(16) as u16 };
        let times = input.pick(&[1, 1, 2, 3, 20, u32::MAX]);
        let (mut clear, mut flip, mut add) = (0, 0, 0);
        match input.below(5) {
            0 => flip = 1 << input.below(32),
            1 => (clear, flip) = (u32::MAX, input.any()),
            2 => (clear, flip) = (u32::MAX, input.bits()),
            3 => (clear, flip) = (input.pick(&[0xffff, 0xffff_0000]), input.bits()),
            _ => add = input.any(),
        }
        if self.list.len() == MAX_FAULTS {
            self.list.remove(0);
        }
        self.list.push(Fault { space, place, skip, times, clear, flip, add });
    }

    /// What a read gives in place of `value`.
    pub(crate) fn apply(&mut self, space: Space, place: u64, mut value: u32) -> u32 {
        self.list.retain_mut(|fault| {
            if fault.space != space || fault.place.is_some_and(|it| it != place) {
                return true;
            }
            if fault.skip != 0 {
                fault.skip -= 1;
                return true;
            }
            value = (value & !fault.clear ^ fault.flip).wrapping_add_signed(fault.add.into());
            (fault.place, fault.times) = (Some(place), fault.times - 1);
            fault.times != 0
        });
        if self.gone && space != Space::Descriptors { u32::MAX } else { value }
    }
}
