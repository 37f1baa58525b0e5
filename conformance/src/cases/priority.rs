//! The high-priority transmit ring.

use barewire_common::{Config, Priority, SendError, Vlan};

use crate::frames::{VLAN, outbound, tagged};
use crate::network::Tcp;
use crate::packets::{End, Ip, Protocol, packet, rebuilt};
use crate::{Chip, How, Network, Rig, Size};

/// A driver with both rings, or `None` once one without them has been seen to refuse.
#[track_caller]
fn two_rings(chip: &Chip, config: Config) -> Option<Rig> {
    let setup = chip.setup().size(Size::TwoRings);
    if !chip.claims.priority_ring {
        assert_no_priority_ring(&mut setup.rig());
        return None;
    }
    Some(setup.config(config).rig())
}

#[track_caller]
fn assert_no_priority_ring(rig: &mut Rig) {
    assert_eq!(rig.nic.send_as(&outbound(0, 60), How::Urgent), Err(SendError::NoPriorityRing));
    assert_eq!(rig.nic.set_priority_rule(Priority::DscpAtLeast(1)), Err(SendError::NoPriorityRing));
    rig.assert_traffic_flows(2);
}

/// How many frames leave from now on before `frame` does, and how many in all.
#[track_caller]
fn place_in_queue(rig: &mut Rig, frame: &[u8]) -> (usize, usize) {
    let gone = rig.take_frames().len();
    let sent = rig.sent();
    (sent.iter().position(|it| it == frame).expect("the frame should leave"), gone + sent.len())
}

pub(super) fn storage_without_a_priority_ring_refuses_urgent_frames(chip: &Chip) {
    assert_no_priority_ring(&mut chip.setup().size(Size::Smallest).rig());
}

pub(super) fn an_urgent_frame_waits_behind_one_bulk_frame_at_most(chip: &Chip) {
    let Some(mut rig) = two_rings(chip, Config::new()) else { return };
    for phase in 0..8 {
        let bulk = rig.fill_transmit_ring(1514).len();
        rig.advance(rig.wire_time(1514) * phase / 7);
        let urgent = outbound(9999, 100);
        rig.nic.batch(false, &mut |batch| assert!(batch.send_as(&urgent, How::Urgent).is_ok()));
        let (ahead, all) = place_in_queue(&mut rig, &urgent);
        assert!(ahead <= 1 && all == bulk + 1, "behind {ahead} of {all} frames");
    }
}

pub(super) fn a_rule_picks_which_of_a_stacks_frames_overtake(chip: &Chip) {
    let Some(mut rig) = two_rings(chip, Config::new().with_vlan(VLAN)) else { return };
    let routine = packet(End::Ours, Ip::V4, Protocol::Udp, &[0; 50]);
    let expedited = rebuilt(&routine, &routine[34..], |ip| ip.dscp = 46.try_into().unwrap());
    let mut expedited_v6 = packet(End::Ours, Ip::V6, Protocol::Udp, &[0; 50]);
    expedited_v6[14..16].copy_from_slice(&[0x6b, 0x80]);
    let cases = [
        (Priority::DscpAtLeast(46), &expedited, true),
        (Priority::DscpAtLeast(47), &expedited, false),
        (Priority::DscpAtLeast(46), &expedited_v6, true),
        (Priority::DscpAtLeast(47), &expedited_v6, false),
        (Priority::DscpAtLeast(1), &routine, false),
        (Priority::VlanAtLeast(5), &routine, true),
        (Priority::VlanAtLeast(6), &routine, false),
        (Priority::When(|frame| frame.len() < 100), &routine, true),
        (Priority::Never, &expedited, false),
    ];
    for (rule, frame, overtakes) in cases {
        rig.nic.set_priority_rule(rule).unwrap();
        (0..10).for_each(|n| assert!(rig.nic.send(&outbound(n, 1514)).is_ok()));
        rig.nic.stack_send(rig.bench.instant(), frame, None).unwrap();
        let (ahead, _) = place_in_queue(&mut rig, &tagged(frame, VLAN));
        assert!(if overtakes { ahead <= 1 } else { ahead >= 9 }, "behind {ahead} by {rule:?}");
    }
}

pub(super) fn the_two_rings_share_memory_without_harm(chip: &Chip) {
    let Some(mut rig) = two_rings(chip, Config::new()) else { return };
    rig.nic.set_priority_rule(Priority::When(|frame| frame.len() % 2 == 1)).unwrap();
    let (mut random, mut queued) = (fastrand::Rng::with_seed(2), Vec::new());
    for n in 0..1500 {
        let frame = outbound(n, random.usize(60..=1514));
        let taken = match random.u8(..4) {
            0 => rig.nic.send_as(&frame, How::Urgent).is_ok(),
            1 => rig.nic.send(&frame).is_ok(),
            _ => rig.nic.stack_send(rig.bench.instant(), &frame, None).is_some(),
        };
        match taken {
            true => queued.push(frame),
            false => rig.advance(rig.wire_time(random.usize(..6000))),
        }
    }
    let mut sent = rig.sent();
    assert!(sent != queued && sent.len() > 500, "nothing overtook");
    sent.sort();
    queued.sort();
    assert!(sent == queued, "frames were lost or changed");
}

pub(super) fn long_writes_can_take_the_priority_ring(chip: &Chip) {
    let vlan = Vlan::new(5, 6).unwrap();
    let config = Config::new().with_vlan(vlan).with_large_send(chip.claims.large_send);
    let Some(rig) = two_rings(chip, config) else {
        return;
    };
    let mut net = Network::with_peer_mtu(rig, 300);
    net.vlan = Some(vlan);
    net.rig.nic.set_priority_rule(Priority::VlanAtLeast(6)).unwrap();
    let connection = net.connect(Tcp::PLAIN);
    net.transfer(connection, End::Ours, 100_000);
    assert_eq!(net.rig.losses(), []);
}
