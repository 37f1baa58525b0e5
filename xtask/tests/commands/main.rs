//! `cargo xtask` as a user runs it. What needs QEMU is behind the `booted` feature.

#[cfg(feature = "booted")]
mod bench;
#[cfg(feature = "booted")]
mod endings;
#[cfg(feature = "booted")]
mod examples;
mod harness;
#[cfg(feature = "booted")]
mod judges;
mod outside;
mod refusals;
#[cfg(feature = "booted")]
mod running;
#[cfg(feature = "booted")]
mod selftest;
#[cfg(feature = "booted")]
mod serving;
#[cfg(feature = "booted")]
mod soak;
#[cfg(feature = "booted")]
mod sonic_boards;
