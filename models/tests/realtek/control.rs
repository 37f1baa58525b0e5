use barewire_models::realtek::Eeprom;

use crate::script::*;

fn cold(revision: Revision) -> Script {
    Script::cold(Harness::new(Realtek::new(revision)))
}

#[test]
fn the_xid_is_the_revisions_unless_overridden() {
    let xid = |card: Script| card.io.read32(0x40) >> 20 & 0xfcf;
    assert_eq!([Rtl8139CPlus, Rtl8169Sc, Rtl8168H].map(cold).map(xid), [0x748, 0x180, 0x541]);
    assert_eq!(
        xid(Script::up_on(Harness::new(Realtek::builder(Rtl8168H).xid(0x502).build()))),
        0x502
    );
    assert_eq!("rtl8168evl".parse(), Ok(Rtl8168EVl));
    assert!("rtl9".parse::<Revision>().unwrap_err().to_string().contains("rtl8168h"));
}

#[test]
fn forbidden_accesses_are_named() {
    type Access = fn(&HostRegisters);
    let cases: [(Access, Rule); 10] = [
        (|io| io.write32(0x3c, 0), Rule::AccessWidth),
        (|io| io.write8(0x00, 2), Rule::AccessWidth),
        (|io| _ = io.read32(0xfb), Rule::AccessWidth),
        (|io| _ = io.read8(0x100), Rule::NoSuchRegister),
        (|io| io.write8(0x54, 0), Rule::WriteWhileLocked),
        (|io| io.write8(0x50, 0x80), Rule::NoEeprom),
        (|io| io.write32(0x10, 0x1028), Rule::Misaligned),
        (|io| io.write8(0x37, 0x04), Rule::NoRing),
        (|io| (0..2).for_each(|_| io.write32(0x60, 0)), Rule::CommandWhileBusy),
        (
            |io| [0x10, 0x0c].into_iter().for_each(|value| io.write8(0x37, value)),
            Rule::WriteDuringReset,
        ),
    ];
    for (access, rule) in cases {
        let card = cold(Rtl8168H);
        access(&card.io);
        assert_eq!(card.broken_rules(), [rule]);
    }
}

#[test]
fn a_ring_must_be_aligned_granted_reachable_and_ended() {
    for (shift, rule) in
        [(16, Rule::Misaligned), (1 << 28, Rule::DmaOutsideGrant), (1 << 32, Rule::AddressTooHigh)]
    {
        let card = Script::up(Rtl8169S);
        card.io.write32(0x24, ((card.rings[0] + shift) >> 32) as u32);
        card.io.write32(0x20, (card.rings[0] + shift) as u32);
        card.ring(0x40);
        card.settle();
        assert_eq!(card.broken_rules(), [rule]);
    }
    let card = Script::up(Rtl8139CPlus);
    let descriptor =
        [&(OWN | FS | LS | 60).to_le_bytes()[..], &[0; 4], &card.buffer(0, 0).to_le_bytes()]
            .concat();
    card.write_memory(card.rings[0], &descriptor.repeat(70));
    card.ring(0x40);
    assert_eq!((card.sent().len(), card.broken_rules()), (64, vec![Rule::RingTooLong]));
}

#[test]
fn descriptor_mode_destroys_the_cplus_transmit_ring_address() {
    let mut card = Script::up(Rtl8139CPlus);
    card.io.write16(0xe0, 0);
    card.io.write16(0xe0, 0x6b);
    card.transmit(&raw(PEER, 60, 0), [0, 0]);
    assert_eq!(card.broken_rules(), [Rule::NoRing]);
}

#[test]
fn before_the_8168g_configuration_needs_the_engines_on() {
    for (revision, sticks) in [(Rtl8169S, false), (Rtl8168G, true)] {
        let card = cold(revision);
        card.io.write32(0x44, 0x0002_0000);
        assert_eq!(card.io.read32(0x44) == 0x0002_0000, sticks);
    }
}

fn read_eeprom(io: &HostRegisters, word: u32, address_bits: u32, flushes: bool) -> u16 {
    let drive = |pins: u8| {
        io.write8(0x50, 0x80 | pins);
        if flushes { io.read8(0x50) & 1 } else { 0 }
    };
    let clock = |data: u32| [8, 12].map(|pins| drive(pins | (data as u8 & 1) << 1))[1];
    drive(0);
    (0..address_bits + 3).rev().for_each(|bit| _ = clock((6 << address_bits | word) >> bit));
    (0..16).fold(0, |word, _| word << 1 | u16::from(clock(0) | io.read8(0x50) & 1))
}

#[test]
fn the_eeprom_answers_at_its_own_width_and_only_to_flushed_writes() {
    for (eeprom, bits, other) in [(Eeprom::C46, 6, 8), (Eeprom::C56, 8, 6)] {
        let card =
            Script::cold(Harness::new(Realtek::builder(Rtl8139CPlus).eeprom(eeprom).build()));
        assert_eq!(
            [0, 7, 9].map(|word| read_eeprom(&card.io, word, bits, true)),
            [0x8129, 0x5452, 0x5634]
        );
        assert_ne!(read_eeprom(&card.io, 0, other, true), 0x8129);
        assert_ne!(read_eeprom(&card.io, 0, bits, false), 0x8129);
    }
}

