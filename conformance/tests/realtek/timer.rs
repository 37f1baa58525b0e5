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
