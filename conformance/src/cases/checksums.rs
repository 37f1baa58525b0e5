//! Rule 9: no frame leaves with a wrong checksum, and none with one reaches a socket.

use std::cell::Cell;
use std::rc::Rc;

use barewire_common::{Checksums, Config, Counter, Vlan};

use crate::frames::{VLAN, noise, padded, tagged};
use crate::network::Tcp;
use crate::packets::{
    End, Ip, Protocol, checksum_field, corrupted, ipv4_of, judge, kinds, packet, payload_range,
    udp_summing_to_ones, with_options,
};
use crate::{Chip, How, Network, Rig};

/// Around each length at which a frame needs padding, and the longest that fits with options.
const LENGTHS: [usize; 12] = [0, 1, 2, 5, 6, 7, 17, 18, 19, 333, 1431, 1432];

/// {offload on, off} x {plain, tagged}.
fn matrix(chip: &Chip) -> impl Iterator<Item = (Rig, Config)> {
    let offloads = [true, false].map(|on| Config::new().with_checksum_offload(on));
    let configs = offloads.into_iter().flat_map(|plain| [plain, plain.with_vlan(VLAN)]);
    configs.map(|config| (chip.rig_with(config), config))
}

/// Each protocol, version and length, with and without options.
fn assortment(from: End) -> impl Iterator<Item = (Protocol, Vec<u8>)> {
    kinds().flat_map(move |(ip, protocol)| {
        LENGTHS.into_iter().flat_map(move |len| {
            let plain = packet(from, ip, protocol, &noise(len, len));
            [(protocol, with_options(&plain)), (protocol, plain)]
        })
    })
}

fn without_checksum(frame: &[u8]) -> Vec<u8> {
    let mut blank = frame.to_vec();
    blank[checksum_field(frame)].fill(0);
    blank
}

fn use_every_socket(net: &mut Network) {
    for ip in [Ip::V4, Ip::V6] {
        net.exchange_datagrams(ip, &LENGTHS);
        net.exchange_pings(ip, &LENGTHS);
        let connection = net.connect(Tcp { ip, ..Tcp::PLAIN });
        for len in [1, 2, 5, 6, 7, 1400, 5000] {
            net.transfer(connection, End::Peer, len);
            net.transfer(connection, End::Ours, len);
        }
    }
}

pub(super) fn sockets_send_right_checksums_and_never_see_wrong_ones(chip: &Chip) {
    for (rig, config) in matrix(chip) {
        let mut net = Network::new(rig);
        let spoiled = Rc::new(Cell::new(0_u64));
        let count = spoiled.clone();
        net.vlan = config.vlan;
        // Each packet comes first with a bit changed, and every other one has options.
        net.to_card = Box::new(move |frame| {
            if payload_range(&frame).is_none() {
                return vec![frame];
            }
            count.set(count.get() + 1);
            let roomy = count.get().is_multiple_of(2) && frame.len() <= 1506;
            let frame = if roomy { with_options(&frame) } else { frame };
            vec![corrupted(&frame), frame]
        });
        use_every_socket(&mut net);
        net.rig.stack_received();
        assert_eq!(net.rig.losses(), [(Counter::RxBadChecksum, spoiled.get())], "{config:?}");
        if !config.checksum_offload || chip.claims.verifies_checksums {
            let verified = net.rig.count(Counter::RxVerifiedByChip);
            assert_eq!(verified > 0, config.checksum_offload, "{config:?}");
        }
    }
}

pub(super) fn every_shape_of_packet_leaves_with_right_checksums(chip: &Chip) {
    for (mut rig, config) in matrix(chip) {
        for (protocol, frame) in assortment(End::Ours) {
            let given =
                if protocol == Protocol::Icmp { frame.clone() } else { without_checksum(&frame) };
            let mut raw = given.clone();
            if ipv4_of(&raw).is_some() {
                raw[24..26].fill(0);
            }
            rig.nic.send_as(&raw, How::Summed).unwrap();
            // smoltcp leaves only TCP's to the driver.
            let from_stack = if protocol == Protocol::Tcp { &given } else { &frame };
            rig.nic.stack_send(rig.bench.instant(), from_stack, None).unwrap();
            assert_left(&mut rig, &frame, config.vlan, 2);
        }
    }
}

