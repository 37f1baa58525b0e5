//! The `no_std` crates that users depend on.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::step;
use crate::workspace::cargo;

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
        let listing = step::output(cargo("metadata").args(["--no-deps", "--format-version=1"]))?;
        let listing: Value = serde_json::from_str(&listing)?;
        let packages = listing["packages"].as_array().context("Cargo lists no packages")?;
        let is_library = |package: &&Value| {
            let categories = package["categories"].as_array();
            package["publish"].is_null()
                && categories.is_some_and(|it| it.contains(&"no-std".into()))
        };
        let libraries = packages.iter().filter(is_library).map(Self::read);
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
