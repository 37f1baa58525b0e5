//! The same register scripts against our model of the SONIC and QEMU's `dp8393x`.
//!
//! A script notes what it sees and expects nothing. The two lists of notes must be equal, except
//! for exactly the [`differences`].

mod bench;
mod chips;
mod control;
mod differences;
mod receive;
mod transmit;

use anyhow::Result;
use barewire_models::Rule;
use barewire_models::sonic::ByteOrder;

use bench::Bench;
use chips::{Emulated, Modelled};

/// A name, the steps, and the rules of the chip that those break on purpose.
type Script = (&'static str, fn(&mut Bench<'_>), &'static [Rule]);

fn compare(order: ByteOrder, slot: usize) -> Result<()> {
    let mut found = Vec::new();
    for &(name, steps, broken) in
        [control::SCRIPTS, receive::SCRIPTS, transmit::SCRIPTS].concat().iter()
    {
        let mut model = Modelled::new(order);
        let ours = Bench::run(&mut model, order, slot, steps);
        let violations = model.violations.take();
        let mut rules: Vec<_> = violations.iter().map(|violation| violation.rule).collect();
        rules.dedup();
        assert_eq!(rules, broken, "{name}: {violations:#?}");

        let theirs = Bench::run(&mut Emulated::start(order)?, order, slot, steps);
        assert!(!ours.is_empty() && ours.len() == theirs.len(), "{name}: {ours:x?} {theirs:x?}");
        for ((what, model), (_, qemu)) in ours.into_iter().zip(theirs) {
            found.extend((model != qemu).then(|| (format!("{name}: {what}"), model, qemu)));
        }
    }

    let listed = differences::ALLOWED.iter().map(|&(what, model, qemu)| (what.into(), model, qemu));
    let listed: Vec<_> = listed.collect();
    let missing_from = |list: &[_], all: &[(String, u32, u32)]| -> String {
        let missing = all.iter().filter(|&difference| !list.contains(difference));
        missing.map(|(what, model, qemu)| format!("({what:?}, {model:#x}, {qemu:#x}),\n")).collect()
    };
    let (new, gone) = (missing_from(&listed, &found), missing_from(&found, &listed));
    assert!(new.is_empty() && gone.is_empty(), "not allowed:\n{new}listed but not seen:\n{gone}");
    Ok(())
}

#[test]
fn the_model_agrees_on_a_16_bit_little_endian_bus() -> Result<()> {
    compare(ByteOrder::Little, 2)
}

#[test]
fn the_model_agrees_on_a_32_bit_little_endian_bus() -> Result<()> {
    compare(ByteOrder::Little, 4)
}

#[test]
fn the_model_agrees_on_a_16_bit_big_endian_bus() -> Result<()> {
    compare(ByteOrder::Big, 2)
}

#[test]
fn the_model_agrees_on_a_32_bit_big_endian_bus() -> Result<()> {
    compare(ByteOrder::Big, 4)
}
