//! Registers, commands, the CAM, the timer and faults.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_models::sonic::{Assumptions, ByteOrder, Junk, Revision, Sonic};
use barewire_models::{Harness, Rule};

use crate::script::*;
use crate::{MODES, Rig};

#[test]
fn power_on_defines_some_registers_and_leaves_noise_in_the_rest() {
    let [first, second] = [1, 2].map(|seed| {
        let rig = Rig::cold(MODES[0], |card| card.seed(seed));
        let defined = [CR, TCR, IMR, ISR, EOBC, CE, RSC].map(|register| rig.read(register));
        assert_eq!(defined, [0x94, 0x101, 0, 0, 760, 0, 0]);
        assert_eq!(
            [rig.read(DCR) & 0xa000, rig.read(RCR) & 0x6600, rig.read(DCR2) & 0xfff],
            [0; 3]
        );
        [CTDA, RRP, MPT, WT1].map(|register| rig.read(register))
    });
    assert!(first.iter().zip(second).all(|(first, second)| *first != second));
}

#[test]
fn each_part_answers_at_any_stride_and_lane() {
    let wirings = [(4, 2), (4, 0), (8, 6), (2, 0)];
    for ((part, revision), (stride, lane)) in
        Revision::ALL.iter().copied().zip([4, 6, 0x101, 3]).zip(wirings)
    {
        let harness =
            Harness::new(Sonic::builder(part, ByteOrder::Big).registers(stride, lane).build());
        let io = harness.registers();
        io.write16(IMR * stride + lane, 0xffff);
        assert_eq!([SR, IMR].map(|it| io.read16(it * stride + lane)), [revision, 0x7fff]);
        assert_eq!(harness.allocate(2) < 1 << 24, part == Revision::Dp83916);
    }
}

#[test]
fn a_wide_read_has_junk_beside_the_lane() {
    let cases = [
        (ByteOrder::Big, 2, 0xffff_0006),
        (ByteOrder::Big, 0, 0x0006_ffff),
        (ByteOrder::Little, 0, 0xffff_0006),
    ];
    for (order, lane, expected) in cases {
        let card = Sonic::builder(Revision::Dp83932C, order).registers(4, lane).junk(Junk::Ones);
        let harness = Harness::new(card.build());
        let io = harness.registers();
        assert_eq!((io.read32(4 * SR), io.read16(4 * SR + 2 - lane)), (expected, 0xffff));
    }
}

#[test]
fn commands_take_time_and_can_be_stuck() {
    type Stick = fn(&mut Sonic, bool);
    let commands: [(u16, u16, Stick); 3] = [
        (RRRA, RRRA, |card, stuck| card.faults.resource_read_stuck = stuck),
        (LCAM, LCAM, |card, stuck| card.faults.cam_load_stuck = stuck),
        (RXDIS, RXEN, |card, stuck| card.faults.receiver_stop_stuck = stuck),
    ];
    for (command, busy, stick) in commands {
        for stuck in [false, true] {
            let rig = Rig::up(SINGLE);
            rig.describe_cam(&[(0, US)], 1);
            rig.card(|card| stick(card, stuck));
            rig.write(CR, command);
            let polls = (0..1000).take_while(|_| rig.read(CR) & busy != 0).count();
            assert!(polls >= 20 && (polls == 1000) == stuck, "{polls} polls of {command:#x}");
            rig.card(|card| stick(card, false));
            assert_eq!(rig.read(CR) & busy, 0);
        }
    }
}

#[test]
fn the_write_that_ends_a_reset_does_nothing_else() {
    let left = Rig::either_way(SINGLE, Assumptions::RESET_STARTS_TIMER).map(|rig| {
        rig.write(IMR, 0x123);
        rig.command(RXDIS | HTX);
        rig.command(RST);
        assert_eq!((rig.read(CR), rig.read(IMR), rig.read(CE)), (0x94, 0x123, 1));
        rig.command(STP | HTX);
        rig.read(CR)
    });
    assert_eq!(left, [0x14, 0x24]);
}

