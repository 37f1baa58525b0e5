//! The interrupt of a line that has one card on it.

use barewire_common::interrupt::{Handle, Line};

/// Silences the card, or notes that nobody claimed the interrupt.
pub fn serve_card(card: &Handle<impl Line>) {
    if !card.on_level() {
        card.signal().nobody_claimed();
    }
}
