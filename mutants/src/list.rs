//! The mutants, as cargo-mutants lists them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process;

/// Source text by its path in the tree.
pub type Sources = BTreeMap<String, String>;

/// One replacement of a stretch of text. Its place in the list is its number.
#[derive(Debug)]
pub struct Mutant {
    /// cargo-mutants' name for it, with line and column.
    pub name: String,
    /// A name that outlasts edits elsewhere in the file.
    pub key: String,
    pub package: String,
    pub file: String,
    /// The function, constant or type that it is in.
    pub owner: String,
    pub bytes: Range<usize>,
    pub replacement: String,
    pub form: Form,
}

/// How a mutant is compiled in. Each error from rustc moves it one step down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As a second copy of its expression.
    Expression,
    /// As a second copy of its function's body, which is just what cargo-mutants compiles.
    Body,
    Unviable,
    /// Only a build of its own can hold it, since the compiler reads its value.
    Rebuilt,
    /// Its code is not compiled for the host's tests.
    Absent,
}

impl Mutant {
    /// The text of `around`, mutated.
    pub fn apply(&self, source: &str, around: &Range<usize>) -> String {
        let before = &source[around.start..self.bytes.start];
        let after = &source[self.bytes.end..around.end];
        format!("{before}{} {after}", self.replacement)
    }
}

pub fn read(root: &Path) -> Result<Vec<Mutant>> {
    let mut command = Command::new("cargo");
    command.args(["mutants", "--workspace", "--list", "--json"]).current_dir(root);
    let listing = process::output(&mut command)
        .context("cannot list the mutants; try `cargo install --locked cargo-mutants@27.1.0`")?;
    let (mut mutants, mut sources, mut seen) = (Vec::new(), Sources::new(), HashMap::new());
    let (mut entries, mut names) = (serde_json::from_str::<Vec<Value>>(&listing)?, HashSet::new());
    // A file is listed once for each `mod` that names it.
    entries.retain(|entry| names.insert(entry["name"].to_string()));
    for entry in entries {
        let file = entry["file"].as_str().context("a mutant has no file")?;
        if !sources.contains_key(file) {
            sources.insert(file.into(), fs::read_to_string(root.join(file))?);
        }
        let mut mutant = parse(&entry, &sources[file])
            .with_context(|| format!("cannot read the mutant {}", entry["name"]))?;
        let count = seen.entry(mutant.key.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            mutant.key += &format!(" #{count}");
        }
        mutants.push(mutant);
    }
    Ok(mutants)
}

fn parse(entry: &Value, source: &str) -> Option<Mutant> {
    let text = |field: &str| entry[field].as_str().map(String::from);
    let (name, file) = (text("name")?, text("file")?);
    let bytes = offset(source, &entry["span"]["start"])?..offset(source, &entry["span"]["end"])?;
    let mut key = format!("{file}: {}", name.split_once(": ")?.1);
    let owner = match entry["function"]["function_name"].as_str() {
        Some(function) => function,
        None => {
            let item = source[..bytes.start].lines().rev().find_map(declared).unwrap_or_default();
            key += &format!(" in {item}");
            item
        }
    };
    Some(Mutant {
        package: text("package")?,
        owner: owner.into(),
        replacement: text("replacement")?,
        form: if entry["genre"] == "FnValue" { Form::Body } else { Form::Expression },
        name,
        key,
        file,
        bytes,
    })
}

/// The name of the constant or type that `line` starts to declare.
fn declared(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace().skip_while(|word| word.starts_with("pub"));
    words.next().filter(|word| ["const", "static", "struct", "type"].contains(word))?;
    words.next()?.split([':', '(', '<']).next()
}

/// Lines and columns count from 1, and columns count characters.
fn offset(source: &str, place: &Value) -> Option<usize> {
    let (line, column) = (place["line"].as_u64()? as usize, place["column"].as_u64()? as usize);
    let start: usize = source.split_inclusive('\n').take(line - 1).map(str::len).sum();
    Some(start + source[start..].char_indices().nth(column - 1)?.0)
}
