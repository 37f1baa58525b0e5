//! A platform that would rather copy than keep its cache up.

use barewire_common::{Config, Error};
use barewire_conformance::chips::sonic::{Driver, On, memory, platform};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Chip, Size, cases};
use sonic::presets::Quadra;
use sonic::{Driver as _, Nic, STAGING_BYTES, Station};

pub(crate) fn copying() -> Chip {
    Chip::new(On::<Quadra, true>::new())
}

#[test]
fn copied_frames_pass_the_cases_that_look_at_their_bytes() {
    for case in [
        cases::frames_keep_their_order_for_three_laps,
        cases::a_frame_that_is_only_looked_at_is_offered_again,
        cases::a_reply_is_sent_while_its_cause_is_held,
        cases::a_full_transmit_ring_refuses_and_overwrites_nothing,
        cases::a_batch_rings_one_doorbell,
        cases::short_frames_are_padded_with_zeros,
        cases::icmp_errors_carry_no_stale_bytes,
        cases::frames_pass_up_to_the_mtu_and_no_further,
        cases::a_huge_frame_is_counted_and_the_next_good_one_arrives,
        cases::a_request_that_was_not_advertised_is_counted_and_never_sent,
        cases::raw_frames_of_a_trunk_keep_their_tags,
        cases::arming_leaves_a_frame_that_was_looked_at_as_it_is,
        cases::sockets_send_right_checksums_and_never_see_wrong_ones,
        cases::the_smallest_storage_moves_tcp,
    ] {
        case(&copying());
    }
}

#[test]
fn copied_frames_are_lent_outside_dma_memory_with_their_ip_headers_aligned() {
    let mut rig = copying().rig();
    rig.deliver(inbound(0, 100));
    for lent in [rig.nic.take().unwrap().address, rig.nic.send(&outbound(0, 100)).unwrap()] {
        assert!(rig.mapped().iter().all(|range| !range.contains(&lent)));
        assert_eq!((lent + 14) % 4, 0);
    }
}

#[test]
fn copying_needs_staging_memory_and_gives_it_back() {
    let bench = copying().setup().bench();
    let start = |memory| -> Result<Driver<Quadra, true>, _> {
        Nic::new(platform::of(bench.platform()), memory, Config::new(), Station::LeftByFirmware)
    };
    let failure = start(memory(&bench.memory, Size::Smallest)).unwrap_err();
    assert_eq!(failure.error, Error::Unsupported("copying without staging memory"));
    let memory = failure.memory.unwrap().with_staging(Box::leak(Box::new([0; STAGING_BYTES])));
    start(start(memory).unwrap().release().unwrap()).unwrap();
}
