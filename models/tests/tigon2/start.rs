//! Identity, the EEPROM, and loading and starting firmware.

use crate::script::*;

fn cold_with(errata: Errata) -> Script {
    Script::cold(Harness::new(Tigon2::builder().with_errata(errata).build()))
}

/// Prepares a start, lets `spoil` change something, and releases CPU A.
fn start_after(spoil: impl FnOnce(&Script)) -> Script {
    let mut script = cold_with(Errata::empty());
    script.reset();
    script.halt();
    script.load();
    script.configure(&Setup::default());
    spoil(&script);
    script.release();
    script
}

#[test]
fn it_starts_with_an_interrupt_that_nothing_suppresses() {
    let script =
        start_after(|script| [0x504, 0x664].iter().for_each(|&at| script.io.write32(at, 1)));
    assert_eq!(script.events(), [RUNNING]);
    assert!(script.interrupt() && script.io.read32(0x40) == 0x6000_0021);
    assert_eq!(
        script.card(|card| (card.entry_point(), card.sram(0x4000..0x400c))),
        (Some(0x4000), IMAGE.into())
    );
    assert_eq!(script.io.read32(0x240) >> 16, 0, "firmware starts CPU B");
}

#[test]
fn each_mistake_in_a_start_is_named() {
    let mistakes = [
        (0x144, 0x3000, "program counter"),
        (0x144, 0x8000, "nothing was loaded at 0x8000"),
        (0x5c, 0, "bus commands"),
        (0x618, 0x200, "mode word"),
        (0x44, 0x100, "banks"),
        (0x50, 0, "synchronous"),
        (0x40, 0, "word swap"),
    ];
    for (register, value, complaint) in mistakes {
        let script = start_after(|script| script.io.write32(register, value));
        script.assert_broke(Rule::BadStart, complaint);
        assert_eq!(script.index(EVENT_PRODUCER), 0);
    }
}

#[test]
fn a_change_of_sram_settings_corrupts_the_mode() {
    let script = start_after(|script| {
        [0x100, 0x200].iter().for_each(|&banks| script.io.write32(0x44, banks))
    });
    script.assert_broke(Rule::BadStart, "mode word");
}

#[test]
fn an_image_is_good_for_one_start() {
    let mut script = Script::up(Setup::default());
    script.write_sram(0x4000, [1]);
    script.assert_broke(Rule::BadStart, "while CPU A runs");
    script.halt();
    assert!(!script.card(|card| card.is_running()));
    script.io.write32(0x11c, 1);
    script.assert_broke(Rule::BadStart, "DMA assist");
    script.write_sram(0x4000, IMAGE);
    script.release();
    script.assert_broke(Rule::BadStart, "0x400c was neither cleared nor loaded");

    script.halt();
    script.load();
    script.configure(&Setup::default());
    script.release();
    assert_eq!(script.events(), [RUNNING]);
}

#[test]
fn a_bad_configuration_is_reported_after_the_start() {
    let setups = [
        (Setup { receive_flags: [1, 1, 0], ..Setup::default() }, "flags differ"),
        (Setup { return_entries: 1024, ..Setup::default() }, "return ring"),
        (Setup { mode: 0x4000_025c, ..Setup::receiving(1) }, "one DMA"),
        (Setup { registers: vec![(0x5c, 0x7682_0000)], ..Setup::receiving(1) }, "bit 23"),
    ];
    for (setup, complaint) in setups {
        let mut script = cold_with(Errata::empty());
        script.boot(&setup);
        assert_eq!(script.events(), [RUNNING, 0x0700_3000]);
        script.assert_broke(Rule::BadStart, complaint);
    }
    Script::up(Setup { return_entries: 1024, receive_flags: [1, 1, 0x200], ..Setup::default() });
}

#[test]
fn older_chips_say_so_and_start_nothing() {
    for (revision, number) in [(Revision::Tigon1, 4), (Revision::Five, 5)] {
        let card = Tigon2::builder().revision(revision).pci_id(0x10b7, 1).build();
        let mut script = Script::cold(Harness::new(card));
        script.boot(&Setup::default());
        assert_eq!((script.io.read32(0), script.io.read32(0x40) >> 28), (0x0001_10b7, number));
        script.assert_broke(Rule::BadStart, "revision");
    }
}

#[test]
fn a_crashed_card_needs_a_hard_reset() {
    let mut script = cold_with(Errata::LEFT_BY_A_CRASH);
    assert_eq!(script.io.read32(0x40), 0x1100_0060);
    script.halt();
    script.load();
    script.configure(&Setup::default());
    script.release();
    assert_eq!(script.events(), []);
    script.boot(&Setup::default());
    assert_eq!(script.events(), [RUNNING]);
}

