//! The very microsecond at which a main loop sleeps, and what it makes of its waking.

use barewire_common::interrupt::{Mode, Pacer};
use barewire_common::{Driver, Instant};

use crate::card::{Card, NORMAL, signal};

/// Ends a round at `now`. A sleep ends `early`, and its length is returned.
fn round(pacer: &mut Pacer, card: &mut Card, [now, due]: [u64; 2], early: u64) -> Option<u64> {
    let mut span = None;
    pacer.wait(card, Instant::from_micros(now), Instant::from_micros(due), |deadline| {
        span = Some(deadline.micros() - now);
        Instant::from_micros(deadline.micros() - early)
    });
    span
}

#[test]
fn each_frame_of_a_burst_adds_a_microsecond_up_to_eight_lingers() {
    for (frames, expected) in [(1, 11), (30, 40), (200, 80)] {
        let mut card = Card::sized([256, 0], [16384, 0], None);
        let mut pacer = Pacer::new(Mode::Adaptive, signal()).with_linger_us(10);
        (0..frames).for_each(|_| assert!(card.send(NORMAL, 60).is_ok()));
        let slept = (0..1000).find(|&now| round(&mut pacer, &mut card, [now, 5000], 0).is_some());
        assert_eq!(slept, Some(expected));
    }
}

#[test]
fn a_polling_pacer_never_arms_the_card() {
    let mut card = Card::new();
    assert_eq!(round(&mut Pacer::polling(), &mut card, [9000, 99_000], 0), None);
    assert_eq!(card.times_armed, 0);
}

#[test]
fn there_is_no_sleep_until_a_deadline_that_has_come() {
    let (mut pacer, mut card) = (Pacer::new(Mode::Irq, signal()), Card::new());
    assert_eq!([7, 8].map(|due| round(&mut pacer, &mut card, [7, due], 0)), [None, Some(1)]);
}

#[test]
fn an_interrupt_is_lost_only_if_the_sleep_lasted_and_sleeps_are_then_short_for_a_second() {
    let (signal, mut card) = (signal(), Card::new());
    let mut pacer = Pacer::new(Mode::Irq, signal);
    card.has_raised = true;
    for (early, lost) in [(1, 0), (0, 1)] {
        round(&mut pacer, &mut card, [0, 500], early);
        assert_eq!(signal.counts().lost, lost);
    }
    card.has_raised = false;
    let spans =
        [1_000_499, 1_000_500].map(|now| round(&mut pacer, &mut card, [now, now + 9000], 0));
    assert_eq!(spans, [Some(1000), Some(9000)]);
}

#[test]
fn a_gate_knows_whether_its_handle_has_fired_since_it_was_armed() {
    let mut card = Card::new();
    let handle = card.interrupt_handle(signal());
    assert!(card.arm_interrupts() && !card.gate.has_fired());
    assert!(handle.on_level() && card.gate.has_fired());
    assert!(format!("{handle:?}").starts_with("Handle(Counts { claimed: 1,"));
}
