//! Programs that come from the system's package manager.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{agreed, is_root, on_terminal};
use crate::step;
use crate::workspace::files_below;

/// Something that the system's package manager can install.
#[derive(Debug)]
pub struct Tool {
    sign: Sign,
    /// Its package under each of [`MANAGERS`]; empty where there is none.
    packages: [&'static str; MANAGERS.len()],
}

/// What shows that a tool is there.
#[derive(Debug)]
enum Sign {
    /// A program under one of these names.
    Program(&'static [&'static str]),
    File(&'static str),
    /// A file at one of these paths.
    AnyFile(&'static [&'static str]),
    Font,
}

/// QEMU for x86-64 guests.
pub static QEMU_X86: Tool = Tool {
    sign: Sign::Program(&["qemu-system-x86_64"]),
    packages: [
        "qemu-system-x86",
        "qemu-system-x86-core",
        "qemu-system-x86",
        "qemu-x86",
        "qemu-system-x86_64",
        "qemu",
    ],
};

/// Git, for the example kernel's dependency on a snapshot.
pub(crate) static GIT: Tool =
    Tool { sign: Sign::Program(&["git"]), packages: ["git"; MANAGERS.len()] };

/// A C++ compiler, for libFuzzer.
pub(crate) static CXX: Tool = Tool {
    sign: Sign::Program(&["c++"]),
    packages: ["g++", "gcc-c++", "gcc", "gcc-c++", "g++", ""],
};

/// The `llvm-cov` of this major version of LLVM, beside which its other tools lie.
pub(super) fn llvm_cov(major: &str) -> Tool {
    let mut packages = [""; MANAGERS.len()];
    packages[0] = format!("llvm-{major}").leak();
    Tool { sign: Sign::File(format!("/usr/lib/llvm-{major}/bin/llvm-cov").leak()), packages }
}

/// QEMU for little-endian MIPS guests.
pub static QEMU_MIPS_LITTLE: Tool = qemu_mips(&["qemu-system-mips64el"]);
/// QEMU for big-endian MIPS guests.
pub static QEMU_MIPS_BIG: Tool = qemu_mips(&["qemu-system-mips64"]);

const fn qemu_mips(program: &'static [&'static str]) -> Tool {
    let family = "qemu-system-mips";
    Tool {
        sign: Sign::Program(program),
        packages: [family, "qemu-system-mips-core", family, "qemu-extra", program[0], "qemu"],
    }
}

/// QEMU for m68k guests.
pub static QEMU_M68K: Tool = Tool {
    sign: Sign::Program(&["qemu-system-m68k"]),
    packages: [
        "qemu-system-misc",
        "qemu-system-m68k-core",
        "qemu-system-m68k",
        "qemu-extra",
        "qemu-system-m68k",
        "qemu",
    ],
};

/// QEMU for RISC-V guests.
pub static QEMU_RISCV64: Tool = Tool {
    sign: Sign::Program(&["qemu-system-riscv64"]),
    packages: [
        "qemu-system-misc",
        "qemu-system-riscv-core",
        "qemu-system-riscv",
        "qemu-extra",
        "qemu-system-riscv64",
        "qemu",
    ],
};

/// QEMU for AArch64 guests.
pub static QEMU_AARCH64: Tool = Tool {
    sign: Sign::Program(&["qemu-system-aarch64"]),
    packages: [
        "qemu-system-arm",
        "qemu-system-aarch64-core",
        "qemu-system-aarch64",
        "qemu-arm",
        "qemu-system-aarch64",
        "qemu",
    ],
};

/// Debian's U-Boot for QEMU's RISC-V machine, which runs on top of OpenSBI.
pub(crate) static U_BOOT_RISCV64: Tool = u_boot("/usr/lib/u-boot/qemu-riscv64_smode/u-boot.bin");
/// Debian's U-Boot for QEMU's AArch64 machine.
pub(crate) static U_BOOT_AARCH64: Tool = u_boot("/usr/lib/u-boot/qemu_arm64/u-boot.bin");

const fn u_boot(file: &'static str) -> Tool {
    Tool { sign: Sign::File(file), packages: ["u-boot-qemu", "", "", "", "", ""] }
}

