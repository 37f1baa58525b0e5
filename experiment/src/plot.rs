//! The results as a bar chart.

use svg::Node;
use svg::node::element::{Line, Rectangle};

use crate::Row;
use crate::sheet::{MARGIN, label, sheet};
use crate::table::loss;

const WIDTH: i32 = 940;
/// Where the bars start, and the pixels for each 100 Mb/s.
const AXIS: i32 = 330;
const STEP: i32 = 50;
const TOP: i32 = 76;
const ROW: i32 = 20;
const DELIVERED: &str = "#2a6fb0";
const LOST: &str = "#f0a35e";

fn bar(x: i32, baseline: i32, width: i32, colour: &str) -> Rectangle {
    let place = Rectangle::new().set("x", x).set("y", baseline - 11);
    place.set("width", width).set("height", 14).set("fill", colour)
}

fn pixels(megabits: f64) -> i32 {
    (megabits * f64::from(STEP) / 100.0).round() as i32
}

/// An SVG document with one bar for each row.
pub fn plot(rows: &[Row]) -> String {
    let groups: Vec<_> = rows.chunk_by(|one, next| one.group == next.group).collect();
    let bottom = TOP + ROW * (rows.len() + 2 * groups.len()) as i32 - ROW / 2;
    let height = bottom + 2 * ROW + 10;
    let title = "Simulation: 8 KiB UDP datagrams between two modelled Tigon 2 cards";
    let mut chart = sheet(WIDTH, height, title);
    for (x, colour, meaning) in
        [(AXIS, DELIVERED, "delivered"), (AXIS + 110, LOST, "sent and lost")]
    {
        chart.append(bar(x, 58, 14, colour));
        chart.append(label(x + 20, 58, meaning));
    }
    for hundreds in (0..=10).step_by(2) {
        let x = AXIS + STEP * hundreds;
        let line = Line::new().set("x1", x).set("x2", x).set("y1", TOP).set("y2", bottom);
        chart.append(line.set("stroke", "#ddd"));
        chart.append(
            label(x, bottom + 16, (100 * hundreds).to_string()).set("text-anchor", "middle"),
        );
    }
    let unit = label(AXIS + 5 * STEP, bottom + 36, "UDP payload, Mb/s");
    chart.append(unit.set("text-anchor", "middle"));

    let mut y = TOP - ROW;
    for group in groups {
        y += 2 * ROW;
        chart.append(label(MARGIN, y, group[0].group).set("font-weight", "bold"));
        for Row { name, outcome, .. } in group {
            y += ROW;
            let delivered = pixels(outcome.delivered_rate());
            let lost = pixels(outcome.sent_rate() * outcome.loss_percent() / 100.0);
            chart.append(label(AXIS - 8, y, *name).set("text-anchor", "end"));
            chart.append(bar(AXIS, y, delivered, DELIVERED));
            chart.append(bar(AXIS + delivered, y, lost, LOST));
            let verdict = format!("{} lost", loss(outcome.loss_percent()));
            chart.append(label(AXIS + delivered + lost + 6, y, verdict));
        }
    }
    format!("{chart}\n")
}
