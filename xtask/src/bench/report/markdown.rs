//! The figures as Markdown, padded so that a terminal shows them well too.

use std::collections::{BTreeMap, BTreeSet};

use super::{Report, Side};
use crate::bench::cost::COUNTS;
use crate::bench::footprint::Footprint;
use crate::bench::spread::{Spread, cell, figure};
use crate::bench::{Measure, ceiling};

type Row = Vec<String>;

/// The conditions, each card's timed measures, and then the counts and sizes of all.
pub(in crate::bench) fn markdown(reports: &[Report]) -> String {
    let mut blocks = vec![conditions(reports)];
    for report in reports.iter().filter(|report| !report.timed.is_empty()) {
        blocks.extend([format!("### {}\n", title(report)), timed(report)]);
    }
    for (title, table) in [("Counts", counted(reports)), ("Code size", sizes(reports))] {
        if !table.is_empty() {
            blocks.extend([format!("### {title}\n"), table]);
        }
    }
    let failures = reports.iter().flat_map(|report| &report.failures);
    blocks.extend(failures.map(|failure| format!("**Failed:** {failure}\n")));
    blocks.join("\n")
}

/// Each once, and without what the titles say.
fn conditions(reports: &[Report]) -> String {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, value) in reports.iter().flat_map(|report| &report.conditions) {
        values.entry(*name).or_default().insert(value.as_str());
    }
    values.retain(|name, _| !["board", "chip", "model"].contains(name));
    let line = |(name, values)| format!("- {name}: {}\n", Vec::from_iter(values).join(" and "));
    let lines: String = values.into_iter().map(line).collect();
    let Report { rounds, seconds, .. } = &reports[0];
    lines
        + &format!(
            "- emulated; median (lowest-highest) of {rounds} rounds, the timed ones of {seconds:?}\n"
        )
}

fn title(report: &Report) -> String {
    let card =
        report.hardware.model().map_or("QEMU's card".into(), |it| format!("our model `{it}`"));
    format!("`{}` on `{}`, with {card}", report.card(), report.hardware.board.name)
}

fn timed(report: &Report) -> String {
    let mut rows = Vec::new();
    for (&measure, sides) in &report.timed {
        let (label, unit) = measure.label_and_unit();
        let beside = |label: String, other| {
            let ours = median(&report.values(measure, Side::Ours));
            vec![
                label,
                ours,
                median(&report.values(measure, other)),
                spread(&report.ratios(measure, other)),
            ]
        };
        let mut row = beside(format!("{label}, {unit}"), report.rival());
        let share = Spread::of_any(&report.ratios(measure, Side::Ceiling));
        row.extend([
            verdict(report, measure),
            share
                .as_ref()
                .map_or(String::new(), |_| median(&report.values(measure, Side::Ceiling))),
            share.map_or(String::new(), |share| format!("{:.0}%", 100.0 * share.median)),
            ceiling::of_wire(measure, &report.hardware).map_or(String::new(), figure),
        ]);
        rows.push(row);
        if sides.contains_key(&Side::Ipxe) {
            rows.push(beside("The same, beside iPXE".into(), Side::Ipxe));
        }
    }
    let (ours, rival) = (Side::Ours.name(), report.rival().name());
    table(
        &["Measure", ours, rival, "Times better", "Target", "Ceiling", "Our share", "Real wire"],
        rows,
    )
}

fn counted(reports: &[Report]) -> String {
    let mut rows = Vec::new();
    for report in reports {
        for &measure in report.counted.keys() {
            let mut row = vec![format!("`{}`", report.card()), measure.label_and_unit().0.into()];
            for index in 0..COUNTS.len() {
                row.extend(
                    [Side::Ours, Side::Linux]
                        .map(|side| median(&report.counts(measure, side, index))),
                );
            }
            row.push(verdict(report, measure));
            rows.push(row);
        }
    }
    let counts = COUNTS.into_iter().flat_map(|(_, heading)| [heading, "Linux's"]);
    let headings: Vec<_> =
        ["Card", "For each"].into_iter().chain(counts).chain(["Target"]).collect();
    table(&headings, rows)
}

fn sizes(reports: &[Report]) -> String {
    let row = |report: &Report| {
        let &Footprint { code, read_only_data, target } = report.footprint.as_ref()?;
        let verdict = target.map(|target| target.verdict(code as f64)).unwrap_or_default();
        Some(vec![
            format!("`{}`", report.card()),
            code.to_string(),
            read_only_data.to_string(),
            verdict,
        ])
    };
    let headings = ["Driver, with `common`", "Bytes of code", "Read-only data", "Target"];
    table(&headings, reports.iter().filter_map(row).collect())
}

fn verdict(report: &Report, measure: Measure) -> String {
    report.target(measure).map(|(target, value)| target.verdict(value)).unwrap_or_default()
}

fn median(rounds: &[f64]) -> String {
    Spread::of_any(rounds).map_or("failed".into(), |spread| figure(spread.median))
}

fn spread(rounds: &[f64]) -> String {
    if rounds.is_empty() { "failed".into() } else { cell(rounds, 2) }
}

/// Nothing, if there are no rows. A short row ends with empty cells.
fn table(headings: &[&str], mut rows: Vec<Row>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    rows.insert(0, headings.iter().map(|&heading| heading.into()).collect());
    rows.iter_mut().for_each(|row| row.resize(headings.len(), String::new()));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Row| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    rows.iter().map(line).collect()
}
