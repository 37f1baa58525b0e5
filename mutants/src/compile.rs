//! Builds the tests once, in a copy of the tree that holds every mutant that rustc accepts.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use syn::visit::Visit;

use crate::constants::{self, Constants};
use crate::edits::{Blame, Edits, Place, Rewritten};
use crate::list::{Form, Mutant};
use crate::rewrite::Rewriter;
use crate::tree::{Tree, update};

/// A program of tests.
pub struct Binary {
    pub name: String,
    pub path: PathBuf,
    pub directory: PathBuf,
}

struct File {
    source: String,
    syntax: syn::File,
    constants: Constants,
    edits: Edits,
    rewritten: Rewritten,
}

/// Leaves each mutant's final form in `mutants`.
pub fn build(tree: &Tree, mutants: &mut [Mutant]) -> Result<Vec<Binary>> {
    let mut files = BTreeMap::new();
    for (path, source) in tree.sources.clone() {
        let syntax = syn::parse_file(&source).with_context(|| format!("cannot parse {path}"))?;
        let constants = Constants::of(&syntax);
        let (edits, rewritten) = Default::default();
        files.insert(path, File { source, syntax, constants, edits, rewritten });
    }
    let twinned = constants::twinned(files.values().map(|it| &it.constants), &tree.words_of_tests);
    let packages = tree.package_options()?;
    let (mut refused, history) = (HashSet::new(), History::of(tree, &twinned, mutants));
    for blamed in history.rounds() {
        demote(&blamed, mutants, &mut refused);
    }
    loop {
        rewrite(&tree.root, &mut files, mutants, &twinned, &refused)?;
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--tests", "--keep-going", "--message-format=json"]).args(&packages);
        cargo.env("RUSTC_BOOTSTRAP", "mutant_switch").env("CARGO_PROFILE_DEV_DEBUG", "0");
        let output = cargo.env_remove("CARGO_TARGET_DIR").current_dir(&tree.root).output()?;
        if output.status.success() {
            leave_out_frozen(&files, mutants);
            return binaries(&output.stdout);
        }
        let messages = messages(&output.stdout)?;
        let errors = messages.iter().map(|it| &it["message"]).filter(|it| it["level"] == "error");
        let blamed: Vec<_> = errors.clone().filter_map(|it| blame(&files, it)).cloned().collect();
        if !demote(&blamed, mutants, &mut refused) {
            let errors: String = errors.filter_map(|it| it["rendered"].as_str()).collect();
            let cargo_said = String::from_utf8_lossy(&output.stderr);
            bail!("no mutant is to blame for these errors:\n{errors}{cargo_said}");
        }
        eprintln!("rustc rejects {} places; building again", blamed.len());
        history.add(blamed)?;
    }
}

/// What rustc has rejected in these very sources, so that a rerun need not rebuild them.
struct History(PathBuf);

impl History {
    fn of(tree: &Tree, twinned: &BTreeSet<String>, mutants: &[Mutant]) -> Self {
        let mut hasher = DefaultHasher::new();
        (&tree.sources, twinned).hash(&mut hasher);
        mutants.iter().for_each(|mutant| mutant.name.hash(&mut hasher));
        Self(tree.root.join(format!("rejected-{:x}.json", hasher.finish())))
    }

    fn rounds(&self) -> Vec<Vec<Blame>> {
        serde_json::from_slice(&fs::read(&self.0).unwrap_or_default()).unwrap_or_default()
    }

    fn add(&self, round: Vec<Blame>) -> Result<()> {
        Ok(fs::write(&self.0, serde_json::to_vec(&[self.rounds(), vec![round]].concat())?)?)
    }
}

fn rewrite(
    tree: &Path,
    files: &mut BTreeMap<String, File>,
    mutants: &mut [Mutant],
    twinned: &BTreeSet<String>,
    refused: &HashSet<Place>,
) -> Result<()> {
    for (path, file) in files {
        let is_waiting =
            |it: &Mutant| it.file == *path && matches!(it.form, Form::Expression | Form::Body);
        let waiting = mutants.iter().enumerate().filter(|it| is_waiting(it.1)).collect();
        let mut rewriter = Rewriter::new(path, &file.source, waiting, twinned, refused);
        rewriter.visit_file(&file.syntax);
        let unswitched: Vec<_> = rewriter.waiting.iter().map(|it| it.0).collect();
        let Rewriter { absent, edits, .. } = rewriter;
        for number in absent {
            mutants[number].form = Form::Absent;
        }
        for number in unswitched {
            mutants[number].form = Form::Rebuilt;
        }
        file.edits = edits;
        if path.ends_with("src/lib.rs") {
            file.edits.insert(0, "#![allow(warnings)] ");
        }
        file.rewritten = file.edits.apply(&file.source);
        update(&tree.join(path), file.rewritten.text.as_bytes())?;
    }
    Ok(())
}

/// A mutant that only some readers of its constant would see is not the real one.
fn leave_out_frozen(files: &BTreeMap<String, File>, mutants: &mut [Mutant]) {
    let frozen = constants::frozen(files.values().map(|it| (&it.constants, &it.edits.calls)));
    for mutant in mutants.iter_mut().filter(|it| matches!(it.form, Form::Expression | Form::Body)) {
        let constant = files[&mutant.file].constants.around(mutant.bytes.start);
        if constant.is_some_and(|name| frozen.contains(name)) {
            mutant.form = Form::Rebuilt;
        }
    }
}

fn blame<'a>(files: &'a BTreeMap<String, File>, error: &Value) -> Option<&'a Blame> {
    let mut spans: Vec<_> = error["spans"].as_array()?.iter().collect();
    spans.sort_by_key(|span| span["is_primary"] != true);
    let calls = |span| std::iter::successors(Some(span), |it: &&Value| it["expansion"].get("span"));
    spans.into_iter().flat_map(calls).find_map(|span| {
        let bytes = span["byte_start"].as_u64()? as usize..span["byte_end"].as_u64()? as usize;
        files.get(span["file_name"].as_str()?)?.rewritten.blame(&bytes)
    })
}

/// Returns whether the next build will differ.
fn demote(blamed: &[Blame], mutants: &mut [Mutant], refused: &mut HashSet<Place>) -> bool {
    let (mut numbers, refused_before) = (BTreeSet::<usize>::new(), refused.len());
    for blame in blamed {
        match blame {
            Blame::Mutants(these) => numbers.extend(these),
            Blame::Aid(place) => refused.extend([place.clone()]),
        }
    }
    for &number in &numbers {
        let form = &mut mutants[number].form;
        *form = if *form == Form::Expression { Form::Body } else { Form::Unviable };
    }
    !numbers.is_empty() || refused.len() > refused_before
}

fn messages(cargo_said: &[u8]) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_slice(cargo_said).into_iter().collect::<Result<_, _>>()?)
}

/// The programs of tests that a build made.
pub fn binaries(cargo_said: &[u8]) -> Result<Vec<Binary>> {
    Ok(messages(cargo_said)?.iter().filter_map(binary).collect())
}

fn binary(message: &Value) -> Option<Binary> {
    let directory = Path::new(message["manifest_path"].as_str()?).parent()?;
    let name =
        format!("{}/{}", directory.file_name()?.display(), message["target"]["name"].as_str()?);
    let path = message["executable"].as_str().filter(|_| message["profile"]["test"] == true)?;
    Some(Binary { name, path: path.into(), directory: directory.into() })
}
