//! Raw frames: tags, checksums, loopback and what is counted.

use std::net::IpAddr;

use anyhow::Result;
use barewire_common::{Checksums, Config, Counter, Driver, Vlan};
use etherparse::TcpHeader;
use xtask::lab::noise;

use super::{Card, FACTORY, Nic, received, send};
use crate::frames::{
    BROADCAST, ETHERNET_LEN, Route, damaged, fragments, padded, patched, plain, tagged,
    with_ip_options,
};
use crate::qtest::machine::Backend;
use crate::qtest::pc::LOW_RAM;

const OURS: u16 = 0xa123;

fn routes() -> [Route; 2] {
    [["192.0.2.1", "192.0.2.2"], ["fe80::1", "fe80::2"]].map(|addresses| {
        let [from, to]: [IpAddr; 2] = addresses.map(|text| text.parse().unwrap());
        Route { from: ([2, 0, 0, 0, 0, 1], from), to: (FACTORY, to) }
    })
}

fn next_with_tag(nic: &mut Nic) -> Option<(Option<u16>, Vec<u8>)> {
    let mut receiver = nic.receiver();
    let frame = receiver.receive()?;
    Some((frame.vlan().map(Vlan::tci), frame.consume(|bytes| bytes.to_vec())))
}

#[test]
fn tags_are_inserted() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new().with_vlan(Vlan::from_tci(OURS)))?;
    for len in [14, 60, 1514] {
        let frame = plain(BROADCAST, len, len);
        send(&mut nic, &frame);
        for tag in [Some(Vlan::new(4094, 7)?), None] {
            let mut transmitter = nic.transmitter();
            transmitter.reserve(len)?.with_vlan(tag).send(|room| room.copy_from_slice(&frame));
        }
        let frame = padded(&frame);
        assert_eq!(card.sent(), [tagged(&frame, OURS), tagged(&frame, 0xeffe), frame]);
    }
    nic.set_vlan(None)?;
    card.assert_traffic_flows(&mut nic);
    Ok(())
}

/// The chip strips tags for an interface on a VLAN, and software does for one that is on none.
#[test]
fn tags_are_stripped_and_foreign_ones_refused() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let mut refused = 0;
    for own in [None, Some(OURS), None] {
        nic.set_vlan(own.map(Vlan::from_tci))?;
        for (is_trunk, len) in [(false, 60), (true, 60), (false, 1514), (true, 1514)] {
            nic.receiver().set_all_vlans(is_trunk);
            for tag in [Some(OURS), None, Some(OURS.swap_bytes())] {
                let frame = plain(FACTORY, refused, len);
                card.deliver(&tag.map_or(frame.clone(), |tci| tagged(&frame, tci)));
                let expected = (is_trunk || tag == own).then_some((tag, frame));
                refused += usize::from(expected.is_none());
                assert_eq!(next_with_tag(&mut nic), expected, "{tag:x?} on {own:x?}");
            }
        }
    }
    assert_eq!(nic.counters()[Counter::RxForeignVlan], refused as u64);
    Ok(())
}

/// Right frames, each with the offsets of its checksums.
fn summed_frames() -> Vec<(Vec<u8>, Vec<usize>)> {
    const IPV4_CHECKSUM: usize = ETHERNET_LEN + 10;
    let mut all = Vec::new();
    for route in routes() {
        let start = route.transport();
        let sums_to_zero = route.udp(&route.udp(&[0, 0])[start + 6..][..2]);
        let mut frames = vec![(sums_to_zero, start + 6)];
        for len in [0, 1, 5, 18, 19, 333, 1514 - start - 28] {
            let payload = noise(len, len);
            frames.push((route.udp(&payload), start + 6));
            frames.push((route.tcp(TcpHeader::new(1, 2, 3, 4), &payload), start + 16));
        }
        for (frame, field) in frames {
            if route.is_ipv6() {
                all.push((frame, vec![field]));
                continue;
            }
            all.push((with_ip_options(&frame), vec![IPV4_CHECKSUM, field + 4]));
            all.push((tagged(&frame, OURS), vec![IPV4_CHECKSUM + 4, field + 4]));
            all.push((frame, vec![IPV4_CHECKSUM, field]));
        }
    }
    let pieces = fragments(&routes()[0].udp(&noise(0, 300)), 1);
    all.extend(pieces.map(|piece| (piece, vec![IPV4_CHECKSUM])));
    all
}

