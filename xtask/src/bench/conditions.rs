//! What the figures were taken on.

use std::process::Command;
use std::{fs, thread};

use anyhow::Result;

use crate::image::kernel::Kernel;
use crate::options::name_of;
use crate::setup::toolchain::Rustc;
use crate::{Hardware, step};

pub(super) type Conditions = Vec<(&'static str, String)>;

pub(super) fn conditions(hardware: &Hardware, has_linux: bool) -> Result<Conditions> {
    let qemu = step::output(Command::new(hardware.board.qemu.path()?).arg("--version"))?;
    let mut conditions = vec![
        ("host", describe_host()?),
        ("qemu", format!("{}, TCG", qemu.lines().next().unwrap_or_default())),
        ("rust", Rustc::detect()?.release),
    ];
    if has_linux {
        conditions.push(("linux", Kernel::provide_for(hardware.board)?.version()?));
    }
    conditions.extend([
        ("board", hardware.board.name.to_owned()),
        ("chip", hardware.chip().name.to_owned()),
        ("mode", name_of(hardware.mode.unwrap_or_default())),
        ("mtu", hardware.mtu.to_string()),
    ]);
    conditions.extend(hardware.model().map(|model| ("model", model.to_owned())));
    Ok(conditions)
}

fn describe_host() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let system = step::output(Command::new("uname").arg("-sr"))?;
    Ok(format!("{model}, {} cores, {system}", thread::available_parallelism()?))
}
