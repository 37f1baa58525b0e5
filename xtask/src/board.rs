//! The machines that an image can be built for.

use crate::setup::derived_target::DerivedTarget;
use crate::setup::toolchain::Target;
use crate::setup::{self, Tool};
use crate::{Attachment, CHIPS, Chip};

/// A machine: how to build for it and how QEMU emulates it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Board {
    /// The value of `--board`.
    pub name: &'static str,
    /// The package, and its binary.
    pub package: &'static str,
    /// Rust's name for the target.
    pub target: &'static str,
    /// How to make that target, if Rust lacks it.
    pub(crate) derived: Option<DerivedTarget>,
    /// How the program gets into the machine.
    pub(crate) boot: Boot,
    /// The Linux that can run on it.
    pub(crate) peer: Option<Peer>,
    /// Compiler flags for everything that is built for it.
    pub rustflags: &'static [&'static str],
    /// The emulator.
    pub qemu: &'static Tool,
    /// The arguments that make the machine, without a network card.
    pub qemu_args: &'static [&'static str],
    /// QEMU's exit status when the guest reports success.
    pub success_status: i32,
    /// Where its card goes.
    pub(crate) slot: Slot,
}

impl Board {
    /// The chips that it can carry, its own first.
    pub fn chips(&self) -> Vec<&'static Chip> {
        let fits = |chip: &&Chip| match chip.attachment {
            Attachment::Onboard(device) => self.slot == Slot::Onboard(device),
            Attachment::Model => self.slot == Slot::AnyPci,
            Attachment::QemuPci(_) | Attachment::QemuPciUnlessLinux(_) => {
                matches!(self.slot, Slot::AnyPci | Slot::QemusPci)
            }
        };
        CHIPS.iter().copied().filter(fits).collect()
    }

    /// What it takes, besides Rust, to build its image and boot it.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        let translators = setup::quadra::TOOLS.into_iter();
        let firmware = (self.boot == Boot::Uefi).then_some(&setup::OVMF);
        translators.filter(|_| self.boot == Boot::Translated).chain([self.qemu]).chain(firmware)
    }
}

impl<'a> From<&'a Board> for Target<'a> {
    fn from(board: &'a Board) -> Self {
        Self { name: board.target, derived: board.derived.as_ref(), rustflags: board.rustflags }
    }
}

/// Which cards a machine takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// QEMU's own PCI devices and our models. The bridge works only in QEMU for x86.
    AnyPci,
    /// QEMU's own PCI devices.
    QemusPci,
    /// The built-in device of this name.
    Onboard(&'static str),
}

/// How a program gets into a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boot {
    /// QEMU loads the ELF file.
    Elf,
    /// A ROM in place of the machine's firmware unpacks the program into RAM.
    Rom,
    /// The ELF file's bytes are loaded as Linux's kernel would be.
    Flat,
    /// The program is WebAssembly, which is translated into an ELF file for QEMU to load.
    Translated,
    /// The program is a UEFI application that carries the PC's image. Firmware finds it on a disk.
    Uefi,
}

/// The Linux that a board is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Peer {
    /// Debian's kernel as it comes.
    Stock,
    /// A small kernel, built from Debian's source.
    Quadra,
}

/// An x86-64 PC, booted by Multiboot.
pub(crate) static PC: Board = Board {
    name: "pc",
    package: "barewire-pc",
    target: "x86_64-unknown-none",
    derived: None,
    boot: Boot::Elf,
    peer: Some(Peer::Stock),
    rustflags: &["-Crelocation-model=static"],
    qemu: &setup::QEMU_X86,
    qemu_args: &["-M", "pc", "-device", "isa-debug-exit,iobase=0xf4,iosize=4"],
    // The exit device turns the guest's 0x10 into (0x10 << 1) | 1.
    success_status: 33,
    slot: Slot::AnyPci,
};

/// QEMU's generic RISC-V machine, with OpenSBI.
pub(crate) static RISCV64: Board =
    virt("riscv64", "riscv64gc-unknown-none-elf", &setup::QEMU_RISCV64, &["-M", "virt"]);
/// QEMU's generic AArch64 machine.
pub(crate) static AARCH64: Board = virt(
    "aarch64",
    "aarch64-unknown-none",
    &setup::QEMU_AARCH64,
    &["-M", "virt", "-cpu", "cortex-a53"],
);

const fn virt(
    name: &'static str,
    target: &'static str,
    qemu: &'static Tool,
    qemu_args: &'static [&'static str],
) -> Board {
    Board {
        name,
        package: "barewire-virt",
        target,
        derived: None,
        boot: Boot::Flat,
        peer: None,
        rustflags: &[],
        qemu,
        qemu_args,
        success_status: 0,
        slot: Slot::QemusPci,
    }
}

static JAZZ: Board = jazz("jazz", "mipsel-jazz", "mipsel-mti-none-elf", &setup::QEMU_MIPS_LITTLE);
static JAZZ_BE: Board = jazz("jazz-be", "mips-jazz", "mips-mti-none-elf", &setup::QEMU_MIPS_BIG);

/// A MIPS Magnum 4000. Rust's own MIPS targets use instructions that its R4000 lacks.
const fn jazz(
    name: &'static str,
    target: &'static str,
    base: &'static str,
    qemu: &'static Tool,
) -> Board {
    Board {
        name,
        package: "barewire-jazz",
        target,
        derived: Some(DerivedTarget {
            base,
            cpu: "mips2",
            features: "+mips2,+soft-float,+noabicalls",
        }),
        boot: Boot::Rom,
        peer: None,
        // That pass crashes on a function that spills the multiplier's result.
        rustflags: &["-Cllvm-args=-enable-shrink-wrap=false"],
        qemu,
        qemu_args: &["-M", "magnum"],
        success_status: 0,
        slot: Slot::Onboard("dp83932"),
    }
}

/// The same PC, booted by UEFI from a USB stick.
static UEFI: Board = Board {
    name: "uefi",
    package: "barewire-uefi",
    target: "x86_64-unknown-uefi",
    derived: None,
    boot: Boot::Uefi,
    peer: None,
    rustflags: &[],
    ..PC
};

/// A Macintosh Quadra 800.
pub(crate) static QUADRA800: Board = Board {
    name: "quadra800",
    package: "barewire-quadra800",
    target: "wasm32v1-none",
    derived: None,
    boot: Boot::Translated,
    peer: Some(Peer::Quadra),
    // Copies then become calls to the 68040's own routines.
    rustflags: &["-Ctarget-feature=+bulk-memory,+sign-ext"],
    qemu: &setup::QEMU_M68K,
    qemu_args: &["-M", "q800"],
    success_status: 0,
    slot: Slot::Onboard("dp83932"),
};

/// Every board, the default first.
pub static BOARDS: &[&Board] = &[&PC, &UEFI, &RISCV64, &AARCH64, &JAZZ, &JAZZ_BE, &QUADRA800];
