//! What we need from the system, and its package under each package manager.

use super::packages::{MANAGERS, Sign, Tool};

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

pub(crate) static XZ: Tool =
    Tool { sign: Sign::Program(&["xz"]), packages: ["xz-utils", "xz", "xz", "xz", "xz", "xz"] };
