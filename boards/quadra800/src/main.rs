//! barewire on a Macintosh Quadra 800, with every app.
//!
//! LLVM's m68k back end miscompiles, so this is built as WebAssembly, which `native/link.sh` turns
//! into C and then into a 68040 program.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod machine;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!("barewire-quadra800 is an image: make it with `cargo xtask build --board quadra800`");
    std::process::ExitCode::FAILURE
}
