use barewire_models::realtek::Mishap;

use crate::script::*;

const GEN1_TCP: [u32; 2] = [1 << 18 | 1 << 16, 0];
const GEN1_UDP: [u32; 2] = [1 << 18 | 1 << 17, 0];

#[test]
fn every_revision_sends_three_laps_in_order_whatever_its_noise() {
    for (&revision, seed) in Revision::ALL.iter().filter(|it| it.has_descriptors()).zip(0..) {
        let mut card = Script::up_on(Harness::new(Realtek::builder(revision).seed(seed).build()));
        for mark in 0..3 * RING as u8 {
            let frame = raw(PEER, 60 + usize::from(mark), mark);
            card.queue(0, &[&frame[..17], &frame[17..]], [0, 0]);
            card.ring(0x40);
            assert_eq!(card.sent(), [frame], "{revision}");
        }
        assert_eq!(card.io.read16(0x3e), 0x84, "{revision}: TOK and TDU");
    }
}

#[test]
fn frames_leave_at_line_rate_and_complete_only_then() {
    let mut card = Script::up(Rtl8168H);
    (0..2).for_each(|mark| card.queue(0, &[&raw(PEER, 1514, mark)], [0, 0]));
    card.ring(0x40);
    card.pass(12);
    assert_ne!(card.words(0, 0)[0] & OWN, 0);
    card.settle();
    assert_eq!(card.words(0, 1)[0] & OWN, 0);
    let frames = card.take_frames();
    assert_eq!((frames[1].started - frames[0].started).as_nanos(), (8 + 1514 + 4 + 12) * 8);
    assert_eq!((frames[0].arrived - frames[0].started).as_nanos(), (8 + 1514 + 4) * 8);
}

#[test]
fn a_priority_frame_waits_behind_one_bulk_frame() {
    let mut card = Script::up(Rtl8168G);
    (0..4).for_each(|mark| card.queue(0, &[&raw(PEER, 1500, mark)], [0, 0]));
    card.ring(0x40);
    card.pass(3);
    card.queue(1, &[&raw(PEER, 64, 0)], [0, 0]);
    card.ring(0x80);
    assert_eq!(card.sent().iter().map(Vec::len).collect::<Vec<_>>(), [1500, 64, 1500, 1500, 1500]);
}

#[test]
fn express_parts_lose_a_doorbell_during_the_last_frame() {
    for (revision, leave) in [(Rtl8169Sb, 2), (Rtl8168H, 1)] {
        let mut card = Script::up(revision);
        for mark in 0..2 {
            card.queue(0, &[&raw(PEER, 1500, mark)], [0, 0]);
            card.ring(0x40);
            card.pass(3);
        }
        assert_eq!(card.sent().len(), leave);
        card.ring(0x40);
        assert_eq!(card.sent().len(), 2 - leave);
    }
}

#[test]
fn both_generations_fill_in_checksums() {
    let cases = [
        (Rtl8139CPlus, false, true, GEN1_TCP),
        (Rtl8169S, false, false, GEN1_UDP),
        (Rtl8168C, false, true, [0, 1 << 29 | 1 << 30]),
        (Rtl8168H, false, false, [0, 1 << 29 | 1 << 31 | 34 << 18]),
        (Rtl8168H, true, true, [0, 1 << 28 | 1 << 30 | 54 << 18]),
        (Rtl8102E, true, false, [0, 1 << 28 | 1 << 31 | 54 << 18]),
    ];
    for (revision, v6, tcp, words) in cases {
        let good = packet(v6, tcp, &[0xd7; 333]);
        let length = good.len() - if v6 { 54 } else { 34 };
        assert_eq!(
            Script::up(revision).transmit(&seeded(&good, v6, tcp, length), words),
            [good],
            "{revision}"
        );
    }
}

