//! Leaves out each barrier, cache call and flushing read of the library crates in turn, and shows
//! that a test then fails. `--nocapture` prints the table.

// Only then do the library's wrappers say who called them.
#![cfg(debug_assertions)]

mod races;
mod sources;
mod trial;

use barewire_conformance::cases::{MACHINES, exercise};

use self::races::RACES;
use self::sources::{Kind, Site};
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

const PAUSE: &str = "starts a pause for silicon, which the model does not need in full";
const SPACING: &str = "spaces two writes for silicon, and the model takes them back to back";

/// The flushing reads whose removal no model shows, by file and function, and what each is for.
const EXCUSED: [(&str, &str, &str); 8] = [
    ("realtek/src/bus.rs", "unlocked", "lands the lock, and no model minds when that comes"),
    ("realtek/src/bus.rs", "write_station_address", SPACING),
    ("realtek/src/eeprom.rs", "set_pins", PAUSE),
    ("rtl8139cp/src/older/setup.rs", "drain", SPACING),
    ("rtl8139cp/src/older/transmit.rs", "ring_doorbell", SPACING),
    ("rtl8139cp/src/setup.rs", "drain", SPACING),
    ("rtl8169/src/stop.rs", "drain", PAUSE),
    ("rtl8169/src/stop.rs", "shut_gate", PAUSE),
];

fn excuse(site: &Site) -> Option<&'static str> {
    let excuse = EXCUSED.iter().find(|it| (it.0, it.1) == (&site.file, &site.function))?;
    (site.kind == Kind::Flush).then_some(excuse.2)
}

#[test]
fn leaving_out_any_barrier_or_cache_call_fails_a_test() {
    trial::install_panic_hook();
    let races =
        RACES.map(|(card, file, race)| (file, Trial::new(card, "its own race".into(), race)));
    let cases = Vec::from_iter(CARDS.into_iter().flat_map(|(card, crates)| {
        // The quickest machines have the highest numbers.
        (0..MACHINES).rev().chain(MACHINES..SEEDS).map(move |seed| {
            (crates, Trial::new(card, format!("machine {seed}"), move |chip| exercise(chip, seed)))
        })
    }));

    let (sites, mut table, mut survivors) = (sources::sites(), Vec::new(), Vec::new());
    for site in &sites {
        let aimed = races.iter().filter(|race| race.0 == site.file).map(|race| &race.1);
        let in_crate = site.file.split('/').next().unwrap();
        let general = cases.iter().filter(|case| case.0.contains(&in_crate)).map(|case| &case.1);
        let mut trials = aimed.chain(general).filter(|trial| trial.reaches(site)).peekable();
        let verdict = match (trials.peek(), excuse(site)) {
            (None, _) => Err("no test reaches it"),
            (_, Some(reason)) => Ok(format!("excused: {reason}")),
            (_, None) => {
                trials.find_map(|trial| trial.failure_without(site)).ok_or("no test fails")
            }
        };
        table.push(format!("{site:64} {}", verdict.as_deref().unwrap_or_else(|fault| fault)));
        survivors.extend(verdict.err().map(|fault| (site, fault)));
    }
    println!("{}", table.join("\n"));
    for kind in [Kind::Barrier, Kind::CacheCall, Kind::Flush] {
        let all = Vec::from_iter(sites.iter().filter(|site| site.kind == kind));
        let survives = |site| excuse(site).is_some() || survivors.iter().any(|it| it.0 == site);
        let caught = all.iter().filter(|site| !survives(site)).count();
        println!("{kind:?}: {caught} of {} fail a test when they are left out", all.len());
    }
    assert!(survivors.is_empty(), "these are needless, or need a harsher test: {survivors:#?}");

    let trials = races.iter().map(|race| &race.1).chain(cases.iter().map(|case| &case.1));
    for call in trials.flat_map(Trial::calls_so_far).filter(|call| call.0 != Kind::Flush) {
        assert!(sites.iter().any(|site| site.makes(call)), "the scan has missed {call:?}");
    }
}
