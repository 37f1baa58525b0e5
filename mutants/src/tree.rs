//! The copy of the workspace in which the mutants are built.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::list::{Mutant, Sources};
use crate::process;

pub struct Tree {
    pub root: PathBuf,
    /// The directories of the packages whose tests count.
    packages: BTreeSet<String>,
    /// The mutated packages' sources, which are left for the caller to write.
    pub sources: Sources,
    /// Every word in those packages' other Rust files.
    pub words_of_tests: BTreeSet<String>,
}

impl Tree {
    /// Makes `root` a copy of what Git does not ignore in `original`.
    pub fn copy(
        original: &Path,
        root: PathBuf,
        mutants: &[Mutant],
        also_test: &[String],
    ) -> Result<Self> {
        let mutated = mutants.iter().filter_map(|it| Some(it.file.split_once("/src/")?.0));
        let mutated: BTreeSet<_> = mutated.map(String::from).collect();
        let packages = mutated.iter().chain(also_test).cloned().collect();
        let mut tree = Self { root, packages, sources: Sources::new(), words_of_tests: [].into() };
        let switch = tree.root.join("mutant_switch");
        update(&switch.join("Cargo.toml"), include_bytes!("../switch/Cargo.toml"))?;
        update(&switch.join("src/lib.rs"), include_bytes!("../switch/src/lib.rs"))?;

        let mut git = Command::new("git");
        git.args(["ls-files", "--cached", "--others", "--exclude-standard"]).current_dir(original);
        let paths = process::output(&mut git)?;
        let paths: Vec<_> = paths.lines().filter(|path| original.join(path).is_file()).collect();
        tree.remove_all_but(&paths)?;
        for path in paths {
            let mut contents = fs::read(original.join(path))?;
            let inside = |packages: &BTreeSet<String>| {
                packages.iter().find_map(|it| path.strip_prefix(it)?.strip_prefix('/'))
            };
            match (inside(&mutated), path.ends_with(".rs")) {
                (Some("Cargo.toml"), _) => {
                    let dependency = format!("[dependencies.mutant_switch]\npath = {switch:?}\n");
                    contents.extend(dependency.bytes());
                }
                (Some(inner), true) if inner.starts_with("src/") => {
                    tree.sources.insert(path.into(), String::from_utf8(contents)?);
                    continue;
                }
                (_, true) if inside(&tree.packages).is_some() => {
                    let is_gap = |it: char| !it.is_alphanumeric() && it != '_';
                    let words = str::from_utf8(&contents)?.split(is_gap);
                    tree.words_of_tests.extend(words.map(String::from));
                }
                _ => {}
            }
            update(&tree.root.join(path), &contents)?;
        }
        Ok(tree)
    }

    /// What makes Cargo build the packages whose tests count.
    pub fn package_options(&self) -> Result<Vec<String>> {
        let option = |directory: &String| {
            let manifest = fs::read_to_string(self.root.join(directory).join("Cargo.toml"))?;
            let name = manifest.lines().find_map(|line| line.strip_prefix("name = "));
            let name = name.with_context(|| format!("the package in {directory} has no name"))?;
            Ok(format!("--package={}", name.trim_matches('"')))
        };
        self.packages.iter().map(option).collect()
    }

    /// Of the files that the last run copied.
    fn remove_all_but(&self, paths: &[&str]) -> Result<()> {
        let list = self.root.join("copied");
        for old in fs::read_to_string(&list).unwrap_or_default().lines() {
            if !paths.contains(&old) && self.root.join(old).exists() {
                fs::remove_file(self.root.join(old))?;
            }
        }
        Ok(fs::write(list, paths.join("\n"))?)
    }
}

/// Leaves a file that is right alone, so that Cargo does too.
pub fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).ok().as_deref() != Some(contents) {
        fs::create_dir_all(path.parent().context("a file has no directory")?)?;
        fs::write(path, contents)?;
    }
    Ok(())
}
