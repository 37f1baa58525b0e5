//! `cargo xtask fuzz`.

mod coverage;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::options::name_of;
use crate::setup::toolchain::Rustc;
use crate::workspace::{self, Cache};
use crate::{Tethered, setup, step};

/// What cargo-fuzz would pass. The manifest turns overflow checks and debug assertions on.
const SANITIZED: &[&str] = &[
    "-Zsanitizer=address",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Cllvm-args=-simplifycfg-branch-fold-threshold=0",
    "-Ccodegen-units=1",
];
/// An input that takes this many seconds has hung, however busy the machine is.
const LIBFUZZER: [&str; 4] =
    ["-timeout=60", "-max_len=1024", "-len_control=0", "-print_final_stats=1"];

#[derive(Args)]
pub(super) struct Options {
    /// CPU time for each target; 0 only measures the coverage of the inputs found so far
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(..=86_400))]
    seconds: u32,
    /// Run only this input, as a finding names it
    #[arg(long, value_name = "FILE", requires = "targets", conflicts_with = "seconds")]
    replay: Option<PathBuf>,
    /// Only these targets [default: all]
    targets: Vec<Target>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// The 8139s without descriptors
    Rtl8139,
    Rtl8139cp,
    Rtl8169,
    /// With its firmware files
    Tigon2,
    Sonic,
    /// Checksums and headers, against etherparse
    Packets,
}

impl Target {
    /// The folders of the crates that it is meant to reach.
    fn crates(self) -> &'static [&'static str] {
        match self {
            Self::Rtl8139 | Self::Rtl8139cp => &["common", "realtek", "rtl8139cp"],
            Self::Rtl8169 => &["common", "realtek", "rtl8169"],
            Self::Tigon2 => &["common", "tigon2"],
            Self::Sonic => &["common", "sonic"],
            Self::Packets => &["common"],
        }
    }

    /// Its place among the corpora or the artifacts, where cargo-fuzz has it too.
    fn folder(self, kind: &str) -> Result<PathBuf> {
        let dir = workspace::root().join("fuzz").join(kind).join(name_of(self));
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(dir)
    }
}

struct Tools {
    host: String,
    llvm: PathBuf,
    cache: Cache,
}

pub(super) fn fuzz(options: &Options) -> Result<()> {
    let mut targets = Target::value_variants().to_vec();
    targets.retain(|target| options.targets.is_empty() || options.targets.contains(target));
    if let Some(input) = &options.replay {
        ensure!(input.is_file(), "there is no file {}", input.display());
        let tools = Tools::provide()?;
        return targets.iter().try_for_each(|&it| step::shown(tools.fuzzer(it)?.arg(input)));
    }
    let tools = Tools::provide()?;
    let (mut report, mut failed, mut measured) = (Vec::new(), Vec::new(), Vec::new());
    for &target in &targets {
        let name = name_of(target);
        let Tally { runs, seconds, finding } = tools.run(target, options.seconds)?;
        let findings = usize::from(finding.is_some());
        report.push(format!("{name}: {runs} runs in {seconds:.0} s of CPU time, {findings} found"));
        if let Some(input) = finding {
            report.push(format!("  cargo xtask fuzz {name} --replay {input}"));
            failed.push(name);
            continue;
        }
        measured.push(tools.count(target)?);
        report.extend(tools.coverage(&name, &measured[measured.len() - 1..], target.crates())?);
    }
    if measured.len() > 1 {
        let crates = targets.iter().flat_map(|target| target.crates());
        let crates = Vec::from_iter(crates.copied().collect::<std::collections::BTreeSet<_>>());
        report.push("together:".into());
        report.extend(tools.coverage("together", &measured, &crates)?);
    }
    println!("{}", report.join("\n"));
    eprintln!("Each line's count is in {}", tools.cache.path("*.lines").display());
    ensure!(failed.is_empty(), "these targets found a fault: {}", failed.join(", "));
    Ok(())
}

#[derive(Default)]
struct Tally {
    runs: u64,
    seconds: f64,
    /// The file with the input that ended the run.
    finding: Option<String>,
}

