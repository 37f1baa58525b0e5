//! What the card was seen to do with each frame. A frame's number is in its source address.

use std::ops::Range;

const SOURCE: Range<usize> = 6..12;
const NUMBERED: [u8; 2] = [0x06, 0x5a];

/// It arrived while the card was running and had a link.
pub(crate) const HEARD: u8 = 1 << 0;
/// The card had no room for it.
pub(crate) const SPILLED: u8 = 1 << 1;
/// The card has read it from memory.
pub(crate) const FETCHED: u8 = 1 << 2;
/// It did so without a link.
pub(crate) const UNLINKED: u8 = 1 << 3;
/// The card has written it to memory.
pub(crate) const STORED: u8 = 1 << 4;
/// No driver could count its loss.
pub(crate) const EXCUSED: u8 = 1 << 5;
/// It came in the instant of a register write. If that acknowledged an overflow, the frame renews it.
pub(crate) const RACED: u8 = 1 << 6;

pub(crate) fn write_number(frame: &mut [u8], number: usize) {
    let [a, b, c, d] = (number as u32).to_be_bytes();
    frame[SOURCE].copy_from_slice(&[NUMBERED[0], NUMBERED[1], a, b, c, d]);
}

pub(crate) fn number_of(frame: &[u8]) -> Option<usize> {
    let number = frame.get(SOURCE)?.strip_prefix(&NUMBERED)?;
    Some(u32::from_be_bytes(number.try_into().ok()?) as usize)
}

#[derive(Default)]
pub(crate) struct Trail {
    /// The flags of each frame for the card, by number.
    pub(crate) inbound: Vec<u8>,
    /// And of each from it.
    pub(crate) outbound: Vec<u8>,
    /// The frames before this one have reached the card, or never will.
    pub(crate) arrived: usize,
    /// The frames before this one have been handed to the driver, or never will be.
    pub(crate) told: usize,
    stored: Option<usize>,
    /// How often the card has handed frames over.
    pub(crate) handovers: u64,
    pub(crate) transfers: u64,
    pub(crate) frame_transfers: u64,
    /// How often the card has started or stopped.
    pub(crate) switches: u64,
    /// How often it has been reset behind the driver's back.
    pub(crate) resets: u64,
}

fn flag(flags: &mut [u8], frame: &[u8], bits: u8) -> Option<usize> {
    let number = number_of(frame)?;
    *flags.get_mut(number)? |= bits;
    Some(number)
}

impl Trail {
    pub(crate) fn arrive(&mut self, frame: &[u8], bits: u8) {
        self.arrived = flag(&mut self.inbound, frame, bits).map_or(self.arrived, |it| it + 1);
    }

    pub(crate) fn store(&mut self, bytes: &[u8]) {
        self.frame_transfers += 1;
        self.stored = flag(&mut self.inbound, bytes, STORED).or(self.stored);
    }

    pub(crate) fn hand_over(&mut self) {
        self.handovers += 1;
        self.told = self.stored.take().map_or(self.told, |it| it + 1);
    }

    pub(crate) fn fetch(&mut self, bytes: &[u8], linked: bool) {
        self.frame_transfers += 1;
        flag(&mut self.outbound, bytes, if linked { FETCHED } else { FETCHED | UNLINKED });
    }

    /// Excuses what a stop may have found inside the card. When that began, `told` and `arrived`
    /// were as given, and the frames before `left` had reached the wire or been lost.
    pub(crate) fn excuse_stop(&mut self, told: usize, arrived: usize, left: usize) {
        for (number, flags) in (told..self.arrived).zip(&mut self.inbound[told..]) {
            if number >= arrived || *flags & SPILLED == 0 {
                *flags |= EXCUSED;
            }
        }
        let fetched = self.outbound[left..].iter_mut().filter(|flags| **flags & FETCHED != 0);
        fetched.for_each(|flags| *flags |= EXCUSED);
    }
}
