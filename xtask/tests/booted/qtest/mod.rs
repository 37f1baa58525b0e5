//! Drivers that run in this process against QEMU's devices, for what the apps never ask of them.
//!
//! Registers are reached through QEMU's qtest socket, and DMA memory is the machine's RAM, shared
//! as a file.

mod machine;
mod pc;
mod rtl8139cp;
