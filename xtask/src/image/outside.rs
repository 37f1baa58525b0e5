//! The examples, built as somebody outside the workspace would build them.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Image;
use crate::board::PC;
use crate::setup::toolchain::cargo_for;
use crate::setup::{self, GIT};
use crate::workspace::{self, Cache, cargo, files_below, root};
use crate::{Library, step};

/// How an example's manifest starts to name one of the libraries.
const BY_PATH: &str = r#"path = "../../"#;

/// Where an example gets its drivers.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The folders beside it.
    Checkout,
    /// The archives that `cargo package` makes.
    Packages,
    /// A git repository that holds the working tree as it is now.
    Git,
}

pub(super) fn build(name: &str, source: Source) -> Result<Image> {
    let cache = Cache::lock("outside")?;
    let project = match source {
        Source::Checkout => root().join("examples"),
        Source::Packages => from_packages(&cache)?,
        Source::Git => copy_examples(cache.path("from-git"), &snapshot(&cache)?, |_| "")?,
    };
    let mut build = cargo_in(&project, "build", &cache)?;
    step::shown(build.args(["--package", name]))
        .with_context(|| format!("cannot build the example {name} from {source:?}"))?;
    let elf = workspace::read(&cache.path("target").join(PC.target).join("debug").join(name))?;
    let path = cache.store(&format!("{name}-{source:?}.elf"), &elf)?;
    Ok(Image { qemu_args: vec!["-kernel".into(), path.clone().into()], path, memory_mib: 128 })
}

/// Clippy, set to work on the examples.
pub(crate) fn clippy_for_examples() -> Result<Command> {
    cargo_in(&root().join("examples"), "clippy", &Cache::lock("outside")?)
}

fn cargo_in(project: &Path, subcommand: &str, cache: &Cache) -> Result<Command> {
    // Other people's crates keep the versions that the workspace has tested.
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;
    let mut cargo = cargo_for(&PC, subcommand, "dev")?;
    cargo.current_dir(project).env("CARGO_TARGET_DIR", cache.path("target"));
    Ok(cargo)
}

/// Copies the examples to `project`, with `dependency` in place of each path to a library.
/// `appendix` gives what to add to a manifest.
fn copy_examples<'a>(
    project: PathBuf,
    dependency: &str,
    appendix: impl Fn(&Path) -> &'a str,
) -> Result<PathBuf> {
    let examples = root().join("examples");
    for file in files_below(&examples) {
        let name = file.strip_prefix(&examples)?;
        if name.starts_with("target") {
            continue;
        }
        let mut contents = workspace::read(&file)?;
        if name.ends_with("Cargo.toml") {
            let mut manifest = String::from_utf8(contents)?;
            while let Some((before, path)) = manifest.split_once(BY_PATH) {
                let (_, after) = path.split_once('"').context("a path does not end")?;
                manifest = [before, dependency, after].concat();
            }
            contents = (manifest + appendix(name)).into();
        }
        update(&project.join(name), &contents)?;
    }
    Ok(project)
}

/// Leaves a file that is already right alone, so that Cargo does not build it again.
fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and(fs::write(path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Packages every library, and returns a copy of the examples in which patches stand in for a registry.
fn from_packages(cache: &Cache) -> Result<PathBuf> {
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
        // The kernel does not use the others, but a file that an archive lacks then fails its build.
        if name != "rtl8139cp" {
            writeln!(others, "[dependencies.{name}]\nversion = \"={version}\"")?;
        }
    }
    let dependency = format!("version = \"={}\"", env!("CARGO_PKG_VERSION"));
    copy_examples(cache.path("from-packages"), &dependency, |manifest| match manifest.to_str() {
        Some("Cargo.toml") => &patches,
        Some("kernel/Cargo.toml") => &others,
        _ => "",
    })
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
