mod sample;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::*;
use sample::{PCI, PLIC, SOC, Sample, UART, words};

const IMAGE: Span = 0x8020_0000..0x8080_0000;
const TREE: Span = 0x8200_0000..0x8200_1001;

/// Asks all that a board asks, and returns every complaint.
fn complaints(bytes: &[u8]) -> Vec<String> {
    let tree = match Tree::new(bytes) {
        Ok(tree) => tree,
        Err(error) => return vec![error.to_string()],
    };
    let _ = (tree.command_line(), tree.seed(), tree.psci_uses_smc(), tree.test_finisher());
    let mut errors =
        vec![tree.console().err(), tree.timebase().err(), tree.free_memory(IMAGE, TREE).err()];
    match tree.pci_host() {
        Ok(host) => {
            errors.push(host.dma(IMAGE, false).err());
            errors.extend([1, 2].map(|pin| tree.pci_interrupt(&host, (1, 0), pin, 1).err()));
        }
        Err(error) => errors.push(Some(error)),
    }
    errors.iter().flatten().map(BadTree::to_string).collect()
}

#[test]
fn addresses_are_translated_and_reservations_are_kept() {
    let bytes = Sample::new().flatten();
    assert_eq!(Tree::len_from(*bytes.first_chunk().unwrap()), Ok(bytes.len()));
    let tree = Tree::new(&bytes).unwrap();
    let kind = UartKind::Ns16550 { stride: 4, is_wide: true };
    assert_eq!(tree.console(), Ok(Uart { address: 0x1_0000_1000, kind }));
    assert_eq!((tree.command_line(), tree.seed()), (&b"mtu=1400\0"[..], 1 << 32 | 2));
    assert_eq!(tree.timebase(), Ok(4_000_000));
    assert_eq!(tree.free_memory(IMAGE, 0x8400_0000..0x8400_0001), Ok(0x8200_0000..0x8300_0000));
    assert_eq!(tree.free_memory(IMAGE, 0x8280_0000..0x8280_0001), Ok(0x8300_2000..0x8400_0000));

    let host = tree.pci_host().unwrap();
    assert_eq!((&host.ecam, &host.buses), (&(0x1_0100_0000..0x1_0140_0000), &(2..=5)));
    assert_eq!(host.window, Translation { bus: 0x10_0000..0x90_0000, cpu: 0x1_0300_0000 });
    assert_eq!(host.dma(IMAGE, false), Ok(Translation { bus: 0..0x400_0000, cpu: 0x8000_0000 }));
}

#[test]
fn pins_lead_to_their_controllers() {
    let bytes = Sample::new().flatten();
    let tree = Tree::new(&bytes).unwrap();
    let route = |pin, hart| tree.pci_interrupt(&tree.pci_host().unwrap(), (5, 3), pin, hart);
    for (hart, context) in [(0, 1), (1, 3)] {
        let controller = Controller::Plic { registers: 0x1_0040_0000..0x1_0080_0000, context };
        assert_eq!(route(1, hart), Ok(Interrupt { controller, number: 33 }));
    }
    let gic = Gic { is_v3: false, distributor: 0x1000..0x2000, per_cpu: 0x2000..0x4000, timer: 11 };
    assert_eq!(route(2, 0), Ok(Interrupt { controller: Controller::Gic(gic), number: 40 }));
}

#[test]
fn each_fault_is_named() {
    let (good, memory) = (Sample::new, "memory@80000000");
    assert_eq!(complaints(&good().flatten()), [""; 0]);
    for (sample, expected) in [
        (good().text("aliases", "serial0", "/soc/x"), "chosen: stdout-path names no node"),
        (good().text(UART, "compatible", "x"), "serial@1000: compatible is neither a 16550"),
        (good().cells(UART, "reg", &[0x1000]), "serial@1000: reg is cut short"),
        (good().cells(SOC, "ranges", &[0, 1, 0, 16]), "soc: ranges does not cover a device"),
        (
            good().cells("cpus", "timebase-frequency", &[0]),
            "cpus: timebase-frequency is missing or",
        ),
        (good().without(memory, "device_type"), "it has no memory node"),
        (good().cells(memory, "reg", &[0, 0x8000_0000, 0, 0x40_0000]), "its memory does not hold"),
        (good().cells(memory, "reg", &[!0, !0, 0, 1]), "memory@80000000: reg runs past the last"),
        (good().cells("reserved-memory/x", "reg", &[0x8030_0000, 1]), "it reserves memory that"),
        (good().text(PCI, "status", "disabled"), "it has no pci-host-ecam-generic node"),
        (good().cells(PCI, "bus-range", &[3, 2]), "pci@1000000: bus-range is not a range"),
        (good().cells(PCI, "reg", &[0x100_0000, 0x1000]), "pci@1000000: reg is too small"),
        (good().cells(PCI, "ranges", &[]), "pci@1000000: ranges has no 32-bit memory window"),
        (good().without(PCI, "dma-coherent"), "pci@1000000: dma-coherent is missing"),
        (good().cells(PCI, "dma-ranges", &[0, 0, 0, 0, 0, 1]), "pci@1000000: dma-ranges does not"),
        (good().cells(PCI, "interrupt-map", &[]), "pci@1000000: interrupt-map has no entry"),
        (good().without(PLIC, "phandle"), "pci@1000000: interrupt-map names a controller that"),
        (good().cells(PLIC, "interrupts-extended", &[10, 9]), "plic@400000: interrupts-extended"),
        (good().text(PLIC, "compatible", "riscv,aplic"), "plic@400000: compatible is neither"),
        (good().cells("timer", "interrupts", &[1, 13, 4]), "timer: interrupts is cut short"),
    ] {
        let complaints = complaints(&sample.flatten());
        let expected = format!("bad device tree: {expected}");
        assert!(complaints[0].starts_with(&expected), "{complaints:?}, not {expected:?}");
    }
    let refusal = |head: [u32; 2]| Tree::len_from(words(&head).try_into().unwrap()).unwrap_err();
    assert!(refusal([0, 100]).to_string().contains("magic"));
    assert!(refusal([0xd00d_feed, 3 << 20]).to_string().contains("2 MiB"));
}

fn awkward_cell() -> impl Strategy<Value = u32> {
    prop_oneof![0..12u32, select(&[0x800, 1 << 25, 1 << 31, u32::MAX][..]), any::<u32>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_damage_to_the_structure_panics(
        edits in prop::collection::vec((any::<Index>(), awkward_cell()), 1..4),
    ) {
        let mut bytes = Sample::new().flatten();
        let cells = bytes.as_chunks_mut().0;
        for (at, cell) in edits {
            *at.get_mut(cells) = cell.to_be_bytes();
        }
        complaints(&bytes);
    }

    #[test]
    fn no_property_value_panics(
        edits in prop::collection::vec((any::<[Index; 2]>(), awkward_cell(), 0..4u8), 1..6),
    ) {
        let mut sample = Sample::new();
        let mut values: Vec<_> = sample.0.values_mut().flat_map(|node| node.values_mut()).collect();
        for ([which, at], cell, edit) in edits {
            let value = which.get_mut(&mut values);
            let at = 4 * at.index(value.len() / 4 + 1);
            match edit {
                0 => value.truncate(at),
                _ => drop(value.splice(at..value.len().min(at + 4), cell.to_be_bytes())),
            }
        }
        let bytes = sample.flatten();
        prop_assert!(Tree::new(&bytes).is_ok());
        complaints(&bytes);
    }
}
