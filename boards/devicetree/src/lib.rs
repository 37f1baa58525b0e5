//! What an image needs from a flattened device tree: memory, console, PCI and interrupts.
//!
//! dtoolkit checks the structure. This crate checks the meaning, and its errors name the node and
//! the property at fault. Addresses are the CPU's, translated through every bus above the device.
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod chosen;
mod error;
mod interrupt;
mod memory;
mod node;
mod pci;
#[cfg(test)]
mod tests;

use dtoolkit::fdt::Fdt;

pub use chosen::{Uart, UartKind};
pub use error::BadTree;
pub use interrupt::{Controller, Gic, Interrupt};
pub use pci::{PciHost, Translation};

use node::Node;

/// Physical addresses.
pub type Span = core::ops::Range<u64>;

type Result<'a, T> = core::result::Result<T, BadTree<'a>>;

const MAGIC: u32 = 0xd00d_feed;
/// Linux's limit.
const MAX_LEN: u32 = 2 << 20;

/// A device tree whose structure is sound.
#[derive(Clone, Copy)]
pub struct Tree<'a>(Fdt<'a>);

impl<'a> Tree<'a> {
    /// The length of the tree that starts with `head`.
    pub fn len_from(head: [u8; 8]) -> Result<'a, usize> {
        let head = u64::from_be_bytes(head);
        match ((head >> 32) as u32, head as u32) {
            (MAGIC, len @ ..=MAX_LEN) => Ok(len as usize),
            (MAGIC, _) => Err(BadTree::Whole("it is longer than 2 MiB")),
            _ => Err(BadTree::Whole("it does not start with the magic number")),
        }
    }

    /// Checks the structure of `bytes`, which are exactly the tree.
    pub fn new(bytes: &'a [u8]) -> Result<'a, Self> {
        Fdt::new(bytes).map(Self).map_err(BadTree::Malformed)
    }

    fn root(&self) -> Node<'a> {
        Node::root(self.0)
    }

    /// The rate of a RISC-V CPU's `time` register, in Hz.
    pub fn timebase(&self) -> Result<'a, u32> {
        let cpus = self.root().child("cpus").ok_or(BadTree::Missing("/cpus"))?;
        let hz = cpus.number("timebase-frequency")?.filter(|&hz| hz > 0);
        hz.ok_or(cpus.bad("timebase-frequency", "is missing or zero"))
    }

    /// Whether an ARM CPU calls its firmware with `smc` and not `hvc`, if the tree says.
    pub fn psci_uses_smc(&self) -> Option<bool> {
        Some(self.root().child("psci")?.lists("method", "smc"))
    }

    /// The register with which a RISC-V guest ends QEMU, if there is one.
    pub fn test_finisher(&self) -> Option<u64> {
        Some(self.root().find_device(&["sifive,test0"])?.registers(0, 4).ok()?.start)
    }
}
