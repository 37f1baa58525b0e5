//! The PCI host bridge.

use core::ops::RangeInclusive;

use crate::node::Node;
use crate::{BadTree, Result, Span, Tree};

const ECAM_BYTES_PER_BUS: u64 = 1 << 20;
/// In the first cell of a PCI address.
const IS_MEMORY: u32 = 1 << 25;
const IS_PREFETCHABLE: u32 = 1 << 30;
const LOW_MEMORY: u64 = 1 << 32;

/// A run of addresses that the bus and the CPU both have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Translation {
    /// As the bus has them.
    pub bus: Span,
    /// Where they start for the CPU.
    pub cpu: u64,
}

/// A host bridge whose configuration space is memory-mapped.
pub struct PciHost<'a> {
    pub(crate) node: Node<'a>,
    /// The configuration space of `buses`.
    pub ecam: Span,
    /// The numbers that its buses can have.
    pub buses: RangeInclusive<u8>,
    /// Where BARs can go: below 4 GiB on the bus, and not prefetchable.
    pub window: Translation,
}

impl<'a> Tree<'a> {
    /// The first host bridge.
    pub fn pci_host(&self) -> Result<'a, PciHost<'a>> {
        let node = self.root().find_device(&["pci-host-ecam-generic"]);
        let node = node.ok_or(BadTree::Missing("pci-host-ecam-generic node"))?;
        if node.widths()? != (3, 2) {
            return Err(node.bad("#address-cells", "and #size-cells are not 3 and 2"));
        }
        let (first, last) = match node.cells("bus-range") {
            Ok(mut cells) => (cells.cell()?, cells.cell()?),
            Err(_) => (0, 255),
        };
        if first > last || last > 255 {
            return Err(node.bad("bus-range", "is not a range within 0 to 255"));
        }
        let ecam = node.registers(0, ECAM_BYTES_PER_BUS)?;
        let count = u64::from(last - first + 1).min((ecam.end - ecam.start) / ECAM_BYTES_PER_BUS);
        let window = find_window(&node, "ranges", |kind, window| {
            kind & (IS_MEMORY | IS_PREFETCHABLE) == IS_MEMORY && window.bus.end <= LOW_MEMORY
        })?;
        Ok(PciHost {
            ecam: ecam.start..ecam.start + count * ECAM_BYTES_PER_BUS,
            buses: first as u8..=(u64::from(first) + count - 1) as u8,
            window: window.ok_or(node.bad("ranges", "has no 32-bit memory window"))?,
            node,
        })
    }
}

impl<'a> PciHost<'a> {
    /// How cards reach `memory`, which they must do coherently.
    ///
    /// Where a tree does not say, DMA is coherent on RISC-V and not on ARM.
    pub fn dma(&self, memory: Span, is_coherent_by_default: bool) -> Result<'a, Translation> {
        let node = &self.node;
        let stated = core::iter::successors(Some(node.clone()), Node::parent).find_map(|node| {
            let has = |name| node.bytes(name).is_some();
            (has("dma-coherent") || has("dma-noncoherent")).then(|| has("dma-coherent"))
        });
        if !stated.unwrap_or(is_coherent_by_default) {
            return Err(node.bad("dma-coherent", "is missing, and this image does no cache upkeep"));
        }
        let reaches = |window: &Translation| {
            window.cpu <= memory.start
                && memory.end - window.cpu <= window.bus.end - window.bus.start
        };
        let found = if node.bytes("dma-ranges").is_none_or(<[u8]>::is_empty) {
            let cpu = node.translate(memory.clone(), "dma-ranges")?.start;
            Some(Translation { bus: memory.clone(), cpu }).filter(reaches)
        } else {
            find_window(node, "dma-ranges", |_, window| reaches(window))?
        };
        found.ok_or(node.bad("dma-ranges", "does not reach the image"))
    }
}

fn find_window<'a>(
    node: &Node<'a>,
    name: &'static str,
    wanted: impl Fn(u32, &Translation) -> bool,
) -> Result<'a, Option<Translation>> {
    let (mut cells, (parent_width, _)) = (node.cells(name)?, node.own_widths()?);
    while !cells.is_empty() {
        let (kind, bus, parent) = (cells.cell()?, cells.take(2)?, cells.take(parent_width)?);
        let above = cells.take_span(parent, 2)?;
        let end =
            bus.checked_add(above.end - parent).ok_or(cells.bad("runs past the last address"))?;
        let window = Translation { bus: bus..end, cpu: node.translate(above, name)?.start };
        if wanted(kind, &window) {
            return Ok(Some(window));
        }
    }
    Ok(None)
}
