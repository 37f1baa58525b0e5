//! The tables of `docs/chips/sonic.md`. With `--nocapture`, these tests print them.

use std::time::Duration;

use barewire_conformance::chips::sonic::{On, model, quadra};
use barewire_conformance::frames::{inbound, outbound};
use barewire_conformance::{Chip, Rig, Size};
use barewire_models::host::Access;
use barewire_models::sonic::{Activity, Bus};
use sonic::presets::Quadra;
use sonic::{Dcr, RxThreshold, TxThreshold};

use crate::copying::copying;
use crate::costs::line_rate;

const FULL: usize = 1514;
/// The 68040's.
const CACHE_LINE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Receive,
    Send,
}

#[track_caller]
fn publish(rows: &[String]) {
    let table = rows.join("\n");
    println!("\n{table}");
    assert!(include_str!("../../../docs/chips/sonic.md").contains(&table), "the page is stale");
}

/// Moves one full frame, and returns where it was lent, if it was.
fn pass(rig: &mut Rig, way: Way) -> Option<usize> {
    let lent = match way {
        Way::Receive => {
            rig.deliver(inbound(0, FULL));
            rig.nic.take().map(|frame| frame.address)
        }
        Way::Send => rig.nic.send(&outbound(0, FULL)).ok(),
    };
    rig.settle();
    if way == Way::Send {
        assert!(rig.nic.is_idle());
    }
    lent
}

#[test]
fn what_coherent_memory_and_copying_change() {
    let mut rows = Vec::new();
    for (name, chip, line) in [
        ("Cached", quadra(), Some(CACHE_LINE)),
        ("Coherent", quadra(), None),
        ("Uncached, copied", copying(), None),
    ] {
        let mut rig = chip.setup().cache_lines(None, line).rig();
        let shares = line_rate(&mut rig, FULL);
        for (way, label, share) in [(Way::Receive, "in", shares[0]), (Way::Send, "out", shares[1])]
        {
            // The first ends the streak of frames above.
            pass(&mut rig, way);
            let (log, calls) = std::sync::mpsc::channel();
            rig.before_each_access(move |access| log.send(access).unwrap());
            let lent = pass(&mut rig, way).unwrap();
            rig.clear_hook();
            let [mut registers, mut descriptors, mut syncs, mut lines] = [0; 4];
            for access in calls.try_iter() {
                match access {
                    Access::RegisterRead(_) | Access::RegisterWrite(..) => registers += 1,
                    Access::DescriptorLoad | Access::DescriptorStore => descriptors += 1,
                    // A platform without a cache in the way leaves these calls empty.
                    Access::SyncForCpu(len) | Access::SyncForDevice(len) if line.is_some() => {
                        (syncs, lines) = (syncs + 1, lines + len.div_ceil(CACHE_LINE));
                    }
                    _ => {}
                }
            }
            let copied = if rig.mapped().iter().any(|it| it.contains(&lent)) { 0 } else { FULL };
            rows.push(format!(
                "| {name} | {label} | {registers} | {descriptors} | {syncs} | {lines} | {copied} | {:.1}% |",
                100.0 * share
            ));
        }
    }
    publish(&rows);
}

/// What the chip does for so many full frames on this bus.
fn activity(rig: &mut Rig, way: Way, bus: Bus, frames: usize) -> Activity {
    model(rig, |card| (card.bus = bus, card.take_activity()));
    for _ in 0..frames {
        pass(rig, way);
        rig.service();
    }
    model(rig, |card| card.take_activity())
}

fn lost(activity: Activity) -> u64 {
    activity.overruns + activity.missed + activity.underruns
}

/// A row's cells, and how the setting ranks: by frames lost, and then by time on the bus.
fn judge(way: Way, dcr: Dcr) -> (String, (u64, Duration)) {
    let chip = Chip::new(On::<Quadra>::new().tuned(dcr));
    let rig = &mut chip.setup().size(Size::Smallest).coherent().rig();
    let usual = activity(rig, way, Bus::default(), 1);
    let steady = |micros| {
        let latency = Duration::from_micros(micros);
        Bus::default().latency(latency..=latency)
    };
    let borne = (1..).find(|&micros| lost(activity(rig, way, steady(micros), 1)) != 0).unwrap() - 1;
    let stalled = Bus::default().stalls(500, Duration::from_micros(16));
    let crowded = Bus::default().latency(Duration::from_micros(1)..=Duration::from_micros(8));
    let [stalled, crowded] = [stalled, crowded].map(|bus| lost(activity(rig, way, bus, 200)));
    let (tenures, micros) = (usual.tenures, usual.bus_time.as_micros());
    let cells = format!("{tenures} | {micros} | {borne} | {stalled} | {crowded}");
    (cells, (stalled + crowded, usual.bus_time))
}

#[test]
fn what_each_threshold_changes_and_that_the_defaults_lose_least() {
    use {RxThreshold as Rx, TxThreshold as Tx};
    let defaults = Dcr::new().with_default_thresholds();
    let receive = [(4, Rx::Bytes4), (8, Rx::Bytes8), (16, Rx::Bytes16), (24, Rx::Bytes24)]
        .map(|(bytes, it)| (format!("RFT {bytes}"), defaults.with_rx_threshold(it)));
    let send = [(8, Tx::Bytes8), (16, Tx::Bytes16), (24, Tx::Bytes24), (28, Tx::Bytes28)]
        .map(|(bytes, it)| (format!("TFT {bytes}"), defaults.with_tx_threshold(it)));
    let (mut rows, mut best) = (Vec::new(), Vec::new());
    for (way, settings) in [(Way::Receive, receive), (Way::Send, send)] {
        let ranks = settings.map(|(name, dcr)| {
            let [block, whole] = [true, false].map(|on| judge(way, dcr.with_block_mode(on)));
            rows.push(format!("| {name} | {} | {} |", block.0, whole.0));
            ((block.1.0 + whole.1.0, block.1.1 + whole.1.1), dcr)
        });
        best.extend(ranks.into_iter().min_by_key(|rank| rank.0).map(|rank| rank.1));
    }
    publish(&rows);
    assert_eq!(best, [defaults; 2]);
}
