//! Positions in a ring.

use barewire_common::internal::Ring;

#[test]
fn slots_come_back_in_order_and_no_more_are_taken_than_exist() {
    let mut ring = Ring::new(3);
    assert_eq!([(); 4].map(|()| ring.push()), [Some(0), Some(1), Some(2), None]);
    assert_eq!((ring.pop(), ring.push(), ring.push()), (Some(0), Some(0), None));
    assert_eq!([(); 4].map(|()| ring.pop()), [Some(1), Some(2), Some(0), None]);
    assert_eq!((ring.used(), ring.oldest(), ring.producer()), (0, None, 1));
}

#[test]
fn a_ring_of_no_slots_takes_nothing() {
    let mut ring = Ring::new(0);
    assert_eq!((ring.push(), ring.pop(), ring.done_at(0)), (None, None, None));
}

#[test]
fn only_an_index_between_the_oldest_and_the_next_is_believed() {
    const SLOTS: usize = 5;
    for (oldest, used) in (0..SLOTS).flat_map(|oldest| (0..SLOTS).map(move |used| (oldest, used))) {
        let mut ring = Ring::new(SLOTS);
        (0..oldest).for_each(|_| assert_eq!(ring.push(), ring.pop()));
        (0..used).for_each(|_| assert!(ring.push().is_some()));
        for index in (0..2 * SLOTS).chain([usize::MAX]) {
            let expected = (0..=used).find(|done| (oldest + done) % SLOTS == index);
            assert_eq!(ring.done_at(index), expected, "{index} in {ring:?}");
        }
    }
}

#[test]
fn taking_many_slots_back_is_like_taking_each() {
    for (start, used, count) in [(0, 5, 5), (3, 5, 2), (3, 5, 4), (4, 3, 0), (2, 2, 9)] {
        let mut ring = Ring::new(5);
        for _ in 0..start {
            assert_eq!(ring.push(), ring.pop());
        }
        assert_eq!((0..used).filter_map(|_| ring.push()).count(), used);
        let mut one_by_one = ring.clone();
        for _ in 0..count {
            one_by_one.pop();
        }
        ring.pop_many(count);
        assert_eq!((ring.oldest(), ring.used()), (one_by_one.oldest(), one_by_one.used()));
    }
}