#[test]
fn a_cam_record_names_its_entry() {
    for rig in Rig::in_every_mode(SINGLE) {
        rig.describe_cam(&[(15, OTHER), (3, GROUP)], 0x8000);
        rig.command(LCAM);
        assert_eq!((rig.events(), rig.read(CDC), rig.read(CE)), (LCD, 0, 0x8000));
        assert_eq!(rig.read(CDP), (CAM + 9 * rig.slot) as u16);
        assert_eq!([OTHER, GROUP, US].map(|to| rig.hears(to)), [true, false, false]);
        assert_eq!(rig.card(|card| card.cam())[14..], [None, Some(OTHER)]);
        assert_ne!(rig.cam_entry(15), OTHER, "outside reset");
        rig.command(RST);
        assert_eq!([0, 3, 15].map(|entry| rig.cam_entry(entry)), [US, GROUP, OTHER]);
    }
}

#[test]
fn the_timer_counts_down_at_five_megahertz_and_on_through_zero() {
    let rig = Rig::up(SINGLE);
    let count = || {
        // The model catches up after each look, and a read over the bus would take time.
        rig.card(|_| ());
        rig.card(|card| [WT1, WT0].map(|half| card.peek(half)))
    };
    for (register, value) in [(WT0, 4), (WT1, 1), (IMR, TC), (CR, ST)] {
        rig.write(register, value);
    }
    rig.pass(Duration::from_nanos(0x1_0004 * 200));
    assert_eq!((count(), rig.harness.interrupt()), ([0, 0], false));
    rig.pass(Duration::from_nanos(200));
    assert!(rig.harness.interrupt());
    rig.pass(Duration::from_nanos(1000));
    rig.write(CR, STP);
    rig.pass(Duration::from_millis(1));
    assert_eq!((count(), rig.events(), rig.harness.interrupt()), ([0xffff, 0xfffa], TC, false));
}

#[test]
fn firmware_can_leave_the_chip_receiving() {
    for mode in MODES {
        let rig = Rig::cold(mode, |card| card.left_running().cam_entry(15, OTHER));
        assert!(rig.harness.interrupt() && rig.card(|card| card.is_running()));
        (0..10).for_each(|_| rig.arrive(&frame(GROUP, 1514)));
        assert_eq!(rig.events() & (RBE | RDE | PKTRX), RBE | RDE | PKTRX);
        assert_eq!(rig.card(|card| (card.activity().received, card.cam()[15])), (8, Some(OTHER)));
        rig.start(SINGLE);
        assert!(rig.hears(US) && rig.address(0) == buffer(0));
    }
}

#[test]
fn a_reset_alone_does_not_stop_what_firmware_started() {
    let rig = Rig::cold(MODES[3], |card| card.left_running());
    rig.command(RST);
    rig.command(0);
    rig.arrive(&frame(US, 60));
    rig.broke(&[Rule::DmaOutsideGrant]);
}

#[test]
fn a_faulty_chip_vanishes_runs_on_or_stays_in_reset() {
    let rig = Rig::up(SINGLE);
    rig.card(|card| card.faults.gone = true);
    rig.command(RST);
    rig.arrive(&frame(US, 60));
    assert_eq!((rig.read(CR), rig.is_released(0)), (0xffff, false));

    rig.card(|card| (card.faults.gone, card.faults.will_not_stop) = (false, true));
    rig.command(RXDIS);
    rig.command(RST);
    assert!(rig.hears(US) && rig.card(|card| card.is_running()));

    rig.card(|card| (card.faults.will_not_stop, card.faults.reset_stuck) = (false, true));
    rig.command(RST);
    rig.command(0);
    assert!(rig.read(CR) & RST != 0 && !rig.card(|card| card.is_running()));
}
