//! The only program of the Linux guest: it sets up the network and offers the services of our
//! own `server`, `blast` and `ttcp` apps.
//!
//! It is built for the bare `x86_64-unknown-none` target and makes its own system calls, so any
//! host that can build our image can build it, with no C library or cross linker.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod guest;

#[cfg(not(target_os = "none"))]
fn main() -> std::process::ExitCode {
    eprintln!("error: this program runs inside `cargo xtask run --guest linux`");
    std::process::ExitCode::FAILURE
}
