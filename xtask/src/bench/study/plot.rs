//! Delivered against offered load, as line charts. Both axes are logarithmic.

use svg::Node;
use svg::node::element::{Circle, Group, Line, Polyline};

use super::load::Curve;
use crate::bench::sheet::{MARGIN, label, sheet};

/// The powers of two that the axes span, in 1000 frames per second.
const LOWEST: i32 = 0;
const HIGHEST: i32 = 11;
/// The pixels for each doubling.
const STEP: i32 = 40;
const SIDE: i32 = STEP * (HIGHEST - LOWEST);
const LEFT: i32 = 70;
const TOP: i32 = 80;
const PANEL: i32 = LEFT + SIDE + 15;
/// Each curve's colour and dashes, so that those that coincide can be told apart.
const STYLES: [(&str, &str); 4] =
    [("#2a6fb0", "none"), ("#e08a2e", "8 4"), ("#2e9a6b", "3 3"), ("#555", "none")];

/// An SVG document with a panel for each kind of work. All have the same guests.
pub(super) fn plot(chip: &str, panels: &[(&str, Vec<Curve>)]) -> String {
    let title = format!("A flood of 60-byte UDP frames: {chip} in QEMU");
    let mut chart = sheet(PANEL * panels.len() as i32 + MARGIN, TOP + SIDE + 54, &title);
    for ((curve, style), x) in panels[0].1.iter().zip(STYLES).zip((LEFT..).step_by(130)) {
        chart.append(line(vec![(x, 54), (x + 32, 54)], style));
        chart.append(label(x + 38, 58, &curve.name));
    }
    for ((done, curves), x) in panels.iter().zip((LEFT..).step_by(PANEL as usize)) {
        chart.append(panel(done, curves).set("transform", format!("translate({x} {TOP})")));
    }
    format!("{chart}\n")
}

fn panel(done: &str, curves: &[Curve]) -> Group {
    let mut panel = Group::new();
    let rule = |(x1, y1), (x2, y2)| {
        Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2).set("stroke", "#ddd")
    };
    for power in LOWEST..=HIGHEST {
        let rate = 2_f64.powi(power);
        let (x, y) = place(rate, rate);
        panel.append(rule((x, 0), (x, SIDE)));
        panel.append(rule((0, y), (SIDE, y)));
        panel.append(label(x, SIDE + 18, rate.to_string()).set("text-anchor", "middle"));
        panel.append(label(-8, y + 4, rate.to_string()).set("text-anchor", "end"));
    }
    let axis =
        |x, y, what| label(x, y, format!("Frames {what}, 1000/s")).set("text-anchor", "middle");
    panel.append(axis(SIDE / 2, SIDE + 40, "offered"));
    panel.append(axis(-SIDE / 2, -46, done).set("transform", "rotate(-90)"));

    for (curve, style @ (colour, _)) in curves.iter().zip(STYLES) {
        let points = curve.points.iter().map(|point| place(point.offered, point.delivered));
        panel.append(line(points.clone().collect(), style));
        for (x, y) in points {
            panel.append(Circle::new().set("cx", x).set("cy", y).set("r", 2.5).set("fill", colour));
        }
    }
    panel
}

/// What is below an axis's start is put on it.
fn place(offered: f64, delivered: f64) -> (i32, i32) {
    let pixels = |rate: f64| ((rate.log2() - f64::from(LOWEST)).max(0.0) * f64::from(STEP)) as i32;
    (pixels(offered), SIDE - pixels(delivered))
}

fn line(points: Vec<(i32, i32)>, (colour, dashes): (&str, &str)) -> Polyline {
    let line = Polyline::new().set("points", points).set("fill", "none");
    line.set("stroke", colour).set("stroke-width", 2).set("stroke-dasharray", dashes)
}
