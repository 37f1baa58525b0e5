//! The SONIC driver, on each width and byte order of bus, against a chip that may say anything.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod chip;

use std::hint::black_box;
use std::time::Duration;

use barewire_fuzz::{Input, Machine, Port, exercise, frames, settings, show, storages, target};
use chip::{Fake, Wiring};
use sonic::presets::{CommSlot16, Jazz, Quadra};
use sonic::{
    Board, Dcr, Le16, Loopback, Memory, Nic, STAGING_BYTES, SmallStorage, Station, Storage,
};

storages!(Memory: SmallStorage, Storage<2, 2, 1536>, Storage<7, 9, 8192>, Storage<32, 63>);

/// A DP83916, which no preset has.
struct Sonic16;

impl Board for Sonic16 {
    type Layout = Le16;
    const STRIDE: usize = 2;
    const DCR: Dcr = Dcr::new();
    const SONIC_16: bool = true;
}

fn run(input: &mut Input) {
    match input.below(4) {
        0 => run_on::<Quadra, false>(4, true, input),
        1 => run_on::<Jazz, false>(4, false, input),
        2 => run_on::<CommSlot16, true>(2, true, input),
        _ => run_on::<Sonic16, false>(2, false, input),
    }
}

fn run_on<B: Board, const COPYING: bool>(slot: u64, big_endian: bool, input: &mut Input) {
    let wiring = Wiring { stride: B::STRIDE, offset: B::OFFSET, slot, big_endian };
    let machine = Machine::new(Fake::new(wiring, input), input);
    let mut memory = memory(&machine, input);
    if COPYING != input.rarely() {
        // SAFETY: the bytes go to a driver that borrows the machine.
        let staging = unsafe { machine.allocate_private(STAGING_BYTES) };
        memory = memory.with_staging(staging.try_into().unwrap());
    }
    let station = match input.maybe(station).transpose() {
        Ok(station) => station.unwrap_or(Station::Address(frames::STATION.into())),
        Err(error) => return show(error),
    };
    let port = machine.port::<COPYING>();
    let platform = (port.clone(), port.clone(), port);
    let started = Nic::<_, B>::new(platform, memory, settings::config(input), station);
    exercise(&machine, input, started, special);
}

fn station(input: &mut Input) -> Result<Station, sonic::Error> {
    match input.below(6) {
        0 => Ok(Station::LeftByMacOs),
        1 => Ok(Station::LeftByFirmware),
        2 => Station::macintosh(input.any()),
        3 => Station::nubus(input.any()),
        4 => Station::jazz(input.any()),
        _ => Station::sony_news(input.any()),
    }
}

type Wired<'a, const COPYING: bool> =
    (Port<'a, Fake, COPYING>, Port<'a, Fake, COPYING>, Port<'a, Fake, COPYING>);

fn special<B: Board, const COPYING: bool>(nic: &mut Nic<Wired<'_, COPYING>, B>, input: &mut Input) {
    let points = [None, Some(Loopback::Mac), Some(Loopback::Endec), Some(Loopback::Transceiver)];
    match input.below(6) {
        0 => _ = black_box(nic.tally()),
        1 => _ = nic.set_loopback_point(input.pick(&points)),
        2 => nic.set_dcr(Dcr::from_bits(nic.dcr().bits() ^ input.any::<u16>())),
        3 => _ = nic.start_timer(input.maybe(Input::any).unwrap_or(Duration::from_millis(1))),
        4 => _ = black_box(nic.stop_timer()),
        _ => _ = black_box(nic.timer_expired()),
    }
}

target!(run);
