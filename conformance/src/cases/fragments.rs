//! Rule 9 for fragments, which no chip verifies and smoltcp trusts the driver with.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::Counter;

use crate::frames::noise;
use crate::network::{Connection, Tcp};
use crate::packets::{End, Ip, corrupted, fragment, ipv4_of, tcp_of};
use crate::{Chip, Network};

/// With its header, the segment has 920 bytes.
const PAYLOAD: usize = 900;
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// A connection on which the test carries the peer's data by hand.
struct Relay {
    net: Network,
    connection: Connection,
    held: Rc<RefCell<Vec<Vec<u8>>>>,
    id: u16,
}

impl Relay {
    fn new(chip: &Chip) -> Self {
        let mut net = Network::new(chip.rig());
        let connection = net.connect(Tcp::PLAIN);
        let held = Rc::new(RefCell::new(Vec::new()));
        let holder = held.clone();
        net.to_card = Box::new(move |frame| {
            if tcp_of(&frame).is_none_or(|(_, payload)| payload.is_empty()) {
                return vec![frame];
            }
            holder.borrow_mut().push(frame);
            Vec::new()
        });
        Self { net, connection, held, id: 0 }
    }

    /// The peer's next segment, and its three fragments.
    fn next_segment(&mut self) -> (Vec<u8>, [Vec<u8>; 3]) {
        self.id += 1;
        let data = noise(self.id.into(), PAYLOAD);
        self.held.borrow_mut().clear();
        self.net.tcp(End::Peer, self.connection).send_slice(&data).unwrap();
        self.net.run_until("a segment", |_| !self.held.borrow().is_empty());
        let whole = self.held.borrow_mut().remove(0);
        let parts = [0..304, 304..608, 608..920].map(|part| fragment(&whole, self.id, part));
        (whole, parts)
    }

    /// Whether the socket gets the segment's data from these frames. Other data fails the test.
    #[track_caller]
    fn reaches_socket<'a>(&mut self, frames: impl IntoIterator<Item = &'a Vec<u8>>) -> bool {
        frames.into_iter().for_each(|frame| self.net.rig.send(frame.clone()));
        self.net.run_for(Duration::from_millis(8));
        let mut data = [0; 2 * PAYLOAD];
        let len = self.net.tcp(End::Ours, self.connection).recv_slice(&mut data).unwrap();
        assert!(len == 0 || data[..len] == noise(self.id.into(), PAYLOAD), "bad data got through");
        len != 0
    }
}

pub(super) fn a_fragmented_segment_arrives_in_any_order(chip: &Chip) {
    let mut relay = Relay::new(chip);
    for order in ORDERS {
        let (_, parts) = relay.next_segment();
        assert!(relay.reaches_socket(order.map(|n| &parts[n])), "in the order {order:?}");
    }
    assert_eq!(relay.net.rig.losses(), []);
}

pub(super) fn a_damaged_fragment_spoils_its_segment_and_no_other(chip: &Chip) {
    let mut relay = Relay::new(chip);
    for (order, damaged) in ORDERS.into_iter().zip([0, 1, 2, 2, 1, 0]) {
        let (whole, mut parts) = relay.next_segment();
        let good = parts.clone();
        parts[damaged] = corrupted(&parts[damaged]);
        assert!(!relay.reaches_socket(order.map(|n| &parts[n])));
        // This would complete what the stack still holds, if it kept the id that it has on the wire.
        assert!(!relay.reaches_socket([&good[order[2]]]));
        assert!(relay.reaches_socket([&whole]));
    }
    assert_eq!(relay.net.rig.losses(), [(Counter::RxBadChecksum, 6), (Counter::RxBadFragment, 5)]);
}

pub(super) fn fragments_of_interleaved_segments_are_counted(chip: &Chip) {
    let mut relay = Relay::new(chip);
    let (whole, parts) = relay.next_segment();
    let other = fragment(&whole, relay.id + 1, 0..304);
    assert!(!relay.reaches_socket([&parts[0], &parts[1], &other, &parts[2]]));
    assert_eq!(relay.net.rig.losses(), [(Counter::RxBadFragment, 3)]);
    assert!(relay.reaches_socket([&whole]));
}

pub(super) fn a_repeated_fragment_cannot_replace_the_first(chip: &Chip) {
    let mut relay = Relay::new(chip);
    for order in ORDERS {
        let (_, parts) = relay.next_segment();
        let [first, second, third] = order.map(|n| &parts[n]);
        assert!(relay.reaches_socket([first, first, second, &corrupted(first), third]));
    }
    assert_eq!(relay.net.rig.losses(), [(Counter::RxBadFragment, 12)]);
}

pub(super) fn an_overlapping_fragment_cannot_change_what_was_summed(chip: &Chip) {
    let mut relay = Relay::new(chip);
    for overlap in [0..312, 296..304, 200..400, 600..920] {
        let (whole, [front, middle, back]) = relay.next_segment();
        let forged = corrupted(&fragment(&whole, relay.id, overlap));
        assert!(relay.reaches_socket([&front, &back, &forged, &middle]));
    }
    assert_eq!(relay.net.rig.losses(), [(Counter::RxBadFragment, 4)]);
}

pub(super) fn a_datagram_with_a_damaged_fragment_reaches_no_socket(chip: &Chip) {
    let mut net = Network::new(chip.rig());
    net.exchange_datagrams(Ip::V4, &[1]);
    let mut parts = Vec::new();
    // Each datagram comes first with its last fragment damaged.
    net.to_card = Box::new(move |frame| {
        let more = ipv4_of(&frame).unwrap().more_fragments;
        parts.push(frame.clone());
        if more {
            return vec![frame];
        }
        [vec![corrupted(&frame)], std::mem::take(&mut parts)].concat()
    });
    net.exchange_datagrams(Ip::V4, &[2000, 4000]);
}
