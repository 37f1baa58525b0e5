//! Rules 1 to 3: no copy, no register read, and a frame that leaves by itself.

use std::time::Duration;

use crate::frames::{inbound, outbound};
use crate::network::Tcp;
use crate::packets::{End, Ip, Protocol, packet};
use crate::{Chip, Network};

fn writes_to_send(chip: &Chip) -> u64 {
    1 + u64::from(chip.claims.exceptions.register_slots.is_some())
}

pub(super) fn sent_frames_are_read_where_they_were_lent(chip: &Chip) {
    let mut rig = chip.rig();
    let frame = packet(End::Ours, Ip::V4, Protocol::Tcp, &[7; 900]);
    for n in 0..150 {
        rig.take_frame_reads();
        let lent = match n % 2 {
            0 => rig.nic.send(&frame).unwrap(),
            _ => rig.nic.stack_send(rig.bench.instant(), &frame, None).unwrap(),
        };
        assert_eq!(rig.sent().len(), 1);
        let reads = rig.take_frame_reads();
        assert_eq!((reads[0].start, reads[reads.len() - 1].end), (lent, lent + frame.len()));
    }
}

pub(super) fn received_frames_are_lent_where_they_were_written(chip: &Chip) {
    let mut rig = chip.rig();
    for n in 0..rig.rx_frames() + 2 {
        rig.take_frame_writes();
        rig.deliver(inbound(n, 300));
        let lent = match n % 2 {
            0 => rig.nic.take().unwrap().address,
            _ => rig.nic.stack_take(rig.bench.instant(), None).unwrap().1,
        };
        let writes = rig.take_frame_writes();
        assert!(writes.iter().any(|written| written.contains(&lent)), "{lent} not in {writes:?}");
    }
}

pub(super) fn a_frame_costs_no_register_read_and_one_write_at_most(chip: &Chip) {
    let mut rig = chip.rig();
    // With this clock standing still, no housekeeping falls due.
    let now = rig.instant();
    rig.service();
    rig.take_counts();
    for n in 0..2 * rig.rx_frames() + 3 {
        rig.deliver(inbound(n, 200));
        rig.nic.stack_take(now, None).unwrap();
        assert!(rig.nic.stack_take(now, None).is_none());
        let receiving = rig.take_counts();
        rig.nic.stack_send(now, &outbound(n, 200), None).unwrap();
        rig.settle();
        let sending = rig.take_counts();
        assert_eq!((sending.doorbells, rig.take_frames().len()), (1, 1));
        // A stack needs room for a reply, so the read that frees some may fall to either frame.
        let reads = receiving.register_reads + sending.register_reads;
        assert!(reads <= 2 * chip.claims.exceptions.reads_per_frame, "{receiving:?} {sending:?}");
        for (counts, writes) in [(receiving, 1), (sending, writes_to_send(chip))] {
            assert!(counts.register_writes <= writes, "{counts:?}");
            assert_eq!((counts.config_accesses, counts.maps), (0, 0));
            assert_eq!(counts.delayed, Duration::ZERO);
        }
    }
}

pub(super) fn polling_an_idle_card_touches_no_register(chip: &Chip) {
    let mut rig = chip.rig();
    let now = rig.instant();
    rig.service();
    rig.take_counts();
    for _ in 0..100 {
        rig.nic.waste_tokens(now);
    }
    let counts = rig.take_counts();
    assert_eq!((counts.register_reads, counts.register_writes), (0, 0), "{counts:?}");
}

pub(super) fn a_stream_of_frames_costs_no_more_than_lone_ones(chip: &Chip) {
    const FRAMES: u64 = 1500;
    let mut rig = chip.setup().coherent().rig();
    rig.take_counts();
    (0..FRAMES).for_each(|n| rig.send_when_room(&outbound(n as usize, 400)));
    let (counts, exceptions) = (rig.take_counts(), chip.claims.exceptions);
    // Each frame is refused once here, before the wire has made room for it.
    let refusal = if exceptions.register_slots.is_some() { 2 } else { 0 };
    assert!(counts.register_reads <= FRAMES * (exceptions.reads_per_frame + refusal), "{counts:?}");
    let writes_per_frame = writes_to_send(chip) + u64::from(exceptions.loses_doorbells);
    assert!(counts.register_writes <= FRAMES * writes_per_frame, "{counts:?}");
    assert_eq!(rig.sent().len() as u64, FRAMES);
}

