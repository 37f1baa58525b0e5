//! A SONIC on a Cortex-M7's external bus: DHCP, ping and a TCP echo. `docs/boards/cortex-m.md`
//! describes the board that it assumes. It is linked, and has never run.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod firmware;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!("barewire-cortex-m is firmware: link it with `cargo xtask test cortex-m`");
    std::process::ExitCode::FAILURE
}
