//! barewire on a RISC-V or AArch64 machine that a device tree describes, such as QEMU's `virt`.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod machine;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!(
        "barewire-virt is a bootable image: make it with `cargo xtask build --board riscv64`"
    );
    std::process::ExitCode::FAILURE
}
