//! A 64-bit RISC-V CPU in supervisor mode, under SBI firmware.

mod plic;

use core::arch::global_asm;
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicPtr, Ordering};

use barewire_common::platform::cache::{Cache, Upkeep, Zicbom};
use barewire_devicetree::{BadTree, Span, Tree, Uart, UartKind};
use barewire_runtime::{Outcome, crash};
use riscv::asm::{sfence_vma_all, wfi};
use riscv::register::{satp, scause, sepc, stval, time};

use super::Entry;
use super::paging::{Kind, PAGE, Tables};
pub(super) use plic::Controller;

pub(super) const NAME: &str = "riscv64";
pub(super) const FIRST_CONSOLE: Uart =
    Uart { address: 0x1000_0000, kind: UartKind::Ns16550 { stride: 1, is_wide: false } };
pub(super) const IS_COHERENT_BY_DEFAULT: bool = true;
/// The lower half of Sv39.
pub(super) const ADDRESS_LIMIT: u64 = 1 << 38;

const VALID: u64 = 1 << 0;
const READ: u64 = 1 << 1;
const WRITE: u64 = 1 << 2;
const EXECUTE: u64 = 1 << 3;
/// Set from the start, since some CPUs trap in place of setting them.
const ACCESSED_AND_DIRTY: u64 = 0b11 << 6;

const FINISHER_PASS: u32 = 0x5555;
/// With QEMU's exit status in the upper half.
const FINISHER_FAIL: u32 = 1 << 16 | 0x3333;

static FINISHER: AtomicPtr<u32> = AtomicPtr::new(ptr::null_mut());

/// QEMU's DMA is coherent, so only this shows the library's cache instructions to an assembler.
#[used]
static ASSEMBLED: unsafe fn(&Zicbom, NonNull<[u8]>, Upkeep) = Zicbom::range;

global_asm!(include_str!("entry.s"), report = sym report);

#[riscv_rt::entry]
fn main(hart: usize, tree: usize, ticks: usize) -> ! {
    super::start(Entry { tree, ticks: ticks as u64, hart: hart as u64 })
}

extern "C" fn report() -> ! {
    let (cause, at, value) = (scause::read().bits(), sepc::read(), stval::read());
    crash(format_args!("CPU exception {cause} at {at:#x}, on address {value:#x}"))
}

pub(super) fn table_entry(address: u64) -> u64 {
    (address / PAGE) << 10 | VALID
}

/// What is cached follows from the physical address, so a device needs no bits of its own.
pub(super) fn leaf_entry(address: u64, kind: Kind, _level: u32) -> u64 {
    /// One of the bits for software, which keeps a device apart from data.
    const DEVICE: u64 = 1 << 8;
    let rights = match kind {
        Kind::Code => READ | EXECUTE,
        Kind::Constants => READ,
        Kind::Data => READ | WRITE,
        Kind::Device => READ | WRITE | DEVICE,
    };
    table_entry(address) | rights | ACCESSED_AND_DIRTY
}

pub(super) fn entries_added() {
    sfence_vma_all();
}

/// # Safety
/// The tables at `root` map all that the program uses to itself.
pub(super) unsafe fn start_mmu(root: u64, _written: Span) {
    // SAFETY: the caller vouches for the tables.
    unsafe { satp::set(satp::Mode::Sv39, 0, (root / PAGE) as usize) };
    sfence_vma_all();
}

#[inline]
pub(super) fn ticks() -> u64 {
    time::read64()
}

pub(super) fn tick_rate(tree: &Tree<'static>) -> Result<u32, BadTree<'static>> {
    tree.timebase()
}

/// Waits until the controller or the timer, at `ticks`, has an interrupt pending.
pub(super) fn wait_for_interrupt(ticks: u64) {
    // Without a timer nothing would end the sleep.
    if sbi_rt::set_timer(ticks).is_ok() {
        wfi();
        let _ = sbi_rt::set_timer(u64::MAX);
    }
}

pub(super) fn find_exit(tree: &Tree<'static>, tables: &mut Tables) {
    if let Some(address) = tree.test_finisher()
        && let Ok(register) = tables.map(address..address + 4, Kind::Device)
    {
        FINISHER.store(register.cast(), Ordering::Relaxed);
    }
}

/// Ends QEMU with a status, or else has firmware switch the machine off, or else halts.
pub(super) fn exit(outcome: Outcome) -> ! {
    // Taken, so that a register that faults is tried only once.
    let finisher = FINISHER.swap(ptr::null_mut(), Ordering::Relaxed);
    if !finisher.is_null() {
        let word = if outcome == Outcome::Success { FINISHER_PASS } else { FINISHER_FAIL };
        // SAFETY: the tree says that the register is there, and it is mapped.
        unsafe { finisher.write_volatile(word) };
    }
    let _ = match outcome {
        Outcome::Success => sbi_rt::system_reset(sbi_rt::Shutdown, sbi_rt::NoReason),
        Outcome::Failure => sbi_rt::system_reset(sbi_rt::Shutdown, sbi_rt::SystemFailure),
    };
    loop {
        wfi();
    }
}
