//! Compiling for a bare-metal target, wherever its `core` has to come from.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::derived_target::DerivedTarget;
use super::{agreed, derived_target, packages::find_program, sysroot};
use crate::step;
use crate::workspace::{self, Cache, fingerprint};

/// Without a route to its server, rustup waits for minutes.
const RUSTUP_STALL_LIMIT: Duration = Duration::from_secs(20);

/// The compiler that Cargo uses.
pub(crate) struct Rustc {
    pub(crate) release: String,
    pub(crate) host: String,
    llvm: String,
    identity: String,
    sysroot: PathBuf,
}

impl Rustc {
    pub(super) fn command() -> Command {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.current_dir(workspace::root());
        rustc
    }

    pub(crate) fn detect() -> Result<Self> {
        let ask = |question| step::output(Self::command().arg(question));
        let version = ask("-vV")?;
        let field = |name| {
            let value = version.lines().find_map(|line| line.strip_prefix(name));
            value.map(str::to_owned).context("cannot read rustc's version")
        };
        Ok(Self {
            release: field("release: ")?,
            host: field("host: ")?,
            llvm: field("LLVM version: ").unwrap_or_default(),
            identity: fingerprint(&version),
            sysroot: ask("--print=sysroot")?.into(),
        })
    }

    /// Where the host's standard library and the sanitizers' runtimes are.
    pub(crate) fn host_libraries(&self) -> PathBuf {
        sysroot::libraries(&self.sysroot, &self.host)
    }

    /// A folder with the LLVM tools that read this compiler's coverage: rustup's, or the system's.
    pub(crate) fn llvm_tools(&self) -> Result<PathBuf> {
        let rustups = self.host_libraries().with_file_name("bin");
        let systems = super::tools::llvm_cov(self.llvm.split('.').next().unwrap_or_default());
        let advice = "Rust lacks llvm-tools; install it with `rustup component add llvm-tools`";
        let cache = Cache::lock(&format!("rust-{}-{}", self.release, self.identity))?;
        if rustups.join("llvm-cov").exists()
            || systems.find().is_none()
                && added_by_rustup("component", "llvm-tools", advice, &cache)?
        {
            return Ok(rustups);
        }
        Ok(systems.path().context(advice)?.with_file_name(""))
    }
}

/// A bare-metal target, with or without a board that boots it.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) name: &'a str,
    pub(crate) derived: Option<&'a DerivedTarget>,
    pub(crate) rustflags: &'a [&'a str],
}

impl<'a> Target<'a> {
    /// One of Rust's own targets, as it comes.
    pub(crate) const fn stock(name: &'a str) -> Self {
        Self { name, derived: None, rustflags: &[] }
    }
}

/// Cargo, set to work on `target` in `profile`.
pub(crate) fn cargo_for<'a>(
    target: impl Into<Target<'a>>,
    subcommand: &str,
    profile: &str,
) -> Result<Command> {
    let target = target.into();
    let mut flags: Vec<String> = target.rustflags.iter().map(|&flag| flag.into()).collect();
    let mut cargo = workspace::cargo(subcommand);
    let rustc = Rustc::detect()?;
    let cache = Cache::lock(&format!("rust-{}-{}", rustc.release, rustc.identity))?;
    if let Some(derived) = target.derived {
        derived.describe(target.name, &cache)?;
        derived_target::allow(&mut cargo, &cache);
        flags.push(derived_target::RUSTFLAG.into());
    }
    if let Some(sysroot) = provide(target, &rustc, &cache)? {
        flags.push(format!("--sysroot={}", sysroot.display()));
    }
    cargo.args(["--target", target.name, "--profile", profile]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("DEFMT_LOG", "info");
    Ok(cargo)
}

/// Makes `core` available for `wanted`. Returns the sysroot to use, unless it is the compiler's own.
fn provide(wanted: Target<'_>, rustc: &Rustc, cache: &Cache) -> Result<Option<PathBuf>> {
    let target = wanted.name;
    if sysroot::libraries(&rustc.sysroot, target).is_dir() {
        return Ok(None);
    }
    let ours = cache.path(target);
    if ours.is_dir() {
        return Ok(Some(ours));
    }
    // rustup has no library for a target of our own, only the source.
    let (kind, name) =
        if wanted.derived.is_some() { ("component", "rust-src") } else { ("target", target) };
    let advice = format!("Rust lacks {name}; install it with `rustup {kind} add {name}`");
    let mut source = sysroot::source_in(&rustc.sysroot);
    // Fetching a library is quicker than building it.
    if wanted.derived.is_none() && added_by_rustup(kind, name, &advice, cache)? {
        return Ok(None);
    }
    if !source.is_dir() && !added_by_rustup(kind, name, &advice, cache)? {
        source = source_from_conda(rustc, cache).context(advice)?;
    }
    sysroot::build(wanted, &source, cache, &ours)?;
    Ok(Some(ours))
}

fn added_by_rustup(kind: &str, name: &str, advice: &str, cache: &Cache) -> Result<bool> {
    let failed_before = cache.path("rustup-failed");
    if failed_before.exists() || find_program("rustup").is_none() {
        return Ok(false);
    }
    ensure!(agreed(&format!("Installing Rust's {kind}: rustup {kind} add {name}"))?, "{advice}");
    let outcome = rustup(&[kind, "add", name]);
    if let Err(error) = &outcome {
        eprintln!("{error:#}; trying another way");
        fs::write(failed_before, format!("{error:#}\n"))?;
    }
    Ok(outcome.is_ok())
}

fn rustup(arguments: &[&str]) -> Result<()> {
    let home = step::output(Command::new("rustup").args(["show", "home"]))?;
    step::unless_stalled(
        &format!("Running rustup {}", arguments.join(" ")),
        Command::new("rustup").args(arguments).current_dir(workspace::root()),
        &Path::new(&home).join("downloads"),
        RUSTUP_STALL_LIMIT,
    )
}

/// Installs the rustup `component` if Cargo lacks `subcommand`.
pub(crate) fn require_component(subcommand: &str, component: &str) -> Result<()> {
    if step::output(workspace::cargo(subcommand).arg("--version")).is_ok() {
        return Ok(());
    }
    let advice =
        format!("cannot find {component}; install it with `rustup component add {component}`");
    ensure!(agreed(&format!("Installing {component} with rustup"))?, advice);
    rustup(&["component", "add", component]).context(advice)
}

fn source_from_conda(rustc: &Rustc, cache: &Cache) -> Result<PathBuf> {
    let (prefix, complete) = (cache.path("rust-src"), cache.path("rust-src-complete"));
    if !complete.exists() {
        let client = ["micromamba", "mamba", "conda"].into_iter().find_map(find_program);
        let client = client.context("there is no micromamba, mamba or conda to fetch rust-src")?;
        let package = format!("rust-src=={}", rustc.release);
        let plan = format!("Installing conda-forge's {package} into {}", prefix.display());
        ensure!(agreed(&plan)?, "rust-src was declined");
        let _ = fs::remove_dir_all(&prefix);
        let mut create = Command::new(client);
        create.args(["create", "--yes", "--no-deps", "--override-channels"]);
        create.args(["--channel", "conda-forge", "--prefix"]).arg(&prefix).arg(&package);
        step::long(&format!("Fetching {package}"), &mut create)?;
        fs::write(complete, "")?;
    }
    Ok(sysroot::source_in(&prefix))
}
