//! CPU exceptions, and sleeping until the card or the timer interrupts.

use core::arch::{asm, global_asm};

use barewire_common::interrupt::{Handle, Line};
use barewire_runtime::{crash, serve_card};
use pic8259::ChainedPics;
use static_cell::{ConstStaticCell, StaticCell};
use x86_64::VirtAddr;
use x86_64::instructions::tables::{lidt, load_tss};
use x86_64::registers::control::Cr2;
use x86_64::structures::DescriptorTablePointer;
use x86_64::structures::gdt::{Descriptor, GlobalDescriptorTable};
use x86_64::structures::idt::{Entry, ExceptionVector, HandlerFunc};
use x86_64::structures::tss::TaskStateSegment;

use super::pit;

const EXCEPTIONS: u8 = 32;
const STUB_SIZE: usize = 16;
const LINES: u8 = 16;
const TIMER_LINE: u8 = 0;
const CASCADE_LINE: u8 = 2;
/// A bit for each exception that pushes an error code.
const HAS_ERROR_CODE: u32 = 0x6022_7d00;

global_asm!(
    include_str!("interrupts.s"),
    exceptions = const EXCEPTIONS,
    stub_size = const STUB_SIZE,
    has_error_code = const HAS_ERROR_CODE,
    report = sym report,
    serve = sym serve,
    options(att_syntax),
);

unsafe extern "C" {
    static exception_stubs: u8;
    static timer_interrupt: u8;
    static line_interrupt: u8;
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
        } else if vector == usize::from(EXCEPTIONS + TIMER_LINE) {
            &raw const timer_interrupt
        } else {
            &raw const line_interrupt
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

extern "C" fn serve(handler: &&dyn Fn()) {
    handler();
}

/// The two 8259 controllers. Interrupts are taken only inside [`sleep`](Self::sleep).
pub(super) struct Sleeper {
    controllers: ChainedPics,
    /// The bit of the card's line.
    card_line: u16,
}

impl Sleeper {
    /// Wakes for the timer alone.
    pub(super) fn new() -> Self {
        // SAFETY: the vectors that follow the exceptions all have a handler.
        let controllers = unsafe {
            let mut controllers = ChainedPics::new_contiguous(EXCEPTIONS);
            controllers.initialize();
            // A request left pending makes QEMU take its global lock whenever it looks up code.
            controllers.disable();
            controllers
        };
        Self { controllers, card_line: 0 }
    }

    /// Also wakes for `line`. Returns whether a card can have that line.
    pub(super) fn wake_on(&mut self, line: u8) -> bool {
        let usable = (CASCADE_LINE + 1..LINES).contains(&line);
        if usable {
            self.card_line = 1 << line;
        }
        usable
    }

    /// Halts until an interrupt, for `micros` or the timer's 55 ms at most.
    pub(super) fn sleep(&mut self, micros: u64, card: &Handle<impl Line>) {
        let ticks = micros.saturating_mul(pit::HZ) / 1_000_000;
        pit::start(u16::try_from(ticks + 1).unwrap_or(u16::MAX));
        let card_line = if card.signal().is_stuck() { 0 } else { self.card_line };
        let [first, second] = (!(1 << TIMER_LINE | 1 << CASCADE_LINE | card_line)).to_le_bytes();
        // SAFETY: every line has a handler.
        unsafe { self.controllers.write_masks(first, second) };
        let handler: &dyn Fn() = &|| serve_card(card);
        // `sti` takes effect one instruction late, so no interrupt slips in before the `hlt`.
        // SAFETY: the handlers keep to what `interrupts.s` says, on a stack of their own.
        unsafe { asm!("sti", "hlt", "cli", in("r12") &raw const handler, clobber_abi("C")) };
    }
}