#[test]
fn checksums_are_filled_in_only_on_request() -> Result<()> {
    for offload in [true, false] {
        let (card, mut nic) = Card::driven(Config::new().with_checksum_offload(offload))?;
        for (right, fields) in summed_frames() {
            let wrong = fields.iter().fold(right.clone(), |frame, &at| patched(&frame, at, b"??"));
            let mut transmitter = nic.transmitter();
            let room = transmitter.reserve(wrong.len())?;
            room.with_checksums().send(|room| room.copy_from_slice(&wrong));
            send(&mut nic, &wrong);
            let mut sent = card.sent();
            // QEMU leaves a UDP sum that comes to zero at zero, which IPv4 reads as "none".
            if let (true, &[_, field]) = (offload, &fields[..])
                && sent[0][field..][..2] == [0, 0]
            {
                sent[0] = patched(&sent[0], field, &[0xff, 0xff]);
            }
            assert_eq!(sent, [padded(&right), padded(&wrong)], "offload: {offload}");
        }
    }
    Ok(())
}

/// QEMU's card verifies nothing, and its silence must not pass for approval.
#[test]
fn received_checksums_are_judged_in_software() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    nic.receiver().set_all_vlans(true);
    let mut verdict = |frame: &[u8]| {
        card.deliver(frame);
        let mut receiver = nic.receiver();
        let mut frame = receiver.receive().unwrap();
        (frame.checksums(), frame.consume(|_| ())).0
    };
    for (frame, fields) in summed_frames() {
        let is_fragment = fields == [ETHERNET_LEN + 10];
        assert_eq!(verdict(&frame), if is_fragment { Checksums::Unknown } else { Checksums::Good });
        for field in fields {
            assert_eq!(verdict(&damaged(&frame, field)), Checksums::Bad);
        }
    }
    Ok(())
}

#[test]
fn loopback_returns_frames_of_every_size_and_keeps_them_off_the_wire() -> Result<()> {
    let card = Card::new(Backend::Test)?;
    let memory = card.memory::<8, 16384, { rtl8139cp::buffer_size(4096) }, 0>(LOW_RAM);
    let mut nic = Nic::new(card.platform(LOW_RAM), memory, Config::new().with_mtu(4096)).unwrap();
    nic.set_loopback(true)?;
    // Falling, so that padding lies where a longer frame was.
    for len in (ETHERNET_LEN..=4096 + ETHERNET_LEN).rev() {
        let frame = plain(FACTORY, len, len);
        send(&mut nic, &frame);
        assert!(received(&mut nic) == [padded(&frame)], "{len} bytes");
    }
    assert!(card.sent().is_empty());
    nic.set_loopback(false)?;
    card.assert_traffic_flows(&mut nic);
    Ok(())
}

#[test]
fn the_tally_and_the_counters_agree_with_the_wire() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    for (destination, frames) in [(FACTORY, 2), (BROADCAST, 3), ([1, 0, 0x5e, 0, 0, 1], 4)] {
        assert!((0..frames).all(|_| card.passes(&mut nic, destination)));
    }
    (0..7).for_each(|seed| send(&mut nic, &plain(BROADCAST, seed, 200)));
    assert_eq!(card.sent().len(), 7);

    let tally = nic.tally()?;
    assert_eq!((tally.rx_unicast, tally.rx_broadcast, tally.rx_multicast), (2, 3, 4));
    assert_eq!((tally.rx_ok, tally.tx_ok, tally.rx_errors, tally.tx_errors), (9, 7, 0, 0));
    let counters = nic.counters();
    let counted: Vec<_> =
        counters.iter().filter(|&(name, value)| value != 0 && name != "link_changes").collect();
    assert_eq!(
        counted,
        [("rx_frames", 9), ("rx_bytes", 900), ("tx_frames", 7), ("tx_bytes", 1400)]
    );
    Ok(())
}

#[test]
fn a_full_ring_counts_what_it_misses_and_resumes() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let ring = nic.limits().rx_frames;
    for round in 1..=3 {
        let frames: Vec<_> = (0..ring + 5).map(|n| plain(FACTORY, round * n, 60 + n)).collect();
        frames.iter().for_each(|frame| card.deliver(frame));
        assert!(received(&mut nic) == frames[..ring]);
        assert_eq!(nic.counters()[Counter::RxMissed], 5 * round as u64);
        // This also moves the next round on by a slot.
        card.assert_traffic_flows(&mut nic);
    }
    assert_eq!(nic.tally()?.rx_missed, 15);
    Ok(())
}

#[test]
fn a_batch_leaves_whole_and_in_order_when_its_guard_is_dropped() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    // The later ones wrap round the ring.
    for len in [1, 40, 63, 40] {
        let frames: Vec<_> = (0..len).map(|seed| plain(BROADCAST, seed, 60 + seed)).collect();
        let mut batch = nic.batch();
        for frame in &frames {
            batch.transmitter().reserve(frame.len())?.send(|room| room.copy_from_slice(frame));
        }
        assert!(card.sent().is_empty());
        drop(batch);
        assert!(card.sent() == frames);
    }
    Ok(())
}
