//! Debian's packages, downloaded and unpacked without being installed. It needs no root.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::packages::find_program;
use super::{DPKG, agreed};
use crate::step;
use crate::workspace::files_below;

/// A package for amd64.
pub(crate) struct Wanted {
    pub(crate) package: &'static str,
    /// If it only points to another package: how that one's name starts.
    pub(crate) dependency: Option<&'static str>,
    pub(crate) megabytes: u32,
}

/// Returns the package's file, in `scratch`.
pub(crate) fn download(wanted: &Wanted, scratch: &Path) -> Result<PathBuf> {
    ensure!(find_program("apt-get").is_some(), "this system has no apt-get");
    let Wanted { package, megabytes, .. } = wanted;
    let plan = format!("Downloading Debian's {package} (about {megabytes} MB) into the cache");
    ensure!(agreed(&plan)?, "the download was declined");
    if download_with(wanted, &[], scratch).is_err() {
        ensure!(
            !is_only_user(),
            "apt-get cannot download in this user namespace; run `cargo xtask test booted` once outside it"
        );
        // The system's lists are missing or stale. Lists of our own need no root.
        let lists = scratch.join("lists");
        fs::create_dir_all(lists.join("partial"))?;
        let options = [
            format!("-oDir::State::Lists={}", lists.display()),
            format!("-oDir::Cache={}", scratch.display()),
            "-oAPT::Architecture=amd64".into(),
        ];
        step::long(
            "Fetching Debian's list of packages",
            Command::new("apt-get").args(&options).arg("update"),
        )?;
        download_with(wanted, &options, scratch)?;
    }
    let mut files = files_below(scratch).into_iter();
    let package = files.find(|file| file.extension().is_some_and(|kind| kind == "deb"));
    package.context("apt-get left no package")
}

/// As under `unshare -Ur`, where apt takes us for root and finds no other user to download as.
fn is_only_user() -> bool {
    let map = fs::read_to_string("/proc/self/uid_map").unwrap_or_default();
    matches!(map.split_whitespace().collect::<Vec<_>>()[..], ["0", _, "1"])
}

fn download_with(wanted: &Wanted, options: &[String], scratch: &Path) -> Result<()> {
    let mut package = wanted.package.to_owned();
    if let Some(prefix) = wanted.dependency {
        let mut depends = Command::new("apt-cache");
        package =
            step::output(depends.args(options).args(["depends", &package]).env("LC_ALL", "C"))?
                .lines()
                .filter_map(|line| line.trim().strip_prefix("Depends: "))
                .find(|name| name.starts_with(prefix))
                .with_context(|| format!("apt does not know {package}"))?
                .to_owned();
    }
    let mut download = Command::new("apt-get");
    download.args(options).args(["download", &package]).current_dir(scratch);
    step::long(&format!("Fetching {package}"), &mut download)
}

/// Unpacks a package's files into the new folder `tree`.
pub(crate) fn extract(package: &Path, tree: &Path) -> Result<()> {
    let name = package.file_name().unwrap_or_default().display();
    step::long(
        &format!("Unpacking {name}"),
        Command::new(DPKG.path()?).arg("--extract").args([package, tree]),
    )
}
