//! A tree with what QEMU's own lack: a translating bus, an alias, reservations and a second CPU.

use std::collections::BTreeMap;

pub(super) const SOC: &str = "soc";
pub(super) const PCI: &str = "soc/pci@1000000";
pub(super) const PLIC: &str = "soc/plic@400000";
pub(super) const UART: &str = "soc/serial@1000";

/// The properties of each node, by its path without the first slash.
#[derive(Clone, Debug, Default)]
pub(super) struct Sample(pub(super) BTreeMap<&'static str, BTreeMap<&'static str, Vec<u8>>>);

impl Sample {
    /// INTA of slot 1 leads to a PLIC, and INTB to a GIC.
    pub(super) fn new() -> Self {
        Self::default()
            .widths("", 2, 2)
            .text("aliases", "serial0", "/soc/serial@1000")
            .text("chosen", "stdout-path", "serial0:115200n8")
            .text("chosen", "bootargs", "mtu=1400")
            .cells("chosen", "rng-seed", &[1, 2, 3])
            .widths("cpus", 1, 0)
            .cells("cpus", "timebase-frequency", &[4_000_000])
            .cells("cpus/cpu@0", "reg", &[0])
            .cells("cpus/cpu@0/interrupt-controller", "phandle", &[10])
            .cells("cpus/cpu@1", "reg", &[1])
            .cells("cpus/cpu@1/interrupt-controller", "phandle", &[11])
            .text("gic", "compatible", "arm,gic-400")
            .cells("gic", "phandle", &[2])
            .cells("gic", "#address-cells", &[2])
            .cells("gic", "#interrupt-cells", &[3])
            .cells("gic", "reg", &[0, 0x1000, 0, 0x1000, 0, 0x2000, 0, 0x2000])
            .text("memory@80000000", "device_type", "memory")
            .cells("memory@80000000", "reg", &[0, 0x8000_0000, 0, 0x400_0000])
            .widths("reserved-memory", 1, 1)
            .cells("reserved-memory/firmware", "reg", &[0x8300_0800, 0x1000])
            .cells("reserved-memory/pool", "size", &[0x1000])
            .widths(SOC, 1, 1)
            .cells(SOC, "ranges", &[0, 1, 0, 0x4000_0000])
            .text(PCI, "compatible", "vendor,host\0pci-host-ecam-generic")
            .widths(PCI, 3, 2)
            .cells(PCI, "dma-coherent", &[])
            .cells(PCI, "reg", &[0x100_0000, 0x40_0000])
            .cells(PCI, "bus-range", &[2, 255])
            .cells(
                PCI,
                "ranges",
                &[
                    [1 << 24, 0, 0, 0x200_0000, 0, 0x1_0000],
                    [2 << 24, 0, 0x10_0000, 0x300_0000, 0, 0x80_0000],
                ]
                .concat(),
            )
            .cells(PCI, "dma-ranges", &[2 << 24, 0, 0, 0x8000_0000, 0, 0x400_0000])
            .cells(PCI, "interrupt-map-mask", &[0x1800, 0, 0, 7])
            .cells(
                PCI,
                "interrupt-map",
                &[0x800, 0, 0, 2, 2, 0, 0, 0, 40, 4, 0x800, 0, 0, 1, 1, 33],
            )
            .text(PLIC, "compatible", "riscv,plic0")
            .cells(PLIC, "phandle", &[1])
            .cells(PLIC, "#interrupt-cells", &[1])
            .cells(PLIC, "reg", &[0x40_0000, 0x40_0000])
            .cells(PLIC, "interrupts-extended", &[10, 11, 10, 9, 11, 11, 11, 9])
            .text(UART, "compatible", "ns16550a")
            .cells(UART, "reg", &[0x1000, 0x100])
            .cells(UART, "reg-shift", &[2])
            .cells(UART, "reg-io-width", &[4])
            .text("timer", "compatible", "arm,armv8-timer")
            .cells("timer", "interrupts", &[1, 13, 4, 1, 14, 4, 1, 11, 4])
    }

    fn widths(self, node: &'static str, address: u32, size: u32) -> Self {
        self.cells(node, "#address-cells", &[address]).cells(node, "#size-cells", &[size])
    }

    pub(super) fn cells(mut self, node: &'static str, name: &'static str, cells: &[u32]) -> Self {
        self.0.entry(node).or_default().insert(name, words(cells));
        self
    }

    pub(super) fn text(mut self, node: &'static str, name: &'static str, text: &str) -> Self {
        self.0.entry(node).or_default().insert(name, [text.as_bytes(), &[0]].concat());
        self
    }

    pub(super) fn without(mut self, node: &'static str, name: &str) -> Self {
        self.0.get_mut(node).unwrap().remove(name).unwrap();
        self
    }

    /// The header also reserves the 16 MiB from 0x8100_0000.
    pub(super) fn flatten(&self) -> Vec<u8> {
        let (mut nodes, mut names) = (Vec::new(), Vec::new());
        self.write("", &mut nodes, &mut names);
        nodes.extend(words(&[9]));
        let (nodes_len, names_len) = (nodes.len() as u32, names.len() as u32);
        let names_at = 72 + nodes_len;
        let header =
            [0xd00d_feed, names_at + names_len, 72, names_at, 40, 17, 16, 0, names_len, nodes_len];
        [words(&header), words(&[0, 0x8100_0000, 0, 0x100_0000, 0, 0, 0, 0]), nodes, names].concat()
    }

    fn write(&self, path: &str, nodes: &mut Vec<u8>, names: &mut Vec<u8>) {
        let pad = |bytes: &mut Vec<u8>| bytes.resize(bytes.len().next_multiple_of(4), 0);
        nodes.extend([&words(&[1]), path.rsplit('/').next().unwrap().as_bytes(), &[0]].concat());
        pad(nodes);
        for (name, value) in &self.0[path] {
            nodes.extend(words(&[3, value.len() as u32, names.len() as u32]));
            nodes.extend(value);
            pad(nodes);
            names.extend(name.bytes().chain([0]));
        }
        for child in self.0.keys().skip(1) {
            if child.rsplit_once('/').map_or("", |(parent, _)| parent) == path {
                self.write(child, nodes, names);
            }
        }
        nodes.extend(words(&[2]));
    }
}

pub(super) fn words(cells: &[u32]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_be_bytes()).collect()
}
