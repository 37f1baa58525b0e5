//! The `no_std` crates that users depend on.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::step;
use crate::workspace::{cargo, root};

/// A crate of the workspace that is for publishing, and in the category `no-std`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Library {
    /// The package's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Its features, other than `default`.
    pub features: Vec<String>,
}

impl Library {
    /// Every one, as Cargo sees them.
    pub fn all() -> Result<Vec<Self>> {
        let packages = published_packages(root())?;
        let libraries = packages.iter().filter(|package| is_no_std(package)).map(Self::read);
        libraries.collect::<Option<_>>().context("cannot read Cargo's list of packages")
    }

    fn read(package: &Value) -> Option<Self> {
        let features = package["features"].as_object()?.keys();
        Some(Self {
            name: package["name"].as_str()?.into(),
            version: package["version"].as_str()?.into(),
            features: features.filter(|&name| name != "default").cloned().collect(),
        })
    }
}

/// Cargo's description of each package that is for publishing, in the workspace at `root`.
pub(crate) fn published_packages(root: &Path) -> Result<Vec<Value>> {
    let mut metadata = cargo("metadata");
    metadata.current_dir(root).args(["--no-deps", "--format-version=1"]);
    let listing: Value = serde_json::from_str(&step::output(&mut metadata)?)?;
    let packages = listing["packages"].as_array().context("Cargo lists no packages")?;
    Ok(packages.iter().filter(|package| package["publish"].is_null()).cloned().collect())
}

pub(crate) fn is_no_std(package: &Value) -> bool {
    package["categories"].as_array().is_some_and(|it| it.contains(&"no-std".into()))
}
