//! Frames that are lost at awkward moments are still counted, and only those.

use barewire_common::Counter;
use barewire_conformance::chips::named;
use barewire_conformance::frames::inbound;
use barewire_conformance::{Fault, Rig, Size};
use barewire_models::Frame;

fn rig(card: &str) -> Rig {
    named(card).setup().size(Size::Short).coherent().rig()
}

fn deliver_damaged(rig: &Rig) {
    rig.send_frame(Frame::unpadded(inbound(0, 60)).damaged());
    rig.settle();
}

#[test]
fn a_damaged_frame_that_a_stop_finds_keeps_its_cause() {
    for card in ["rtl8139cp", "rtl8169s", "rtl8168h", "tigon2", "sonic-big-32"] {
        let mut rig = rig(card);
        deliver_damaged(&rig);
        rig.nic.stop().unwrap();
        assert_eq!(rig.losses(), [(Counter::RxCrcError, 1)], "{card}");
    }
}

#[test]
fn a_long_frame_that_the_chip_dropped_is_counted_at_a_stop_with_frames_in_the_ring() {
    let mut rig = rig("rtl8168h");
    deliver_damaged(&rig);
    rig.deliver(inbound(0, 3000));
    rig.nic.stop().unwrap();
    assert_eq!(rig.losses(), [(Counter::RxCrcError, 1), (Counter::RxOversize, 1)]);
}

#[test]
fn a_damaged_frame_in_the_ring_hides_no_wrap_of_the_missed_frames() {
    let mut rig = rig("rtl8168h");
    deliver_damaged(&rig);
    assert_eq!(rig.count(Counter::RxMissed), 0);
    assert!(rig.received().is_empty());
    rig.inject(Fault::Missed(1 << 16));
    assert_eq!(rig.losses(), [(Counter::RxMissed, 1 << 16), (Counter::RxCrcError, 1)]);
}

#[test]
fn a_frame_that_is_stored_at_any_access_of_a_stop_is_counted() {
    for card in ["rtl8139d", "rtl8139cp", "rtl8169s", "rtl8168h", "sonic-big-32"] {
        for access in 0..40 {
            let mut rig = rig(card);
            rig.at_access(access, |machine| machine.deliver(inbound(0, 60)));
            rig.nic.stop().unwrap();
            let stored = rig.take_frame_writes().into_iter().flatten().count() >= 60;
            assert!(stored || access != 0);
            assert_eq!(rig.count(Counter::RxAbandoned), stored.into(), "{card}, access {access}");
        }
    }
}

#[test]
fn old_payload_in_a_ring_of_bytes_is_not_counted_as_frames_at_a_stop() {
    const HEADER_OF_A_GOOD_FRAME: [u8; 4] = [0x01, 0x40, 64, 0];
    let mut rig = rig("rtl8139d");
    let frame = [&inbound(0, 16)[..], &HEADER_OF_A_GOOD_FRAME.repeat(300)].concat();
    // More than a lap.
    for _ in 0..8 {
        rig.deliver(frame.clone());
        rig.nic.take_with(&mut |bytes, _, _| assert!(*bytes == *frame));
    }
    rig.nic.stop().unwrap();
    assert_eq!((rig.count(Counter::RxFrames), rig.losses()), (8, vec![]));
}