pub(super) static M68K_GCC: Tool = Tool {
    sign: Sign::Program(&["m68k-linux-gnu-gcc"]),
    packages: ["gcc-m68k-linux-gnu", "", "", "", "", ""],
};

pub(super) static M68K_LIBC: Tool = Tool {
    sign: Sign::File("/usr/m68k-linux-gnu/lib/libc.a"),
    packages: ["libc6-dev-m68k-cross", "", "", "", "", ""],
};

pub(super) static WABT: Tool =
    Tool { sign: Sign::Program(&["wasm2c"]), packages: ["wabt"; MANAGERS.len()] };
pub(super) static MAKE: Tool = namesake(&["make"]);
pub(super) static FLEX: Tool = namesake(&["flex"]);
pub(super) static BISON: Tool = namesake(&["bison"]);
pub(super) static BC: Tool = namesake(&["bc"]);

/// UEFI firmware for QEMU.
pub static OVMF: Tool = Tool {
    sign: Sign::AnyFile(&[
        "/usr/share/OVMF/OVMF_CODE_4M.fd",
        "/usr/share/OVMF/OVMF_CODE.fd",
        "/usr/share/edk2/x64/OVMF_CODE.4m.fd",
        "/usr/share/qemu/ovmf-x86_64-4m-code.bin",
        "/opt/homebrew/share/qemu/edk2-x86_64-code.fd",
        "/usr/local/share/qemu/edk2-x86_64-code.fd",
    ]),
    packages: ["ovmf", "edk2-ovmf", "edk2-ovmf", "qemu-ovmf-x86_64", "ovmf", "qemu"],
};

/// The program that assembles a GRUB.
pub static GRUB_MKIMAGE: Tool = Tool {
    sign: Sign::Program(&["grub-mkimage", "grub2-mkimage"]),
    packages: ["grub-common", "grub2-tools", "grub", "grub2", "grub", ""],
};

/// GRUB's parts for a BIOS. This one lets QEMU load it as it would Linux.
pub static GRUB_BIOS: Tool = Tool {
    sign: Sign::AnyFile(&[
        "/usr/lib/grub/i386-pc/lnxboot.img",
        "/usr/share/grub2/i386-pc/lnxboot.img",
    ]),
    packages: ["grub-pc-bin", "grub2-pc-modules", "grub", "grub2-i386-pc", "grub-bios", ""],
};

/// A DHCP and TFTP server.
pub static DNSMASQ: Tool = Tool {
    sign: Sign::Program(&["dnsmasq", "/usr/sbin/dnsmasq"]),
    packages: ["dnsmasq-base", "dnsmasq", "dnsmasq", "dnsmasq", "dnsmasq", "dnsmasq"],
};

/// A peer for the `ttcp` app.
pub static NUTTCP: Tool = namesake(&["nuttcp"]);
/// iperf 2, another peer for the `ttcp` app.
pub static IPERF: Tool = namesake(&["iperf"]);
/// The client of the iperf3 server.
pub static IPERF3: Tool = namesake(&["iperf3"]);

/// A program whose package has its name.
const fn namesake(program: &'static [&'static str]) -> Tool {
    Tool { sign: Sign::Program(program), packages: [program[0]; MANAGERS.len()] }
}

/// `ip`, which sets up private networks.
pub static IPROUTE2: Tool = Tool {
    // Some systems keep it in a folder that only root's PATH lists.
    sign: Sign::Program(&["ip", "/usr/sbin/ip", "/sbin/ip"]),
    packages: ["iproute2", "iproute", "iproute2", "iproute2", "iproute2", ""],
};

/// The browser that tests the status page.
pub static CHROMIUM: Tool = Tool {
    sign: Sign::Program(&["chromium", "chromium-browser", "google-chrome"]),
    packages: ["chromium"; MANAGERS.len()],
};

/// A font, without which the browser lays out no text.
pub static FONTS: Tool = Tool {
    sign: Sign::Font,
    packages: [
        "fonts-dejavu-core",
        "dejavu-sans-fonts",
        "ttf-dejavu",
        "dejavu-fonts",
        "font-dejavu",
        "",
    ],
};

