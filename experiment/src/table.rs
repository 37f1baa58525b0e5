//! The results as Markdown.

use tigon2::Statistic;

use crate::Row;

const COUNTERS: [Statistic; 4] = [
    Statistic::DmaWriteRingFull,
    Statistic::DmaWrOverrun,
    Statistic::NoMoreWrDMADescriptors,
    Statistic::NoMoreRxBDs,
];

/// One table for each group of rows.
pub fn table(rows: &[Row]) -> String {
    let head = "| Simulated | Sent, Mb/s | Delivered, Mb/s | Datagrams lost | Frames lost | \
                Ring full | Overrun | No descriptors | No buffers | Receiver's diagnosis |\n\
                |---|--:|--:|--:|--:|--:|--:|--:|--:|---|\n";
    let groups = rows.chunk_by(|one, next| one.group == next.group).map(|group| {
        format!("### {}\n\n{head}{}", group[0].group, group.iter().map(line).collect::<String>())
    });
    groups.collect::<Vec<_>>().join("\n")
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
