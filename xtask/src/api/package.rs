//! What a manifest promises: features, the oldest compiler, and the crates in the interface.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::listing::Line;
use crate::libraries::{is_no_std, published_packages};

pub(super) struct Package {
    pub(super) name: String,
    /// The name of its library, as code writes it.
    pub(super) library: String,
    pub(super) no_std: bool,
    manifest: Value,
}

impl Package {
    pub(super) fn published(root: &Path) -> Result<Vec<Self>> {
        let packages = published_packages(root)?.into_iter().map(Self::read);
        packages.collect::<Option<_>>().context("a published package has no library")
    }

    fn read(manifest: Value) -> Option<Self> {
        let library = manifest["targets"].as_array()?.iter().find(|it| it["kind"][0] == "lib")?;
        Some(Self {
            name: manifest["name"].as_str()?.into(),
            library: library["name"].as_str()?.into(),
            no_std: is_no_std(&manifest),
            manifest,
        })
    }

    pub(super) fn features(&self) -> impl Iterator<Item = &String> {
        self.manifest["features"].as_object().into_iter().flat_map(|features| features.keys())
    }

    /// `named` are the crates whose items appear in the interface. Users must have the same versions.
    pub(super) fn lines(&self, named: &BTreeSet<String>) -> Vec<Line> {
        let item = |item| Line { item, member: None };
        let rust =
            self.manifest["rust_version"].as_str().map(|it| format!("builds with Rust {it}"));
        let mut lines = Vec::from_iter(rust.map(item));
        for feature in self.features() {
            let line = item(format!("feature {feature}"));
            let implied = self.features().filter(|&other| {
                array(&self.manifest["features"][feature]).iter().any(|it| it == other)
            });
            lines.push(line.clone());
            lines.extend(
                implied.map(|it| Line { member: Some(format!("turns on {it}")), ..line.clone() }),
            );
        }
        for dependency in array(&self.manifest["dependencies"]) {
            // Our own crates are released together.
            if let (Some(name), Some(wanted)) =
                (dependency["name"].as_str(), dependency["req"].as_str())
                && dependency["kind"].is_null()
                && dependency["path"].is_null()
                && named.contains(&name.replace('-', "_"))
            {
                lines.push(item(format!("uses {name} {}", compatible_part(wanted))));
            }
        }
        lines
    }
}

fn array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A version up to its first number that is not zero: what all compatible releases share.
fn compatible_part(requirement: &str) -> String {
    let numbers: Vec<_> = requirement.trim_start_matches(['^', '=', '~']).split('.').collect();
    let zeros = numbers.iter().take_while(|&&number| number == "0").count();
    numbers[..numbers.len().min(zeros + 1)].join(".")
}
