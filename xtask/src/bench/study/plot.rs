//! Delivered against offered load, as a line chart. Both axes are logarithmic.

#[path = "../../../../experiment/src/sheet.rs"]
mod sheet;

use svg::Node;
use svg::node::element::{Circle, Line, Polyline};

use super::load::Curve;
use sheet::{label, sheet};

const LEFT: i32 = 70;
const TOP: i32 = 76;
/// Both axes start at this power of two, in 1000 frames per second.
const LOWEST: i32 = 1;
const HIGHEST_OFFERED: i32 = 10;
/// The pixels for each doubling.
const ACROSS: i32 = 76;
const UP: i32 = 46;
/// Each curve's colour and dashes, so that those that coincide can be told apart.
const STYLES: [(&str, &str); 4] =
    [("#2a6fb0", "none"), ("#e08a2e", "8 4"), ("#2e9a6b", "3 3"), ("#555", "none")];

/// An SVG document with a line for each curve.
pub(super) fn plot(hardware: &str, curves: &[Curve]) -> String {
    let highest = curves.iter().map(Curve::peak).fold(16.0, f64::max).log2().ceil() as i32;
    let (right, bottom) =
        (LEFT + ACROSS * (HIGHEST_OFFERED - LOWEST), TOP + UP * (highest - LOWEST));
    let pixels =
        |rate: f64, step| ((rate.log2() - f64::from(LOWEST)).max(0.0) * f64::from(step)) as i32;
    let place =
        |offered, delivered| (LEFT + pixels(offered, ACROSS), bottom - pixels(delivered, UP));
    let title = format!("UDP echoes of 60-byte frames under load: {hardware}, in QEMU");
    let mut chart = sheet(right + 40, bottom + 54, &title);

    let rule = |(x1, y1), (x2, y2)| {
        Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2).set("stroke", "#ddd")
    };
    for power in LOWEST..=HIGHEST_OFFERED.max(highest) {
        let (rate, (x, y)) = (1 << power, place(2_f64.powi(power), 2_f64.powi(power)));
        if power <= HIGHEST_OFFERED {
            chart.append(rule((x, TOP), (x, bottom)));
            chart.append(label(x, bottom + 18, format!("{rate}")).set("text-anchor", "middle"));
        }
        if power <= highest {
            chart.append(rule((LEFT, y), (right, y)));
            chart.append(label(LEFT - 8, y + 4, format!("{rate}")).set("text-anchor", "end"));
        }
    }
    let offered = label(LEFT.midpoint(right), bottom + 40, "Requests offered, 1000/s");
    chart.append(offered.set("text-anchor", "middle"));
    let delivered = label(-TOP.midpoint(bottom), 26, "Answers delivered, 1000/s");
    chart.append(delivered.set("text-anchor", "middle").set("transform", "rotate(-90)"));

    for ((curve, (colour, dashes)), x) in curves.iter().zip(STYLES).zip((LEFT..).step_by(130)) {
        let line = |points: Vec<(i32, i32)>| {
            let line = Polyline::new().set("points", points).set("fill", "none");
            line.set("stroke", colour).set("stroke-width", 2).set("stroke-dasharray", dashes)
        };
        chart.append(line(vec![(x, 54), (x + 32, 54)]));
        chart.append(label(x + 38, 58, &curve.name));
        let points = curve.points.iter().map(|point| place(point.offered, point.delivered));
        chart.append(line(points.clone().collect()));
        for (x, y) in points {
            chart.append(Circle::new().set("cx", x).set("cy", y).set("r", 2.5).set("fill", colour));
        }
    }
    format!("{chart}\n")
}
