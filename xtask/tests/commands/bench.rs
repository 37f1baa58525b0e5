//! The benchmark reports every measure. How fast either guest is does not matter here.

use std::fs;

use serde_json::Value;

use crate::harness::xtask;
use crate::running::Running;

fn bench(words: &str) -> (String, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = xtask(&format!("bench {words} --json"));
    command.arg(file.path());
    let table = Running::start(command).succeed();
    (table, serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
}

#[test]
fn a_short_run_compares_both_guests_on_every_measure() {
    let (table, report) = bench("--rounds 1 --seconds 1");
    for (name, label, more_is_better) in [
        ("tcp-receive", "TCP receive", true),
        ("tcp-send", "TCP send", true),
        ("frames", "60-byte frames", true),
        ("round-trip", "UDP round trip", false),
        ("start-up", "Start to ready", false),
    ] {
        assert!(table.contains(label), "{table}");
        let measure = &report["measures"][name];
        let [ours, linux, ratio] =
            ["barewire", "linux", "ratio"].map(|key| measure[key]["median"].as_f64().unwrap());
        assert!(ours > 0.0 && linux > 0.0, "{measure}");
        let expected = if more_is_better { ours / linux } else { linux / ours };
        assert!((ratio / expected - 1.0).abs() < 1e-9, "{measure}");
        assert_eq!(measure["met"], ratio >= measure["target"].as_f64().unwrap());
    }
    assert!(report["conditions"]["qemu"].as_str().unwrap().contains("QEMU"));
}

#[test]
fn code_size_can_be_measured_alone() {
    let (table, report) = bench("--only code-size");
    assert_eq!(report["measures"].as_object().unwrap().len(), 1);
    let code = report["measures"]["code-size"]["code"].as_u64().unwrap();
    assert!(code > 0 && table.contains(&format!("{code} bytes of code")), "{table}");
}

fn rows(report: &Value) -> impl Iterator<Item = &Value> {
    let sections = report["sections"].as_array().unwrap();
    sections.iter().flat_map(|section| section["rows"].as_array().unwrap())
}

#[test]
fn studies_give_a_table_figures_and_a_plot() {
    let (table, report) = bench("--study descriptors --rounds 1 --seconds 0.1");
    let values: Vec<_> = rows(&report).map(|row| row["value"].as_f64().unwrap()).collect();
    assert!((values[0] / values[1] / values[2] - 1.0).abs() < 1e-9, "{report}");
    assert!(table.contains("older 8139"), "{table}");

    let plot = tempfile::NamedTempFile::new().unwrap();
    let words = format!("--study load --rounds 1 --seconds 0.2 --plot {}", plot.path().display());
    let (table, report) = bench(&words);
    let plot = fs::read_to_string(plot).unwrap();
    for guest in ["adaptive", "poll", "irq", "Linux"] {
        assert!(table.contains(guest) && plot.contains(guest), "{table}{plot}");
        for work in ["received", "echoed"] {
            let steps = report["details"][work][guest].as_array().unwrap();
            let total = |key| steps.iter().map(|step| step[key][0].as_f64().unwrap()).sum::<f64>();
            assert!(0.0 < total("delivered") && total("delivered") < total("offered"), "{steps:?}");
        }
    }
    assert_eq!(rows(&report).filter(|row| row["met"].is_boolean()).count(), 6);
}
