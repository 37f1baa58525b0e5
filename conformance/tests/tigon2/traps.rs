//! The chip's errata and traps.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{Counter, Error, MacAddress, Speed, State};
use barewire_conformance::chips::tigon::{Tigon, driver, model};
use barewire_conformance::frames::{OURS, PEERS, VLAN, addressed_to, inbound, outbound, tagged};
use barewire_conformance::packets::{End, Ip, Protocol, packet};
use barewire_conformance::{Bench, Rig, Setup, Size};
use barewire_models::host::{Access, Options};
use barewire_models::pci::Bus;
use barewire_models::tigon2::{Errata, Sram};
use barewire_models::{Abilities, Frame, pause_frame};
use tigon2::{Coalescing, Statistic};

use crate::files::{openbsd, words};

const SECOND: Duration = Duration::from_secs(1);

fn with_traps(traps: Errata) -> Rig {
    Tigon::fibre().board(|board| board.with_errata(traps)).chip().rig()
}

/// A few buffers on each of the three rings.
fn three_rings() -> Setup {
    let mut subject = Tigon::fibre();
    subject.mini_ring = true;
    subject.chip().setup().jumbo()
}

/// The running driver, and every access that it took to start.
fn traced(bench: Bench) -> (Rig, Vec<Access>) {
    let mut nic = None;
    let trace = bench.trace(|| nic = bench.start().ok());
    let mut rig = Rig { nic: nic.unwrap(), bench };
    rig.await_link();
    (rig, trace)
}

/// The place in `trace` and the value of each write to `offset`.
fn writes(trace: &[Access], offset: usize) -> Vec<(usize, u32)> {
    let write = |(place, access): (usize, &Access)| match *access {
        Access::RegisterWrite(to, value) if to == offset => Some((place, value)),
        _ => None,
    };
    trace.iter().enumerate().filter_map(write).collect()
}

fn last_write(trace: &[Access], offset: usize) -> usize {
    writes(trace, offset).last().unwrap().0
}

#[test]
fn the_communications_area_is_written_after_the_sram_settings() {
    let (mut rig, trace) = traced(Tigon::fibre().chip().setup().bench());
    let settings = last_write(&trace, 0x44).max(last_write(&trace, 0x50));
    assert!((0x600..0x800).step_by(4).all(|offset| last_write(&trace, offset) > settings));
    rig.assert_traffic_flows(3);
}

#[test]
fn no_more_sram_is_cleared_than_the_smallest_board_has() {
    let chip = Tigon::fibre().board(|board| board.sram(Sram::HalfMebibyte)).chip();
    let (mut rig, trace) = traced(chip.setup().bench());
    assert_eq!(writes(&trace, 0x68).iter().map(|write| write.1).max(), Some(0x7_f800));
    rig.assert_traffic_flows(3);
}

#[test]
fn a_card_that_a_crash_left_running_starts() {
    let mut rig = with_traps(Errata::LEFT_BY_A_CRASH);
    rig.assert_traffic_flows(3);
    assert!(!rig.interrupt());
}

#[test]
fn loading_waits_for_the_boot_rom_and_ignores_cpu_bs_self_test() {
    with_traps(Errata::BOOT_ROM_RACE | Errata::CPU_B_SELF_TEST_BIT).assert_traffic_flows(3);
}

#[test]
fn the_dma_assist_is_left_to_the_firmware() {
    let (mut rig, trace) = traced(Tigon::fibre().chip().setup().bench());
    assert_eq!(writes(&trace, 0x11c), []);
    rig.assert_traffic_flows(3);
}

#[test]
fn a_card_that_mistakes_its_slot_is_put_right_and_keeps_its_address() {
    for (bits, traps) in [(32, Errata::MISTAKES_SLOT), (32, Errata::empty()), (64, Errata::empty())]
    {
        let bus = Bus::new(bits, Bus::MHZ_33);
        let mut rig = Tigon::fibre().board(|it| it.bus(bus).with_errata(traps)).chip().rig();
        assert_eq!(driver(&mut rig).slot().to_string(), format!("{bits}-bit, 33 MHz"));
        assert_eq!(rig.nic.mac_address(), MacAddress(OURS));
        rig.assert_traffic_flows(3);
    }
}