#[test]
fn the_need_for_a_seed_can_be_switched_off() {
    let good = packet(false, true, &[1; 100]);
    for needs in [true, false] {
        let chip = Realtek::builder(Rtl8169S).assume(Assumptions::NEEDS_CHECKSUM_SEED, needs);
        let sent = Script::up_on(Harness::new(chip.build()))
            .transmit(&seeded(&good, false, true, 0), GEN1_TCP);
        assert_eq!(sent[0] != good, needs);
    }
}

#[test]
fn a_large_send_is_cut_into_good_segments() {
    let data: Vec<u8> = (0..10_001).map(|n| (n % 251) as u8).collect();
    let cases = [
        (Rtl8139CPlus, false, [1 << 27 | 1000 << 16, 0]),
        (Rtl8168H, false, [1 << 26 | 34 << 18, 1000 << 18]),
        (Rtl8168H, true, [1 << 25 | 54 << 18, 1000 << 18]),
    ];
    for (revision, v6, words) in cases {
        let mut whole = seeded(&packet(v6, true, &data), v6, true, 0);
        if v6 {
            whole[18..20].fill(0);
        }
        let sent = Script::up(revision).transmit(&whole, words);
        let expected = data
            .chunks(1000)
            .zip(0..)
            .map(|(part, n)| ((u32::MAX - 2000).wrapping_add(n * 1000), n == 10, part.to_vec()));
        assert!(sent.iter().map(|frame| checked_segment(frame)).eq(expected), "{revision}");
    }
}

#[test]
fn a_tag_is_inserted_with_its_bytes_swapped() {
    let frame = raw(PEER, 100, 0);
    let sent = Script::up(Rtl8169Sc).transmit(&frame, [0, 1 << 17 | 0x23a1]);
    assert_eq!(sent, [[&frame[..12], &[0x81, 0, 0xa1, 0x23], &frame[12..]].concat()]);
}

#[test]
fn only_the_e_vl_pads_with_junk() {
    for (revision, zeros) in [(Rtl8168G, 40), (Rtl8168EVl, 0)] {
        let sent = Script::up(revision).transmit(&raw(PEER, 20, 0), [0, 0]);
        assert_eq!(sent[0][20..60].iter().filter(|&&byte| byte == 0).count(), zeros);
    }
}

#[test]
fn a_tiny_offloaded_packet_is_lost_and_mangles_the_next() {
    let (mut card, next) = (Script::up(Rtl8169S), raw(PEER, 100, 0));
    assert!(card.transmit(&packet(false, false, &[]), GEN1_UDP).is_empty());
    assert_ne!(card.transmit(&next, [0, 0])[0], next);
    assert_eq!(card.card(|chip| chip.errata_met()), Errata::TINY_CHECKSUM);
}

#[test]
fn ip_options_spoil_the_checksum_on_the_8168c() {
    let mut header = etherparse::Ipv4Header::new(40, 64, 253.into(), [1; 4], [2; 4]).unwrap();
    header.options = [1, 1, 1, 0].into();
    header.total_len += 4;
    header.header_checksum = header.calc_header_checksum();
    let good = [&PEER[..], &US, &[8, 0], &header.to_bytes(), &[7; 40]].concat();
    for (revision, right) in [(Rtl8168C, false), (Rtl8168D, true)] {
        assert_eq!(Script::up(revision).transmit(&good, [0, 1 << 29])[0] == good, right);
    }
}

#[test]
fn dual_address_cycles_garble_an_8169s_frames() {
    let (mut card, frame) = (Script::up(Rtl8169Sc), raw(PEER, 100, 0));
    card.io.write16(0xe0, 0x78);
    assert_ne!(card.transmit(&frame, [0, 0])[0], frame);
}

