//! Debian's kernel, unpacked into the cache and never installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::board::Peer;
use crate::chip::I82559ER;
use crate::setup::debian::{self, Wanted};
use crate::setup::{XZ, quadra};
use crate::workspace::{self, Cache, files_below, fingerprint};
use crate::{Board, CHIPS, step};

const KERNEL: Wanted =
    Wanted { package: "linux-image-amd64", dependency: Some("linux-image-"), megabytes: 70 };
/// Names a kernel package on disk, for systems without Debian's repositories.
const PACKAGE_VARIABLE: &str = "BAREWIRE_LINUX_DEB";

pub(crate) const BLAST_MODULES: &[&str] = &["pktgen"];
pub(crate) const VLAN_MODULES: &[&str] = &["llc", "stp", "garp", "mrp", "8021q"];

/// A kernel and the modules that any guest may want.
pub(crate) struct Kernel {
    dir: PathBuf,
}

impl Kernel {
    /// The kernel that `board` runs.
    pub(crate) fn provide_for(board: &Board) -> Result<Self> {
        match board.peer {
            Some(Peer::Quadra) => Ok(Self { dir: quadra::linux_kernel()? }),
            _ => Self::provide(),
        }
    }

    pub(crate) fn provide() -> Result<Self> {
        let drivers = CHIPS.iter().copied().chain([&I82559ER]).flat_map(|chip| chip.linux_modules);
        let modules: BTreeSet<_> =
            drivers.chain(BLAST_MODULES).chain(VLAN_MODULES).copied().collect();
        let given = env::var_os(PACKAGE_VARIABLE).map(PathBuf::from);
        let cache = Cache::lock("linux")?;
        let dir = cache.path(&format!("kernel-{}", fingerprint((&modules, &given))));
        if !dir.is_dir() {
            let scratch = cache.scratch()?;
            let package = given.map_or_else(|| debian::download(&KERNEL, &scratch), Ok).with_context(|| {
                format!("cannot get Debian's kernel (or set {PACKAGE_VARIABLE} to a linux-image-*_amd64.deb)")
            })?;
            fs::rename(unpack(&package, &modules, &scratch)?, &dir)?;
        }
        Ok(Self { dir })
    }

    pub(crate) fn image(&self) -> PathBuf {
        self.dir.join("kernel")
    }

    pub(crate) fn version(&self) -> Result<String> {
        Ok(fs::read_to_string(self.dir.join("version"))?)
    }

    /// A module's contents, unless it is built into the kernel.
    pub(crate) fn module(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let file = self.dir.join(format!("{name}.ko"));
        file.exists().then(|| workspace::read(&file)).transpose()
    }
}

/// Returns a folder in `scratch` that holds the kernel, its version and `modules`.
fn unpack(package: &Path, modules: &BTreeSet<&str>, scratch: &Path) -> Result<PathBuf> {
    let (tree, kept) = (scratch.join("tree"), scratch.join("kept"));
    debian::extract(package, &tree)?;
    fs::create_dir(&kept)?;
    let files = files_below(&tree);
    let find = |wanted: &dyn Fn(&str) -> bool| {
        files.iter().find_map(|file| {
            let name = file.file_name()?.to_str()?;
            wanted(name).then_some((file, name))
        })
    };

    let (image, name) = find(&|name| name.starts_with("vmlinuz-"))
        .with_context(|| format!("{} holds no kernel", package.display()))?;
    fs::write(kept.join("version"), name.trim_start_matches("vmlinuz-"))?;
    match xz_payload(&workspace::read(image)?) {
        // Our image is not compressed either. In the guest, unpacking would double the start-up time.
        Some(payload) => {
            fs::write(kept.join("kernel.xz"), payload)?;
            decompress(&kept.join("kernel.xz"))?;
        }
        None => fs::rename(image, kept.join("kernel"))?,
    }

    let built_in =
        find(&|name| name == "modules.builtin").map(|(list, _)| fs::read_to_string(list));
    let built_in = built_in.transpose()?.unwrap_or_default();
    for module in modules {
        let plain = format!("{module}.ko");
        let Some((file, name)) = find(&|name| name.trim_end_matches(".xz") == plain) else {
            ensure!(built_in.contains(&format!("/{plain}")), "the kernel lacks module {module}");
            continue;
        };
        fs::rename(file, kept.join(name))?;
        if name != plain {
            decompress(&kept.join(name))?;
        }
    }
    Ok(kept)
}

fn decompress(file: &Path) -> Result<()> {
    step::output(Command::new(XZ.path()?).arg("--decompress").arg(file)).map(drop)
}

/// The ELF kernel inside a bzImage, if xz packed it. QEMU boots that by PVH.
fn xz_payload(image: &[u8]) -> Option<&[u8]> {
    // Fields of the x86 boot protocol's header.
    const SETUP_SECTORS: usize = 0x1f1;
    const PAYLOAD_OFFSET: usize = 0x248;
    const PAYLOAD_LENGTH: usize = 0x24c;
    let word = |at: usize| Some(u32::from_le_bytes(*image.get(at..)?.first_chunk()?) as usize);
    let start = (usize::from(*image.get(SETUP_SECTORS)?) + 1) * 512 + word(PAYLOAD_OFFSET)?;
    let payload = image.get(start..start + word(PAYLOAD_LENGTH)?)?;
    let (stream, _unpacked_size) = payload.split_last_chunk::<4>()?;
    stream.starts_with(b"\xfd7zXZ").then_some(stream)
}
