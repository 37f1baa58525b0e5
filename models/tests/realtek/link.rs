use std::time::Duration;

use barewire_models::{Wire, pause_frame, pause_quanta};

use crate::script::*;

#[test]
fn negotiation_finds_the_best_common_mode() {
    let cases = [
        (Rtl8168H, Abilities::GIGABIT | Abilities::PAUSE, 0x73),
        (Rtl8168H, Abilities::FAST, 0x0b),
        (Rtl8102E, Abilities::GIGABIT, 0x0b),
        (Rtl8169S, Abilities::forced(Speed::Mbps10, true), 0x06),
    ];
    for (revision, partner, status) in cases {
        let card =
            Script::up_on(Options::new().partner(Some(partner)).attach(Realtek::new(revision)));
        assert_eq!(card.io.read8(0x6c), status, "{revision} with {partner:?}");
    }
}

#[test]
fn an_untouched_phy_gives_no_link_or_a_slow_one() {
    let speed =
        |revision| Harness::new(Realtek::new(revision)).wait_for_link().map(|link| link.speed);
    assert_eq!(
        [Rtl8169S, Rtl8169Sc, Rtl8168C].map(speed),
        [Some(Speed::Mbps1000), Some(Speed::Mbps100), None]
    );
}

#[test]
fn a_pulled_cable_interrupts_and_latches() {
    let card = Script::up(Rtl8168G);
    card.phy(1, None);
    card.set_plugged(false);
    card.set_plugged(true);
    assert_eq!((card.io.read16(0x3e), card.io.read8(0x6c)), (0x20, 0));
    card.wait_for_link();
    assert_eq!([0, 1].map(|_| card.phy(1, None) & 4), [0, 4]);
    card.io.write32(0xb8, 0xa402 << 15);
    card.pass(60);
    assert_eq!(card.io.read32(0xb8) & 0x8000_0004, 0x8000_0004, "the same register by OCP");
}

#[test]
fn a_pause_frame_holds_the_transmitter() {
    let mut card = Script::up(Rtl8168H);
    card.deliver(pause_frame(PEER, 1000));
    let paused = card.now();
    card.queue(0, &[&raw(PEER, 60, 0)], [0, 0]);
    card.ring(0x40);
    card.settle();
    assert_eq!(card.take_frames()[0].started - paused, Duration::from_micros(512));
}

#[test]
fn a_filling_fifo_pauses_the_partner_and_loses_nothing() {
    let mut card =
        Script::up_on(Options::new().partner_obeys_pause().attach(Realtek::new(Rtl8168H)));
    (0..100).for_each(|mark| card.send(raw(US, 1500, mark)));
    card.advance(Duration::from_millis(100));
    let mut received = 0;
    while card.take().is_some() {
        received += 1;
        card.settle();
    }
    let pauses: Vec<_> =
        card.take_pause_frames().iter().filter_map(|frame| pause_quanta(&frame.bytes)).collect();
    assert_eq!((received, pauses[0], pauses.last()), (100, 0xffff, Some(&0)));
}

#[test]
fn two_cards_negotiate_and_talk_over_a_delayed_wire() {
    let wire = Wire::new().delay(Duration::from_millis(5));
    let (first, second) =
        Options::new().wire(wire).join(Realtek::new(Rtl8139CPlus), Realtek::new(Rtl8168H));
    let mut second = Script::cold(second);
    second.start();
    second.negotiate();
    let mut first = Script::up_on(first);
    assert_eq!(second.link().map(|link| link.speed), Some(Speed::Mbps100));
    let before = first.now();
    first.transmit(&raw(US, 500, 3), [0, 0]);
    assert_eq!(second.take().unwrap().bytes[..500], raw(US, 500, 3));
    assert_eq!((second.now() - before).as_millis(), 5);
}

#[test]
fn the_same_seed_loses_the_same_frames() {
    let survivors = |seed| {
        let mut card = Script::up_on(
            Options::new().wire(Wire::new().loss(0.25, seed)).attach(Realtek::new(Rtl8169S)),
        );
        let heard: Vec<u8> =
            (0..200).filter(|&mark| card.hear(&raw(US, 60, mark)).is_some()).collect();
        assert_eq!(card.frames_lost_to_card(), 200 - heard.len() as u64);
        assert_eq!(card.frames_lost_from_card(), 0);
        heard
    };
    assert!((125..175).contains(&survivors(1).len()));
    assert_eq!(survivors(1), survivors(1));
    assert_ne!(survivors(1), survivors(2));
}
