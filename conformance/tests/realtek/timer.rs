//! The timer that moderates interrupts.

use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_conformance::frames::inbound;
use barewire_models::realtek::Revision::*;

use crate::cards::chip;

const ISR: usize = 0x3e;
const TIMER_EVENT: u16 = 1 << 14;

/// QEMU's card can lose it.
#[test]
fn frames_interrupt_again_although_the_timers_event_was_lost() {
    for revision in [Rtl8139D, Rtl8139CPlus, Rtl8169S, Rtl8168H] {
        let mut rig = chip(revision).rig();
        rig.service();
        assert!(rig.nic.arm_interrupts());
        rig.deliver(inbound(0, 60));
        assert!(rig.nic.disarm_interrupts() && rig.nic.take().is_some());
        rig.advance(Duration::from_millis(1));
        rig.registers().write16(ISR, TIMER_EVENT);

        assert!(!rig.nic.arm_interrupts() && rig.nic.arm_interrupts(), "{revision}");
        rig.deliver(inbound(1, 60));
        assert!(rig.interrupt(), "{revision}");
    }
}

#[test]
fn a_chip_without_a_timer_interrupts_for_each_frame_and_has_no_count_restarted() {
    const TCTR: usize = 0x48;
    let mut rig = chip(Rtl8139A).rig();
    rig.service();
    for n in 0..3 {
        assert!(rig.nic.arm_interrupts());
        rig.deliver(inbound(n, 60));
        assert!(rig.interrupt() && rig.nic.disarm_interrupts(), "frame {n}");
        assert_eq!(rig.received().len(), 1);
    }
    assert!(!rig.take_counts().writes_at.contains_key(&TCTR));
}
