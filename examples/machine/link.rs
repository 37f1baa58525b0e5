//! Every program's build script.

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../machine/image.ld");
    println!("cargo::rustc-link-arg=-T{script}");
    println!("cargo::rerun-if-changed={script}");
}
