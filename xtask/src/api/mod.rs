//! The listing of the published crates' interface in `api/`, and the check against it.

mod exports;
mod facts;
mod listing;
mod package;
mod promised;
mod render;
mod rustdoc;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::workspace::{self, Cache, files_below};
use exports::Exports;
use listing::Listing;
use package::Package;

const FOLDER: &str = "api";
/// The compiler that the listing is known to be right for.
const TESTED_RUST: &str = "1.95.0";

#[derive(Args, Clone, Copy, Default)]
pub(crate) struct Options {
    /// Record additions in api/
    #[arg(long)]
    update: bool,
    /// Record removals and changes too; see docs/compatibility.md
    #[arg(long, requires = "update")]
    breaking: bool,
}

/// Compares the interface with its listing, prints each difference, and updates it if asked to.
pub(crate) fn api(options: Options) -> Result<()> {
    let cache = Cache::lock("api")?;
    let listings = list(workspace::root(), &cache.path("target"))?;
    settle(&workspace::root().join(FOLDER), &listings, options, &mut io::stdout())
}

/// The interface of each published package of the workspace at `root`.
fn list(root: &Path, target_dir: &Path) -> Result<BTreeMap<String, Listing>> {
    let packages = Package::published(root)?;
    let mut listings: BTreeMap<_, _> =
        packages.iter().map(|package| (package.name.clone(), Listing::default())).collect();
    // A crate for the host may name the items of those for bare metal, so it comes after them.
    let mut exports = Exports::default();
    for no_std in [true, false] {
        let group: Vec<_> = packages.iter().filter(|package| package.no_std == no_std).collect();
        let mut named_crates = vec![BTreeSet::new(); group.len()];
        for view in rustdoc::views(&group) {
            let crates = rustdoc::document(root, target_dir, &group, &view)?;
            crates.iter().for_each(|docs| exports.add(docs));
            for ((package, docs), named) in group.iter().zip(&crates).zip(&mut named_crates) {
                let lines = render::lines(docs, &exports, named)?;
                listings.entry(package.name.clone()).or_default().add(&view.name, lines);
            }
        }
        for (package, named) in group.iter().zip(&named_crates) {
            listings.entry(package.name.clone()).or_default().add_everywhere(package.lines(named));
        }
    }
    Ok(listings)
}

/// Holds `listings` against the files in `folder`, and tells `report` of each difference.
fn settle(
    folder: &Path,
    listings: &BTreeMap<String, Listing>,
    options: Options,
    report: &mut impl io::Write,
) -> Result<()> {
    let mut files: BTreeMap<_, _> = files_below(folder).into_iter().map(|it| (it, None)).collect();
    files.retain(|file, _| file.extension() == Some("txt".as_ref()));
    files.extend(listings.iter().map(|(name, it)| (folder.join(format!("{name}.txt")), Some(it))));

    let (mut broken, mut added, nothing) = (0, 0, Listing::default());
    for (file, listing) in &files {
        let text = if file.exists() { workspace::read(file)? } else { Vec::new() };
        let recorded = Listing::parse(&String::from_utf8_lossy(&text))
            .with_context(|| format!("cannot read {}", file.display()))?;
        let listing = listing.unwrap_or(&nothing);
        let (gone, new) = (recorded.beyond(listing), listing.beyond(&recorded));
        if !gone.is_empty() || !new.is_empty() {
            writeln!(report, "{}:", file.display())?;
        }
        gone.iter().try_for_each(|line| writeln!(report, "- {line}"))?;
        new.iter().try_for_each(|line| writeln!(report, "+ {line}"))?;
        (broken, added) = (broken + gone.len(), added + new.len());
    }

    ensure!(
        broken == 0 || options.breaking,
        "{broken} of the lines in {FOLDER}/ no longer hold (marked `-`), which can break users' code. \
         Put them back, and add what is new beside them; docs/compatibility.md says when \
         `cargo xtask api --update --breaking` is right instead. The listing is Rust {TESTED_RUST}'s"
    );
    if !options.update {
        if added > 0 {
            bail!(
                "the public interface has grown (marked `+`). If that is meant to be kept for ever, \
                 run `cargo xtask api --update` and commit {FOLDER}/"
            );
        }
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    files.iter().try_for_each(|(file, listing)| {
        let written = match listing {
            Some(listing) => fs::write(file, listing.to_string()),
            None => fs::remove_file(file),
        };
        written.with_context(|| format!("cannot update {}", file.display()))
    })
}
