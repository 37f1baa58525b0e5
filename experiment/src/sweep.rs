//! The scenarios of the report.

use std::time::Duration;

use anyhow::{Context, Result};
use barewire_models::pci::Bus;
use tigon2::{Burst, Coalescing, Tuning};

use crate::{Buffers, FITTED_WRITE_EFFICIENCY, Outcome, Scenario, bus_of_1999, same_bridge};

/// One line of the table, and one bar of the plot.
#[derive(Clone, Debug)]
pub struct Row {
    /// What the rows around it have in common.
    pub group: &'static str,
    /// What sets it apart.
    pub name: &'static str,
    /// What happened.
    pub outcome: Outcome,
}

type Group = (&'static str, Vec<(&'static str, Scenario)>);

/// Runs every scenario.
///
/// # Errors
/// As for [`Scenario::run`].
pub fn sweep() -> Result<Vec<Row>> {
    let groups = [changes_from_1999(), without_jumbo_frames(), with_defaults(), other_bridges()];
    let rows = groups.into_iter().flat_map(|(group, scenarios)| {
        scenarios.into_iter().map(move |(name, scenario)| {
            let outcome = scenario.run().with_context(|| format!("{group}: {name}"))?;
            Ok(Row { group, name, outcome })
        })
    });
    rows.collect()
}

fn offload(tuning: Tuning) -> Tuning {
    tuning.with_one_dma(false).with_rx_checksums(true).with_tx_checksums(true)
}

fn pause(tuning: Tuning) -> Tuning {
    tuning.with_send_pause(true)
}

fn changes_from_1999() -> Group {
    let then = Scenario::of_1999();
    let bursts = |burst| then.tune(|tuning| tuning.with_write_burst(burst));
    let reports = |frames, micros| {
        then.tune(|tuning| tuning.with_rx_coalescing(Some(Coalescing::new(frames, micros))))
    };
    let rewards_mwi = then.on(bus_of_1999().write_efficiency(FITTED_WRITE_EFFICIENCY, 1.0));
    let without_mwi = |tuning: Tuning| tuning.with_write_and_invalidate(false);
    let rows = vec![
        ("As in 1999", then),
        ("Bus: 64 bits, 33 MHz", then.on(same_bridge(64, Bus::MHZ_33))),
        ("Bus: 32 bits, 66 MHz", then.on(same_bridge(32, Bus::MHZ_66))),
        ("Bus: 64 bits, 66 MHz", then.on(same_bridge(64, Bus::MHZ_66))),
        ("Write bursts of 256 bytes", bursts(Burst::Bytes256)),
        ("Write bursts of 32 bytes", bursts(Burst::Bytes32)),
        ("MWI off", then.tune(without_mwi)),
        ("A bridge that rewards MWI, MWI on", rewards_mwi),
        ("A bridge that rewards MWI, MWI off", rewards_mwi.tune(without_mwi)),
        ("No coalescing", reports(1, 0)),
        ("Coalescing: 128 frames, 2 ms", reports(128, 2000)),
        ("64 jumbo buffers, not 255", Scenario { buffers: Buffers::Usual, ..then }),
        ("8 jumbo buffers", Scenario { buffers: Buffers::Few, ..then }),
        ("Most card memory for receiving", then.tune(|tuning| tuning.with_tx_share(0))),
        ("Both DMA channels", then.tune(|tuning| tuning.with_one_dma(false))),
        ("Checksum offload", then.tune(offload)),
        ("Pause frames", then.tune(pause)),
    ];
    ("1999 settings, jumbo frames, 840 Mb/s offered", rows)
}

fn without_jumbo_frames() -> Group {
    let then = Scenario::of_1999_without_jumbo_frames();
    let rows = vec![
        ("As in 1999", then),
        ("Bus: 64 bits, 66 MHz", then.on(same_bridge(64, Bus::MHZ_66))),
        ("Checksum offload", then.tune(offload)),
        ("Pause frames", then.tune(pause)),
        ("Checksum offload and pause frames", then.tune(offload).tune(pause)),
    ];
    ("1999 settings, MTU 1500, 630 Mb/s offered", rows)
}

fn with_defaults() -> Group {
    let slow = |mtu| Scenario::with_defaults(bus_of_1999(), mtu);
    let fast = |mtu| Scenario::with_defaults(same_bridge(64, Bus::MHZ_66), mtu);
    let no_pause = |tuning: Tuning| tuning.with_send_pause(false);
    let busy_host = Scenario { receiver_period: Duration::from_millis(2), ..fast(9000) };
    let late_host = Scenario { receiver_period: Duration::from_millis(5), ..fast(1500) };
    let rows = vec![
        ("1999 bus, jumbo", slow(9000)),
        ("1999 bus, jumbo, no pause frames", slow(9000).tune(no_pause)),
        ("1999 bus, MTU 1500", slow(1500)),
        ("1999 bus, MTU 1500, no pause frames", slow(1500).tune(no_pause)),
        ("64 bits, 66 MHz, jumbo", fast(9000)),
        ("64 bits, 66 MHz, MTU 1500", fast(1500)),
        ("64 bits, 66 MHz, jumbo, polled every 2 ms", busy_host),
        ("The same with 8 jumbo buffers", Scenario { buffers: Buffers::Few, ..busy_host }),
        ("64 bits, 66 MHz, MTU 1500, polled every 5 ms", late_host),
    ];
    ("Our defaults, sending as fast as possible", rows)
}

/// How much hangs on the fitted parameter.
fn other_bridges() -> Group {
    let bridge = |share| Scenario::of_1999().on(bus_of_1999().write_efficiency(share, share));
    let rows = vec![
        ("Write efficiency 0.5", bridge(0.5)),
        ("Write efficiency 0.7", bridge(0.7)),
        ("Write efficiency 0.8", bridge(0.8)),
        ("Write efficiency 0.9", bridge(0.9)),
    ];
    ("1999 settings, jumbo frames, other host bridges", rows)
}
