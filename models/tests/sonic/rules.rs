//! Each mistake is named.

use std::ptr::NonNull;
use std::time::Duration;

use barewire_common::platform::{Dma, Field, Registers};
use barewire_models::Rule::{self, *};
use barewire_models::host::Options;
use barewire_models::sonic::{ByteOrder, Revision, Sonic};

use crate::script::*;
use crate::{MODES, Rig};

fn sending(rig: &Rig) {
    rig.append(0, 0, &[&frame(OTHER, 500)]);
    rig.write(CR, TXP);
    rig.pass(Duration::from_micros(50));
}

fn receive(rig: &Rig, count: usize) {
    (0..count).for_each(|_| rig.arrive(&frame(US, 60)));
}

#[test]
fn mistakes_on_a_running_chip() {
    type Mistake = fn(&Rig);
    let mistakes: &[(&[Rule], Mistake)] = &[
        (&[AccessWidth], |rig| rig.io.write8(4 * IMR, 0)),
        (&[NoSuchRegister], |rig| rig.io.write16(4 * IMR + 2, 0)),
        (&[NoSuchRegister], |rig| rig.write(0x30, 0)),
        (&[WriteWhileLocked], |rig| rig.write(LLFA, 0)),
        (&[WriteWhileLocked], |rig| {
            rig.write(DCR, 0);
            assert_eq!(rig.read(DCR), 0x39);
        }),
        (&[WriteDuringReset], |rig| [RST, RXEN].into_iter().for_each(|it| rig.command(it))),
        (&[WriteWhileRunning], |rig| rig.write(CRDA, 0)),
        (&[BrokenChain], |rig| rig.command(LCAM)),
        (&[RingOverflow], |rig| rig.write(RWP, rig.read(REA))),
        (&[RingOverflow], |rig| rig.write(RWP, rig.resource(2) as u16)),
        (&[DescriptorChanged], |rig| {
            rig.put(rig.resource(1), &[buffer(7) as u16]);
            receive(rig, 1);
        }),
        (&[BadBuffer], |rig| {
            rig.supply(6, 758);
            receive(rig, 6);
        }),
        (&[BadBuffer], |rig| {
            rig.supply(6, 763);
            receive(rig, 6);
        }),
        (&[StaleDescriptor], |rig| {
            rig.put(rig.resource(6), &[buffer(0) as u16, 0x40, 762, 0]);
            receive(rig, 5);
            rig.write(ISR, 0x7fff);
        }),
        (&[StaleDescriptor], |rig| {
            rig.put(RDA + 6 * rig.slot, &[0]);
            receive(rig, 1);
        }),
        (&[DescriptorChanged], |rig| {
            sending(rig);
            rig.store(FRAGMENTS + 400, &[0; 8]);
        }),
        (&[BrokenChain], |rig| {
            rig.append(0, 0, &[&frame(OTHER, 42)]);
            rig.put(TDA + 2 * rig.slot, &[60]);
            rig.command(TXP);
            assert_eq!((rig.field(TDA, 0), rig.events()), (2, TXER));
        }),
        (&[StaleDescriptor], |rig| {
            sending(rig);
            rig.put(TDA + 7 * rig.slot, &[TDA as u16]);
            rig.finish();
            assert!(rig.card(|card| card.is_locked_up()), "a list without an end is given up");
        }),
        (&[PageCrossed], |rig| {
            rig.write(CTDA, 0xfff8);
            rig.command(TXP);
        }),
        (&[Misaligned], |rig| {
            rig.write(CTDA, TDA as u16 + 2);
            rig.command(TXP);
        }),
    ];
    for (rules, mistake) in mistakes {
        let rig = Rig::up(SINGLE);
        mistake(&rig);
        rig.finish();
        rig.broke(rules);
    }
}

#[test]
fn lcam_and_txp_together_lock_the_chip_until_a_reset() {
    for order in [[TXP, LCAM], [LCAM, TXP], [TXP | LCAM, 0]] {
        let rig = Rig::up(SINGLE);
        rig.append(0, 0, &[&frame(OTHER, 60)]);
        rig.describe_cam(&[(1, GROUP)], 3);
        order.into_iter().for_each(|command| rig.write(CR, command));
        assert!(!rig.hears(US) && rig.sent().is_empty());
        assert_eq!(rig.read(CR) & (TXP | LCAM), TXP | LCAM);
        rig.broke(&[CommandsOverlap]);
        rig.start(SINGLE);
        assert!(rig.hears(US));
    }
}

#[test]
fn power_on_noise_may_not_be_relied_on() {
    let rig = Rig::cold(MODES[0], |card| card);
    rig.write(DCR, 0);
    rig.command(0);
    rig.command(RXEN);
    rig.broke(&[BadStart, NoRing]);
}

#[test]
fn the_dp83916_has_16_data_lines_and_16_mib() {
    let card = Sonic::builder(Revision::Dp83916, ByteOrder::Big);
    let rig = Rig { board: Model::new(card, Options::new()), slot: 2, order: ByteOrder::Big };
    rig.write(DCR, 0x20);
    rig.broke(&[BadStart]);
    rig.start(SINGLE);
    assert!(rig.hears(US));
    rig.append(0, 0, &[&frame(OTHER, 60)]);
    rig.put(TDA + 10, &[0x140]);
    rig.command(TXP);
    rig.broke(&[AddressTooHigh]);
}

#[test]
fn clearing_eol_needs_a_barrier_before_it() {
    #[repr(align(64))]
    struct Slots([u16; 32]);

    // The register that starts a list, its upper half, its command, and its link field.
    for (pointer, upper, command, link) in [(CTDA, UTDA, TXP, 7), (CRDA, URDA, RXEN, 5)] {
        for barrier in [true, false] {
            let mut slots = Box::new(Slots([0; 32]));
            let memory = NonNull::from(&mut slots.0);
            let card = Sonic::builder(Revision::Dp83932C, ByteOrder::Little);
            let board = Model::new(card, Options::new().buffered_stores());
            let rig = Rig { board, slot: 2, order: ByteOrder::Little };
            rig.start(SINGLE);
            rig.command(RXDIS);
            // SAFETY: the slots outlive the rig, and only the platform and the card touch them.
            let (_, dma, _) = unsafe { rig.harness.platform() };
            rig.harness.set_bus_base(0x80_0000);
            // SAFETY: the memory is the test's own, and is never freed.
            unsafe { dma.map(NonNull::slice_from_raw_parts(memory.cast(), 64)) }.unwrap();
            let at = (memory.addr().get() % 4096) as u16;
            let store = |field: usize, value: u16| {
                // SAFETY: as above; the field is within the slots, and a register cell is a `u16`.
                unsafe {
                    dma.store16(memory.cast::<Field<u16>>().add(field).as_ref(), value.to_le())
                };
            };
            store(3, 1);
            store(link, (at + 32) | 1);
            dma.write_barrier();
            rig.card(|card| card.faults.transmitter_hung = true);
            for (register, value) in [(upper, 0x80), (pointer, at), (CR, command)] {
                rig.write(register, value);
            }

            store(16 + 6, 60);
            if barrier {
                dma.write_barrier();
            }
            store(link, at + 32);
            dma.write_barrier();
            rig.broke(if barrier { &[] } else { &[MissingBarrier] });
        }
    }
}
