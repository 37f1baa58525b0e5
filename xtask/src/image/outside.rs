//! The example kernel, built as somebody outside the workspace would build it.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Image;
use crate::board::PC;
use crate::setup::toolchain::cargo_for;
use crate::setup::{self, GIT};
use crate::workspace::{self, Cache, cargo, files_below, root};
use crate::{Library, step};

const PROGRAM: &str = "example-kernel";
/// How the example's manifest names its driver.
const BY_PATH: &str = r#"path = "../../rtl8139cp""#;

/// Where the example kernel gets its driver.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The archives that `cargo package` makes.
    Packages,
    /// A git repository that holds the working tree as it is now.
    Git,
}

pub(super) fn build(source: Source) -> Result<Image> {
    let cache = Cache::lock("outside")?;
    let (name, (dependency, patches)) = match source {
        Source::Packages => ("from-packages", unpack_libraries(&cache)?),
        Source::Git => ("from-git", (snapshot(&cache)?, String::new())),
    };

    let (example, project) = (root().join("examples/kernel"), cache.path(name));
    let sources = ["build.rs", "kernel.ld"].map(|file| example.join(file));
    for file in files_below(&example.join("src")).into_iter().chain(sources) {
        update(&project.join(file.strip_prefix(&example)?), &workspace::read(&file)?)?;
    }
    let manifest = fs::read_to_string(example.join("Cargo.toml"))?;
    ensure!(manifest.contains(BY_PATH), "the example's manifest lacks {BY_PATH}");
    let manifest = manifest.replace(BY_PATH, &dependency) + &patches;
    update(&project.join("Cargo.toml"), manifest.as_bytes())?;
    // Other people's crates keep the versions that the workspace has tested.
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;

    let target_dir = cache.path("target");
    let mut build = cargo_for(&PC, "build", "dev")?;
    build.current_dir(&project).env("CARGO_TARGET_DIR", &target_dir);
    step::shown(&mut build).with_context(|| format!("cannot build the example kernel {name}"))?;
    let elf = workspace::read(&target_dir.join(PC.target).join("debug").join(PROGRAM))?;
    let path = cache.store(&format!("{name}.elf"), &elf)?;
    Ok(Image { qemu_args: vec!["-kernel".into(), path.clone().into()], path, memory_mib: 128 })
}

/// Leaves a file that is already right alone, so that Cargo does not build it again.
fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and(fs::write(path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Packages every library. Returns the dependency, and the patches that stand in for a registry.
fn unpack_libraries(cache: &Cache) -> Result<(String, String)> {
    let (libraries, archives) = (Library::all()?, cache.path("archives"));
    let mut package = cargo("package");
    package.args(["--allow-dirty", "--no-verify"]).env("CARGO_TARGET_DIR", &archives);
    package.args(libraries.iter().flat_map(|library| ["--package", &library.name]));
    step::output(&mut package).context("cannot package the libraries")?;

    let (mut patches, mut others) = (String::from("\n[patch.crates-io]\n"), String::new());
    for Library { name, version, .. } in &libraries {
        let archive = archives.join(format!("package/{name}-{version}.crate"));
        // An archive's files all have one date, so only a new path tells Cargo of a change.
        let unpacked = cache.path(&workspace::fingerprint(workspace::read(&archive)?));
        fs::create_dir_all(&unpacked)?;
        step::output(Command::new("tar").arg("-xzf").arg(&archive).arg("-C").arg(&unpacked))?;
        let folder = unpacked.join(format!("{name}-{version}"));
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(folder.join(file).is_file(), "the package of {name} lacks {file}");
        }
        writeln!(patches, "{name} = {{ path = {folder:?} }}")?;
        // The kernel does not use these, but a file that an archive lacks then fails its build.
        if !["barewire-common", "barewire-realtek", "rtl8139cp"].contains(&name.as_str()) {
            writeln!(others, "[dependencies.{name}]\nversion = \"={version}\"")?;
        }
    }
    Ok((format!("version = \"={}\"", env!("CARGO_PKG_VERSION")), patches + &others))
}

/// Commits the working tree to a repository of our own, and returns the dependency on that. The
/// checkout may be dirty, shallow or no checkout at all. The same tree gives the same commit.
fn snapshot(cache: &Cache) -> Result<String> {
    setup::require(&[&GIT])?;
    let repository = cache.path("barewire.git");
    let git = |words: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.current_dir(root()).env("GIT_DIR", &repository).env("GIT_WORK_TREE", root());
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "xtask").env(format!("GIT_{role}_EMAIL"), "");
            git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        step::output(git.args(words))
    };
    git(&["init", "--initial-branch=main"])?;
    if let Ok(inside) = workspace::target_dir().strip_prefix(root()) {
        update(&repository.join("info/exclude"), format!("/{}\n", inside.display()).as_bytes())?;
    }
    git(&["add", "--all"])?;
    let commit = git(&["commit-tree", "-m", "The working tree", &git(&["write-tree"])?])?;
    git(&["update-ref", "HEAD", &commit])?;
    Ok(format!("git = {:?}, rev = {commit:?}", format!("file://{}", repository.display())))
}
