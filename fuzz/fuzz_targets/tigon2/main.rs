//! The Tigon 2 driver, against firmware files that may hold anything and a card that may say anything.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod chip;
mod files;

use std::hint::black_box;

use barewire_fuzz::{Input, Machine, Port, exercise, settings, show, storages, target};
use chip::Fake;
use embedded_hal::i2c::{I2c, Operation};
use tigon2::{Burst, Coalescing, Diagnosis, Firmware, Memory, Nic, Storage, Tuning};

storages! {
    Memory:
    Storage<4, 128, 8192>,
    Storage<2, 128, 1536>,
    Storage<3, 128, 18432, 2, 3>,
    Storage<17, 256, 32768, 2, 0, 4224>,
}

fn run(input: &mut Input) {
    let file = input.maybe(files::any);
    let machine = Machine::new(Fake::new(input), input);
    let file = file.map_or(Firmware::PLACEHOLDER, |file| {
        // SAFETY: the bytes go to a driver that borrows the machine.
        let lasting = unsafe { machine.allocate_private(file.len()) };
        lasting.copy_from_slice(&file);
        lasting
    });
    let Some(firmware) = files::parse(file) else { return };
    let (port, memory, config) = (machine.port(), memory(&machine, input), settings::config(input));
    let started = match input.any::<bool>() {
        true => Nic::tuned(port, memory, config, firmware, tuning(input)),
        false => Nic::new(port, memory, config, firmware),
    };
    exercise(&machine, input, started, special);
}

fn coalescing(input: &mut Input) -> Option<Coalescing> {
    input.any::<bool>().then(|| Coalescing::new(input.bits() as u16, input.bits()))
}

fn tuning(input: &mut Input) -> Tuning {
    let mut tuning = Tuning::new();
    for _ in 0..input.below(5) {
        let burst = input.pick(&[Burst::Bytes4, Burst::Bytes64, Burst::Bytes1024]);
        tuning = match input.below(15) {
            0 => tuning.with_read_burst(burst),
            1 => tuning.with_write_burst(burst),
            2 => tuning.with_minimum_dma(input.any()),
            3 => tuning.with_write_and_invalidate(true),
            4 => tuning.with_cache_line(Some(input.bits() as u16)),
            5 => tuning.with_latency_timer(input.any()),
            6 => tuning.with_rx_coalescing(coalescing(input)),
            7 => tuning.with_tx_coalescing(coalescing(input)),
            8 => tuning.with_tx_share(input.any()),
            9 => tuning.with_one_dma(true),
            10 => tuning.with_send_pause(false),
            11 => tuning.with_obey_pause(false),
            12 => tuning.with_rx_checksums(false),
            13 => tuning.with_tx_checksums(false),
            _ => tuning.with_statistics_ms(input.bits() as u16),
        };
    }
    tuning
}

fn special(nic: &mut Nic<Port<'_, Fake>>, input: &mut Input) {
    match input.below(5) {
        0 | 1 => {
            let before = nic.statistics().clone();
            if let Ok(after) = nic.refresh_statistics() {
                show(Diagnosis::between(&before, after));
            }
        }
        2 => _ = nic.set_coalescing(coalescing(input), coalescing(input)),
        3 => {
            let (written, mut read) = (input.bytes(4), vec![0; input.below(4)]);
            let mut operations = [Operation::Write(written), Operation::Read(&mut read)];
            operations.rotate_left(input.below(2));
            _ = nic.eeprom().map(|mut bus| bus.transaction(input.byte(), &mut operations));
        }
        _ => {
            let statistics = nic.statistics();
            black_box((statistics.address(), statistics.description(), statistics.taken()));
            black_box((statistics.profile(), statistics.collision_histogram(), nic.tuning()));
            show(format_args!("{} {:?} {statistics:?}", nic.slot(), nic.firmware()));
            black_box(nic.incidents());
        }
    }
}

target!(run);
