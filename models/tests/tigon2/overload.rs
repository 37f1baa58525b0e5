//! What happens when the bus or the host is slower than the wire.

use crate::script::*;

fn on_slow_bus(options: Options, setup: Setup) -> Script {
    let bus = Bus::new(32, Bus::MHZ_33).write_efficiency(0.5, 0.5);
    Script::up_on(options.attach(Tigon2::builder().bus(bus).build()), setup)
}

/// Sends full frames at line rate to a host that always has buffers. Returns how many came in
/// each millisecond.
fn flood(script: &mut Script, frames: usize) -> Vec<usize> {
    script.post(STANDARD, 500, 1518);
    script.settle();
    (0..frames).for_each(|_| script.send(frame(1514)));
    let each_millisecond = (0..80).map(|_| {
        script.pass(1000);
        let count = script.returned().len();
        script.post(STANDARD, count as u32, 1518);
        count
    });
    each_millisecond.collect()
}

#[test]
fn the_buffer_ratio_divides_the_cards_memory() {
    let boards = [
        (Sram::OneMebibyte, 21, 552),
        (Sram::HalfMebibyte, 21, 208),
        (Sram::OneMebibyte, 0, 756),
        (Sram::HalfMebibyte, 63, 128),
    ];
    for (sram, ratio, kibibytes) in boards {
        let harness = Harness::new(Tigon2::builder().sram(sram).build());
        let script = Script::up_on(harness, Setup::with(&[(0x624, ratio)]));
        (0..800).for_each(|_| script.send(frame(1020)));
        script.settle();
        assert_eq!([script.counter(115), script.counter(119)], [1, 800 - kibibytes - 1]);
    }
}

#[test]
fn without_sums_a_full_write_queue_stalls_until_the_next_millisecond() {
    let mut script = on_slow_bus(Options::new(), Setup::with(&[(0x640, 64), (0x630, 170)]));
    let counts = flood(&mut script, 1500);
    let statistics = script.card(|card| card.statistics());
    assert_eq!(counts.iter().sum::<usize>() + statistics.lost_for_space() as usize, 1500);
    assert!(statistics.lost_for_space() > 0 && statistics.dma_write_ring_full() > 0);
    assert_eq!(statistics.dma_write_ring_full(), statistics.no_more_write_descriptors());
    assert_eq!(counts[5..15], [31; 10]);
}

#[test]
fn with_sums_the_handler_keeps_the_bus_busy_and_counts_elsewhere() {
    let setup = Setup { receive_flags: [1; 3], ..Setup::with(&[(0x640, 64), (0x630, 170)]) };
    let mut script = on_slow_bus(Options::new(), setup);
    let counts = flood(&mut script, 1500);
    let statistics = script.card(|card| card.statistics());
    assert_eq!(statistics.dma_write_ring_full(), 0);
    assert_eq!(statistics.dma_write_overrun(), statistics.no_more_write_descriptors());
    // At half of 133 MB/s the data alone would allow 44 frames in a millisecond.
    assert!((380..440).contains(&counts[5..15].iter().sum::<usize>()), "{counts:?}");
}

#[test]
fn pause_frames_prevent_the_loss() {
    let mut script = on_slow_bus(Options::new().partner_obeys_pause(), Setup::receiving(1));
    assert_eq!(flood(&mut script, 1500).iter().sum::<usize>(), 1500);
    let pauses = script.take_pause_frames();
    let quanta: Vec<_> =
        pauses.iter().filter_map(|frame| barewire_models::pause_quanta(&frame.bytes)).collect();
    assert_eq!((&quanta[..2], quanta.last()), (&[u16::MAX, 0][..], Some(&0)));
}

#[test]
fn a_bus_that_takes_no_time_never_fills_the_queue() {
    let card = Tigon2::builder().timing(barewire_models::tigon2::Timing::INSTANT).build();
    let mut script = Script::up_on(Harness::new(card), Setup::default());
    (0..300).for_each(|_| script.send(frame(60)));
    script.settle();
    script.post(STANDARD, 300, 1518);
    assert_eq!((script.returned().len(), script.counter(93)), (300, 0));
}

#[test]
fn pci_state_and_configuration_space_set_the_bursts() {
    let bus_time = |registers: &[(usize, u32)]| {
        let bus = Bus::new(64, Bus::MHZ_33).write_efficiency(0.5, 1.0);
        let harness = Harness::new(Tigon2::builder().bus(bus).build());
        let mut script = Script::up_on(harness, Setup::with(registers));
        script.post(STANDARD, 1, 9018);
        script.hear(&frame(9000));
        script.card(|card| card.bus_time())
    };
    let plain = bus_time(&[]);
    assert!(bus_time(&[(0x5c, 0x7602_0060)]) > plain, "bursts of 32 bytes");
    assert!(bus_time(&[(0x5c, 0x7612_0000)]) > plain, "told that the slot has 32 bits");
    assert!(bus_time(&[(0x620, 0x88)]) > plain, "32-bit DMA");
    assert_eq!(bus_time(&[(0x04, 0x16)]), plain, "MWI without a cache line");
    assert!(bus_time(&[(0x04, 0x16), (0x0c, 8)]) < plain, "MWI");
}
