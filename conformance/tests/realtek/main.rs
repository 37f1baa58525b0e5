//! The suite on every modelled Realtek chip, and what only these chips have.

mod cards;
mod descriptors;
mod flow;
mod housekeeping;
mod identity;
mod older;
mod quirks;
mod registers;
mod reports;
mod sequences;
mod timer;
mod wake;

use barewire_conformance::chips::realtek::{CPlus, Older, gigabit};
use barewire_models::realtek::Realtek;
use barewire_models::realtek::Revision::*;

barewire_conformance::suite! {
    rtl8139a: Older(Realtek::builder(Rtl8139A)),
    rtl8139d: Older(Realtek::builder(Rtl8139D)),
    rtl8139c_plus: CPlus(Realtek::builder(Rtl8139CPlus)),
    rtl8169s: gigabit(Rtl8169S),
    rtl8169sb: gigabit(Rtl8169Sb),
    rtl8169sc: gigabit(Rtl8169Sc),
    rtl8168b_early: gigabit(Rtl8168BEarly),
    rtl8168b: gigabit(Rtl8168B),
    rtl8168c: gigabit(Rtl8168C),
    rtl8168d: gigabit(Rtl8168D),
    rtl8168e: gigabit(Rtl8168E),
    rtl8168evl: gigabit(Rtl8168EVl),
    rtl8168g: gigabit(Rtl8168G),
    rtl8168h: gigabit(Rtl8168H),
    rtl8102e: gigabit(Rtl8102E),
}
