//! The figures as bar charts: a panel for each measure, and in it a group of bars for each card.

use std::collections::BTreeSet;

use svg::Node;
use svg::node::element::{Group, Line, Rectangle};

use super::{Report, Side};
use crate::bench::Measure;
use crate::bench::sheet::{MARGIN, label, sheet};
use crate::bench::spread::{Spread, figure};

const COLUMNS: usize = 3;
const TOP: i32 = 95;
/// Across a panel: the card's name, the longest bar, and its figure.
const NAME: i32 = 75;
const LONGEST: i32 = 180;
const PANEL: i32 = NAME + LONGEST + 65;
const BAR: i32 = 14;
const GAP: i32 = 10;
const COLOURS: [(Side, &str); 5] = [
    (Side::Ours, "#2a6fb0"),
    (Side::Linux, "#e08a2e"),
    (Side::Pc, "#e08a2e"),
    (Side::Ipxe, "#2e9a6b"),
    (Side::Ceiling, "#ccc"),
];

struct Bar {
    side: Side,
    colour: &'static str,
    spread: Spread,
}

/// An SVG document.
pub(in crate::bench) fn plot(reports: &[Report]) -> String {
    let measures =
        reports.iter().flat_map(|report| report.timed.keys().chain(report.counted.keys()));
    let measures = Vec::from_iter(measures.copied().collect::<BTreeSet<_>>());
    let (mut panels, mut y) = (Group::new(), TOP);
    for row in measures
        .chunk_by(|a, b| a.is_counted() == b.is_counted())
        .flat_map(|kind| kind.chunks(COLUMNS))
    {
        let mut tallest = 0;
        for (&measure, x) in row.iter().zip((MARGIN..).step_by(PANEL as usize)) {
            let (panel, height) = panel(measure, reports);
            panels.append(panel.set("transform", format!("translate({x} {y})")));
            tallest = tallest.max(height);
        }
        y += tallest + 3 * GAP;
    }

    let title = "On the same emulated card: medians, with the lowest and highest round";
    let mut chart = sheet(PANEL * COLUMNS as i32 + 2 * MARGIN, y - GAP, title).add(panels);
    let all =
        measures.iter().flat_map(|&measure| reports.iter().flat_map(move |it| bars(it, measure)));
    let shown: BTreeSet<_> = all.map(|bar| (bar.side, bar.colour)).collect();
    for ((side, colour), x) in shown.into_iter().zip((MARGIN..).step_by(100)) {
        chart.append(block(x, 46, BAR, colour));
        chart.append(label(x + BAR + 6, 57, side.name()));
    }
    format!("{chart}\n")
}

fn bars(report: &Report, measure: Measure) -> Vec<Bar> {
    let bar = |(side, colour)| {
        Some(Bar { side, colour, spread: Spread::of_any(&report.values(measure, side))? })
    };
    COLOURS.into_iter().filter_map(bar).collect()
}

/// Also returns its height.
fn panel(measure: Measure, reports: &[Report]) -> (Group, i32) {
    let (name, unit) = measure.label_and_unit();
    let better = if measure.is_rate() { "more" } else { "less" };
    let mut panel = Group::new()
        .add(label(0, 0, name).set("font-weight", "bold"))
        .add(label(0, 16, format!("{unit}; {better} is better")).set("fill", "#555"));
    let cards: Vec<_> =
        reports.iter().map(|report| (report.card(), bars(report, measure))).collect();
    let most =
        cards.iter().flat_map(|(_, bars)| bars).map(|bar| bar.spread.max).fold(0.0, f64::max);
    let length = |value: f64| (value / most * f64::from(LONGEST)).ceil() as i32;

    let mut y = 16 + GAP;
    for (card, bars) in cards.iter().filter(|(_, bars)| !bars.is_empty()) {
        panel.append(label(0, y + BAR - 3, *card));
        for Bar { colour, spread, .. } in bars {
            let [from, to] = [spread.min, spread.max].map(|value| NAME + length(value));
            let range = Line::new().set("x1", from).set("x2", to).set("stroke", "#222");
            panel.append(block(NAME, y, length(spread.median), colour));
            panel.append(range.set("y1", y + BAR / 2 - 1).set("y2", y + BAR / 2 - 1));
            panel.append(label(to + 5, y + BAR - 4, figure(spread.median)).set("font-size", 11));
            y += BAR;
        }
        y += GAP;
    }
    (panel, y)
}

fn block(x: i32, y: i32, width: i32, colour: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x)
        .set("y", y)
        .set("width", width)
        .set("height", BAR - 2)
        .set("fill", colour)
}
