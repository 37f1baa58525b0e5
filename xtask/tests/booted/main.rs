//! Tests against QEMU: booted images seen from the wire, and drivers run over QEMU's test socket.
//!
//! They need Linux and the right to make network namespaces. `cargo xtask test booted` sees to both
//! the tools and the right.

mod frames;
mod qtest;
mod wire;