impl Tools {
    fn provide() -> Result<Self> {
        let rustc = Rustc::detect()?;
        let libraries = workspace::files_below(&rustc.host_libraries());
        ensure!(
            libraries.iter().any(|file| file.to_string_lossy().contains("_rt.asan.")),
            "this Rust has no AddressSanitizer; try `cargo +nightly xtask fuzz`"
        );
        setup::require(&[&setup::CXX])?;
        Ok(Self { llvm: rustc.llvm_tools()?, host: rustc.host, cache: Cache::lock("fuzz")? })
    }

    fn build(&self, target: Target, kind: &str, flags: &[&str], features: &str) -> Result<PathBuf> {
        let (name, dir) = (name_of(target), self.cache.path(kind));
        let mut cargo = workspace::cargo("build");
        cargo.args(["--manifest-path", "fuzz/Cargo.toml", "--release", "--bin", &name]);
        // Naming the host keeps the flags from the build scripts.
        cargo.args(["--target", &self.host, "--no-default-features", "--features", features]);
        cargo.env("CARGO_TARGET_DIR", &dir).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        // Stable Rust ships the sanitizer, but takes its flag only so.
        step::shown(cargo.env("RUSTC_BOOTSTRAP", "1"))?;
        Ok(dir.join(&self.host).join("release").join(name))
    }

    fn fuzzer(&self, target: Target) -> Result<Command> {
        Ok(self.sanitized(&self.build(target, "sanitized", SANITIZED, "libfuzzer")?))
    }

    fn sanitized(&self, program: &Path) -> Command {
        let mut fuzzer = Command::new(program);
        // Freed memory need only stay poisoned for one input, and reusing it is much faster.
        fuzzer.args(LIBFUZZER).env("ASAN_OPTIONS", "quarantine_size_mb=8:malloc_context_size=0");
        let symbolizer = Some(self.llvm.join("llvm-symbolizer")).filter(|path| path.exists());
        fuzzer.envs(symbolizer.map(|path| ("ASAN_SYMBOLIZER_PATH", path)));
        fuzzer
    }

    /// libFuzzer goes by the clock, so on a busy machine it is started again until it has had its time.
    fn run(&self, target: Target, seconds: u32) -> Result<Tally> {
        let mut tally = Tally::default();
        if seconds == 0 {
            return Ok(tally);
        }
        let program = self.build(target, "sanitized", SANITIZED, "libfuzzer")?;
        let log = self.cache.path(&format!("{}.log", name_of(target)));
        eprintln!(
            "Fuzzing {} for {seconds} s; its progress is in {}",
            name_of(target),
            log.display()
        );
        while tally.seconds < seconds.into() && tally.finding.is_none() {
            let mut fuzzer = self.sanitized(&program);
            fuzzer.arg(format!("-max_total_time={}", (f64::from(seconds) - tally.seconds).ceil()));
            fuzzer.arg(format!("-artifact_prefix={}/", target.folder("artifacts")?.display()));
            fuzzer.arg(target.folder("corpus")?).stderr(File::create(&log)?);
            let before = childrens_cpu_seconds();
            let status = Tethered::spawn(fuzzer)?.child().wait()?;
            tally.seconds += childrens_cpu_seconds() - before;
            let output = String::from_utf8_lossy(&workspace::read(&log)?).into_owned();
            let runs = after(&output, "stat::number_of_executed_units:");
            tally.runs += runs.and_then(|runs| runs.parse().ok()).unwrap_or(0);
            if !status.success() {
                let is_progress = |line: &&str| line.starts_with('#') || line.contains("NEW_FUNC");
                output
                    .lines()
                    .filter(|line| !is_progress(line))
                    .for_each(|line| eprintln!("{line}"));
                let input = after(&output, "Test unit written to ");
                let input = input.with_context(|| format!("the fuzzer failed ({status})"))?;
                tally.finding = Some(input.into());
            }
        }
        Ok(tally)
    }
}

/// The rest of the line that has `words`.
fn after<'a>(output: &'a str, words: &str) -> Option<&'a str> {
    output.lines().find_map(|line| Some(line.split_once(words)?.1.trim()))
}

/// Of the children that have ended.
fn childrens_cpu_seconds() -> f64 {
    // SAFETY: all zeros are a `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6)
        .sum()
}
