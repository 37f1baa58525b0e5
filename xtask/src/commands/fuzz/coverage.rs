//! How much of the libraries a fuzzer's inputs reach.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Target, Tools};
use crate::options::name_of;
use crate::{step, workspace};

/// In one unit, a crate's functions that nothing calls are linked too, and so count as missed.
const COUNTED: &[&str] = &["-Cinstrument-coverage", "-Ccodegen-units=1", "-Copt-level=1"];

/// A program that counts lines, and its counts.
pub(super) struct Counts {
    program: PathBuf,
    profile: PathBuf,
}

impl Tools {
    /// Runs the corpus through a build that counts lines.
    pub(super) fn count(&self, target: Target) -> Result<Counts> {
        let program = self.build(target, "counted", COUNTED, "")?;
        let profile = self.cache.path(&format!("{}.profraw", name_of(target)));
        let mut replay = Command::new(&program);
        replay.arg(target.folder("corpus")?).env("LLVM_PROFILE_FILE", &profile);
        step::long(&format!("Measuring the coverage of {}", name_of(target)), &mut replay)?;
        Ok(Counts { program, profile })
    }

    /// A line of the report for each crate. Also writes the source with each line's count.
    pub(super) fn coverage(
        &self,
        name: &str,
        counts: &[Counts],
        crates: &[&str],
    ) -> Result<Vec<String>> {
        let merged = self.cache.path(&format!("{name}.profdata"));
        let mut merge = Command::new(self.llvm.join("llvm-profdata"));
        merge.args(["merge", "--output"]).arg(&merged);
        step::output(merge.args(counts.iter().map(|it| &it.profile)))?;
        let ask = |question: &[&str], crates: &[&str]| {
            let mut cov = Command::new(self.llvm.join("llvm-cov"));
            cov.args(question).arg("--instr-profile").arg(&merged);
            for Counts { program, .. } in counts {
                cov.arg("--object").arg(program);
            }
            let sources = crates.iter().map(|name| workspace::root().join(name).join("src"));
            step::output(cov.arg("--sources").args(sources))
        };
        let lines = ask(&["show", "--show-instantiations=false"], crates)?;
        self.cache.store(&format!("{name}.lines"), lines.as_bytes())?;
        let line = |&name: &&str| {
            let summary: Value =
                serde_json::from_str(&ask(&["export", "--summary-only"], &[name])?)?;
            let share = |unit: &str| {
                let number = |field: &str| summary["data"][0]["totals"][unit][field].as_f64();
                let (reached, all) = (number("covered")?, number("count")?);
                Some(format!("{reached:4} of {all:4} {unit} ({:4.1}%)", 100.0 * reached / all))
            };
            let (lines, regions) =
                share("lines").zip(share("regions")).context("llvm-cov gave no totals")?;
            Ok(format!("  {name:10} {lines}, {regions}"))
        };
        crates.iter().map(line).collect()
    }
}
