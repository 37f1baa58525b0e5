//! Rule 10, and the limits on a frame's length.

use std::time::Duration;

use barewire_common::{Config, Counter, Error, SendError};

use crate::frames::{VLAN, inbound, outbound, padded, tagged};
use crate::network::Tcp;
use crate::packets::{End, Ip, Protocol, packet, payload_range};
use crate::rig::A_WHILE;
use crate::{Chip, How, Network, Rig, Size};

/// Leaves ones in all transmit memory.
fn soil(rig: &mut Rig) {
    for len in (0..24).map(|n| 1514 - 8 * n) {
        rig.send_when_room(&[&outbound(0, 14)[..], &vec![0xff; len - 14]].concat());
    }
    rig.sent();
}

#[track_caller]
fn assert_counted_as_oversize(rig: &mut Rig, frames: usize) {
    rig.idle(A_WHILE);
    let mut losses = rig.losses();
    losses.retain(|loss| loss.0 != Counter::TxRefused);
    match rig.claims.exceptions.garbles_long_frames {
        true => assert_eq!(losses.iter().map(|loss| loss.1).sum::<u64>(), frames as u64),
        false => assert_eq!(losses, [(Counter::RxOversize, frames as u64)]),
    }
}

pub(super) fn short_frames_are_padded_with_zeros(chip: &Chip) {
    let mut rig = chip.setup().size(Size::Smallest).rig();
    for len in 14..=60 {
        soil(&mut rig);
        let frame = outbound(len, len);
        rig.nic.send(&frame).unwrap();
        assert_eq!(rig.sent(), [padded(&frame)]);
        rig.nic.stack_send(rig.bench.instant(), &frame, None).unwrap();
        assert_eq!(rig.sent(), [padded(&frame)]);
        rig.nic.send_as(&frame, How::Tagged(Some(VLAN))).unwrap();
        let (sent, frame) = (rig.sent(), tagged(&frame, VLAN));
        assert!(sent == [padded(&frame)] || sent == [tagged(&padded(&outbound(len, len)), VLAN)]);
    }
}

pub(super) fn icmp_errors_carry_no_stale_bytes(chip: &Chip) {
    for (ip, unreachable) in [(Ip::V4, 3), (Ip::V6, 1)] {
        let mut net = Network::new(chip.setup().size(Size::Smallest).rig());
        net.exchange_datagrams(ip, &[1]);
        soil(&mut net.rig);
        net.sent.clear();
        net.rig.send(packet(End::Peer, ip, Protocol::Udp, b"to a port that is closed"));
        net.run_for(Duration::from_millis(5));
        let error = &net.sent[0][payload_range(&net.sent[0]).unwrap()];
        assert_eq!((error[0], &error[4..8]), (unreachable, &[0; 4][..]));
    }
}

pub(super) fn frames_pass_up_to_the_mtu_and_no_further(chip: &Chip) {
    let between = (1500 + chip.claims.max_mtu) / 2;
    for mtu in [576, 1500, 1501.min(between), between, chip.claims.max_mtu] {
        for vlan in [None, Some(VLAN)] {
            let mut config = Config::new().with_mtu(mtu);
            config.vlan = vlan;
            let size = if mtu > 1500 { Size::Jumbo } else { Size::Smallest };
            let mut rig = chip.setup().coherent().size(size).config(config).rig();
            let max = mtu + 14;
            assert_eq!(rig.nic.capabilities().max_transmission_unit, max);
            for len in [60, max - 1, max] {
                rig.deliver(tagged(&inbound(0, len), vlan));
                assert!(rig.received() == [inbound(0, len)], "{len} bytes in at MTU {mtu}");
                rig.nic.send(&outbound(0, len)).unwrap();
                assert!(rig.sent() == [tagged(&outbound(0, len), vlan)], "{len} out at MTU {mtu}");
            }
            assert!(!rig.hears(&tagged(&inbound(0, max + 1), vlan)));
            assert_eq!(
                rig.nic.send(&outbound(0, max + 5)),
                Err(SendError::Length { len: max + 5, max })
            );
            // It could be a frame with a tag of its own until it has been written.
            let _ = rig.nic.send(&outbound(0, max + 1));
            assert_eq!(rig.sent().len(), 0);
            assert_eq!(rig.count(Counter::TxRefused), 2);
            assert_counted_as_oversize(&mut rig, 1);
        }
    }
}

pub(super) fn a_huge_frame_is_counted_and_the_next_good_one_arrives(chip: &Chip) {
    let mut rig = chip.rig();
    let lengths = [1519, 1532, 1533, 1537, 2048, 3068, 3069, 4097, 8187, 8192, 9018, 16379, 16383];
    for len in lengths {
        assert!(!rig.hears(&inbound(0, len)), "{len} bytes");
        assert!(rig.hears(&inbound(len, 1514)), "after {len} bytes");
    }
    let visible = chip.claims.exceptions.blind_above.unwrap_or(usize::MAX);
    assert_counted_as_oversize(&mut rig, lengths.iter().filter(|&&len| len <= visible).count());
}

pub(super) fn an_mtu_past_a_limit_is_refused_with_that_limit(chip: &Chip) {
    let max = chip.claims.max_mtu;
    let refusal = |size, mtu| {
        let bench = chip.setup().size(size).config(Config::new().with_mtu(mtu)).bench();
        let refusal = bench.refusal();
        assert!(refusal.memory_returned && bench.mapped().is_empty());
        refusal.error
    };
    for mtu in [0, 575, max + 1, usize::MAX] {
        assert_eq!(refusal(Size::Jumbo, mtu), Error::Mtu { mtu, max });
    }
    if max > 2000 {
        let error = refusal(Size::Smallest, max);
        assert!(matches!(error, Error::BuffersTooSmall { .. }), "{error}");
    }
}

pub(super) fn sockets_work_at_the_largest_mtu(chip: &Chip) {
    let mut net = Network::new(chip.setup().jumbo().rig());
    let mtu = chip.claims.max_mtu;
    for ip in [Ip::V4, Ip::V6] {
        net.exchange_datagrams(ip, &[1, mtu - 48]);
        let connection = net.connect(Tcp { ip, ..Tcp::PLAIN });
        for from in [End::Peer, End::Ours] {
            net.transfer(connection, from, 60_000);
        }
    }
    assert_eq!(net.sent.iter().map(Vec::len).max(), Some(mtu + 14));
    assert_eq!(net.rig.losses(), []);
}
