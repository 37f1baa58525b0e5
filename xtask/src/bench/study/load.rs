//! Delivered against offered load: a guest that livelocks answers less the more it is asked.

use std::f64::consts::SQRT_2;

use anyhow::Result;
use serde_json::{Value, json};

use super::plot::plot;
use super::table::Findings;
use super::{Contender, Figures, server, take_turns};
use crate::Mode;
use crate::bench::Options;
use crate::bench::flood::{Flood, Rates, Work};
use crate::bench::spread::Spread;
use crate::bench::target::Target;
use crate::options::name_of;

const SHARE_OF_PEAK: Target = Target::AtLeast(0.9);
/// In frames per second. Every second step doubles it, up to 2,048,000.
const LIGHTEST: f64 = 4000.0;
const STEPS: usize = 19;
const WORKS: [(Work, &str); 2] = [(Work::Receive, "received"), (Work::Echo, "echoed")];
/// A load saturates a guest when this much of its peak is delivered.
const SATURATED: f64 = 0.95;

/// One guest's medians, from the lightest load up, in 1000 frames per second.
pub(super) struct Curve {
    pub(super) name: String,
    pub(super) points: Vec<Rates>,
}

impl Curve {
    fn through_medians(name: &str, steps: &[Figures<3>]) -> Self {
        let point = |step: &Figures<3>| {
            let [offered, taken, delivered] = step.each_ref().map(|all| Spread::of(all).median);
            Rates { offered, taken, delivered }
        };
        Self { name: name.into(), points: steps.iter().map(point).collect() }
    }

    fn peak(&self) -> f64 {
        self.points.iter().map(|point| point.delivered).fold(0.0, f64::max)
    }

    fn saturating_load(&self) -> f64 {
        let first = self.points.iter().find(|point| point.delivered >= SATURATED * self.peak());
        first.map_or(f64::NAN, |point| point.offered)
    }

    /// Interpolated, and not a number if the host could not offer so much.
    fn delivered_at(&self, load: f64) -> f64 {
        let mut steps = self.points.iter().zip(&self.points[1..]);
        let around = steps.find(|(_, above)| above.offered >= load);
        around.map_or(f64::NAN, |(below, above)| {
            let part = (load - below.offered) / (above.offered - below.offered);
            below.delivered + part * (above.delivered - below.delivered)
        })
    }

    fn share_at_twice_saturation(&self) -> f64 {
        self.delivered_at(2.0 * self.saturating_load()) / self.peak()
    }
}

pub(super) fn study(options: &Options, findings: &mut Findings) -> Result<()> {
    let contender = |mode: Option<Mode>| {
        let name = mode.map_or("Linux".into(), name_of);
        Contender { name, boots: [server(&options.hardware, mode)] }
    };
    let modes = [Some(Mode::Adaptive), Some(Mode::Poll), Some(Mode::Irq), None];
    let contenders = modes.map(contender);
    let figures = take_turns(options, &contenders, |[server], network| {
        let _machine = network.boot(server)?;
        let mut values = Vec::new();
        for (work, _) in WORKS {
            let (flood, length) = (Flood::new(network, work)?, options.seconds / STEPS as u32);
            for step in 0..STEPS as i32 {
                let rate = LIGHTEST * SQRT_2.powi(step);
                let Rates { offered, taken, delivered } =
                    if step == 0 { flood.warm(rate, length) } else { flood.offer(rate, length) }?;
                values.extend([offered, taken, delivered].map(|rate| rate * 1e-3));
            }
        }
        Ok(<[f64; 3 * STEPS * WORKS.len()]>::try_from(&values[..])?)
    })?;

    let mut panels = Vec::new();
    for (index, (_, done)) in WORKS.into_iter().enumerate() {
        let mut curves = Vec::new();
        for (Contender { name, .. }, figures) in contenders.iter().zip(&figures) {
            let steps = &figures.as_chunks::<3>().0[index * STEPS..][..STEPS];
            let rounds = steps.iter().map(|[offered, taken, delivered]| {
                json!({ "offered": offered, "taken": taken, "delivered": delivered })
            });
            findings.details[done][name] = Value::from_iter(rounds);
            curves.push(Curve::through_medians(name, steps));
        }
        tabulate(done, &curves, findings);
        panels.push((done, curves));
    }
    findings.plot = plot(options.hardware.chip().name, &panels);
    Ok(())
}

fn tabulate(done: &str, curves: &[Curve], findings: &mut Findings) {
    let mut list = |title, decimals, target: Option<Target>, figure: fn(&Curve) -> f64| {
        let section = findings.section(&format!("Frames {done}: {title}"), decimals);
        for curve in curves {
            section.single(&curve.name, figure(curve), target.filter(|_| curve.name != "Linux"));
        }
    };
    list("the peak, 1000/s", 0, None, Curve::peak);
    list("the load that saturates, 1000/s", 0, None, Curve::saturating_load);
    let title = "at twice that load, over the peak";
    list(title, 2, Some(SHARE_OF_PEAK), Curve::share_at_twice_saturation);
    list("at the heaviest load, 1000/s", 0, None, |curve| curve.points[STEPS - 1].delivered);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(points: &[(f64, f64)]) -> Curve {
        let point = |&(offered, delivered)| Rates { offered, taken: offered, delivered };
        Curve { name: String::new(), points: points.iter().map(point).collect() }
    }

    #[test]
    fn a_livelock_shows_at_twice_the_load_that_saturates() {
        let falling = curve(&[(50.0, 50.0), (100.0, 100.0), (150.0, 60.0), (250.0, 20.0)]);
        assert_eq!((falling.peak(), falling.saturating_load()), (100.0, 100.0));
        assert_eq!(falling.share_at_twice_saturation(), 0.4);
    }

    #[test]
    fn a_plateau_saturates_where_it_begins() {
        let level = curve(&[(50.0, 50.0), (100.0, 96.0), (200.0, 98.0), (400.0, 100.0)]);
        assert_eq!((level.saturating_load(), level.share_at_twice_saturation()), (100.0, 0.98));
    }

    #[test]
    fn a_guest_that_was_never_overloaded_has_no_share() {
        assert!(curve(&[(50.0, 50.0), (100.0, 100.0)]).share_at_twice_saturation().is_nan());
    }
}
