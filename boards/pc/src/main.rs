//! barewire on an x86-64 PC: one image with every app and every PCI driver.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod machine;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!("barewire-pc is a bootable image: make it with `cargo xtask build`");
    std::process::ExitCode::FAILURE
}