#[test]
fn each_index_has_room_for_the_eight_bytes_that_are_written() {
    let rig = Tigon::fibre().chip().setup().coherent().rig();
    let wide = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let block = wide(rig.registers().read32(0x608), rig.registers().read32(0x60c));
    let word = |at| u32::from_ne_bytes(rig.read_memory(block + at, 4).try_into().unwrap());
    let indices = [0x470, 0x478, 0x480];
    let address = |at: u64| wide(word(at), word(at + 4));
    for index in indices {
        // The other two, and every ring that lies in the host.
        let others = indices.into_iter().chain([0x400, 0x420, 0x430, 0x460]);
        let mut distances =
            others.filter(|&at| at != index).map(|at| address(at).abs_diff(address(index)));
        assert!(distances.all(|distance| distance >= 8));
    }
}

#[test]
fn addresses_and_long_counters_have_their_high_word_first() {
    for subject in [Tigon::fibre(), Tigon::fibre().on_a_big_endian_host()] {
        let mut rig = subject.chip().setup().options(Options::new().bus_base(7 << 32)).rig();
        assert!(rig.hears(&inbound(0, 996)));
        assert_eq!(driver(&mut rig).refresh_statistics().unwrap().get(Statistic::HCInOctets), 1000);
    }
}

#[test]
fn no_flag_of_one_frame_is_echoed_onto_a_later_one_on_any_ring() {
    let mut rig = three_rings().rig();
    for n in 0..1100 {
        rig.send(tagged(&inbound(n, [60, 700, 5000][n % 3]), VLAN));
        rig.send_frame(Frame::unpadded(inbound(n, 40)));
        let frames = [inbound(n, 128), inbound(n, 129), inbound(n, 1519)];
        frames.iter().for_each(|frame| rig.send(frame.clone()));
        assert!(rig.received() == frames, "in round {n}");
    }
    assert_eq!(rig.losses(), [(Counter::RxRunt, 1100), (Counter::RxForeignVlan, 1100)]);
}

#[test]
fn jumbo_buffers_are_announced_before_a_frame_could_be_chained() {
    let (mut rig, trace) = traced(three_rings().bench());
    assert!(last_write(&trace, 0x524) < last_write(&trace, 0x51c));
    assert_eq!(writes(&trace, 0x660).last().unwrap().1, 9018);
    assert!(rig.hears(&inbound(0, 9014)));
}

#[test]
fn an_empty_ring_stalls_reception_only_until_its_buffers_are_read() {
    let mut rig = three_rings().rig();
    for len in [9014, 1514] {
        let frames: Vec<_> = (0..20).flat_map(|n| [inbound(n, len), inbound(n, 60)]).collect();
        frames.iter().for_each(|frame| rig.send(frame.clone()));
        assert!(rig.received() == frames);
    }
    let statistics = driver(&mut rig).refresh_statistics().unwrap();
    assert!(statistics.get(Statistic::NoMoreRxBDs) > 0);
    assert_eq!(statistics.get(Statistic::JumboSpillOver), 0);
}

#[test]
fn buffers_are_taken_back_by_a_reset_and_not_by_a_command() {
    let Rig { nic, bench } = three_rings().rig();
    let trace = bench.trace(|| nic.release().unwrap());
    assert!(writes(&trace, 0x40).iter().any(|write| write.1 & 0x08 != 0));
    bench.take_frame_writes();
    [60, 1000, 9000].into_iter().for_each(|len| bench.deliver(inbound(0, len)));
    assert_eq!((bench.take_frame_writes(), bench.mapped()), (vec![], vec![]));
}

#[test]
fn each_direction_of_pause_can_be_turned_off() {
    for (send, obey) in [(true, true), (false, true), (true, false)] {
        let chip = Tigon::fibre().tuned(|it| it.with_send_pause(send).with_obey_pause(obey)).chip();
        let partner = Abilities::GIGABIT | Abilities::PAUSE | Abilities::ASYMMETRIC_PAUSE;
        let setup = chip.setup().coherent().size(Size::Smallest);
        let rig = setup.options(Options::new().partner(Some(partner))).rig();
        assert_eq!(rig.link().unwrap().obeys_pause, obey);
        (0..400).for_each(|_| rig.send(inbound(0, 1514)));
        rig.settle();
        assert_eq!(!rig.take_pause_frames().is_empty(), send);
    }
}

