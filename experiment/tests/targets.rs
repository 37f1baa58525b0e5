//! What the simulation must show. Time is virtual, so the host's speed plays no part.

use std::time::Duration;

use barewire_experiment::{Buffers, Row, Scenario, bus_of_1999, plot, same_bridge, table};
use barewire_models::pci::Bus;
use tigon2::Statistic::{DmaWriteRingFull, NoMoreRxBDs, NoMoreWrDMADescriptors};
use tigon2::{Bottleneck, Remedy};

fn on_the_fast_bus(mtu: usize) -> Scenario {
    Scenario::with_defaults(same_bridge(64, Bus::MHZ_66), mtu)
}

#[test]
fn the_1999_settings_lose_about_30_percent_and_the_bus_is_blamed() {
    let outcome = Scenario::of_1999().run().unwrap();
    assert!((28.0..32.0).contains(&outcome.loss_percent()), "{}", outcome.loss_percent());
    assert!(outcome.rise(DmaWriteRingFull) > 0);
    assert_eq!(outcome.rise(DmaWriteRingFull), outcome.rise(NoMoreWrDMADescriptors));
    assert_eq!(outcome.rise(NoMoreRxBDs), 0);
    assert_eq!(outcome.receiver.limit, Bottleneck::Bus);
    assert_eq!(outcome.receiver.remedies().next(), Some(Remedy::Pause));
    assert!(outcome.receiver.lost.abs_diff(outcome.lost as u64) < 20, "{}", outcome.receiver);
}

#[test]
fn without_the_fitted_parameter_nothing_is_lost() {
    let outcome = Scenario::of_1999().on(Bus::new(32, Bus::MHZ_33)).run().unwrap();
    assert_eq!((outcome.lost, outcome.rise(DmaWriteRingFull)), (0, 0));
    assert_eq!(
        (outcome.sender.limit, outcome.receiver.limit),
        (Bottleneck::Nothing, Bottleneck::Nothing)
    );
}

#[test]
fn the_defaults_send_faster_than_in_1999_if_the_receiver_does_not_pause() {
    for (mtu, reported) in [(9000, 840.0), (1500, 630.0)] {
        let scenario = Scenario::with_defaults(bus_of_1999(), mtu);
        let outcome = scenario.tune(|tuning| tuning.with_send_pause(false)).run().unwrap();
        assert!(outcome.sent_rate() > reported, "{} Mb/s at MTU {mtu}", outcome.sent_rate());
        assert_eq!(outcome.receiver.limit, Bottleneck::Bus, "at MTU {mtu}");
    }
}

#[test]
fn the_defaults_lose_nothing_on_the_1999_bus_and_fill_it() {
    for (mtu, of_bare_writes) in [(9000, 0.95), (1500, 0.89)] {
        let scenario = Scenario::with_defaults(bus_of_1999(), mtu);
        let outcome = scenario.run().unwrap();
        assert!(outcome.delivered_rate() >= of_bare_writes * scenario.bus_write_rate());
        let share = outcome.delivered_rate() / scenario.bus_capacity();
        assert!(
            outcome.lost == 0 && (0.95..=1.0).contains(&share),
            "{} lost, {share} at MTU {mtu}",
            outcome.lost
        );
        assert_eq!(outcome.receiver.limit, Bottleneck::Bus, "at MTU {mtu}");
        assert_eq!(outcome.sender.remedies().next(), Some(Remedy::FasterPartner), "at MTU {mtu}");
    }
}

#[test]
fn the_defaults_fill_the_wire_on_the_fast_bus() {
    for mtu in [9000, 1500] {
        let outcome = on_the_fast_bus(mtu).run().unwrap();
        let share = outcome.delivered_rate() / on_the_fast_bus(mtu).line_rate();
        assert!(outcome.lost == 0 && share >= 0.99, "{} lost, {share} at MTU {mtu}", outcome.lost);
        assert_eq!(
            (outcome.sender.limit, outcome.receiver.limit),
            (Bottleneck::Wire, Bottleneck::Wire)
        );
    }
}

#[test]
fn a_host_with_too_few_buffers_is_blamed() {
    let mut scenario = on_the_fast_bus(9000).tune(|tuning| tuning.with_send_pause(false));
    (scenario.buffers, scenario.receiver_period) = (Buffers::Few, Duration::from_millis(2));
    let outcome = scenario.run().unwrap();
    assert!(outcome.lost > 0);
    assert_eq!(outcome.receiver.limit, Bottleneck::HostBuffers);
    assert_eq!(outcome.receiver.remedies().next(), Some(Remedy::MoreBuffers));
}

#[test]
fn a_sender_on_a_slow_bus_blames_that() {
    let mut scenario = Scenario::with_defaults(Bus::new(32, Bus::MHZ_33).burst_start(4, 60), 1500);
    for mtu in [1500, 9000] {
        scenario.config.mtu = mtu;
        let outcome = scenario.run().unwrap();
        let limits = (outcome.sender.limit, outcome.receiver.limit);
        assert_eq!(
            (outcome.lost, limits),
            (0, (Bottleneck::Bus, Bottleneck::Nothing)),
            "at MTU {mtu}"
        );
    }
}

#[test]
fn the_table_and_the_plot_show_the_outcome_and_call_it_a_simulation() {
    let rows = [Row { group: "Group", name: "Then", outcome: Scenario::of_1999().run().unwrap() }];
    let (table, plot) = (table(&rows), plot(&rows));
    let loss = format!("{:.1}%", rows[0].outcome.loss_percent());
    assert!(table.contains("| Simulated |") && table.contains("| Then | 840 |"), "{table}");
    assert!(table.contains(&loss) && plot.contains(&loss) && plot.contains("Simulation:"));
}