#[test]
fn halting_the_boot_rom_harms_only_a_card_with_that_trap() {
    for (errata, events) in [(Errata::empty(), &[RUNNING][..]), (Errata::BOOT_ROM_RACE, &[])] {
        let mut script = cold_with(errata);
        assert_eq!(script.io.read32(0x140), 0);
        script.halt();
        script.load();
        script.configure(&Setup::default());
        script.release();
        assert_eq!(script.events(), events);
        script.reset();
        assert_eq!(script.io.read32(0x140), 0x4_0000);
    }
}

#[test]
fn sram_wraps_at_its_size() {
    for (sram, size) in [(Sram::HalfMebibyte, 1 << 19), (Sram::TwoMebibytes, 1 << 21)] {
        let script = Script::cold(Harness::new(Tigon2::builder().sram(sram).build()));
        script.halt();
        script.write_sram(size + 0x218, [7]);
        script.write_sram(size / 2 + 0x218, [8]);
        assert_eq!(script.io.read32(0x618), 7);
    }
}

#[test]
fn a_card_that_mistakes_its_slot_shows_it() {
    let card = Tigon2::builder().bus(Bus::new(32, Bus::MHZ_33)).with_errata(Errata::MISTAKES_SLOT);
    let script = Script::cold(Harness::new(card.build()));
    script.halt();
    for (state, echo) in [(0x7602_0000, 0x5555_aaaa), (0x7612_0000, 0)] {
        script.io.write32(0x5c, state);
        script.io.write32(0x604, 0);
        script.io.write32(0x600, 0x5555_aaaa);
        assert_eq!(script.io.read32(0x604), echo);
    }
}

#[test]
fn only_aligned_words_within_the_map_answer() {
    let script = cold_with(Errata::empty());
    script.io.read16(0x40);
    script.assert_broke(Rule::AccessWidth, "2 bytes");
    script.io.write32(0x2000, 0);
    script.assert_broke(Rule::NoSuchRegister, "0x2000");
    script.card(|card| card.faults.gone = true);
    assert_eq!(script.io.read32(0x40), u32::MAX);
}

struct Pins<'a>(&'a Script, u64);

impl Pins<'_> {
    /// `None` lets the data line go. Returns its level.
    fn set(&self, clock: bool, data: Option<bool>) -> bool {
        let data = data.map_or(0, |high| 1 << 21 | u32::from(high) << 22);
        self.0.io.write32(0x44, 0x200 | u32::from(clock) << 20 | data);
        self.0.pass(self.1);
        self.0.io.read32(0x44) >> 23 & 1 != 0
    }

    fn pulse(&self, data: Option<bool>) -> bool {
        [false, true, false].map(|clock| self.set(clock, data))[1]
    }

    fn send(&self, start: bool, bytes: &[u8]) -> bool {
        if start {
            for (clock, data) in [(false, true), (true, true), (true, false), (false, false)] {
                self.set(clock, Some(data));
            }
        }
        bytes.iter().all(|byte| {
            (0..8).for_each(|bit| _ = self.pulse(Some(byte << bit & 0x80 != 0)));
            !self.pulse(None)
        })
    }

    fn receive(&self) -> u8 {
        (0..8).fold(0, |byte, _| byte << 1 | u8::from(self.pulse(None)))
    }

    fn stop(&self, as_bsd: bool) {
        let first = if as_bsd { (true, None) } else { (false, Some(false)) };
        for (clock, data) in [first, (true, Some(false)), (true, Some(true)), (false, Some(true))] {
            self.set(clock, data);
        }
    }
}

#[test]
fn the_eeprom_answers_linux_the_bsds_and_a_sequential_read() {
    let script = cold_with(Errata::empty());
    script.halt();
    let pins = Pins(&script, 1);
    for as_bsd in [false, true] {
        let bytes = [0x8c, 0x8d, 0x8e, 0x8f, 0x90, 0x91, 0x92, 0x93].map(|at| {
            assert!(pins.send(true, &[0xa0, 0, at]));
            if as_bsd {
                pins.stop(true);
            }
            assert!(pins.send(true, &[0xa1]));
            let byte = pins.receive();
            if !as_bsd {
                pins.pulse(Some(true));
            }
            pins.stop(as_bsd);
            byte
        });
        assert_eq!((&bytes[..2], &bytes[2..]), (&[0; 2][..], &US[..]));
    }
    assert!(pins.send(true, &[0xa0, 0, 0x8e]) && pins.send(true, &[0xa1]));
    assert_eq!([0, 0, 0, 0, 0, 1].map(|last| (pins.receive(), pins.pulse(Some(last == 1))).0), US);
    assert!(!pins.send(true, &[0xa2]), "another device's address");
    script.card(|card| card.faults.eeprom_silent = true);
    assert!(!pins.send(true, &[0xa0]));
}

#[test]
fn the_eeprom_has_a_speed_limit() {
    let script = cold_with(Errata::empty());
    script.halt();
    Pins(&script, 0).send(true, &[0xa0]);
    assert_eq!(script.take_violations()[0].rule, Rule::CommandWhileBusy);
}