#[test]
fn aspm_and_a_short_last_piece_hang_the_transmitter_until_a_reset() {
    let mut card = Script::up(Rtl8168EVl);
    let whole = packet(false, true, &[0; 3000]);
    card.queue(0, &[&whole[..3050], &whole[3050..]], [1 << 26 | 34 << 18, 1000 << 18]);
    assert!(card.transmit(&raw(PEER, 60, 0), [0, 0]).is_empty());
    card.start();
    assert_eq!(card.transmit(&raw(PEER, 60, 0), [0, 0]).len(), 1);
    card.pci().write(0x80, 2);
    assert!(card.transmit(&raw(PEER, 60, 0), [0, 0]).is_empty());
}

#[test]
fn what_the_chip_cannot_send_is_a_named_violation() {
    let large = |bytes| packet(false, true, &vec![0; bytes]);
    let cases = [
        (Rtl8169S, large(32_000), [1 << 27 | 1460 << 16, 0], Rule::LargeSendLimit),
        (Rtl8168H, large(6_500), [1 << 26 | 34 << 18, 100 << 18], Rule::LargeSendLimit),
        (Rtl8168H, large(100), [0, 1 << 29 | 1 << 30 | 38 << 18], Rule::BadOffload),
        (Rtl8168H, large(2000), [0, 1 << 29], Rule::BadOffload),
        (Rtl8169S, packet(true, true, &[0; 9]), GEN1_TCP, Rule::BadOffload),
        (Rtl8102E, raw(PEER, 1519, 0), [0, 0], Rule::FrameTooLong),
        (Rtl8168H, raw(PEER, 9213, 0), [0, 0], Rule::FrameTooLong),
        (Rtl8168H, vec![], [0, 0], Rule::BadBuffer),
    ];
    for (revision, frame, words, rule) in cases {
        let mut card = Script::up(revision);
        assert!(card.transmit(&frame, words).is_empty());
        assert_eq!(card.broken_rules(), [rule], "{revision}");
    }
}

#[test]
fn jumbo_frames_need_their_enable_bits() {
    let (mut card, frame) = (Script::up(Rtl8168C), raw(PEER, 6136, 0));
    card.unlocked(|io| io.write8(0x54, 0));
    card.transmit(&frame, [0, 0]);
    assert_eq!(card.broken_rules(), [Rule::FrameTooLong]);
    card.unlocked(|io| [(0x54, 4), (0x55, 2)].into_iter().for_each(|(at, bit)| io.write8(at, bit)));
    assert_eq!(card.transmit(&frame, [0, 0]), [frame]);
}

#[test]
fn half_a_frame_and_a_descriptor_reused_early_are_violations() {
    let mut card = Script::up(Rtl8169S);
    card.queue(0, &[&raw(PEER, 1500, 0)], [0, 0]);
    card.describe(0, 1, OWN | FS | 60, 0);
    card.ring(0x40);
    card.pass(2);
    card.describe(0, 0, OWN | FS | LS | 70, 0);
    card.settle();
    assert_eq!(card.broken_rules(), [Rule::DescriptorChanged, Rule::BrokenChain]);
}

#[test]
fn an_injected_error_shows_in_the_descriptor_and_the_tally() {
    let mut card = Script::up(Rtl8139CPlus);
    card.card(|chip| chip.faults.mishaps.push_back(Mishap::Underrun));
    assert!(card.transmit(&raw(PEER, 60, 0), [0, 0]).is_empty());
    assert_eq!(card.words(0, 0)[0], FS | LS | 1 << 25 | 1 << 23 | 60);
    assert_eq!((card.io.read16(0x3e) & 0xc, card.card(|chip| chip.tally().underruns)), (8, 1));
}

#[test]
fn loopback_keeps_frames_off_the_wire() {
    for (revision, mode) in [(Rtl8139CPlus, 3), (Rtl8168H, 1)] {
        let (mut card, frame) = (Script::up(revision), raw(US, 200, 0));
        card.io.write32(0x40, 0x0300_0700 | mode << 17);
        assert!(card.transmit(&frame, [0, 0]).is_empty());
        assert_eq!(card.take().unwrap().bytes[..200], frame);
    }
}