pub(super) fn bulk_tcp_reads_registers_only_for_housekeeping(chip: &Chip) {
    const READS_PER_SECOND: u64 = 16;
    let mut net = Network::new(chip.setup().coherent().rig());
    let connection = net.connect(Tcp::PLAIN);
    let start = net.rig.now();
    net.rig.take_counts();
    net.transfer(connection, End::Peer, 200_000);
    // Waiting for a slot takes reads for as long as it lasts.
    if chip.claims.exceptions.register_slots.is_none() {
        net.transfer(connection, End::Ours, 200_000);
    }
    let reads = net.rig.take_counts().register_reads;
    let allowed = READS_PER_SECOND * (1 + (net.rig.now() - start).as_secs())
        + 2 * net.sent.len() as u64 * chip.claims.exceptions.reads_per_frame;
    assert!(reads <= allowed, "{reads} register reads");
}

pub(super) fn a_batch_rings_one_doorbell(chip: &Chip) {
    let mut rig = chip.rig();
    let slots = chip.claims.exceptions.register_slots;
    let frames: Vec<_> = (0..slots.unwrap_or(8)).map(|n| outbound(n, 100)).collect();
    let now = rig.instant();
    rig.service();
    rig.take_counts();
    rig.nic.batch(false, &mut |_| {});
    rig.nic.batch(false, &mut |batch| {
        for pair in frames.chunks(2) {
            batch.send(&pair[0]).unwrap();
            batch.stack_send(now, &pair[1], None).unwrap();
        }
        assert_eq!(rig.bench.take_counts().register_writes, 0);
    });
    let counts = rig.take_counts();
    let doorbells = slots.unwrap_or(1) as u64;
    assert_eq!(counts.doorbells, doorbells);
    assert!(counts.register_writes <= doorbells * writes_to_send(chip), "{counts:?}");
    assert_eq!(rig.sent(), frames);
}

pub(super) fn a_batch_that_fills_the_ring_rings_by_itself(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    let frames: Vec<_> = (0..700).map(|n| outbound(n, 500)).collect();
    rig.nic.batch(false, &mut |batch| {
        for frame in &frames {
            let room =
                rig.bench.advance_until(Duration::from_secs(1), || batch.send(frame).is_ok());
            assert!(room, "the ring stayed full");
        }
    });
    assert!(rig.sent() == frames);
}

pub(super) fn a_forgotten_batch_guard_strands_nothing(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.batch(true, &mut |batch| assert!(batch.send(&outbound(1, 60)).is_ok()));
    rig.idle(Duration::from_secs(1));
    assert_eq!(rig.sent(), [outbound(1, 60)]);
    rig.assert_traffic_flows(2);
}

pub(super) fn a_lone_frame_leaves_with_no_further_call(chip: &Chip) {
    let mut rig = chip.rig();
    for n in 0..300 {
        rig.nic.send(&outbound(n, 90)).unwrap();
        rig.settle();
        assert_eq!(rig.take_frames().len(), 1, "frame {n}");
    }
}

pub(super) fn a_frame_queued_at_any_moment_of_the_one_before_leaves(chip: &Chip) {
    let mut rig = chip.rig();
    let frames = [outbound(0, 200), outbound(1, 60)];
    for step in 0..60 {
        rig.nic.send(&frames[0]).unwrap();
        rig.advance(rig.wire_time(200) * step / 30);
        rig.nic.send(&frames[1]).unwrap();
        assert_eq!(rig.sent(), frames, "at step {step}");
    }
}

pub(super) fn cache_upkeep_covers_little_more_than_the_frame(chip: &Chip) {
    let mut rig = chip.rig();
    rig.take_counts();
    assert!(rig.hears(&inbound(0, 100)));
    rig.nic.send(&outbound(0, 100)).unwrap();
    let bytes = rig.take_counts().bytes_synced;
    let passes = if chip.claims.exceptions.byte_ring { 1 } else { 3 };
    assert!((passes * 100..=passes * 128).contains(&bytes), "{bytes} bytes");
}
