//! Lays out the WebAssembly module's memory, which is the machine's from address 0.

use std::env;

const STACK: usize = 1 << 20;
/// `native/image.ld` puts the translated code here.
const MEMORY: usize = 15 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "none") {
        // With the stack first, an overflow leaves RAM and is a bus error.
        for flag in
            ["--stack-first", &format!("-zstack-size={STACK}"), &format!("--max-memory={MEMORY}")]
        {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
}