#[test]
fn the_tally_is_dumped_after_a_while_and_cleared_only_on_late_parts() {
    for (revision, after_clear) in [(Rtl8169S, 1), (Rtl8168H, 0)] {
        let mut card = Script::up(revision);
        card.hear(&raw([0xff; 6], 60, 0));
        let block = card.allocate(64);
        card.io.write32(0x14, 0);
        card.io.write32(0x10, block as u32 | 8);
        assert_ne!(card.io.read32(0x10) & 8, 0);
        card.settle();
        let counts = card.read_memory(block, 64);
        assert_eq!((card.io.read32(0x10) & 8, counts[8], counts[40], counts[48]), (0, 1, 0, 1));
        card.io.write32(0x10, block as u32 | 1);
        card.settle();
        assert_eq!(card.card(|chip| chip.tally().received), after_clear);
    }
}

#[test]
fn the_line_follows_status_and_mask_and_edges_are_counted() {
    let mut card = Script::up(Rtl8168H);
    card.hear(&raw(US, 60, 0));
    assert!(!card.interrupt());
    card.io.write16(0x3c, 0x0101);
    card.ring(1);
    card.io.write16(0x3e, 1);
    assert!(card.interrupt());
    card.io.write16(0x3e, 0x100);
    assert_eq!((card.interrupt(), card.take_counts().interrupt_edges), (false, 1));
}

#[test]
fn the_timer_and_mitigation_delay_interrupts() {
    let card = Script::up(Rtl8168H);
    card.io.write32(0x48, 0);
    card.io.write32(0x58, 12_500);
    card.io.write16(0xe2, 0x00a1);
    card.send(raw(US, 60, 0));
    let seen = [45, 10, 45].map(|micros| {
        card.pass(micros);
        card.io.read16(0x3e)
    });
    assert_eq!(seen, [0, 1, 0x4001]);
    card.io.write16(0x3e, 0xffff);
    (0..4).for_each(|mark| card.send(raw(US, 60, mark)));
    card.pass(5);
    assert_eq!(card.io.read16(0x3e), 1, "four frames do not wait for the time");
}

#[test]
fn a_stop_request_lets_the_frame_under_way_finish() {
    let mut card = Script::up(Rtl8168EVl);
    (0..3).for_each(|mark| card.queue(0, &[&raw(PEER, 1500, mark)], [0, 0]));
    card.ring(0x40);
    card.pass(2);
    card.io.write8(0x37, 0x8c);
    assert_eq!(card.io.read32(0x40) & 1 << 11, 0);
    assert_eq!((card.sent().len(), card.io.read32(0x40) & 1 << 11), (1, 1 << 11));
}

#[test]
fn injected_faults_hold_until_they_are_lifted() {
    let mut card = Script::up(Rtl8168H);
    card.card(|chip| chip.faults.gone = true);
    assert_eq!((card.io.read16(0x3e), card.pci().read(0)), (0xffff, u32::MAX));
    card.card(|chip| (chip.faults.gone, chip.faults.will_not_stop) = (false, true));
    card.io.write8(0x37, 0x10);
    card.pass(10_000);
    assert!(card.hear(&raw(US, 60, 0)).is_some());
    card.card(|chip| {
        (chip.faults.will_not_stop, chip.faults.reset_stuck, chip.faults.phy_stuck) =
            (false, true, true)
    });
    card.io.write8(0x37, 0x10);
    card.io.write32(0x60, 1 << 16);
    card.pass(10_000);
    assert_eq!((card.io.read8(0x37), card.io.read32(0x60) >> 31), (0x10, 0));
    card.card(|chip| chip.faults = Default::default());
    assert_eq!((card.io.read8(0x37), card.phy(2, None)), (0, 0x001c));
}

#[test]
fn configuration_space_sizes_bars_and_gates_the_chip() {
    let mut card = Script::up(Rtl8168H);
    let mut pci = card.pci();
    let sizes = [0x10, 0x14, 0x18, 0x1c].map(|bar| {
        pci.write(bar, u32::MAX);
        pci.read(bar)
    });
    assert_eq!((pci.read(0), sizes), (0x8168_10ec, [0xffff_ff01, 0, 0xffff_f004, u32::MAX]));
    pci.write(4, 2);
    assert!(card.transmit(&raw(PEER, 60, 0), [0, 0]).is_empty());
    pci.write(4, 4);
    assert_eq!((card.sent().len(), card.io.read8(0x37)), (1, 0xff));
}

#[test]
fn a_magic_packet_wakes_an_armed_card() {
    let magic =
        |address: [u8; 6]| [raw([0xff; 6], 20, 0), vec![0xff; 6], address.repeat(16)].concat();
    for (revision, config3) in [(Rtl8169S, 0x20), (Rtl8168H, 0x20), (Rtl8168H, 0)] {
        let card = Script::up(revision);
        card.unlocked(|io| {
            [(0x52, 1), (0x54, config3)].into_iter().for_each(|(at, bits)| io.write8(at, bits))
        });
        card.pci().write(0x44, 0x103);
        assert_eq!(card.io.read8(0x37), 0xff);
        card.deliver(magic(PEER));
        assert!(!card.wakes_host());
        card.deliver(magic(US));
        assert_eq!(card.wakes_host(), config3 != 0);
        card.pci().write(0x44, 0x8100);
        assert!(!card.wakes_host());
    }
}
