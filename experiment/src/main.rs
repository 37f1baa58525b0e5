//! Runs the simulation, prints its table, and writes that and the plot into a folder.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use barewire_experiment::{plot, sweep, table};

const DEFAULT_FOLDER: &str = "target/experiment";

fn main() -> Result<()> {
    let folder = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => PathBuf::from(DEFAULT_FOLDER),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => PathBuf::from(folder),
        _ => bail!("the only argument is a folder for the results; by default {DEFAULT_FOLDER}"),
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    eprintln!("Simulating two modelled cards. Nothing here is measured on silicon.");
    let rows = sweep()?;
    let table = table(&rows);
    println!("{table}");
    for (name, contents) in [("tigon2-loss-table.md", table), ("tigon2-loss.svg", plot(&rows))] {
        let file = folder.join(name);
        fs::write(&file, contents).with_context(|| format!("cannot write {}", file.display()))?;
        println!("{}", file.display());
    }
    Ok(())
}
