//! The platform-level interrupt controller, with one source in use.

use barewire_devicetree::{self as tree, BadTree, Interrupt};
use riscv::register::sie;

use crate::machine::paging::{Kind, Tables};

// In 32-bit words.
const ENABLES: usize = 0x800;
const ENABLES_PER_CONTEXT: usize = 32;
const THRESHOLD: usize = 0x8_0000;
const CLAIM: usize = THRESHOLD + 1;
const WORDS_PER_CONTEXT: usize = 0x400;

pub(in crate::machine) struct Controller {
    base: *mut u32,
    context: usize,
    source: usize,
}

impl Controller {
    /// # Safety
    /// `interrupt` is true of this machine, and nothing else uses its context.
    pub(in crate::machine) unsafe fn new(
        interrupt: Interrupt,
        tables: &mut Tables,
    ) -> Result<Self, BadTree<'static>> {
        let tree::Controller::Plic { registers, context } = interrupt.controller else {
            return Err(BadTree::Whole("the card's interrupt does not lead to a PLIC"));
        };
        let base = tables.map(registers, Kind::Device)?.cast();
        let plic = Self { base, context: context as usize, source: interrupt.number as usize };
        for word in 0..ENABLES_PER_CONTEXT {
            plic.write(ENABLES + plic.context * ENABLES_PER_CONTEXT + word, 0);
        }
        // Each source's priority is at its own number.
        plic.write(plic.source, 1);
        plic.write(THRESHOLD + plic.context * WORDS_PER_CONTEXT, 0);
        // SAFETY: `sstatus` keeps interrupts off, so these only end `wfi`.
        unsafe {
            sie::set_sext();
            sie::set_stimer();
        }
        Ok(plic)
    }

    fn write(&self, word: usize, value: u32) {
        // SAFETY: the mapped registers reach to the end of this context's.
        unsafe { self.base.add(word).write_volatile(value) }
    }

    pub(in crate::machine) fn let_card_in(&mut self, is_open: bool) {
        let word = ENABLES + self.context * ENABLES_PER_CONTEXT + self.source / 32;
        self.write(word, u32::from(is_open) << (self.source % 32));
        // QEMU looks at the enables again only when something else changes.
        self.write(THRESHOLD + self.context * WORDS_PER_CONTEXT, 0);
    }

    /// Runs `handler` if the card's line is pending.
    pub(in crate::machine) fn serve(&mut self, handler: impl FnOnce()) {
        let claim = CLAIM + self.context * WORDS_PER_CONTEXT;
        // SAFETY: as in `write`.
        let source = unsafe { self.base.add(claim).read_volatile() };
        if source != 0 {
            handler();
            // The card must be silenced before the line is looked at again.
            riscv::asm::fence();
            self.write(claim, source);
        }
    }
}
