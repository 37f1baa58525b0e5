//! Each way in which a preset wires the chip, beside the four that pass the whole suite.

use barewire_common::{Driver, Error};
use barewire_conformance::chips::sonic::{On, memory, model, start};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Bench, Chip, Size};
use barewire_models::host::Options;
use barewire_models::sonic::{Builder, ByteOrder, Revision, Sonic as Model};
use sonic::presets::{AppleNuBus, IbmLanAdapter, JazzBigEndian, PowerBook500NetBsd, Quadra};
use sonic::{Board, Dcr, Le16, Station};

fn bench(model: Builder, options: Options) -> Bench {
    Chip::new(On::<Quadra>::with(|_| model)).setup().options(options).bench()
}

/// Moves a frame each way, and returns the chip's name and DCR without its thresholds.
fn exchange<B: Board>(card: Builder) -> (&'static str, u16) {
    let bench = bench(card, Options::new());
    let memory = memory(&bench.memory, Size::Smallest);
    let mut nic = start::<B>(&bench, memory, Station::LeftByFirmware).unwrap();
    nic.transmitter().reserve(99).unwrap().send(|it| it.copy_from_slice(&outbound(0, 99)));
    bench.deliver(inbound(0, 99));
    assert_eq!(nic.receiver().receive().unwrap().consume(|it| it.to_vec()), inbound(0, 99));
    assert_eq!(bench.take_frames()[0].bytes, outbound(0, 99));
    (nic.chip(), model(&bench, |card| card.peek(1)) & !0xf)
}

#[test]
fn every_stride_lane_and_width_of_access_reaches_the_registers() {
    let [little, big] =
        [ByteOrder::Little, ByteOrder::Big].map(|it| Model::builder(Revision::Dp83932C, it));
    assert_eq!(exchange::<AppleNuBus>(big.clone().registers(4, 0)).1, 0x0030);
    assert_eq!(exchange::<JazzBigEndian>(big.clone().registers(4, 2)).1, 0x2420);
    assert_eq!(exchange::<PowerBook500NetBsd>(big.narrow().registers(4, 2)).1, 0x2410);
    assert_eq!(exchange::<IbmLanAdapter>(little.registers(2, 0)).1, 0x03a0);
}

struct Sonic16;

impl Board for Sonic16 {
    type Layout = Le16;
    const STRIDE: usize = 16;
    const OFFSET: usize = 6;
    const DCR: Dcr = Dcr::new();
    const SONIC_16: bool = true;
}

#[test]
fn a_dp83916_works_within_16_mib_and_refuses_memory_beyond() {
    let card = Model::builder(Revision::Dp83916, ByteOrder::Little).registers(16, 6);
    assert_eq!(exchange::<Sonic16>(card.clone()), ("DP83916", 0));

    let bench = bench(card, Options::new().bus_base(0xff_d000));
    let memory = memory(&bench.memory, Size::Smallest);
    let error = start::<Sonic16>(&bench, memory, Station::LeftByFirmware).unwrap_err().error;
    assert!(matches!(error, Error::OutOfReach { limit: 0xff_ffff, .. }), "{error}");
}