pub(super) static DPKG: Tool =
    Tool { sign: Sign::Program(&["dpkg-deb"]), packages: ["dpkg"; MANAGERS.len()] };

pub(super) static XZ: Tool =
    Tool { sign: Sign::Program(&["xz"]), packages: ["xz-utils", "xz", "xz", "xz", "xz", "xz"] };

struct Manager {
    program: &'static str,
    /// Fetches the list of packages, where installing does not.
    refresh: Option<&'static str>,
    install: &'static str,
    needs_root: bool,
}

const fn manager(program: &'static str, install: &'static str) -> Manager {
    Manager { program, refresh: None, install, needs_root: true }
}

const MANAGERS: [Manager; 6] = [
    Manager { refresh: Some("update"), ..manager("apt-get", "install -y --no-install-recommends") },
    manager("dnf", "install -y"),
    manager("pacman", "-S --needed --noconfirm"),
    manager("zypper", "--non-interactive install"),
    manager("apk", "add"),
    Manager { needs_root: false, ..manager("brew", "install") },
];

impl Tool {
    /// The program's path, if it is installed.
    pub fn find(&self) -> Option<PathBuf> {
        match self.sign {
            Sign::Program(names) => names.iter().find_map(|name| find_program(name)),
            Sign::File(path) => Some(PathBuf::from(path)).filter(|path| path.is_file()),
            Sign::AnyFile(paths) => paths.iter().map(PathBuf::from).find(|path| path.is_file()),
            Sign::Font => ["/usr/share/fonts", "/System/Library/Fonts"]
                .iter()
                .flat_map(|dir| files_below(Path::new(dir)))
                .find(|file| file.extension().is_some_and(|kind| kind == "ttf" || kind == "otf")),
        }
    }

    /// The program's path, after installing it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        require(&[self])?;
        self.find().with_context(|| format!("{} has gone", self.name()))
    }

    fn name(&self) -> &'static str {
        match self.sign {
            Sign::Program(names) | Sign::AnyFile(names) => names[0],
            Sign::File(path) => path,
            Sign::Font => "a font",
        }
    }
}

pub(super) fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|dir| dir.join(name)).find(|file| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}

/// Installs those of `tools` that are missing, or fails with the command that would.
pub fn require(tools: &[&Tool]) -> Result<()> {
    let missing: Vec<_> = tools.iter().filter(|tool| tool.find().is_none()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
    let found = MANAGERS.iter().position(|manager| find_program(manager.program).is_some());
    let Some(index) = found else {
        bail!("cannot find {names}, nor a known package manager; install it and put it on PATH");
    };
    let manager = &MANAGERS[index];
    let packages: Vec<_> = missing.iter().map(|tool| tool.packages[index]).collect();
    ensure!(!packages.contains(&""), "cannot find {names}, and {} lacks it", manager.program);

    let sudo = manager.needs_root && !is_root();
    let install = format!("{} {}", manager.install, packages.join(" "));
    let lines: Vec<_> = manager
        .refresh
        .into_iter()
        .chain([install.as_str()])
        .map(|arguments| {
            format!("{}{} {arguments}", if sudo { "sudo " } else { "" }, manager.program)
        })
        .collect();
    let script = lines.join(" && ");
    let advice = format!("cannot find {names}; install it with `{script}`");
    ensure!(!sudo || can_sudo(), advice);
    ensure!(agreed(&format!("Installing {names}: {script}"))?, advice);
    // One unreachable repository fails a refresh, and need not stop the installation.
    let outcomes: Vec<_> = lines.iter().map(|line| run_line(line)).collect();
    outcomes.into_iter().next_back().transpose().context(advice)?;
    let installed = missing.iter().all(|tool| tool.find().is_some());
    ensure!(installed, "cannot find {names} on PATH, even after `{script}`");
    Ok(())
}

fn can_sudo() -> bool {
    let without_password = || step::output(Command::new("sudo").args(["-n", "true"])).is_ok();
    find_program("sudo").is_some() && (on_terminal() || without_password())
}

fn run_line(line: &str) -> Result<()> {
    let words: Vec<_> = line.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive");
    if on_terminal() {
        // sudo may want a password.
        step::shown(&mut command)
    } else {
        step::long(&format!("Running {line}"), &mut command)
    }
}
