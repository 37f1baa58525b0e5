use crate::script::*;

const RES: u32 = 1 << 20;
const VERDICT: u32 = 0x1f << 13;

#[test]
fn every_revision_receives_with_a_real_fcs() {
    for &revision in Revision::ALL.iter().filter(|it| it.has_descriptors()) {
        let mut card = Script::up(revision);
        for mark in 0..3 * RING as u8 {
            let frame = raw(US, 100, mark);
            let got = card.hear(&frame).unwrap();
            assert_eq!((&got.bytes[..100], got.bytes.len()), (&frame[..], 104), "{revision}");
            assert_eq!(crc32fast::hash(&got.bytes), 0x2144_df1c, "the residue of a right FCS");
            assert_eq!((got.flags & (FS | LS), got.status), (FS | LS, 1 << 25), "{revision}");
        }
        assert!(card.hear(&raw(PEER, 100, 0)).is_none());
    }
}

#[test]
fn the_hash_filter_has_two_orders() {
    let (group, other) = ([1, 0, 0x5e, 0, 0, 1], [1, 0, 0x5e, 0, 0, 0xfb]);
    for (revision, [low, high]) in [(Rtl8169S, [0x8000_0000, 0]), (Rtl8168B, [0, 0x80])] {
        let mut card = Script::up(revision);
        card.io.write32(0x08, low);
        card.io.write32(0x0c, high);
        assert_eq!(card.hear(&raw(group, 60, 0)).unwrap().status, 1 << 26);
        assert!(card.hear(&raw(other, 60, 0)).is_none());
    }
}

#[test]
fn verdicts_follow_the_generation() {
    let cases = [
        (Rtl8139CPlus, false, true, 1 << 16, 1 << 13, 0),
        (Rtl8169S, false, false, 2 << 16, 1 << 14, 0),
        (Rtl8169S, true, true, 0, 0, 0),
        (Rtl8168H, false, true, 1 << 16, 1 << 13, 1 << 30),
        (Rtl8168H, true, false, 2 << 16, 1 << 14, 1 << 31),
    ];
    for (revision, v6, tcp, protocol, bad, version) in cases {
        let (mut card, mut frame) = (Script::up(revision), packet(v6, tcp, &[9; 77]));
        let got = card.hear(&frame).unwrap();
        assert_eq!((got.status & VERDICT, got.options), (protocol, version));
        frame[100] ^= 1;
        assert_eq!(card.hear(&frame).unwrap().status & VERDICT, protocol | bad);
    }
    let mut frame = packet(false, true, &[9; 77]);
    frame[22] ^= 1;
    assert_eq!(Script::up(Rtl8168C).hear(&frame).unwrap().status & VERDICT, 1 << 16 | 1 << 15);
}

#[test]
fn the_cplus_calls_a_udp_checksum_of_all_ones_bad() {
    let mut payload = [0; 30];
    payload[..2].copy_from_slice(&packet(false, false, &[0; 30])[40..42]);
    let frame = packet(false, false, &payload);
    assert_eq!(frame[40..42], [0xff; 2]);
    for (revision, bad) in [(Rtl8139CPlus, 1 << 14), (Rtl8169S, 0)] {
        assert_eq!(Script::up(revision).hear(&frame).unwrap().status & VERDICT, 2 << 16 | bad);
    }
}

#[test]
fn a_tag_is_stripped_only_on_request() {
    let (mut card, plain) = (Script::up(Rtl8168G), raw(US, 80, 0));
    let tagged = [&plain[..12], &[0x81, 0, 0xa1, 0x23], &plain[12..]].concat();
    let got = card.hear(&tagged).unwrap();
    assert_eq!((&got.bytes[..80], got.options), (&plain[..], 1 << 16 | 0x23a1));
    card.io.write16(0xe0, 0x28);
    assert_eq!(card.hear(&tagged).unwrap().bytes[..84], tagged);
}

#[test]
fn early_parts_chain_a_long_frame_and_late_ones_drop_it() {
    let (mut card, frame) = (Script::up(Rtl8169Sb), raw(US, 9000, 0));
    card.deliver(frame.clone());
    let pieces: Vec<_> = std::iter::from_fn(|| card.take()).collect();
    assert_eq!(
        pieces.iter().map(|piece| piece.flags & (FS | LS)).collect::<Vec<_>>(),
        [FS, 0, 0, 0, LS]
    );
    assert_eq!((pieces[4].bytes.len(), pieces[4].status & 3 << 20), (9004, 3 << 20), "RES and RWT");
    assert_eq!(
        pieces
            .iter()
            .flat_map(|piece| &piece.bytes[..2048])
            .take(9000)
            .copied()
            .collect::<Vec<_>>(),
        frame
    );

    let mut card = Script::up(Rtl8168H);
    assert!(card.hear(&frame).is_none());
    assert_eq!(card.card(|chip| chip.tally().receive_errors), 1);
}

