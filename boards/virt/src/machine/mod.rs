//! From the entry point to the app. Only `cpu` differs between the two boards.

mod board;
mod clock;
mod console;
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64/mod.rs")]
mod cpu;
mod memory;
mod paging;

use core::sync::atomic::{AtomicBool, Ordering};

use barewire_common::platform::Coherent;
use barewire_devicetree::{BadTree, Tree};
use barewire_pci::Ecam;
use barewire_runtime::{Outcome, fail};

use board::Virt;
use clock::Clock;
use memory::Layout;
use paging::{Kind, Tables};

barewire_runtime::console!(write: console::write, exit: exit);

/// What the entry code knows.
struct Entry {
    /// Where the loader left the device tree.
    tree: usize,
    /// The CPU's counter at the image's first instruction.
    ticks: u64,
    /// The id of a RISC-V CPU.
    hart: u64,
}

/// Called once, with interrupts and the MMU off.
fn start(entry: Entry) -> ! {
    let layout = Layout::new();
    // SAFETY: this is the only call, and the MMU is off.
    let mut tables = unsafe { layout.start_paging() };
    // SAFETY: the loader says that a tree is there, and nothing writes outside the image yet.
    let bytes = unsafe { memory::map_tree(&mut tables, entry.tree) };
    let Err(error) = bytes.and_then(|bytes| run(&entry, &layout, tables, bytes));
    fail(error)
}

fn run(
    entry: &Entry,
    layout: &Layout,
    mut tables: Tables,
    bytes: &'static [u8],
) -> Result<core::convert::Infallible, BadTree<'static>> {
    let tree = Tree::new(bytes)?;
    cpu::find_exit(&tree, &mut tables);
    console::switch_to(tree.console()?, &mut tables)?;
    let built_in = barewire_runtime::built_in_settings();
    let settings = barewire_runtime::settings([&built_in[..], tree.command_line()]);
    let clock = Clock::new(entry.ticks, cpu::tick_rate(&tree)?);
    let free = tree.free_memory(layout.whole(), memory::span_of(bytes))?;
    // SAFETY: the tree says that this is RAM which nothing uses.
    let sockets = unsafe { memory::for_sockets(&mut tables, free)? };

    let host = tree.pci_host()?;
    let reach = host.dma(layout.whole(), cpu::IS_COHERENT_BY_DEFAULT)?;
    let base = tables.map(host.ecam.clone(), Kind::Device)?;
    // SAFETY: the tree vouches for the host bridge, the image's addresses map to themselves, and
    // the loader has finished with every device.
    let (ecam, buses, dma) = unsafe {
        let ecam = Ecam::new(base, &host.buses);
        let buses = barewire_pci::assign(ecam, host.buses.clone(), host.window.bus.clone());
        (ecam, buses, Coherent::at_offset(reach.cpu as usize, reach.bus.start))
    };
    let mut machine =
        Virt { tree, host, hart: entry.hart, tables, clock, dma, sockets, controller: None };
    barewire_pci::run(&mut machine, &barewire_pci::network_cards(ecam, buses), &settings)
}

fn exit(outcome: Outcome) -> ! {
    // A port that faults brings us back here.
    static HAS_WAITED: AtomicBool = AtomicBool::new(false);
    if !HAS_WAITED.swap(true, Ordering::Relaxed) {
        console::drain();
    }
    cpu::exit(outcome)
}
