//! Runs the simulation, prints its table, and writes that and the plot into a folder.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use barewire_experiment::{plot, sweep, table};

fn main() -> Result<()> {
    let Ok([folder]) = <[_; 1]>::try_from(env::args_os().skip(1).collect::<Vec<_>>()) else {
        bail!("name one folder for the table and the plot, or use `cargo xtask experiment`");
    };
    let folder = PathBuf::from(folder);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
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
