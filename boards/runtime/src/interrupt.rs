//! The interrupt of a line that has one card on it.

use barewire_common::Driver;
use barewire_common::interrupt::Handle;

/// Silences the card, or notes that nobody claimed the interrupt.
pub fn serve_card(card: &Handle<impl Driver>) {
    if !card.on_level() {
        card.signal().nobody_claimed();
    }
}
