//! Cards to test on, and ways to look into them.

use barewire_conformance::chips::realtek::{CPlus, Gigabit, Older};
use barewire_conformance::{Bench, Chip, Platform, Rig, Setup, Size};
use barewire_models::Width;
use barewire_models::realtek::{Builder, Realtek, Revision};
use rtl8169::{Error, Tally};

pub(crate) const MAR: usize = 0x08;
pub(crate) const TCR: usize = 0x40;
pub(crate) const RCR: usize = 0x44;
pub(crate) const CPCR: usize = 0xe0;

/// The card, with the driver that serves it.
pub(crate) fn chip_of(card: Builder) -> Chip {
    match card.clone().build().revision() {
        Revision::Rtl8139CPlus => Chip::new(CPlus(card)),
        revision if !revision.has_descriptors() => Chip::new(Older(card)),
        _ => Chip::new(Gigabit(card)),
    }
}

pub(crate) fn chip(revision: Revision) -> Chip {
    chip_of(Realtek::builder(revision))
}

/// The quickest to simulate.
pub(crate) fn small(chip: &Chip) -> Setup {
    chip.setup().size(Size::Smallest).coherent()
}

/// Those that have descriptors.
pub(crate) fn every_chip() -> impl Iterator<Item = (Revision, Chip)> {
    Revision::ALL
        .iter()
        .filter(|it| it.has_descriptors())
        .map(|&revision| (revision, chip(revision)))
}

/// Those that the `rtl8169` crate drives.
pub(crate) fn later_chips() -> impl Iterator<Item = (Revision, Chip)> {
    every_chip().filter(|(revision, _)| *revision != Revision::Rtl8139CPlus)
}

pub(crate) fn card<T>(bench: &Bench, act: impl FnOnce(&mut Realtek) -> T) -> T {
    bench.card(act)
}

pub(crate) fn peek(bench: &Bench, offset: usize, width: Width) -> u32 {
    card(bench, |card| card.peek(offset, width))
}

pub(crate) fn rtl8169(rig: &mut Rig) -> &mut rtl8169::Nic<Platform> {
    rig.driver()
}

pub(crate) fn tally(rig: &mut Rig) -> Result<Tally, Error> {
    match card(rig, |card| card.revision()) {
        Revision::Rtl8139CPlus => rig.driver::<rtl8139cp::Nic<Platform>>().tally(),
        _ => rtl8169(rig).tally(),
    }
}
