//! Races that only one chip has, and that the cases for all chips do not bring about.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_common::{Config, Counter};
use barewire_conformance::chips::tigon;
use barewire_conformance::frames::{VLAN, inbound, tagged};
use barewire_conformance::{Chip, Fault, Rig, Setup, Size};
use barewire_models::host::{Access, Hazards, Options};
use tigon2::Statistic;

use crate::trial::Test;

/// Each with its card, and the source file that it is aimed at.
pub(crate) const RACES: [(&str, &str, Test); 12] = [
    ("rtl8139cp", "realtek/src/receive.rs", a_tag_that_lags_behind_its_status_is_found),
    ("rtl8139cp", "common/src/memory/grant.rs", a_false_length_lends_only_zeros),
    ("rtl8168h", "realtek/src/tally.rs", the_tally_is_current),
    ("rtl8139d", "rtl8139cp/src/older/receive.rs", a_frame_stored_as_the_ring_closes_is_counted),
    ("rtl8139d", "rtl8139cp/src/older/receive.rs", a_blind_acknowledgement_hides_no_frame),
    ("tigon2", "tigon2/src/nic/control.rs", firmware_starts_however_long_stores_linger),
    ("tigon2", "tigon2/src/information.rs", a_wide_statistic_is_never_torn),
    ("rtl8139cp", "realtek/src/receive.rs", a_frame_seen_before_its_elder_costs_no_restart),
    ("sonic-big-32", "sonic/src/resources.rs", a_frame_seen_before_its_elder_costs_no_restart),
    ("rtl8139cp", "realtek/src/nic/control.rs", a_frame_stored_just_before_a_stop_is_counted),
    ("sonic-big-32", "sonic/src/nic/control.rs", a_frame_stored_just_before_a_stop_is_counted),
    ("tigon2", "tigon2/src/nic/control.rs", a_frame_stored_just_before_a_stop_is_counted),
];

/// No jitter, since these choose their own moments.
fn punctual(chip: &Chip) -> Setup {
    chip.setup().size(Size::Smallest).hazards(Hazards::all() - Hazards::JITTER, 1)
}

/// The model writes the tag first, so this takes it away until a register is read.
fn a_tag_that_lags_behind_its_status_is_found(chip: &Chip) {
    const RING_ADDRESS: usize = 0xe4;
    let mut rig = punctual(chip).config(Config::new().with_vlan(VLAN)).rig();
    let ring = u64::from(rig.registers().read32(RING_ADDRESS));
    for (n, slot) in (0..rig.rx_frames() as u64).cycle().enumerate().take(24) {
        rig.deliver(tagged(&inbound(n, 60), VLAN));
        let (machine, options) = (rig.untyped(), ring + 16 * slot + 4);
        let tag = rig.read_memory(options, 4);
        rig.write_memory(options, &[0; 4]);
        rig.settle();
        rig.before_each_access(move |access| {
            if matches!(access, Access::RegisterRead(_)) {
                machine.write_memory(options, &tag);
            }
        });
        assert_eq!(rig.nic.take().map(|frame| frame.vlan), Some(Some(VLAN)));
        rig.clear_hook();
    }
}

/// Whatever the memory held before set-up must not come to light.
fn a_false_length_lends_only_zeros(chip: &Chip) {
    const WHOLE_FRAME: u32 = 0b11 << 28;
    let mut rig = punctual(chip).size(Size::Usual).rig();
    for n in 0..16 {
        rig.inject(Fault::Garbage(WHOLE_FRAME | 1000));
        rig.deliver(inbound(n, 60));
        assert!(rig.nic.take().unwrap().bytes[64..] == [0; 932], "old bytes were lent");
    }
}

fn the_tally_is_current(chip: &Chip) {
    let mut rig = punctual(chip).rig();
    for missed in 1..=24 {
        rig.inject(Fault::Missed(1));
        assert_eq!(rig.count(Counter::RxMissed), missed);
    }
}