#[test]
fn a_partner_that_keeps_pausing_is_not_taken_for_a_stuck_transmitter() {
    let partner = Some(Abilities::GIGABIT | Abilities::PAUSE);
    let mut rig = Tigon::fibre().chip().setup().options(Options::new().partner(partner)).rig();
    for _ in 0..300 {
        rig.deliver(pause_frame(PEERS, u16::MAX));
        while rig.nic.send(&outbound(0, 1514)).is_ok() {}
        rig.idle(Duration::from_millis(20));
    }
    assert!(rig.take_frames().is_empty() && !rig.nic.is_idle());
    rig.idle(SECOND);
    assert_eq!(rig.sent().len() as u64, rig.count(Counter::TxFrames));
    assert_eq!(rig.count(Counter::Restarts), 0);
}

#[test]
fn a_cpu_that_halts_without_an_event_is_restarted_with_its_settings() {
    let group = [1, 0, 0x5e, 0, 0, 0xfb];
    for millis in [0, 100] {
        let mut rig = Tigon::fibre().tuned(|it| it.with_statistics_ms(millis)).chip().rig();
        rig.nic.set_all_multicast(false).unwrap();
        rig.nic.join_multicast(MacAddress(group)).unwrap();
        model(&rig, |card| card.faults.halt_cpu = true);
        rig.idle(SECOND);
        assert_eq!((driver(&mut rig).incidents().halts, rig.nic.state()), (1, State::Running));
        assert_eq!([Counter::BusErrors, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
        assert!(rig.hears(&addressed_to(group)) && !rig.hears(&addressed_to([1; 6])));
    }
}

#[test]
fn memory_across_a_multiple_of_4_gib_is_refused() {
    // First the descriptors cross it, and then the buffers.
    for base in [0x2_ffff_8000, 0x2_fffc_0000] {
        let bench = Tigon::fibre().chip().setup().options(Options::new().bus_base(base)).bench();
        let refusal = bench.refusal();
        assert!(matches!(refusal.error, Error::OutOfReach { limit: 0x2_ffff_ffff, .. }));
        assert!(refusal.memory_returned && model(&bench, |card| card.entry_point()).is_none());
    }
}

#[test]
fn a_change_of_every_group_waits_for_room_in_the_command_ring() {
    let mut rig = Tigon::fibre().chip().rig();
    for round in 0..10 {
        let mut filter = barewire_common::Filter::new();
        filter.set_all_multicast(false);
        (0..32).for_each(|n| filter.join(MacAddress([1, 0, 0x5e, 0, round, n])).unwrap());
        tigon2::Driver::set_filter(driver(&mut rig), filter).unwrap();
    }
    for n in 0..32 {
        assert!(rig.hears(&addressed_to([1, 0, 0x5e, 0, 9, n])));
        assert!(!rig.hears(&addressed_to([1, 0, 0x5e, 0, 8, n])));
    }
    assert_eq!(driver(&mut rig).refresh_statistics().unwrap().get(Statistic::EventRingFull), 0);
}

#[test]
fn what_is_read_only_at_the_start_is_never_changed_later() {
    let mut rig = Tigon::fibre().tuned(|it| it.with_tx_share(8)).chip().rig();
    let trace = rig.bench.trace(|| {
        rig.nic.set_vlan(Some(VLAN)).unwrap();
        rig.nic.set_promiscuous(true).unwrap();
    });
    assert_eq!([0x618, 0x624].map(|offset| writes(&trace, offset).len()), [0, 0]);
    rig.deliver(tagged(&inbound(0, 100), VLAN));
    assert_eq!(rig.received(), [inbound(0, 100)]);
    rig.nic.restart().unwrap();
    assert_eq!(rig.registers().read32(0x624), 8);
}

#[test]
fn a_sender_never_depends_on_the_send_timer() {
    let slow = Coalescing::new(500, 1_000_000);
    let chip = Tigon::fibre().tuned(|it| it.with_tx_coalescing(Some(slow))).chip();
    for (size, len) in [(Size::Smallest, 1514), (Size::Usual, 60), (Size::Usual, 1514)] {
        let mut rig = chip.setup().size(size).rig();
        let start = rig.now();
        (0..600).for_each(|n| rig.send_when_room(&outbound(n, len)));
        assert!(rig.now() - start < Duration::from_millis(30), "{size:?} with {len} bytes");
        let refused = driver(&mut rig).set_coalescing(Some(slow), Some(Coalescing::new(2, 0)));
        assert_eq!(refused, Err(Error::Unsupported("coalescing without a timer")));
    }
}

#[test]
fn resets_halts_and_acknowledgements_are_read_back() {
    let (mut rig, mut trace) = traced(Tigon::fibre().chip().setup().bench());
    trace.extend(rig.bench.trace(|| {
        let _ = rig.nic.arm_interrupts();
        rig.nic.disarm_interrupts();
    }));
    for (place, _) in [0x40, 0x240, 0x504].into_iter().flat_map(|offset| writes(&trace, offset)) {
        let next = trace[place..].iter().find(|it| !matches!(it, Access::RegisterWrite(..)));
        assert!(matches!(next, Some(Access::RegisterRead(_))), "{:?}: {next:?}", trace[place]);
    }
}

#[test]
fn a_version_label_decides_nothing_and_a_slow_link_follows_its_events() {
    let mut subject = Tigon::copper();
    subject.firmware = openbsd(0x4000, [(0x4000, &words(1, 8)), (0, &[]), (0, &[])]).leak();
    let partner = Some(Abilities::HUNDRED_FULL);
    let mut rig = subject.chip().setup().options(Options::new().partner(partner)).rig();
    assert_eq!(driver(&mut rig).firmware().version(), [12, 4, 13]);
    assert_eq!(rig.nic.link().unwrap().unwrap().speed, Speed::Mbps100);
    rig.set_plugged(false);
    rig.settle();
    assert_eq!(rig.nic.link(), Ok(None));
}

/// A short packet whose header, with a right checksum, claims `len` bytes.
fn overstated(protocol: Protocol, len: u16) -> Vec<u8> {
    let mut frame = packet(End::Peer, Ip::V4, protocol, &[7; 40]);
    let mut header = barewire_conformance::packets::ipv4_of(&frame).unwrap();
    header.total_len = len;
    header.header_checksum = header.calc_header_checksum();
    frame[14..34].copy_from_slice(&header.to_bytes());
    frame
}

#[test]
fn a_packet_that_overstates_its_length_reaches_no_socket_and_stalls_nothing() {
    let mut rig = Tigon::fibre().chip().setup().size(Size::Smallest).rig();
    for len in [1000, 1523, 3058, u16::MAX] {
        rig.send(overstated(Protocol::Tcp, len));
        rig.send(inbound(0, 100));
        let received: Vec<_> = (0..10).flat_map(|_| rig.stack_received()).collect();
        assert_eq!(received, [inbound(0, 100)], "after {len} bytes");
    }
    assert_eq!(rig.losses(), [(Counter::RxOversize, 3), (Counter::RxBadChecksum, 1)]);
}

#[test]
fn an_overstated_datagram_without_a_checksum_is_caught_only_with_receive_checksums_off() {
    let mut frame = overstated(Protocol::Udp, 1000);
    // The UDP length agrees, and there is no checksum.
    frame[38..42].copy_from_slice(&[0x03, 0xd4, 0, 0]);
    for (sums, lengths) in [(true, &[1014][..]), (false, &[])] {
        let mut rig = Tigon::fibre().tuned(|it| it.with_rx_checksums(sums)).chip().rig();
        rig.send(frame.clone());
        assert_eq!(Vec::from_iter(rig.stack_received().iter().map(Vec::len)), lengths);
        assert_eq!(rig.count(Counter::RxMalformed), u64::from(!sums));
    }
}