#[track_caller]
fn assert_left(rig: &mut Rig, frame: &[u8], vlan: Option<Vlan>, times: usize) {
    let (sent, expected) = (rig.sent(), tagged(frame, vlan));
    assert_eq!(sent.len(), times);
    for frame in sent {
        judge(&frame);
        assert_eq!(frame[..expected.len()], expected);
    }
}

pub(super) fn checksums_are_filled_in_behind_a_tag_and_before_a_trailer(chip: &Chip) {
    let mut rig = chip.rig();
    for (ip, protocol) in kinds().filter(|kind| kind.1 != Protocol::Icmp) {
        let frame = packet(End::Ours, ip, protocol, &noise(0, 101));
        rig.nic.send_as(&tagged(&without_checksum(&frame), VLAN), How::Summed).unwrap();
        assert_left(&mut rig, &frame, Some(VLAN), 1);
        rig.nic
            .send_as(&[&without_checksum(&frame)[..], b"trailer"].concat(), How::Summed)
            .unwrap();
        assert_eq!(rig.sent(), [[&frame[..], b"trailer"].concat()]);
    }
}

pub(super) fn raw_frames_leave_with_the_checksums_they_were_given(chip: &Chip) {
    let mut rig = chip.rig();
    for (ip, protocol) in kinds() {
        let frame = corrupted(&packet(End::Ours, ip, protocol, &noise(0, 100)));
        rig.nic.send(&frame).unwrap();
        assert_eq!(rig.sent(), [frame]);
    }
}

pub(super) fn every_shape_of_packet_gets_the_right_verdict(chip: &Chip) {
    for (mut rig, config) in matrix(chip) {
        for (_, frame) in assortment(End::Peer) {
            let mut bad_header = frame.clone();
            bad_header[22] ^= 1;
            // Padding is no part of any sum, and need not be zero.
            let mut good = frame.clone();
            good.resize(frame.len().max(60), 0x5a);
            for (frame, right) in [(good, true), (corrupted(&frame), false), (bad_header, false)] {
                rig.deliver(tagged(&padded(&frame), config.vlan));
                let verdict = rig.nic.take().unwrap().checksums;
                let expected: &[_] = match (right, config.checksum_offload) {
                    (true, true) => &[Checksums::Good, Checksums::GoodByChip],
                    (true, false) => &[Checksums::Good],
                    (false, _) => &[Checksums::Bad],
                };
                assert!(expected.contains(&verdict), "{verdict:?} for {frame:02x?}");
            }
        }
    }
}

pub(super) fn a_udp_checksum_of_all_ones_passes_both_ways(chip: &Chip) {
    for (mut rig, config) in matrix(chip) {
        for ip in [Ip::V4, Ip::V6] {
            let frame = udp_summing_to_ones(End::Peer, ip);
            rig.deliver(tagged(&frame, config.vlan));
            assert_eq!(rig.stack_received(), [frame]);
            let frame = udp_summing_to_ones(End::Ours, ip);
            rig.nic.send_as(&without_checksum(&frame), How::Summed).unwrap();
            if chip.claims.exceptions.leaves_zero_udp_sums
                && config.checksum_offload
                && ip == Ip::V4
            {
                assert_eq!(rig.sent(), [tagged(&without_checksum(&frame), config.vlan)]);
                continue;
            }
            assert_left(&mut rig, &frame, config.vlan, 1);
        }
    }
}

pub(super) fn udp_without_a_checksum_passes_only_over_ipv4(chip: &Chip) {
    let mut rig = chip.rig();
    let frames = [Ip::V4, Ip::V6]
        .map(|ip| without_checksum(&packet(End::Peer, ip, Protocol::Udp, &[1; 50])));
    frames.iter().for_each(|frame| rig.deliver(frame.clone()));
    assert_eq!(rig.stack_received(), frames[..1]);
    assert_eq!(rig.losses(), [(Counter::RxBadChecksum, 1)]);
}

pub(super) fn long_datagrams_are_fragmented_with_right_checksums(chip: &Chip) {
    for (rig, config) in matrix(chip) {
        let mut net = Network::new(rig);
        net.vlan = config.vlan;
        // The first learns the peer's address.
        net.exchange_datagrams(Ip::V4, &[1, 1472, 1473, 1480, 2953, 8192]);
        assert!(net.sent.iter().filter_map(|it| ipv4_of(it)).any(|ip| ip.more_fragments));
        assert_eq!(net.rig.losses(), []);
    }
}
