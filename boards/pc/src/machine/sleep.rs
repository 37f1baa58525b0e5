//! Sleeping until the card or the timer interrupts. Interrupts are taken at no other time.

use core::cell::Cell;
use core::mem::take;

use barewire_common::Driver;
use barewire_common::interrupt::Handle;
use barewire_pci::Card;
use barewire_runtime::serve_card;
use pic8259::ChainedPics;
use x86_64::instructions::port::Port;

use super::apic::{Apic, MESSAGE_VECTOR};
use super::interrupts::{self, FIRST_LINE_VECTOR, Source};
use super::pci::Ports;

const CASCADE_LINE: u8 = 2;
/// The others belong to the timer, the keyboard, the cascade, the clock and the coprocessor.
const PCI_LINES: u16 = 0xdef8;
/// A bit for each line that is level-triggered, in two ports.
const TRIGGER_MODE: u16 = 0x4d0;

pub(super) struct Sleeper {
    apic: Apic,
    /// The bit of the card's line on the 8259s.
    card_line: u16,
    line_is_open: bool,
    line_is_in_service: Cell<bool>,
}

fn controllers() -> ChainedPics {
    // SAFETY: these vectors have handlers, and the value holds no state.
    unsafe { ChainedPics::new_contiguous(FIRST_LINE_VECTOR) }
}

fn unmask_only(lines: u16) {
    let [first, second] = (!lines).to_le_bytes();
    // SAFETY: every line has a handler.
    unsafe { controllers().write_masks(first, second) };
}

impl Sleeper {
    /// Wakes for the timer alone.
    pub(super) fn new(apic: Apic) -> Self {
        // SAFETY: interrupts are off.
        unsafe { controllers().initialize() };
        unmask_only(0);
        // A request left pending makes QEMU take its global lock whenever it looks up code.
        interrupts::take_pending(&|_| apic.end_interrupt());
        Self { apic, card_line: 0, line_is_open: false, line_is_in_service: Cell::new(false) }
    }

    /// Also wakes for the card's messages. Returns whether it can send them.
    pub(super) fn wake_on_message(&mut self, card: &Card<Ports>) -> bool {
        let address = self.apic.message_address();
        address.is_some_and(|address| card.enable_msi(address, MESSAGE_VECTOR.into()))
    }

    /// Also wakes for `line`. Returns whether a card can have that line.
    pub(super) fn wake_on_line(&mut self, line: u8) -> bool {
        self.card_line = 1u16.checked_shl(line.into()).unwrap_or(0) & PCI_LINES;
        if self.card_line != 0 {
            // UEFI has no use for the 8259s, and leaves their lines edge-triggered.
            let mut port = Port::<u8>::new(TRIGGER_MODE + u16::from(line / 8));
            // SAFETY: the port only chooses how lines are sensed.
            unsafe {
                let modes = port.read();
                port.write(modes | 1 << (line % 8));
            }
        }
        self.card_line != 0
    }

    /// Halts until an interrupt, for `ticks` of the APIC's timer at most. Only the card is seen
    /// to: its line stays in service, and the timer runs on, until [`get_up`](Self::get_up).
    #[inline]
    pub(super) fn doze(&mut self, ticks: u32, card: &Handle<impl Driver>) {
        self.apic.start_timer(ticks);
        self.line_is_open = self.card_line != 0 && !card.signal().is_stuck();
        if self.line_is_open {
            unmask_only(1 << CASCADE_LINE | self.card_line);
        }
        interrupts::halt(&|source| self.serve(source, card));
    }

    /// Leaves no request pending and none in service.
    pub(super) fn get_up(&mut self, card: &Handle<impl Driver>) {
        if take(&mut self.line_is_open) {
            unmask_only(0);
        }
        self.apic.start_timer(0);
        interrupts::take_pending(&|source| self.serve(source, card));
        if self.line_is_in_service.take() {
            // SAFETY: it ends the interrupt on both controllers, whichever raised it.
            unsafe { controllers().notify_end_of_interrupt(FIRST_LINE_VECTOR + 8) };
        }
    }

    #[inline(always)]
    fn serve(&self, source: Source, card: &Handle<impl Driver>) {
        match source {
            Source::Line => {
                serve_card(card);
                self.line_is_in_service.set(true);
            }
            Source::Message => {
                card.on_edge();
                self.apic.end_interrupt();
            }
            Source::Other => self.apic.end_interrupt(),
        }
    }
}
