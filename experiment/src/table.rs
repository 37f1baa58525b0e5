//! The results as Markdown.

use tigon2::Statistic;

use crate::{Row, Scenario, bus_of_1999};

const COUNTERS: [Statistic; 4] = [
    Statistic::DmaWriteRingFull,
    Statistic::DmaWrOverrun,
    Statistic::NoMoreWrDMADescriptors,
    Statistic::NoMoreRxBDs,
];

/// One table for each group of rows, and one of the rates that none can pass.
pub fn table(rows: &[Row]) -> String {
    let head = "| Simulated | Sent, Mb/s | Delivered, Mb/s | Datagrams lost | Frames lost | \
                Ring full | Overrun | No descriptors | No buffers | Receiver's diagnosis |\n\
                |---|--:|--:|--:|--:|--:|--:|--:|--:|---|\n";
    let groups = rows.chunk_by(|one, next| one.group == next.group).map(|group| {
        format!("### {}\n\n{head}{}", group[0].group, group.iter().map(line).collect::<String>())
    });
    groups.chain([ceilings()]).collect::<Vec<_>>().join("\n")
}

fn ceilings() -> String {
    let head = "### Ceilings\n\n\
                | Calculated, Mb/s | The wire | 1999 bus, frames alone | 1999 bus, from this chip |\n\
                |---|--:|--:|--:|\n";
    let lines = [9000, 1500].map(|mtu| {
        let it = Scenario::with_defaults(bus_of_1999(), mtu);
        let (wire, frames, chip) = (it.line_rate(), it.bus_write_rate(), it.bus_capacity());
        format!("| MTU {mtu} | {wire:.0} | {frames:.0} | {chip:.0} |\n")
    });
    format!("{head}{}", lines.concat())
}

fn line(Row { name, outcome, .. }: &Row) -> String {
    format!(
        "| {name} | {:.0} | {:.0} | {} | {} | {} | {} |\n",
        outcome.sent_rate(),
        outcome.delivered_rate(),
        loss(outcome.loss_percent()),
        loss(outcome.frame_loss_percent()),
        COUNTERS.map(|counter| outcome.rise(counter).to_string()).join(" | "),
        outcome.receiver.limit.name(),
    )
}

/// A small loss must not round to none.
pub(crate) fn loss(percent: f64) -> String {
    if percent == 0.0 { "none".into() } else { format!("{:.1}%", percent.max(0.1)) }
}
