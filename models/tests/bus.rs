//! The bus clock's arithmetic, against sums done by hand.

use barewire_models::internals::Master;
use barewire_models::pci::Bus;

/// A clock of 10 ns makes the sums easy to follow.
fn bus(bits: u32) -> Bus {
    Bus::new(bits, 100_000_000).longest_burst(256).burst_start(5, 10)
}

fn master(set: impl FnOnce(&mut Master)) -> Master {
    let mut master = Master::default();
    set(&mut master);
    master
}

fn write_clocks(bus: Bus, master: Master, address: u64, length: usize) -> u128 {
    bus.write_time(master, address, length).as_nanos() / 10
}

#[test]
fn a_write_costs_its_words_and_a_start_for_each_burst() {
    let plain = Master::default();
    assert_eq!(write_clocks(bus(32), plain, 0, 1024), 256 + 4 * 5);
    assert_eq!(write_clocks(bus(64), plain, 0, 1024), 128 + 4 * 5);
    assert_eq!(write_clocks(bus(32), plain, 2, 1024), 257 + 5 * 5);
    assert_eq!(write_clocks(bus(32), plain, 2, 0), 0);
    assert_eq!(write_clocks(bus(64), master(|m| m.narrow = true), 0, 1024), 256 + 4 * 5);
    assert_eq!(write_clocks(bus(32), master(|m| m.write_limit = Some(32)), 0, 1024), 256 + 32 * 5);
    assert_eq!(write_clocks(bus(64), master(|m| m.write_limit = Some(4)), 0, 64), 16 + 16 * 5);
}

#[test]
fn a_read_ends_at_each_cache_line_without_read_multiple() {
    let clocks = |master| bus(32).read_time(master, 0, 1024).as_nanos() / 10;
    assert_eq!(clocks(Master::default()), 256 + 32 * 15);
    assert_eq!(clocks(master(|m| m.read_multiple = true)), 256 + 4 * 15);
    assert_eq!(
        clocks(master(|m| (m.read_multiple, m.read_limit) = (true, Some(64)))),
        256 + 16 * 15
    );
}

#[test]
fn only_whole_host_lines_gain_from_invalidation() {
    let bus = bus(32).write_efficiency(0.5, 1.0);
    let with_line = |line| master(|m| m.invalidate_line = Some(line));
    assert_eq!(write_clocks(bus, Master::default(), 0, 256), 128 + 5);
    assert_eq!(write_clocks(bus, with_line(32), 0, 256), 64 + 5);
    assert_eq!(write_clocks(bus, with_line(32), 16, 128), (8 + 5) + (24 + 5) + (8 + 5));
    assert_eq!(write_clocks(bus, with_line(32), 16, 32), 16 + 5);
    for useless in [0, 16, 48] {
        assert_eq!(write_clocks(bus, with_line(useless), 0, 256), 128 + 5);
    }
    let cut_short = master(|m| (m.invalidate_line, m.write_limit) = (Some(32), Some(16)));
    assert_eq!(write_clocks(bus, cut_short, 0, 256), 128 + 16 * 5);
}

#[test]
#[should_panic(expected = "an efficiency of 0")]
fn a_bridge_that_takes_nothing_is_refused() {
    let _ = bus(32).write_efficiency(0.0, 1.0);
}
