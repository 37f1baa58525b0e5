//! Filters, tags and counters, and what errors say.

use std::collections::HashSet;
use std::time::Duration;

use barewire_common::internal::{check_config, new_link, setup_error};
use barewire_common::platform::{MapError, PciId};
use barewire_common::{
    Config, Counter, Counters, Duplex, Error, Filter, Instant, MacAddress, SendError, Speed, Vlan,
};

const fn group(n: u8) -> MacAddress {
    MacAddress([0x33, 0x33, 0, 0, 0, n])
}

const STATION: MacAddress = MacAddress([2, 0, 0, 0, 0x0a, 0xff]);

#[test]
fn a_group_is_listed_once_however_often_it_is_joined() {
    let mut filter = Filter::new();
    [1, 2, 1].into_iter().for_each(|n| filter.join(group(n)).unwrap());
    assert_eq!(filter.groups(), [group(1), group(2)]);
    [1, 9].into_iter().for_each(|n| filter.leave(group(n)));
    assert_eq!(filter.groups(), [group(2)]);
    assert_eq!(filter.join(STATION), Err(Error::NotMulticast(STATION)));
}

#[test]
fn a_full_list_refuses_only_new_groups_and_loses_none() {
    let mut filter = Filter::new();
    (0..Filter::MAX_GROUPS as u8).for_each(|n| filter.join(group(n)).unwrap());
    let full = filter.clone();
    assert_eq!(filter.join(group(200)), Err(Error::TooManyGroups(Filter::MAX_GROUPS)));
    assert_eq!((filter.join(group(0)), &filter), (Ok(()), &full));
}

#[test]
fn promiscuous_mode_takes_all_multicast_only_while_it_lasts() {
    let mut filter = Filter::default();
    assert!(filter.takes_all_multicast() && !filter.is_promiscuous());
    filter.set_all_multicast(false);
    for on in [true, false] {
        filter.set_promiscuous(on);
        assert_eq!((filter.takes_all_multicast(), filter.is_promiscuous()), (on, on));
    }
}

#[test]
fn a_tag_holds_an_id_to_4094_and_a_priority_to_7() {
    let tag = Vlan::new(4094, 7).unwrap();
    assert_eq!((tag.tci(), tag.id(), tag.priority()), (0xeffe, 4094, 7));
    for (id, priority) in [(4095, 0), (0, 8)] {
        assert_eq!(Vlan::new(id, priority), Err(Error::BadVlan { id, priority }));
    }
}

#[test]
fn counters_have_names_of_their_own_and_wrap() {
    let mut counters = Counters::new();
    assert_eq!(counters.iter().map(|it| it.0).collect::<HashSet<_>>().len(), Counter::ALL.len());
    counters.add(Counter::RxMissed, u64::MAX);
    counters.add(Counter::RxMissed, 3);
    assert_eq!(format!("{counters:?}"), r#"{"rx_missed": 2}"#);
    counters.add(Counter::RxFrames, 7);
    assert_eq!(counters.to_string(), "rx_frames=7 rx_missed=2");
}

#[test]
fn errors_name_their_cause_and_their_limit() {
    let said: [(Error, &[&str]); 15] = [
        (Error::Gone, &["no card"]),
        (Error::WrongCard(PciId::new(0x8086, 0x100e)), &["8086:100e"]),
        (Error::UnknownChip(0x6cf), &["0x6cf"]),
        (Error::RefusedChip("RTL8168DP"), &["RTL8168DP"]),
        (Error::Timeout("the PHY"), &["waiting for the PHY"]),
        (Error::Unsupported("loopback"), &["loopback"]),
        (Error::WindowTooSmall(256), &["256"]),
        (Error::Map(MapError::NotContiguous), &["not contiguous"]),
        (Error::OutOfReach { bus_address: 1 << 32, limit: 0xffff }, &["0x100000000", "0xffff"]),
        (Error::MemoryTooSmall { needed: 900, given: 300 }, &["900", "300"]),
        (Error::Mtu { mtu: 9000, max: 4096 }, &["9000", "576", "4096"]),
        (Error::BuffersTooSmall { needed: 4224, given: 1536 }, &["4224", "1536"]),
        (Error::BadStationAddress(group(1)), &["33:33:00:00:00:01"]),
        (Error::NotMulticast(STATION), &["02:00:00:00:0a:ff"]),
        (Error::BadVlan { id: 5000, priority: 1 }, &["5000", "4094"]),
    ];
    for (error, words) in said {
        let text = error.to_string();
        assert!(words.iter().all(|word| text.contains(word)), "{text}");
        assert_eq!(setup_error(error, Some(())).to_string(), text);
    }
    let too_long = SendError::Length { len: 2000, max: 1514 };
    assert_eq!(too_long.to_string(), "a frame has 14 to 1514 bytes, not 2000");
    let errors = [SendError::Full, SendError::NoPriorityRing, SendError::Stopped].map(Error::from);
    assert_eq!(errors, [Error::RingFull, Error::NoPriorityRing, Error::Stopped]);
}

#[test]
fn a_configuration_needs_a_stations_address() {
    let check = |address| check_config(&Config::new().with_mac_address(address), 1500);
    assert_eq!([STATION, group(1)].map(check), [Ok(()), Err(Error::BadStationAddress(group(1)))]);
}

#[test]
fn links_and_addresses_are_shown_as_people_write_them() {
    let shown = |speed, duplex, pause| new_link(speed, duplex, pause).to_string();
    assert_eq!(shown(Speed::Mbps10, Duplex::Half, false), "10 Mb/s half duplex");
    assert_eq!(shown(Speed::Mbps1000, Duplex::Full, true), "1000 Mb/s full duplex, pause frames");
    assert_eq!(format!("{STATION:?}"), "02:00:00:00:0a:ff");
}

#[test]
fn an_address_gives_its_octets_back() {
    assert_eq!(STATION.octets(), [2, 0, 0, 0, 0x0a, 0xff]);
    assert_eq!(<[u8; 6]>::from(MacAddress::BROADCAST), [0xff; 6]);
}

#[test]
fn a_span_adds_to_a_moment_up_to_the_end_of_time() {
    let start = Instant::from_secs(2);
    assert_eq!(start + Duration::from_millis(3), Instant::from_micros(2_003_000));
    assert_eq!(start + Duration::MAX, Instant::NEVER);
}
