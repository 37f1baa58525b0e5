//! An AArch64 CPU at EL1.

mod gic;

use core::arch::{asm, global_asm};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicBool, Ordering};

use aarch64_rt::entry;
use barewire_common::platform::cache::{Aarch64, Cache, Upkeep};
use barewire_devicetree::{BadTree, Span, Tree, Uart, UartKind};
use barewire_runtime::{Outcome, crash};
use smccc::{Hvc, Smc, psci};

use super::Entry;
use super::paging::{Kind, Tables};
pub(super) use gic::Controller;

pub(super) const NAME: &str = "aarch64";
pub(super) const FIRST_CONSOLE: Uart = Uart { address: 0x0900_0000, kind: UartKind::Pl011 };
pub(super) const IS_COHERENT_BY_DEFAULT: bool = false;
pub(super) const ADDRESS_LIMIT: u64 = 1 << 39;

const BLOCK: u64 = 0b01;
const TABLE_OR_PAGE: u64 = 0b11;
/// Attribute 0 is Device-nGnRE, and 1 is write-back memory.
const MAIR: u64 = 0xff04;
const CACHED_AND_SHARED: u64 = 1 << 2 | 0b11 << 8;
const READ_ONLY: u64 = 1 << 7;
const ACCESSED: u64 = 1 << 10;
const NEVER_EXECUTE: u64 = 0b11 << 53;
/// 39 bits in 4 KiB pages, tables that are cached and shared, and no upper half.
const TCR: u64 = 25 | 0b11_01_01 << 8 | 1 << 23 | 0b10 << 30;
const MAX_PHYSICAL_RANGE: u64 = 0b101;
/// The bits that must be ones.
const SCTLR_MMU_OFF: u64 = 0x30d0_0800;
const SCTLR_MMU_AND_CACHES: u64 = 1 << 0 | 1 << 2 | 1 << 12;
const EL2: u64 = 2 << 2;

const SEMIHOSTING_EXIT: u32 = 0x18;
/// The reason "the application has ended", and its status.
static FAILURE: [u64; 2] = [0x2_0026, 1];

static PSCI_USES_SMC: AtomicBool = AtomicBool::new(false);
static HAS_TRIED_SEMIHOSTING: AtomicBool = AtomicBool::new(false);

macro_rules! read {
    ($register:literal) => {{
        let value: u64;
        // SAFETY: EL1 may read each register that this file names, and that changes nothing.
        unsafe { asm!(concat!("mrs {}, ", $register), out(reg) value, options(nomem, nostack)) };
        value
    }};
}

global_asm!(include_str!("entry.s"), report = sym report, mmu_off = const SCTLR_MMU_OFF);
global_asm!(include_str!("memcpy.s"));
// `image.ld` has the stack.
entry!(main, 0);

fn main(tree: u64, ticks: u64, entry_level: u64, _: u64) -> ! {
    // Until the tree says: firmware is the next level up.
    PSCI_USES_SMC.store(entry_level == EL2, Ordering::Relaxed);
    super::start(Entry { tree: tree as usize, ticks, hart: 0 })
}

extern "C" fn report() -> ! {
    // Where nobody listens, that call is an exception, and no fault of the program's.
    if HAS_TRIED_SEMIHOSTING.load(Ordering::Relaxed) {
        exit(Outcome::Failure);
    }
    let (cause, at, address) = (read!("esr_el1"), read!("elr_el1"), read!("far_el1"));
    crash(format_args!("CPU exception {cause:#x} at {at:#x}, on address {address:#x}"))
}

pub(super) fn table_entry(address: u64) -> u64 {
    address | TABLE_OR_PAGE
}

pub(super) fn leaf_entry(address: u64, kind: Kind, level: u32) -> u64 {
    let attributes = match kind {
        Kind::Code => CACHED_AND_SHARED | READ_ONLY,
        Kind::Constants => CACHED_AND_SHARED | READ_ONLY | NEVER_EXECUTE,
        Kind::Data => CACHED_AND_SHARED | NEVER_EXECUTE,
        Kind::Device => NEVER_EXECUTE,
    };
    address | attributes | ACCESSED | if level == 0 { TABLE_OR_PAGE } else { BLOCK }
}

