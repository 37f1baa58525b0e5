//! The older 8139: its ring of bytes and its four slots.

use std::ops::Deref;

use barewire_models::realtek::Mishap;

use crate::script::*;

const WRAP: u32 = 1 << 7;

/// A running card with a ring of 8 KiB, in the script's first block of memory.
struct Older(Script);

impl Deref for Older {
    type Target = Script;

    fn deref(&self) -> &Script {
        &self.0
    }
}

impl Older {
    fn up(rcr: u32) -> Self {
        let card = Script::cold(Harness::new(Realtek::new(Rtl8139D)));
        card.io.write8(0x5b, b'R');
        card.io.write8(0x37, 0x10);
        card.pass(1000);
        card.io.write32(0x30, card.rings[0] as u32);
        card.io.write8(0x37, 0x0c);
        card.io.write32(0x44, 0xe73e | rcr);
        card.wait_for_link().unwrap();
        card.io.write16(0x3e, 0xffff);
        Self(card)
    }

    fn ring_bytes(&self, offset: usize, length: usize) -> Vec<u8> {
        self.read_memory(self.rings[0] + offset as u64, length)
    }

    fn header(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.ring_bytes(offset, 4).try_into().unwrap())
    }

    fn hand_over(&self, slot: usize, frame: &[u8]) {
        let buffer = self.buffer(1, slot as u64);
        self.write_memory(buffer, frame);
        self.io.write32(0x20 + 4 * slot, buffer as u32);
        self.io.write32(0x10 + 4 * slot, frame.len() as u32);
    }

    /// Takes 7 KiB of the ring.
    fn hear_seven(&self) {
        (0..7).for_each(|n| self.deliver(raw(US, 1016, n)));
    }
}

#[test]
fn frames_follow_their_headers_at_multiples_of_four() {
    let card = Older::up(0);
    assert_eq!((card.io.read8(0x37), card.io.read16(0x38)), (0x0d, 0xfff0));
    card.deliver(raw(US, 61, 1));
    card.deliver(raw([0xff; 6], 60, 2));
    card.send_frame(Frame::new(raw(US, 60, 3)).damaged());
    card.send_frame(Frame::unpadded(raw(US, 20, 4)));
    card.settle();
    let headers = [0, 72, 140, 208].map(|offset| card.header(offset));
    assert_eq!(headers, [0x0041_4001, 0x0040_2001, 0x0040_4004, 0x0018_4010]);
    assert_eq!(card.ring_bytes(4, 61), raw(US, 61, 1));
    assert_eq!((card.io.read8(0x37), card.io.read16(0x3a)), (0x0c, 236));
    card.io.write16(0x38, 236 - 16);
    assert_eq!(card.io.read8(0x37), 0x0d);
}

#[test]
fn a_header_says_that_its_frame_is_still_being_copied() {
    let card = Older::up(0);
    card.send(raw(US, 100, 0));
    assert!(card.advance_until(std::time::Duration::from_millis(1), || card.header(0) != 0));
    assert_eq!(card.header(0) >> 16, 0xfff0);
    card.settle();
    assert_eq!(card.header(0) >> 16, 104);
}

#[test]
fn a_frame_at_the_end_is_split_unless_it_may_run_on() {
    for rcr in [0, WRAP] {
        let card = Older::up(rcr);
        card.hear_seven();
        card.io.write16(0x38, 7168 - 16);
        let frame = raw(US, 3000, 9);
        card.deliver(frame.clone());
        let rest = card.ring_bytes(if rcr == WRAP { 8192 } else { 0 }, 1980);
        assert_eq!([card.ring_bytes(7172, 1020), rest].concat(), frame);
        assert_eq!(card.ring_bytes(8192, 4) == [0; 4], rcr != WRAP);
        assert_eq!(card.io.read16(0x3a), 7168 + 3008);
    }
}

#[test]
fn a_full_ring_stalls_until_there_is_room_and_that_is_acknowledged() {
    let card = Older::up(0);
    card.hear_seven();
    (0..3).for_each(|n| card.deliver(raw(US, 1016, n)));
    assert_eq!((card.io.read16(0x3e) & 0x50, card.io.read32(0x4c)), (0x50, 1));
    card.io.write16(0x38, 7168 - 16);
    card.settle();
    assert_eq!(card.io.read16(0x3a), 7168);
    card.io.write16(0x3e, 0x50);
    card.settle();
    assert_eq!(card.io.read16(0x3a), 9216);
}

#[test]
fn a_long_frame_hangs_the_receiver_until_it_is_turned_off_and_on() {
    let card = Older::up(0);
    card.deliver(raw(US, 5000, 0));
    card.deliver(raw(US, 60, 0));
    assert_eq!((card.header(0), card.io.read16(0x3a)), (5004 << 16 | 0x4008, 5008));
    card.io.write8(0x37, 0x04);
    card.io.write8(0x37, 0x0c);
    card.io.write16(0x3e, 0xffff);
    card.deliver(raw(US, 60, 0));
    assert_eq!((card.header(0), card.io.read16(0x3a)), (64 << 16 | 0x4001, 68));
}

#[test]
fn slots_are_served_in_turn_and_not_padded() {
    let card = Older::up(0);
    let frames = [raw(PEER, 42, 0), raw(PEER, 1792, 1)];
    card.hand_over(1, &frames[1]);
    assert_eq!((card.sent().len(), card.io.read16(0x60)), (0, 0x000d));
    card.hand_over(0, &frames[0]);
    assert_eq!(card.sent(), frames);
    assert_eq!((card.io.read16(0x60), card.io.read32(0x10)), (0x300f, 0x8000_a000 | 42));
}

#[test]
fn an_abort_holds_the_next_frame_until_it_is_cleared() {
    let card = Older::up(0);
    card.card(|card| card.faults.mishaps.push_back(Mishap::ExcessCollisions));
    (0..2).for_each(|slot| card.hand_over(slot, &raw(PEER, 60, slot as u8)));
    assert_eq!((card.sent().len(), card.io.read16(0x60), card.io.read16(0x3e)), (0, 0x001d, 8));
    card.io.write32(0x40, 1);
    assert_eq!(card.sent(), [raw(PEER, 60, 1)]);
}

#[test]
fn nothing_moves_while_the_clock_is_halted() {
    let card = Older::up(0);
    card.io.write8(0x5b, b'H');
    card.deliver(raw(US, 60, 0));
    card.hand_over(0, &raw(PEER, 60, 0));
    assert_eq!((card.sent().len(), card.io.read16(0x3a)), (0, 0));
    card.io.write8(0x5b, b'R');
    assert_eq!(card.sent().len(), 1);
}

#[test]
fn each_misuse_breaks_its_rule() {
    let broken = |misuse: fn(&Older)| {
        let card = Older::up(0);
        misuse(&card);
        card.broken_rules()
    };
    assert_eq!(broken(|card| card.hand_over(0, &raw(PEER, 1793, 0))), [Rule::FrameTooLong]);
    assert_eq!(broken(|card| card.io.write16(0x38, 0)), [Rule::RingOverflow]);
    assert_eq!(broken(|card| card.io.write16(0xe0, 3)), [Rule::NoSuchRegister]);
    let twice = broken(|card| (0..2).for_each(|_| card.hand_over(0, &raw(PEER, 1000, 0))));
    assert_eq!(twice, [Rule::DescriptorChanged; 2]);
    let misaligned = broken(|card| {
        card.io.write32(0x20, card.buffer(1, 0) as u32 + 2);
        card.io.write32(0x10, 60);
    });
    assert_eq!(misaligned, [Rule::BadBuffer]);
}
