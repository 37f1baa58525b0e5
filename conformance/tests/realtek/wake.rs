//! Wake-on-LAN.

use barewire_common::platform::PciConfig;
use barewire_common::{Config, Error, Speed, State};
use barewire_conformance::chips::realtek::gigabit_memory;
use barewire_conformance::frames::{OURS, PEERS, addressed_to};
use barewire_conformance::{Rig, Size};
use barewire_models::Width;
use barewire_models::host::HostPci;

use crate::cards::{later_chips, peek, rtl8169};
use crate::identity::assert_moves_a_frame;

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

/// Configuration space whose first capability, power management, has a vendor's own ID.
struct NoPowerManagement(HostPci);

impl PciConfig for NoPowerManagement {
    fn read(&mut self, offset: u16) -> u32 {
        let (first, value) = (self.0.read(0x34) as u8, self.0.read(offset));
        if offset == first.into() { value & !0xff | 0x09 } else { value }
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.0.write(offset, value);
    }
}

#[test]
fn a_card_without_power_management_refuses_and_goes_on_running() {
    for (revision, chip) in later_chips() {
        let bench = chip.setup().bench();
        let (registers, dma, delay, pci) = bench.platform();
        let platform = (registers, dma, delay, NoPowerManagement(pci));
        let memory = gigabit_memory(&bench.memory, Size::Smallest);
        let mut nic = rtl8169::Nic::new(platform, memory, Config::new()).unwrap();
        let refused = Err(Error::Unsupported("PCI power management"));
        assert_eq!(nic.wake_on_lan(), refused, "{revision}");
        assert_moves_a_frame(&bench, &mut nic);
    }
}
