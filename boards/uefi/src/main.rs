//! barewire on UEFI: a loader that carries the PC image, and tells it what only firmware knows.
#![cfg_attr(target_os = "uefi", no_std, no_main)]

#[cfg(target_os = "uefi")]
mod loader;
#[cfg(target_os = "uefi")]
mod settings;

#[cfg(not(target_os = "uefi"))]
fn main() -> std::process::ExitCode {
    eprintln!("barewire-uefi is a bootable image: make it with `cargo xtask build --board uefi`");
    std::process::ExitCode::FAILURE
}