#[test]
fn above_rms_an_8169_reports_garbage_and_later_parts_nothing() {
    for revision in [Rtl8169S, Rtl8168H] {
        let mut card = Script::up(revision);
        card.io.write16(0xda, 1000);
        assert!(card.hear(&raw(US, 996, 0)).is_some());
        let garbage = card.hear(&raw(US, 997, 0));
        assert_eq!(garbage.is_some(), revision == Rtl8169S);
        assert!(garbage.is_none_or(|got| got.flags & LS == 0 || got.bytes.len() > 2048));
    }
}

#[test]
fn damaged_frames_and_runts_arrive_only_if_accepted() {
    let mut card = Script::up(Rtl8168C);
    for (accept, expected) in [(0, vec![]), (0x30, vec![RES | 1 << 18, RES | 1 << 19])] {
        card.io.write32(0x44, 0xe70e | accept);
        card.send_frame(Frame::new(raw(US, 100, 0)).damaged());
        card.send_frame(Frame::unpadded(raw(US, 30, 0)));
        card.settle();
        assert_eq!(
            std::iter::from_fn(|| card.take()).map(|got| got.status & 7 << 18).collect::<Vec<_>>(),
            expected
        );
    }
    assert_eq!(card.card(|chip| chip.tally().receive_errors), 4);
}

fn flood(revision: Revision) -> Script {
    let card = Script::up_on(Harness::new(Realtek::builder(revision).receive_fifo(2048).build()));
    (0..RING as u8 + 5).for_each(|mark| card.send(raw(US, 1000, mark)));
    card.settle();
    assert_eq!((card.io.read16(0x3e) & 0x51, card.card(|chip| chip.tally().missed)), (0x51, 3));
    card
}

fn drain(card: &mut Script) -> Vec<u8> {
    std::iter::from_fn(|| card.take()).map(|got| got.bytes[16] ^ 16).collect()
}

#[test]
fn the_fifo_holds_what_it_can_until_the_ring_has_room() {
    let mut card = flood(Rtl8169Sb);
    assert_eq!(card.io.read32(0x4c), 3);
    assert_eq!(drain(&mut card), Vec::from_iter(0..RING as u8 + 2));
}

#[test]
fn some_parts_stall_until_acknowledged_and_one_until_reset() {
    for (revision, resumed) in [(Rtl8139CPlus, 2), (Rtl8168BEarly, 0)] {
        let mut card = flood(revision);
        assert_eq!(drain(&mut card).len(), RING as usize);
        card.io.write16(0x3e, 0x50);
        assert_eq!(drain(&mut card).len(), resumed, "{revision}");
        card.start();
        assert!(card.hear(&raw(US, 60, 0)).is_some());
    }
}

#[test]
fn the_gate_starts_closed_and_survives_a_reset() {
    let cold = Script::cold(Harness::new(Realtek::new(Rtl8168G)));
    cold.io.write8(0x37, 0x10);
    cold.pass(1000);
    assert_eq!(cold.io.read32(0xf0), 1 << 19);
    let mut card = Script::up(Rtl8168G);
    card.io.write32(0xf0, 1 << 19);
    assert!(card.hear(&raw(US, 60, 0)).is_none());
}

#[test]
fn the_e_vl_needs_a_new_address_in_eri_too() {
    let (mut card, new) = (Script::up(Rtl8168EVl), [2, 9, 9, 9, US[4], US[5]]);
    card.unlocked(|io| io.write32(0, 0x0909_0902));
    assert!(card.hear(&raw(new, 60, 0)).is_none());
    card.io.write32(0x70, 0x0909_0902);
    card.io.write32(0x74, 0x8000_f0e0);
    assert!(card.hear(&raw(new, 160, 0)).is_none(), "the command takes time");
    assert!(card.hear(&raw(new, 60, 0)).is_some());
}

#[test]
fn injected_status_replaces_the_next_one_only() {
    let mut card = Script::up(Rtl8168H);
    card.card(|chip| chip.faults.receive_status.push_back(u32::MAX));
    assert_eq!(card.hear(&raw(US, 60, 0)).unwrap().flags, 0x3fff_ffff);
    assert_eq!(card.hear(&raw(US, 60, 0)).unwrap().bytes.len(), 64);
}

#[test]
fn an_overloaded_8169sc_stops_interrupting_unless_it_strips_tags() {
    for (cplus_command, interrupts) in [(0x48, true), (0x08, false)] {
        let card = Script::up(Rtl8169Sc);
        card.io.write16(0xe0, cplus_command);
        card.io.write16(0x3c, 1);
        (0..100).for_each(|mark| card.send(raw(US, 1500, mark)));
        card.settle();
        assert_eq!(card.interrupt(), interrupts);
    }
}
