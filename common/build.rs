//! Sets `cfg(for_speed)` where the code is optimised for speed.
//!
//! The paths that every frame takes are then inlined whole. A build for size keeps one copy of each
//! step, which the compiler cannot be told in any other way.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(for_speed)");
    if matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("2" | "3")) {
        println!("cargo::rustc-cfg=for_speed");
    }
}
