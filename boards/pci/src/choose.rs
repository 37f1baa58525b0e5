//! Choosing among the cards that have a driver.

use barewire_apps::Settings;
use barewire_common::internal::Function;
use barewire_runtime::{fail, print};

use crate::drivers::{Spares, driver_for};
use crate::start::CardOf;
use crate::{Cards, Machine};

/// Runs the app on the card that `settings` name, or the first that starts, and ends the run.
pub fn run<M: Machine>(machine: &mut M, cards: &Cards<M::Access>, settings: &Settings) -> ! {
    let is_wanted = |card: &&CardOf<M>| settings.card.is_none_or(|slot| slot == card.slot());
    let mut supported = cards
        .iter()
        .filter(is_wanted)
        .filter_map(|card| Some((*card, driver_for::<M>(card, settings)?)));
    let mut spares = Spares::default();
    while let Some((card, start)) = supported.next() {
        for (other, _) in supported.clone() {
            print(format_args!("trying {card}; card= can choose {other}"));
        }
        let refusal = start(machine, card, settings, &mut spares);
        Function::new(card).disable_dma();
        if supported.clone().next().is_none() {
            fail(refusal);
        }
        print(format_args!("warning: cannot use {card}: {refusal}"));
    }
    let place = if settings.card.is_some() { " where card= says" } else { "" };
    fail(format_args!("no supported card{place}: {cards}"))
}
