//! Asks rustdoc for crates as JSON, with each set of features and for each target.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rustdoc_types::Crate;

use super::TESTED_RUST;
use super::package::Package;
use crate::setup::toolchain::{Rustc, Target, cargo_for};
use crate::{step, workspace};

/// One for each architecture that has items of its own. Features are tried on the first.
const TARGETS: [&str; 4] = [
    "x86_64-unknown-none",
    "aarch64-unknown-none",
    "riscv64gc-unknown-none-elf",
    "thumbv7em-none-eabihf",
];
/// Hidden items are kept, since one can seal a trait. The JSON is not yet stable.
const FLAGS: &str =
    "-Zunstable-options --output-format=json --document-hidden-items --cap-lints=allow";
const ENCODED_FLAGS_SEPARATOR: &str = "\x1f";

/// One way to build the crates.
pub(super) struct View {
    pub(super) name: String,
    target: Option<&'static str>,
    features: String,
}

/// Without features on each target, with each feature alone, and with all.
pub(super) fn views(packages: &[&Package]) -> Vec<View> {
    let targets = match packages.first() {
        None => return Vec::new(),
        Some(package) if package.no_std => TARGETS.map(Some).to_vec(),
        Some(_) => vec![None],
    };
    let view = |name: String, target, features| View { name, target, features };
    let mut views = Vec::new();
    for &target in &targets {
        let architecture = target.and_then(|it| it.split('-').next()).unwrap_or("no feature");
        views.push(view(architecture.into(), target, String::new()));
    }
    let features = packages.iter().flat_map(|package| package.features());
    let features: BTreeSet<_> = features.filter(|&name| name != "default").collect();
    for name in &features {
        views.push(view(format!("feature {name}"), targets[0], format!("--features={name}")));
    }
    if !features.is_empty() {
        views.push(view("all features".into(), targets[0], "--all-features".into()));
    }
    views
}

/// The JSON of each of `packages`.
pub(super) fn document(
    root: &Path,
    target_dir: &Path,
    packages: &[&Package],
    view: &View,
) -> Result<Vec<Crate>> {
    let mut cargo = match view.target {
        Some(target) => cargo_for(Target::stock(target), "doc", "dev")?,
        None => workspace::cargo("doc"),
    };
    // The compiler's flags may say where the target's `core` is.
    let rustflags = cargo.get_envs().find(|(name, _)| *name == "CARGO_ENCODED_RUSTFLAGS");
    let rustflags = rustflags.and_then(|(_, flags)| flags?.to_str()).filter(|it| !it.is_empty());
    let flags = Vec::from_iter(FLAGS.split(' ').chain(rustflags)).join(ENCODED_FLAGS_SEPARATOR);
    cargo.env("CARGO_ENCODED_RUSTDOCFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
    cargo.current_dir(root).env("CARGO_TARGET_DIR", target_dir).env("CARGO_INCREMENTAL", "0");
    cargo.args(["--quiet", "--lib", "--no-deps", "--no-default-features"]);
    cargo.args(view.features.split_whitespace());
    cargo.args(packages.iter().flat_map(|package| ["--package", &package.name]));

    // Every view writes to the same files, and none must be taken for another's.
    let folder = target_dir.join(view.target.unwrap_or_default()).join("doc");
    let _ = fs::remove_dir_all(&folder);
    step::shown(&mut cargo)
        .with_context(|| format!("cannot document the crates ({})", view.name))?;
    let read = |package: &&Package| {
        let json = workspace::read(&folder.join(&package.library).with_extension("json"))?;
        parse(&String::from_utf8(json)?)
    };
    packages.iter().map(read).collect()
}

/// Most new formats only add a field, so none is refused for its number alone.
pub(super) fn parse(json: &str) -> Result<Crate> {
    // Rust 1.91 and 1.92 do not say where other crates' files are, which nothing here asks.
    let outcome = match json.trim_end().ends_with(r#""format_version":56}"#) {
        true => serde_json::from_str(
            &json.replace(r#""html_root_url":"#, r#""path":"","html_root_url":"#),
        ),
        false => serde_json::from_str(json),
    };
    outcome.with_context(|| {
        let release = Rustc::detect().map_or("?".into(), |rustc| rustc.release);
        format!(
            "the JSON of Rust {release}'s rustdoc is not understood. Run `rustup toolchain install \
             {TESTED_RUST}` and `cargo +{TESTED_RUST} xtask api`, or update xtask's `public-api`"
        )
    })
}