fn a_frame_stored_as_the_ring_closes_is_counted(chip: &Chip) {
    let (mut rig, mut stored, mut received) = (punctual(chip).rig(), 0, 0);
    for step in 0..200 {
        rig.send(inbound(step, 60));
        rig.advance(rig.wire_time(60) * step as u32 / 80);
        rig.nic.set_promiscuous(step % 2 == 0).unwrap();
        received += rig.received().len() as u64;
        stored += u64::from(rig.take_frame_writes().into_iter().flatten().count() >= 60);
        assert_eq!(received + rig.count(Counter::RxAbandoned), stored, "at step {step}");
    }
    assert!(received < stored, "no frame met the closing");
}

/// One of these runs of frames ends just as a ring's worth has been read.
fn a_blind_acknowledgement_hides_no_frame(chip: &Chip) {
    let mut rig = punctual(chip).rig();
    for frames in (4..=6).cycle().take(36) {
        let _ = rig.nic.arm_interrupts();
        (0..frames).for_each(|n| rig.deliver(inbound(n, 1250)));
        rig.send(inbound(0, 60));
        rig.advance(rig.wire_time(60) / 2);
        assert_eq!(std::iter::from_fn(|| rig.nic.take()).count(), frames);
        rig.settle();
        assert!(rig.interrupt(), "a frame is waiting unannounced");
        rig.received();
    }
}

fn firmware_starts_however_long_stores_linger(chip: &Chip) {
    let options = Options::new().longest_lag(Duration::from_secs(60));
    let setup = chip.setup().size(Size::Smallest).options(options);
    setup.hazards(Hazards::LATE_STORES, 1).rig().assert_traffic_flows(4);
}

/// The card carries into the high word while the driver is copying.
fn a_wide_statistic_is_never_torn(chip: &Chip) {
    const INFORMATION_BLOCK: usize = 0x60c;
    const IN_OCTETS: u64 = 36 * 4;
    let mut rig = punctual(chip).rig();
    let counter = u64::from(rig.registers().read32(INFORMATION_BLOCK)) + IN_OCTETS;
    let bytes = |words: [u32; 2]| words.map(u32::to_ne_bytes).concat();
    for _ in 0..40 {
        rig.advance(Duration::from_millis(1100));
        rig.write_memory(counter, &bytes([0, u32::MAX]));
        rig.settle();
        let (machine, mut loads) = (rig.untyped(), 0);
        rig.before_each_access(move |access| {
            loads = if access == Access::DescriptorLoad { loads + 1 } else { 0 };
            if loads == 20 {
                machine.write_memory(counter, &bytes([1, 0]));
            }
        });
        rig.service();
        let seen = tigon::driver(&mut rig).statistics().get(Statistic::HCInOctets);
        assert!([(1 << 32) - 1, 1 << 32].contains(&seen), "{seen:#x} is torn");
    }
}

/// What the card writes stays hidden until a barrier, or until a load happens to see it.
fn slow_to_see(chip: &Chip) -> Rig {
    let options = Options::new().longest_lag(Duration::from_secs(60));
    chip.setup().size(Size::Short).options(options).hazards(Hazards::STALE_LOADS, 1).rig()
}

fn a_frame_seen_before_its_elder_costs_no_restart(chip: &Chip) {
    let mut rig = slow_to_see(chip);
    for _ in 0..64 {
        // Housekeeping looks closely only while no frames flow.
        rig.idle(Duration::from_millis(200));
        (0..2).for_each(|n| rig.send(inbound(n, 60)));
        rig.advance(Duration::from_millis(200));
        rig.service();
        assert_eq!(rig.received().len(), 2);
    }
}

fn a_frame_stored_just_before_a_stop_is_counted(chip: &Chip) {
    let (mut rig, mut stored) = (slow_to_see(chip), 0);
    for moment in (0..4).cycle().take(32) {
        let (machine, mut writes) = (rig.untyped(), 0..);
        rig.before_each_access(move |access| {
            if matches!(access, Access::RegisterWrite(..)) && writes.next() == Some(moment) {
                machine.send(inbound(0, 60));
                machine.advance(Duration::from_micros(200));
            }
        });
        rig.nic.stop().unwrap();
        rig.clear_hook();
        stored += rig.take_frame_writes().len() as u64;
        assert!(stored != 0 && rig.count(Counter::RxAbandoned) == stored, "{stored} were stored");
        rig.nic.restart().unwrap();
        rig.await_link();
    }
}
