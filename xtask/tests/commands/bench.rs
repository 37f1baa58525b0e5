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

fn median(figure: &Value) -> f64 {
    figure["median"].as_f64().unwrap_or_else(|| panic!("no median in {figure}"))
}

#[test]
fn a_short_run_compares_the_guests_and_the_ceiling_on_every_timed_measure() {
    let plot = tempfile::NamedTempFile::new().unwrap();
    let (table, report) = bench(&format!(
        "--rounds 1 --seconds 1 --only tcp-receive,tcp-send,frames,round-trip,download,start-up \
         --plot {}",
        plot.path().display()
    ));
    let plot = fs::read_to_string(plot).unwrap();
    let (linux, ceiling) = (("linux", "ratio"), ("ceiling", "share_of_ceiling"));
    for (name, label, more_is_better, others) in [
        ("tcp-receive", "TCP receive", true, &[linux, ceiling][..]),
        ("tcp-send", "TCP send", true, &[linux, ceiling]),
        ("frames", "60-byte frames", true, &[linux, ceiling]),
        ("round-trip", "UDP round trip", false, &[linux, ceiling]),
        ("download", "HTTP download", true, &[linux, ceiling, ("ipxe", "ratio_to_ipxe")]),
        ("start-up", "Start to ready", false, &[linux]),
    ] {
        assert!(table.contains(label) && plot.contains(label), "{table}{plot}");
        let measure = &report["measures"][name];
        for (other, ratio) in others {
            let [ours, theirs, ratio] = ["barewire", other, ratio].map(|key| median(&measure[key]));
            assert!(ours > 0.0 && theirs > 0.0, "{measure}");
            let expected = if more_is_better { ours / theirs } else { theirs / ours };
            assert!((ratio / expected - 1.0).abs() < 1e-9, "{measure}");
        }
        let met = measure["target"].as_f64().map(|target| median(&measure["ratio"]) >= target);
        assert_eq!(measure["met"].as_bool(), met);
    }
    assert!(report["conditions"]["qemu"].as_str().unwrap().contains("QEMU"));
}

#[test]
fn a_small_frame_costs_what_is_known() {
    let (table, report) = bench("--rounds 1 --only frame-cost");
    let cost = |side: &str, count: &str| median(&report["measures"]["frame-cost"][side][count]);
    // `8139cp` rings the doorbell, and its handler reads the mask and reads and clears the status.
    assert!((cost("linux", "accesses") - 4.0).abs() < 0.01, "{table}");
    assert!((cost("linux", "interrupts") - 1.0).abs() < 0.01, "{table}");
    // Ours rings once for each ring of 64.
    assert!((cost("barewire", "accesses") * 64.0 - 1.0).abs() < 0.1, "{table}");
    assert_eq!(cost("barewire", "interrupts"), 0.0, "{table}");
    assert!((10.0..=100.0).contains(&cost("barewire", "instructions")), "{table}");
}

#[test]
fn a_board_without_linux_is_compared_with_the_pc() {
    let (table, report) =
        bench("--board riscv64 --rounds 1 --seconds 0.1 --only tcp-send,entry-to-ready");
    let measures = &report["measures"];
    for (name, side) in [("tcp-send", "barewire"), ("tcp-send", "pc"), ("entry-to-ready", "pc")] {
        assert!(median(&measures[name][side]) > 0.0, "{measures}");
    }
    assert_eq!(measures["tcp-send"]["target"], 0.5);
    assert!(!table.contains("- linux") && !table.contains("| Linux"), "{table}");
}

#[test]
fn code_size_can_be_measured_alone() {
    let (table, report) = bench("--only code-size");
    assert_eq!(report["measures"].as_object().unwrap().len(), 1);
    let code = report["measures"]["code-size"]["code"].as_u64().unwrap();
    assert!(code > 0 && table.contains(&format!("| {code} ")), "{table}");
}

fn rows(report: &Value) -> impl Iterator<Item = &Value> {
    let sections = report["sections"].as_array().unwrap();
    sections.iter().flat_map(|section| section["rows"].as_array().unwrap())
}

#[test]
#[ignore = "`cargo xtask test extra` runs it"]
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
