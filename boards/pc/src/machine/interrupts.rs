//! The vectors: CPU exceptions, and interrupts while the main loop allows them.

use core::arch::{asm, global_asm};

use barewire_runtime::crash;
use static_cell::{ConstStaticCell, StaticCell};
use x86_64::VirtAddr;
use x86_64::instructions::tables::{lidt, load_tss};
use x86_64::registers::control::Cr2;
use x86_64::structures::DescriptorTablePointer;
use x86_64::structures::gdt::{Descriptor, GlobalDescriptorTable};
use x86_64::structures::idt::{Entry, ExceptionVector, HandlerFunc};
use x86_64::structures::tss::TaskStateSegment;

use super::apic::MESSAGE_VECTOR;

const EXCEPTIONS: u8 = 32;
const STUB_SIZE: usize = 16;
const LINES: u8 = 16;
/// Clear of the vectors that firmware uses, and may have left pending.
pub(super) const FIRST_LINE_VECTOR: u8 = 0xe0;
/// A bit for each exception that pushes an error code.
const HAS_ERROR_CODE: u32 = 0x6022_7d00;

global_asm!(
    include_str!("interrupts.s"),
    exceptions = const EXCEPTIONS,
    stub_size = const STUB_SIZE,
    has_error_code = const HAS_ERROR_CODE,
    report = sym report,
    serve = sym serve,
    line = const Source::Line as u32,
    message = const Source::Message as u32,
    other = const Source::Other as u32,
    options(att_syntax),
);

unsafe extern "C" {
    static exception_stubs: u8;
    static line_interrupt: u8;
    static message_interrupt: u8;
    static other_interrupt: u8;
}

/// Where an interrupt came from.
#[repr(u32)]
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// The 8259s.
    Line,
    /// The card's MSI.
    Message,
    /// The APIC's timer, or something that firmware left.
    Other,
}

/// Makes every exception print a `panic:` line, on a stack of its own in case the main one is full.
pub(super) fn catch_exceptions() {
    static STACK: ConstStaticCell<[u128; 1024]> = ConstStaticCell::new([0; _]);
    static TASK: StaticCell<TaskStateSegment> = StaticCell::new();
    static SEGMENTS: StaticCell<GlobalDescriptorTable> = StaticCell::new();
    static VECTORS: StaticCell<[Entry<HandlerFunc>; 256]> = StaticCell::new();

    let task = TASK.init(TaskStateSegment::new());
    task.interrupt_stack_table[0] = VirtAddr::from_ptr(STACK.take().as_mut_ptr_range().end);
    let segments = SEGMENTS.init(GlobalDescriptorTable::new());
    // First, as in the entry code's table, so that CS stays right.
    segments.append(Descriptor::kernel_code_segment());
    let task = segments.append(Descriptor::tss_segment(task));
    segments.load();

    let vectors = VECTORS.init([Entry::missing(); _]);
    for (vector, entry) in vectors.iter_mut().enumerate() {
        let handler = if vector < usize::from(EXCEPTIONS) {
            (&raw const exception_stubs).wrapping_add(vector * STUB_SIZE)
        } else if vector.wrapping_sub(FIRST_LINE_VECTOR.into()) < LINES.into() {
            &raw const line_interrupt
        } else if vector == MESSAGE_VECTOR.into() {
            &raw const message_interrupt
        } else {
            &raw const other_interrupt
        };
        // SAFETY: all are interrupt handlers. They can share a stack: an exception's never
        // returns, and the others run with interrupts off.
        unsafe { entry.set_handler_addr(VirtAddr::from_ptr(handler)).set_stack_index(0) };
    }
    let limit = (size_of_val(vectors) - 1) as u16;
    // SAFETY: the selector is that of the task segment just loaded, and both tables are static.
    unsafe {
        load_tss(task);
        lidt(&DescriptorTablePointer { base: VirtAddr::from_ptr(vectors.as_ptr()), limit });
    }
}

extern "C" fn report(vector: u8, error_code: u64, instruction: u64) -> ! {
    let at = format_args!("at {instruction:#x}, error code {error_code:#x}");
    match ExceptionVector::try_from(vector) {
        Ok(ExceptionVector::Page) => {
            crash(format_args!("page fault on address {:#x} {at}", Cr2::read_raw()))
        }
        Ok(name) => crash(format_args!("CPU exception {vector} ({name:?}) {at}")),
        Err(_) => crash(format_args!("CPU exception {vector} {at}")),
    }
}

extern "C" fn serve(handler: &&dyn Fn(Source), source: Source) {
    handler(source);
}

/// Halts until an interrupt, and serves it.
pub(super) fn halt(handler: &dyn Fn(Source)) {
    // `sti` takes effect one instruction late, so no interrupt slips in before the `hlt`.
    // SAFETY: the handlers keep to what `interrupts.s` says, on a stack of their own.
    unsafe { asm!("sti", "hlt", "cli", in("r12") &raw const handler, clobber_abi("C")) };
}

/// Serves the interrupts that are waiting.
pub(super) fn take_pending(handler: &dyn Fn(Source)) {
    // SAFETY: as in `halt`.
    unsafe { asm!("sti", "nop", "cli", in("r12") &raw const handler, clobber_abi("C")) };
}
