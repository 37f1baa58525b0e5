//! Memory that the chip cannot use, and reports that cannot be true.

use barewire_common::{Config, Counter, Driver, Error};
use barewire_conformance::chips::sonic::{On, memory, model, modes, platform, quadra, start};
use barewire_conformance::frames::inbound;
use barewire_conformance::{Bench, Chip, Size};
use barewire_models::host::Options;
use barewire_models::sonic::Garbage;
use sonic::presets::{NecPc98, Quadra};
use sonic::{Nic, SmallStorage, Station};

/// Memory starts this far below a 64 KiB boundary of the bus.
fn below_a_boundary(bytes: usize) -> Bench {
    quadra().setup().options(Options::new().bus_base(0x1_f000)).offset(4096 - bytes).bench()
}

#[test]
fn descriptors_that_cross_a_page_are_refused_with_their_address() {
    // The boundary lies in the resources, at their end, in the CAM's records and in each list.
    for (before, area) in [(100, 0), (192, 192), (300, 192), (500, 464), (700, 660)] {
        let bench = below_a_boundary(before);
        let descriptors = bench.memory.descriptors(SmallStorage::LEAST_DESCRIPTOR_BYTES);
        let memory =
            SmallStorage::place(descriptors, bench.memory.buffers(SmallStorage::BUFFER_BYTES));
        let failure = start::<Quadra>(&bench, memory, Station::LeftByFirmware).unwrap_err();
        let at = 0x2_0000 - before + area;
        let cause = format!("the descriptors at {at:#x} cross a 64 KiB page on the bus");
        assert_eq!(failure.to_string(), cause);
        assert!(failure.memory.is_some() && bench.mapped().is_empty() && !bench.is_running());
    }
}

#[test]
fn storage_of_the_full_size_works_wherever_a_page_ends() {
    let setup = quadra().setup().size(Size::Smallest).options(Options::new().bus_base(0x1_f000));
    for before in (1..SmallStorage::DESCRIPTOR_BYTES).step_by(53) {
        setup.clone().offset(4096 - before).rig().assert_traffic_flows(13);
    }
}

#[test]
fn memory_that_is_misaligned_on_the_bus_is_refused() {
    let bench = quadra().setup().bench();
    let (mut platform, memory) =
        (platform::of::<false>(bench.platform()), memory(&bench.memory, Size::Smallest));
    platform.1.skewed = true;
    let started = Nic::<_, Quadra>::new(platform, memory, Config::new(), Station::LeftByFirmware);
    let failure = started.unwrap_err();
    assert_eq!((failure.error, failure.memory.is_some()), (Error::Misaligned, true));
}

#[test]
fn a_window_that_is_too_short_for_the_stride_is_refused() {
    let bench = Chip::new(On::<NecPc98>::new()).setup().bench();
    let memory = memory(&bench.memory, Size::Smallest);
    let started = start::<Quadra>(&bench, memory, Station::LeftByFirmware);
    assert_eq!(started.map(|nic| nic.chip()).unwrap_err().error, Error::WindowTooSmall(256));
}

#[test]
fn an_impossible_count_or_address_is_counted_and_the_buffer_recycled() {
    const BUFFERS: u32 = 0x4000_2000;
    let (lie, bad) = (Garbage::default(), Counter::RxBadDescriptor);
    let counts = [(0, bad), (3, Counter::RxRunt), (1537, bad), (0xffff, bad)];
    // The last is the first buffer that the chip has not fetched yet.
    let addresses = [0, u32::MAX, BUFFERS + 4, BUFFERS + 6 * 1536, BUFFERS + 3 * 1536];
    let lies = counts.map(|(count, cause)| (lie.count(count), cause));
    for (lie, cause) in lies.into_iter().chain(addresses.map(|at| (lie.address(at), bad))) {
        for chip in modes() {
            let mut rig = chip.setup().size(Size::Smallest).rig();
            // Each round has a lap of the six buffers to itself.
            for round in 1..=3 {
                assert!(rig.hears(&inbound(0, 60)));
                model(&rig, |card| card.faults.garbage.push_back(lie));
                assert!(!rig.hears(&inbound(1, 100)), "{lie:?}");
                let frames: Vec<_> = (0..4).map(|n| inbound(n, 200)).collect();
                frames.iter().for_each(|frame| rig.send(frame.clone()));
                assert_eq!(rig.received(), frames, "{lie:?}");
                assert_eq!(rig.losses(), [(cause, round)], "{lie:?}");
            }
        }
    }
}
