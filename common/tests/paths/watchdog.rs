//! When frames that do not leave are rung for again, and when they count as stuck.

use barewire_common::Instant;
use barewire_common::internal::Watchdog;

use crate::card::{Card, NORMAL, URGENT};

fn holding(frames: [usize; 2]) -> (Card, Watchdog) {
    let mut card = Card::new();
    for lane in [NORMAL, URGENT] {
        (0..frames[lane]).for_each(|_| assert!(card.send(lane, 60).is_ok()));
        card.ring(lane).doorbells = 0;
    }
    (card, Watchdog::default())
}

/// Looks at each of these seconds, and returns the first at which it has expired.
fn expiry(
    seconds: &[u64],
    frames: [usize; 2],
    step: impl Fn(&mut Card, u64) -> bool,
) -> Option<u64> {
    let (mut card, mut dog) = holding(frames);
    seconds.iter().copied().find(|&second| {
        let (now, can_send) = (Instant::from_millis(1000 * second), step(&mut card, second));
        dog.observe(&mut card.tx, now, can_send);
        dog.has_expired(now)
    })
}

const SECONDS: &[u64] = &[10, 11, 12, 13, 14, 15, 16, 17];

#[test]
fn four_seconds_count_from_the_last_look_without_a_link_or_from_a_clock_that_went_back() {
    assert_eq!(expiry(SECONDS, [1, 0], |_, _| true), Some(14));
    assert_eq!(expiry(SECONDS, [1, 0], |_, second| second != 12), Some(16));
    assert_eq!(expiry(&[10, 11, 1, 4, 5], [1, 0], |_, _| true), Some(5));
}

#[test]
fn the_normal_rings_progress_counts_only_while_the_other_is_empty() {
    let one_leaves = |card: &mut Card, _| {
        card.ring(NORMAL).done = 1;
        true
    };
    assert_eq!(expiry(&SECONDS[..6], [8, 0], one_leaves), None);
    assert_eq!(expiry(&SECONDS[..6], [8, 1], one_leaves), Some(14));
}

#[test]
fn the_doorbell_rings_again_from_the_second_look_of_each_start() {
    let (mut card, mut dog) = holding([1, 0]);
    for expected in [[0, 1], [1, 2]] {
        let rung = [(); 2].map(|()| {
            dog.observe(&mut card.tx, Instant::ZERO, true);
            card.ring(NORMAL).doorbells
        });
        assert_eq!(rung, expected);
        dog.forget();
    }
}

#[test]
fn a_chase_slows_down_while_nothing_moves_and_starts_afresh_for_a_new_frame() {
    let (mut card, mut dog) = holding([1, 0]);
    // The time, the frames that are new and that have left, and then the deadline and the rings.
    for (now, new, done, expected) in [
        (0, 0, 0, (Some(50), 0)),
        (49, 0, 0, (Some(50), 0)),
        (50, 0, 0, (Some(150), 1)),
        (150, 0, 0, (Some(350), 1)),
        (200, 1, 0, (Some(250), 0)),
        (210, 1, 0, (Some(250), 0)),
        (250, 0, 1, (Some(300), 0)),
        (300, 0, 2, (None, 0)),
    ] {
        (0..new).for_each(|_| assert!(card.send(NORMAL, 60).is_ok()));
        let ring = card.ring(NORMAL);
        (ring.done, ring.doorbells) = (done, 0);
        let deadline = dog.chase(&mut card.tx, Instant::from_micros(now)).map(Instant::micros);
        assert_eq!((deadline, card.ring(NORMAL).doorbells), expected, "at {now}");
    }
}
