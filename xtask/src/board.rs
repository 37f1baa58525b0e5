//! The machines that an image can be built for.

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
    /// Compiler flags for everything that is built for it.
    pub rustflags: &'static [&'static str],
    /// The emulator.
    pub qemu: &'static crate::setup::Tool,
    /// The arguments that make the machine, without a network card.
    pub qemu_args: &'static [&'static str],
    /// QEMU's exit status when the guest reports success.
    pub success_status: i32,
    /// The chips that it can carry, its own first.
    pub chips: &'static [&'static crate::Chip],
}

/// An x86-64 PC, booted by PVH.
pub(crate) static PC: Board = Board {
    name: "pc",
    package: "barewire-pc",
    target: "x86_64-unknown-none",
    rustflags: &["-Crelocation-model=static"],
    qemu: &crate::setup::QEMU_X86,
    qemu_args: &["-M", "pc", "-device", "isa-debug-exit,iobase=0xf4,iosize=4"],
    // The exit device turns the guest's 0x10 into (0x10 << 1) | 1.
    success_status: 33,
    chips: &[
        &crate::chip::RTL8139CP,
        &crate::chip::RTL8169,
        &crate::chip::RTL8168,
        &crate::chip::TIGON2,
    ],
};

/// Every board, the default first.
pub static BOARDS: &[&Board] = &[&PC];