pub(super) fn entries_added() {
    // SAFETY: barriers change no register and no memory.
    unsafe { asm!("dsb ishst", "isb", options(nostack, preserves_flags)) };
}

/// # Safety
/// The MMU is off. The tables at `root` map all that the program uses to itself, and all that it
/// has written lies in the whole pages of `written`.
pub(super) unsafe fn start_mmu(root: u64, written: Span) {
    let physical_range = (read!("id_aa64mmfr0_el1") & 0xf).min(MAX_PHYSICAL_RANGE);
    let start = ptr::with_exposed_provenance_mut(written.start as usize);
    // SAFETY: the image is not at address 0. Its writes went past the cache, which can hold only
    // the loader's stale lines of them. The caller vouches for the tables.
    unsafe {
        let start = NonNull::new_unchecked(start);
        let written = NonNull::slice_from_raw_parts(start, (written.end - written.start) as usize);
        Aarch64::new().range(written, Upkeep::Invalidate);
        asm!(
            "msr mair_el1, {mair}",
            "msr tcr_el1, {tcr}",
            "msr ttbr0_el1, {root}",
            "isb",
            "tlbi vmalle1",
            "ic iallu",
            "dsb nsh",
            "isb",
            "msr sctlr_el1, {control}",
            "isb",
            mair = in(reg) MAIR,
            tcr = in(reg) TCR | physical_range << 32,
            root = in(reg) root,
            control = in(reg) SCTLR_MMU_OFF | SCTLR_MMU_AND_CACHES,
            options(nostack),
        );
    }
}

#[inline]
pub(super) fn ticks() -> u64 {
    read!("cntvct_el0")
}

pub(super) fn tick_rate(_: &Tree<'static>) -> Result<u32, BadTree<'static>> {
    match read!("cntfrq_el0") as u32 {
        0 => barewire_runtime::fail("firmware has not set the counter's rate in CNTFRQ_EL0"),
        hz => Ok(hz),
    }
}

/// Waits until the controller or the timer, at `ticks`, has an interrupt pending.
pub(super) fn wait_for_interrupt(ticks: u64) {
    // SAFETY: the virtual timer is ours, and interrupts stay off.
    unsafe {
        asm!(
            "msr cntv_cval_el0, {ticks}",
            "msr cntv_ctl_el0, {enable}",
            "isb",
            "dsb sy",
            "wfi",
            "msr cntv_ctl_el0, xzr",
            "isb",
            ticks = in(reg) ticks,
            enable = in(reg) 1u64,
            options(nostack),
        );
    }
}

pub(super) fn find_exit(tree: &Tree<'static>, _: &mut Tables) {
    if let Some(uses_smc) = tree.psci_uses_smc() {
        PSCI_USES_SMC.store(uses_smc, Ordering::Relaxed);
    }
}

/// Has firmware switch the machine off, or else halts. PSCI carries no status, so a failure is
/// first reported by semihosting.
pub(super) fn exit(outcome: Outcome) -> ! {
    if outcome == Outcome::Failure && !HAS_TRIED_SEMIHOSTING.swap(true, Ordering::Relaxed) {
        // SAFETY: the host only reads the block. Without a host, `report` takes over.
        unsafe { asm!("hlt #0xf000", inout("w0") SEMIHOSTING_EXIT => _, in("x1") &FAILURE) };
    }
    // Without firmware the call is an exception, which comes back here.
    static HAS_ASKED: AtomicBool = AtomicBool::new(false);
    if !HAS_ASKED.swap(true, Ordering::Relaxed) {
        let _ = match PSCI_USES_SMC.load(Ordering::Relaxed) {
            true => psci::system_off::<Smc>(),
            false => psci::system_off::<Hvc>(),
        };
    }
    loop {
        arm_gic::wfi();
    }
}
