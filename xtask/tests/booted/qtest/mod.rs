//! QEMU's devices driven from this process, for what the apps never ask of them.
//!
//! Registers are reached through QEMU's qtest socket, and DMA memory is the machine's RAM, shared
//! as a file.

mod machine;
mod pc;
mod rtl8139cp;
mod sonic;
