//! Each limit is brought about in the model, and the driver has to name it.

use std::time::Duration;

use barewire_common::{Config, Counter, Driver};
use barewire_conformance::chips::tigon::{Tigon, driver};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Rig, Size};
use barewire_models::Frame;
use barewire_models::pci::Bus;
use tigon2::{Bottleneck, Burst, Diagnosis, Remedy};

const FRAMES: usize = 4000;

fn on_a_slow_bus() -> Tigon {
    Tigon::fibre()
        .board(|it| it.bus(Bus::new(32, Bus::MHZ_33)))
        .tuned(|tuning| tuning.with_write_burst(Burst::Bytes32).with_read_burst(Burst::Bytes32))
}

fn diagnose(rig: &mut Rig, traffic: impl FnOnce(&mut Rig)) -> (Bottleneck, Vec<Remedy>, u64) {
    let snapshot = |rig: &mut Rig| {
        rig.service();
        driver(rig).refresh_statistics().unwrap().clone()
    };
    let before = snapshot(rig);
    traffic(rig);
    let diagnosis = Diagnosis::between(&before, &snapshot(rig));
    (diagnosis.limit, diagnosis.remedies().collect(), diagnosis.lost)
}

/// Frames at line rate, to a host that looks every `period_us`.
fn flood(period_us: u64) -> impl FnOnce(&mut Rig) {
    move |rig| {
        let frame = inbound(0, 1514);
        (0..FRAMES).for_each(|_| rig.send(frame.clone()));
        while rig.frames_waiting() != 0 {
            rig.advance(Duration::from_micros(period_us));
            while rig.nic.take().is_some() {}
        }
    }
}

fn blast(rig: &mut Rig) {
    let frame = outbound(0, 1514);
    (0..FRAMES).for_each(|_| rig.send_when_room(&frame));
}

#[test]
fn light_traffic_has_no_limit() {
    let mut rig = Tigon::fibre().chip().rig();
    assert_eq!(
        diagnose(&mut rig, |rig| rig.assert_traffic_flows(50)),
        (Bottleneck::Nothing, vec![], 0)
    );
}

#[test]
fn a_slow_bus_is_named_with_checksums_on_or_off() {
    use Remedy::*;
    for (offload, remedies) in [
        (true, vec![Pause, LongerBursts, FasterSlot, JumboFrames]),
        (false, vec![Pause, LongerBursts, ReceiveChecksums, FasterSlot, JumboFrames]),
    ] {
        let config = Config::new().with_checksum_offload(offload);
        let mut rig = on_a_slow_bus().chip().setup().coherent().config(config).rig();
        let found = diagnose(&mut rig, flood(100));
        assert!(found.2 > 0);
        assert_eq!(found, (Bottleneck::Bus, remedies, rig.count(Counter::RxMissed)));
        rig.received();
        let (limit, remedies, _) = diagnose(&mut rig, blast);
        assert_eq!(
            (limit, remedies),
            (Bottleneck::Bus, vec![LongerBursts, FasterSlot, JumboFrames])
        );
    }
}

#[test]
fn too_few_buffers_are_named_and_the_driver_remembers() {
    let mut rig = Tigon::fibre().chip().setup().coherent().size(Size::Smallest).rig();
    assert_eq!(driver(&mut rig).advice().unwrap().limit, "nothing");
    let (limit, remedies, lost) = diagnose(&mut rig, flood(500));
    assert_eq!(
        (limit, remedies),
        (Bottleneck::HostBuffers, vec![Remedy::MoreBuffers, Remedy::Pause])
    );
    assert!(lost > 0);

    rig.received();
    rig.idle(Duration::from_secs(5));
    let advice = driver(&mut rig).advice().unwrap();
    assert_eq!(advice.limit, "host_buffers");
    assert!(advice.remedies().next() == Some(Remedy::MoreBuffers.text()) && advice.at.is_some());
}

#[test]
fn a_late_host_is_named_although_catching_up_fills_the_write_queue() {
    let bus = Bus::new(64, Bus::MHZ_66);
    let mut rig = Tigon::fibre().board(|it| it.bus(bus)).chip().setup().coherent().rig();
    // 256 buffers last 3.1 ms.
    let (limit, _, lost) = diagnose(&mut rig, flood(5000));
    assert!(limit == Bottleneck::HostBuffers && lost > 0, "{limit:?}, {lost} lost");
}

#[test]
fn a_full_wire_is_named_in_either_direction() {
    let bus = Bus::new(64, Bus::MHZ_66);
    let mut rig = Tigon::fibre().board(|it| it.bus(bus)).chip().setup().coherent().rig();
    let full = (Bottleneck::Wire, vec![Remedy::JumboFrames], 0);
    assert_eq!(diagnose(&mut rig, flood(100)), full);
    assert_eq!(diagnose(&mut rig, blast), full);
}

#[test]
fn a_bad_cable_is_named() {
    let mut rig = Tigon::fibre().chip().rig();
    let found = diagnose(&mut rig, |rig| rig.send_frame(Frame::new(inbound(0, 60)).damaged()));
    assert_eq!(found, (Bottleneck::Wire, vec![Remedy::CheckCable], 0));
}
