//! Rule 11: addresses, groups and VLANs.

use barewire_common::{Config, Counter, Error, Filter, MacAddress, Vlan};

use crate::frames::{OURS, PEERS, VLAN, addressed_to, inbound, outbound, tagged};
use crate::packets::Ip;
use crate::{Chip, How, Network};

const OTHER: [u8; 6] = [0x06, 0x01, 0x02, 0x03, 0x04, 0x05];

const fn group(n: u8) -> [u8; 6] {
    [0x01, 0x00, 0x5e, 0, 0, n]
}

pub(super) fn the_default_filter_takes_own_broadcast_and_multicast(chip: &Chip) {
    let mut rig = chip.rig();
    assert_eq!(rig.nic.mac_address(), MacAddress(OURS));
    for wanted in [OURS, [0xff; 6], group(251), [0x33, 0x33, 0xff, 0, 0, 1]] {
        assert!(rig.hears(&addressed_to(wanted)), "{wanted:02x?}");
    }
    for octet in 0..6 {
        let mut near = OURS;
        near[octet] ^= 0x40;
        assert!(!rig.hears(&addressed_to(near)), "{near:02x?}");
    }
}

pub(super) fn ipv6_finds_its_neighbours_without_set_up(chip: &Chip) {
    let mut net = Network::new(chip.rig());
    net.exchange_pings(Ip::V6, &[32]);
    const ADVERTISEMENT: u8 = 136;
    assert_eq!(net.sent[0][54], ADVERTISEMENT);
}

pub(super) fn the_station_address_can_be_given_and_changed(chip: &Chip) {
    let mut rig = chip.rig_with(Config::new().with_mac_address(MacAddress(OTHER)));
    for (current, former) in [(OTHER, OURS), (PEERS, OTHER), (OURS, PEERS)] {
        if current != OTHER {
            rig.nic.set_mac_address(MacAddress(current)).unwrap();
        }
        assert_eq!(rig.nic.mac_address(), MacAddress(current));
        assert!(rig.hears(&addressed_to(current)) && !rig.hears(&addressed_to(former)));
    }
}

pub(super) fn a_group_or_zero_is_no_station_address(chip: &Chip) {
    let mut rig = chip.rig();
    for bad in [group(1), [0; 6], [0xff; 6]].map(MacAddress) {
        assert_eq!(rig.nic.set_mac_address(bad), Err(Error::BadStationAddress(bad)));
        let bench = chip.setup().config(Config::new().with_mac_address(bad)).bench();
        assert_eq!(bench.refusal().error, Error::BadStationAddress(bad));
    }
    assert!(rig.hears(&addressed_to(OURS)));
}

pub(super) fn a_joined_group_is_heard_and_most_others_are_not(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_all_multicast(false).unwrap();
    for n in 0..=255 {
        assert!(!rig.hears(&addressed_to(group(n))), "group {n} before joining");
        rig.nic.join_multicast(MacAddress(group(n))).unwrap();
        assert!(rig.hears(&addressed_to(group(n))), "group {n}");
        rig.nic.leave_multicast(MacAddress(group(n))).unwrap();
    }
    rig.nic.join_multicast(MacAddress(group(1))).unwrap();
    let strays = (2..=255).filter(|&n| rig.hears(&addressed_to(group(n)))).count();
    assert!(strays <= 8, "{strays} of 254 other groups got in");
    assert!(rig.hears(&addressed_to([0xff; 6])) && rig.hears(&addressed_to(OURS)));
}

pub(super) fn leaving_a_group_keeps_those_that_share_its_hash(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_all_multicast(false).unwrap();
    rig.nic.join_multicast(MacAddress(group(1))).unwrap();
    for n in 2..=255 {
        rig.nic.join_multicast(MacAddress(group(n))).unwrap();
        rig.nic.leave_multicast(MacAddress(group(n))).unwrap();
        assert!(rig.hears(&addressed_to(group(1))), "after leaving group {n}");
    }
}

pub(super) fn a_full_list_of_groups_is_heard_and_refuses_another(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_all_multicast(false).unwrap();
    let groups = (0..Filter::MAX_GROUPS as u8).map(group);
    groups.clone().for_each(|it| rig.nic.join_multicast(MacAddress(it)).unwrap());
    let full = Error::TooManyGroups(Filter::MAX_GROUPS);
    assert_eq!(rig.nic.join_multicast(MacAddress(group(200))), Err(full));
    assert!(groups.into_iter().all(|it| rig.hears(&addressed_to(it))));
}

pub(super) fn promiscuous_mode_takes_everything_until_it_is_turned_off(chip: &Chip) {
    let mut rig = chip.rig();
    rig.nic.set_all_multicast(false).unwrap();
    for on in [true, false] {
        rig.nic.set_promiscuous(on).unwrap();
        assert_eq!([OTHER, group(9)].map(|it| rig.hears(&addressed_to(it))), [on; 2]);
        assert!(rig.hears(&addressed_to(OURS)));
    }
}

pub(super) fn only_the_configured_vlan_reaches_the_stack(chip: &Chip) {
    let tag = |id, priority| Some(Vlan::new(id, priority).unwrap());
    let offered = [None, tag(0, 5), Some(VLAN), tag(VLAN.id(), 0), tag(0x321, 5), tag(4094, 7)];
    let mut rig = chip.rig();
    let mut foreign = 0;
    for ours in [None, Some(VLAN), tag(4094, 0), tag(0, 3), None] {
        rig.nic.set_vlan(ours).unwrap();
        for theirs in offered {
            let frame = inbound(0, 1514);
            rig.deliver(tagged(&frame, theirs));
            let wanted = ours.map_or(0, Vlan::id) == theirs.map_or(0, Vlan::id);
            assert_eq!(rig.stack_received() == [frame], wanted, "{theirs:?} on {ours:?}");
            foreign += u64::from(!wanted);
        }
        rig.deliver(tagged(&tagged(&inbound(0, 100), tag(9, 0)), ours.or(tag(0, 0))));
        assert_eq!(rig.stack_received().len(), 0, "a VLAN inside {ours:?}");
        foreign += 1;
        rig.nic.stack_send(rig.bench.instant(), &outbound(0, 1514), None).unwrap();
        assert_eq!(rig.sent(), [tagged(&outbound(0, 1514), ours)]);
    }
    assert_eq!(rig.losses(), [(Counter::RxForeignVlan, foreign)]);
}

pub(super) fn raw_frames_of_a_trunk_keep_their_tags(chip: &Chip) {
    for config in [Config::new(), Config::new().with_vlan(Vlan::new(7, 0).unwrap())] {
        let mut rig = chip.rig_with(config);
        rig.nic.set_all_vlans(true);
        for vlan in [Some(VLAN), None, Some(Vlan::from_tci(0xffff)), None] {
            rig.deliver(tagged(&inbound(0, 100), vlan));
            let frame = rig.nic.take().unwrap();
            assert_eq!((frame.bytes, frame.vlan), (inbound(0, 100), vlan));
            rig.nic.send_as(&outbound(0, 1514), How::Tagged(vlan)).unwrap();
            assert_eq!(rig.sent(), [tagged(&outbound(0, 1514), vlan)]);
        }
        let own_tag = tagged(&outbound(0, 1514), VLAN);
        rig.nic.send_as(&own_tag, How::Tagged(None)).unwrap();
        assert_eq!(rig.sent(), [own_tag]);
        rig.deliver(tagged(&inbound(0, 100), VLAN));
        assert_eq!(rig.stack_received().len(), 0);
    }
}
