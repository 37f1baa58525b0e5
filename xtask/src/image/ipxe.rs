//! Debian's iPXE, whose driver is a second outside judge of the Realtek models.

use std::fs;

use anyhow::{Context, Result};

use super::Image;
use crate::setup::debian::{self, Wanted};
use crate::workspace::{Cache, fingerprint};

const IPXE: Wanted = Wanted { package: "ipxe", dependency: None, megabytes: 1 };
const PROGRAM: &str = "ipxe.lkrn";

pub(super) fn build(script: &str) -> Result<Image> {
    let cache = Cache::lock("ipxe")?;
    let program = cache.path(PROGRAM);
    if !program.exists() {
        let scratch = cache.scratch()?;
        let package = debian::download(&IPXE, &scratch).context("cannot get Debian's iPXE")?;
        let tree = scratch.join("tree");
        debian::extract(&package, &tree)?;
        cache.store(PROGRAM, &fs::read(tree.join("boot").join(PROGRAM))?)?;
    }
    let path = cache.store(&format!("{}.ipxe", fingerprint(script)), script.as_bytes())?;
    // Without graphics, the firmware's console is the serial port.
    let mut qemu_args = ["-machine", "graphics=off", "-kernel"].map(Into::into).to_vec();
    qemu_args.extend([program.into(), "-initrd".into(), path.clone().into()]);
    Ok(Image { path, memory_mib: 128, qemu_args })
}
