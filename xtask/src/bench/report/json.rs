//! Every round's figures, for other programs.

use serde_json::{Value, json};

use super::{Report, Side};
use crate::bench::cost::COUNTS;
use crate::bench::footprint::Footprint;
use crate::bench::spread::Spread;
use crate::bench::{Measure, ceiling};
use crate::options::name_of;

impl Report {
    pub(in crate::bench) fn to_json(&self) -> Value {
        let timed = self.timed.keys().map(|&measure| (measure, self.timed_json(measure)));
        let counted = self.counted.keys().map(|&measure| (measure, self.counted_json(measure)));
        let mut measures = json!({});
        for (measure, mut figures) in timed.chain(counted) {
            let target = self.target(measure);
            figures["target"] = json!(target.map(|(target, _)| target.words().1));
            figures["met"] = json!(target.map(|(target, value)| target.is_met_by(value)));
            measures[name_of(measure)] = figures;
        }
        if let Some(Footprint { code, read_only_data, target }) = self.footprint {
            measures[name_of(Measure::CodeSize)] = json!({
                "unit": Measure::CodeSize.label_and_unit().1,
                "code": code,
                "read_only_data": read_only_data,
                "target": target.map(|target| target.words().1),
                "met": target.map(|target| target.is_met_by(code as f64)),
            });
        }
        json!({
            "conditions": Value::from_iter(self.conditions.clone()),
            "rounds": self.rounds,
            "seconds": self.seconds.as_secs_f64(),
            "measures": measures,
            "failures": self.failures,
        })
    }

    fn timed_json(&self, measure: Measure) -> Value {
        let mut figures = json!({
            "unit": measure.label_and_unit().1,
            "wire": ceiling::of_wire(measure, &self.hardware),
        });
        for &side in self.timed[&measure].keys() {
            figures[key(side)] = series(&self.values(measure, side));
            let ratio = match side {
                Side::Ours => continue,
                Side::Linux | Side::Pc => "ratio",
                Side::Ipxe => "ratio_to_ipxe",
                Side::Ceiling => "share_of_ceiling",
            };
            figures[ratio] = series(&self.ratios(measure, side));
        }
        figures
    }

    fn counted_json(&self, measure: Measure) -> Value {
        let mut figures = json!({});
        for &side in self.counted[&measure].keys() {
            for (index, (name, _)) in COUNTS.into_iter().enumerate() {
                figures[key(side)][name] = series(&self.counts(measure, side, index));
            }
        }
        figures
    }
}

fn key(side: Side) -> String {
    side.name().to_lowercase()
}

fn series(values: &[f64]) -> Value {
    let summary = |Spread { median, min, max }| json!({ "median": median, "min": min, "max": max, "rounds": values });
    Spread::of_any(values).map(summary).into()
}
