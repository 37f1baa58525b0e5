//! The peer: Debian's kernel and a RAM disk that holds our init, its settings and some modules.

use std::collections::BTreeSet;
use std::io::Cursor;

use anyhow::Result;
use cpio::NewcBuilder;

use super::Program;
use super::kernel::{BLAST_MODULES, Kernel, VLAN_MODULES};
use super::{Image, compile_once, store};
use crate::{App, Options};

pub(crate) const INIT_PACKAGE: &str = "barewire-linux-init";

/// The timer check fails, and panics, when the host is busy. A panic ends QEMU.
const COMMAND_LINE: &str = "console=ttyS0 quiet no_timer_check panic=-1";
const EXECUTABLE_FILE: u32 = 0o100_755;
const DIRECTORY: u32 = 0o040_755;

pub(super) fn build(options: &Options) -> Result<Image> {
    let kernel = Kernel::provide()?;
    let init = compile_once(&Program::image(INIT_PACKAGE), options.hardware.board)?;
    let mut files = vec![
        ("init".to_owned(), init.to_vec()),
        ("settings".to_owned(), options.guest_settings().into_bytes()),
    ];
    let mut load_order = Vec::new();
    for name in modules(options) {
        if let Some(module) = kernel.module(name)? {
            load_order.push(name);
            files.push((format!("{name}.ko"), module));
        }
    }
    files.push(("modules".to_owned(), load_order.join(" ").into_bytes()));
    for (path, contents) in options.hardware.chip().linux_firmware {
        files.push((format!("lib/firmware/{path}"), contents.to_vec()));
    }
    assemble(options, &kernel, COMMAND_LINE, files)
}

/// Puts `files` on a RAM disk for `kernel`.
pub(super) fn assemble(
    options: &Options,
    kernel: &Kernel,
    command_line: &str,
    files: Vec<(String, Vec<u8>)>,
) -> Result<Image> {
    // The kernel makes no folder that the archive does not list before its files.
    let folders: BTreeSet<_> = files
        .iter()
        .flat_map(|(name, _)| name.match_indices('/').map(|(end, _)| name[..end].to_owned()))
        .collect();
    let entries = folders
        .into_iter()
        .map(|name| (name, DIRECTORY, Vec::new()))
        .chain(files.into_iter().map(|(name, contents)| (name, EXECUTABLE_FILE, contents)))
        .map(|(name, mode, contents)| (NewcBuilder::new(&name).mode(mode), Cursor::new(contents)));
    let path = store(options, "initrd", &cpio::write_cpio(entries, Vec::new())?)?;
    let mut qemu_args = ["-append", command_line].map(Into::into).to_vec();
    qemu_args.extend(["-kernel".into(), kernel.image().into()]);
    qemu_args.extend(["-initrd".into(), path.clone().into()]);
    Ok(Image { path, memory_mib: 256, qemu_args })
}

/// Only what this guest uses, since loading counts as start-up time.
fn modules(options: &Options) -> Vec<&'static str> {
    let mut modules = options.hardware.chip().linux_modules.to_vec();
    if options.settings.iter().any(|word| word.starts_with("vlan=")) {
        modules.extend(VLAN_MODULES);
    }
    if options.app == App::Blast {
        modules.extend(BLAST_MODULES);
    }
    modules
}
