//! barewire on a MIPS Jazz machine, in either byte order: a boot ROM with every app.
#![cfg_attr(target_os = "none", no_std, no_main, feature(asm_experimental_arch))]

#[cfg(target_os = "none")]
mod machine;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!("barewire-jazz is a boot ROM: make it with `cargo xtask build --board jazz`");
    std::process::ExitCode::FAILURE
}
