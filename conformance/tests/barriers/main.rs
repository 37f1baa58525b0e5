//! Leaves out each barrier, cache call and flushing read of the library crates in turn, and shows
//! that a test then fails. `--nocapture` prints the table.

// Only then do the library's wrappers say who called them.
#![cfg(debug_assertions)]

mod order;
mod races;
mod sources;
mod trial;

use barewire_conformance::cases::{MACHINES, exercise};

use self::order::ORDERS;
use self::races::RACES;
use self::sources::Kind;
use self::trial::Trial;

/// Between them these cards reach every site, each in the crates that go with it.
const CARDS: [(&str, &[&str]); 6] = [
    ("rtl8139cp", &["common", "realtek", "rtl8139cp"]),
    ("rtl8139d", &["realtek", "rtl8139cp"]),
    ("rtl8168b", &["realtek", "rtl8169"]),
    ("rtl8168h", &["realtek", "rtl8169"]),
    ("sonic-big-32", &["common", "sonic"]),
    ("tigon2", &["common", "tigon2"]),
];

/// Seeds beyond the suite's own run only for a site that those miss. Any change to a driver shifts
/// the dice, and the rarest races need a few throws.
const SEEDS: u64 = 4 * MACHINES;

const BY_ORDER: &str = "the order of calls";

#[test]
fn leaving_out_any_barrier_or_cache_call_fails_a_test() {
    trial::install_panic_hook();
    let aim =
        |name: &'static str| move |(card, file, test)| (file, Trial::new(card, name.into(), test));
    let races = RACES.map(aim("its own race")).into_iter().chain(ORDERS.map(aim(BY_ORDER)));
    let races: Vec<(&str, Trial)> = races.collect();
    let cases = Vec::from_iter(CARDS.into_iter().flat_map(|(card, crates)| {
        // The quickest machines have the highest numbers.
        (0..MACHINES).rev().chain(MACHINES..SEEDS).map(move |seed| {
            (crates, Trial::new(card, format!("machine {seed}"), move |chip| exercise(chip, seed)))
        })
    }));

    let (sites, mut verdicts) = (sources::sites(), Vec::new());
    for site in &sites {
        let aimed = races.iter().filter(|race| race.0 == site.file).map(|race| &race.1);
        let in_crate = site.file.split('/').next().unwrap();
        let general = cases.iter().filter(|case| case.0.contains(&in_crate)).map(|case| &case.1);
        let mut trials = aimed.chain(general).filter(|trial| trial.reaches(site)).peekable();
        let verdict = match trials.peek() {
            None => Err("no test reaches it"),
            Some(_) => trials.find_map(|trial| trial.failure_without(site)).ok_or("no test fails"),
        };
        println!("{site:64} {}", verdict.as_deref().unwrap_or_else(|fault| fault));
        verdicts.push((site, verdict));
    }
    for kind in [Kind::Barrier, Kind::CacheCall, Kind::Flush] {
        let all = verdicts.iter().filter(|it| it.0.kind == kind);
        let failures = all.clone().flat_map(|it| &it.1);
        let by_order = failures.clone().filter(|failure| failure.contains(BY_ORDER)).count();
        let (all, caught) = (all.count(), failures.count());
        println!("{kind:?}: {caught} of {all} fail a test when left out, {by_order} by {BY_ORDER}");
    }
    let survivors = Vec::from_iter(verdicts.iter().filter(|it| it.1.is_err()));
    assert!(survivors.is_empty(), "these are needless, or need a harsher test: {survivors:#?}");

    let trials = races.iter().map(|race| &race.1).chain(cases.iter().map(|case| &case.1));
    for call in trials.flat_map(Trial::calls_so_far).filter(|call| call.0 != Kind::Flush) {
        assert!(sites.iter().any(|site| site.makes(call)), "the scan has missed {call:?}");
    }
}
