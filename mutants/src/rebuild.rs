//! The mutants that no switch can hold. Each gets a build of its own, with its own package's tests.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::compile::binaries;
use crate::list::{Form, Mutant};
use crate::process::{self, Ending};
use crate::report::{CAUGHT, NOT_RUN, Outcome, TIMED_OUT, UNVIABLE};
use crate::tree::Tree;

const LIMIT: Duration = Duration::from_secs(20);

/// Most tests have not met it, so it is no survivor.
pub fn undecided() -> Outcome {
    Outcome::new(NOT_RUN, "read at compile time, and only its own package's tests were tried")
}

/// Their outcomes, by key. The builds take place in `copy`.
pub fn each(root: &Path, copy: PathBuf, mutants: &[Mutant]) -> Result<HashMap<String, Outcome>> {
    let mut mutants = Vec::from_iter(mutants.iter().filter(|it| it.form == Form::Rebuilt));
    mutants.sort_by_key(|it| &it.package);
    eprintln!("building {} mutants one by one", mutants.len());
    let (tree, mut outcomes) = (Tree::copy(root, copy, &[], &[])?.root, HashMap::new());
    for mutants in mutants.chunk_by(|a, b| a.package == b.package) {
        let package = &mutants[0].package;
        let passes = test(&tree, package)?.verdict == NOT_RUN;
        ensure!(passes, "`cargo test --tests --package {package}` fails with no mutant on");
        for mutant in mutants {
            let path = tree.join(&mutant.file);
            let source = fs::read_to_string(&path)?;
            fs::write(&path, mutant.apply(&source, &(0..source.len())))?;
            outcomes.insert(mutant.key.clone(), test(&tree, package)?);
            fs::write(path, source)?;
        }
    }
    Ok(outcomes)
}

fn test(tree: &Path, package: &str) -> Result<Outcome> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--tests", "--message-format=json", "--package", package]);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    let output = cargo.env_remove("CARGO_TARGET_DIR").current_dir(tree).output()?;
    if !output.status.success() {
        return Ok(Outcome::new(UNVIABLE, "in a build of its own"));
    }
    for binary in binaries(&output.stdout)? {
        let mut command = Command::new(&binary.path);
        command.current_dir(&binary.directory).env("RUST_BACKTRACE", "0");
        match process::limited(command.env("PROPTEST_MAX_SHRINK_ITERS", "0"), LIMIT)?.0 {
            Ending::Passed => {}
            Ending::Failed => return Ok(Outcome::new(CAUGHT, binary.name)),
            Ending::TimedOut => return Ok(Outcome::new(TIMED_OUT, binary.name)),
        }
    }
    Ok(undecided())
}
