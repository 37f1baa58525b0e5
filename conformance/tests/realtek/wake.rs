//! Wake-on-LAN.

use barewire_common::{Speed, State};
use barewire_conformance::Rig;
use barewire_conformance::frames::{OURS, PEERS, addressed_to};
use barewire_models::Width;

use crate::cards::{later_chips, peek, rtl8169};

fn magic_packet(to: [u8; 6], station: [u8; 6]) -> Vec<u8> {
    [addressed_to(to), vec![0xff; 6], station.repeat(16)].concat()
}

#[test]
fn only_a_magic_packet_wakes_the_machine_even_after_the_driver_has_gone() {
    for (revision, chip) in later_chips() {
        for to in [OURS, [0xff; 6]] {
            let mut rig = chip.rig();
            rtl8169(&mut rig).wake_on_lan().unwrap();
            let Rig { nic, bench } = rig;
            drop(nic);
            let speed = bench.wait_for_link().unwrap().speed;
            assert_eq!(speed, barewire_models::Speed::Mbps100, "{revision}");
            bench.deliver(addressed_to(to));
            bench.deliver(magic_packet(to, PEERS));
            assert!(!bench.wakes_host(), "{revision}");
            bench.deliver(magic_packet(to, OURS));
            assert!(bench.wakes_host() && !bench.is_running(), "{revision}");
        }
    }
}

#[test]
fn a_restart_brings_a_woken_card_back_at_full_speed() {
    for (revision, chip) in later_chips() {
        let mut rig = chip.rig();
        rtl8169(&mut rig).wake_on_lan().unwrap();
        assert_eq!(rig.nic.state(), State::Stopped);
        rig.wait_for_link();
        rig.deliver(magic_packet(OURS, OURS));
        rig.nic.restart().unwrap();
        rig.await_link();
        let speed = if revision.is_gigabit() { Speed::Mbps1000 } else { Speed::Mbps100 };
        assert_eq!(rig.nic.link().unwrap().unwrap().speed, speed, "{revision}");
        rig.assert_traffic_flows(3);
        rig.nic.stop().unwrap();
        rig.deliver(magic_packet(OURS, OURS));
        assert!(!rig.wakes_host(), "{revision}");
    }
}

#[test]
fn a_card_that_listens_with_its_receiver_on_is_reset_before_its_memory_is_given_back() {
    const CR: usize = 0x37;
    for (revision, chip) in later_chips() {
        let mut rig = chip.rig();
        rtl8169(&mut rig).wake_on_lan().unwrap();
        let Rig { nic, bench } = rig;
        let receives = || peek(&bench, CR, Width::Byte) & 0x08 != 0;
        let was_receiving = receives();
        nic.release().unwrap();
        bench.wait_for_link();
        bench.deliver(magic_packet(OURS, OURS));
        assert!(!receives() && bench.wakes_host() != was_receiving, "{revision}");
    }
}
