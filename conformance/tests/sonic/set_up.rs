//! Starting and stopping, and the station address.

use std::time::Duration;

use barewire_common::{Counter, Driver, MacAddress};
use barewire_conformance::chips::sonic::{On, Wired, memory, model, modes_with, quadra, start};
use barewire_conformance::frames::{PEERS, inbound};
use barewire_conformance::{Chip, Rig, Size};
use barewire_models::host::Access;
use barewire_models::sonic::Timing;
use sonic::presets::{AppleLc, Jazz, NecPc98, Quadra};
use sonic::{Error, Station};

const RXEN: u32 = 0x0008;
const RRRA: u32 = 0x0100;
const TIMER_BITS: u16 = 0x0030;
const STP: u16 = 0x0010;

#[test]
fn the_receiver_starts_last_with_the_timer_stopped_and_no_frame_unsignalled() {
    let mut timing = Timing::default();
    timing.read_resource = Duration::from_micros(250);
    for chip in modes_with(|model| model.timing(timing)) {
        let (bench, mut nic) = (chip.setup().bench(), None);
        let trace = bench.trace(|| nic = bench.start().ok());
        let is_command =
            |access, command| matches!(access, Access::RegisterWrite(0 | 2, it) if it == command);
        let fetch = trace.iter().position(|&access| is_command(access, RRRA)).unwrap();
        let wait =
            trace[fetch + 1..].iter().take_while(|it| !matches!(it, Access::RegisterWrite(..)));
        assert!(wait.filter(|it| matches!(it, Access::RegisterRead(_))).count() >= 20);
        assert!(is_command(trace[trace.len() - 1], RXEN), "something follows RXEN");
        assert_eq!(model(&bench, |card| card.peek(0)) & TIMER_BITS, STP);

        let mut rig = Rig { nic: nic.unwrap(), bench };
        rig.deliver(inbound(0, 60));
        assert!(!rig.nic.arm_interrupts(), "a frame is waiting");
        assert_eq!(rig.received(), [inbound(0, 60)]);
    }
}

fn release_in_mid_frame<B: Wired>() {
    for moment in (0..70).step_by(5).map(Duration::from_micros) {
        let bench = Chip::new(On::<B>::new()).setup().coherent().bench();
        let memory = memory(&bench.memory, Size::Smallest);
        let nic = start::<B>(&bench, memory, Station::LeftByFirmware).unwrap();
        (0..20).for_each(|n| bench.send(inbound(n, 60)));
        bench.advance(moment);
        let mut regions = nic.release().unwrap().into_regions().map(|region| region.as_raw());
        // SAFETY: the regions are ours again, and the bench keeps them allocated.
        regions.iter_mut().for_each(|region| unsafe { region.as_mut() }.fill(0x5a));
        assert!(bench.frames_waiting() > 0);
        bench.settle();
        // SAFETY: as above.
        assert!(regions.iter().flat_map(|it| unsafe { it.as_ref() }).all(|&byte| byte == 0x5a));
    }
}

#[test]
fn memory_that_is_released_in_mid_frame_is_never_written_again() {
    release_in_mid_frame::<NecPc98>();
    release_in_mid_frame::<AppleLc>();
    release_in_mid_frame::<Jazz>();
    release_in_mid_frame::<Quadra>();
}

#[test]
fn a_bus_retry_is_counted_and_the_chip_restarted() {
    let mut rig = quadra().rig();
    assert!(rig.nic.arm_interrupts());
    model(&rig, |card| card.faults.bus_retry = true);
    assert!(rig.interrupt() && rig.nic.disarm_interrupts());
    rig.service();
    assert_eq!([Counter::BusErrors, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
    rig.assert_traffic_flows(3);
}

#[test]
fn a_bus_retry_that_nobody_has_seen_stops_no_restart_release_or_new_driver() {
    let stalled = || {
        let rig = quadra().rig();
        model(&rig, |card| card.faults.bus_retry = true);
        rig.advance(Duration::from_millis(1));
        rig
    };
    for loads_the_cam in [false, true] {
        let mut rig = stalled();
        if loads_the_cam { rig.nic.set_promiscuous(true) } else { rig.nic.restart() }.unwrap();
        assert_eq!(rig.count(Counter::BusErrors), 1);
        rig.assert_traffic_flows(2);
    }
    let Rig { nic, bench } = stalled();
    nic.release().unwrap();
    assert!(!bench.is_running());

    let Rig { nic, bench } = stalled();
    let _running_on = std::mem::ManuallyDrop::new(nic);
    bench.rig().assert_traffic_flows(2);
}

#[test]
fn the_address_that_mac_os_left_is_read_and_left_in_its_entry() {
    let bench = Chip::new(On::<Quadra>::with(|model| model.cam_entry(15, PEERS))).setup().bench();
    let nic = start::<Quadra>(&bench, memory(&bench.memory, Size::Smallest), Station::LeftByMacOs);
    let mut nic = nic.unwrap();
    assert_eq!(nic.mac_address(), MacAddress(PEERS));
    for groups in 1..=15 {
        nic.join_multicast(MacAddress([1, 0, 0x5e, 0, 0, groups])).unwrap();
        let cam = model(&bench, |card| card.cam());
        assert_eq!((cam[15], cam.iter().flatten().count()), (Some(PEERS), usize::from(groups) + 1));
    }
}

const MACINTOSH: [u8; 8] = [0x10, 0x00, 0xe0, 0x48, 0x2c, 0x6a, 0x00, 0x01];
const JAZZ: [u8; 8] = [0x52, 0x54, 0x00, 0x12, 0x34, 0x56, 0x00, 0xbc];

#[test]
fn each_machines_prom_gives_its_address() {
    let apple = Ok(Station::Address(MacAddress([0x08, 0x00, 0x07, 0x12, 0x34, 0x56])));
    assert_eq!(Station::macintosh(MACINTOSH), apple);
    assert_eq!(Station::macintosh([0x08, 0x00, 0x07, 0x12, 0x34, 0x56, 0x00, 0x80]), apple);
    assert_eq!(Station::nubus(MACINTOSH), apple);
    assert_eq!(Station::plain([0x08, 0x00, 0x07, 0x12, 0x34, 0x56]), apple);
    let nibbles = [0, 8, 0, 0, 0, 7, 1, 2, 3, 4, 5, 6];
    assert_eq!(Station::sony_news(nibbles.map(|nibble| 0xabcd_ef50 | nibble)), apple);
    assert_eq!(Station::jazz(JAZZ), Station::plain([0x52, 0x54, 0x00, 0x12, 0x34, 0x56]));
}

#[test]
fn a_flipped_bit_in_a_prom_is_reported() {
    type Decode = fn([u8; 8]) -> Result<Station, Error>;
    let proms: [(Decode, _); 3] =
        [(Station::macintosh, MACINTOSH), (Station::nubus, MACINTOSH), (Station::jazz, JAZZ)];
    for (decode, good) in proms {
        // Byte 6 is neither address nor check.
        for bit in (0..48).chain(56..64) {
            let mut prom = good;
            prom[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(decode(prom), Err(Error::BadProm { .. })), "{prom:02x?}");
        }
        assert!(decode([0; 8]).is_err() && decode([0xff; 8]).is_err());
    }
    let error = Station::jazz([0x52, 0x54, 0x00, 0x12, 0x34, 0x56, 0x00, 0x3c]).unwrap_err();
    assert_eq!(error.to_string(), "the address PROM's check byte is 0x3c, not 0xbc");
}
