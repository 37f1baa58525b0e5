//! The suite on the modelled Tigon 2, and what only this chip has.

mod bad_input;
mod diagnosis;
mod features;
#[path = "../../../tigon2/tests/files/mod.rs"]
mod files;
mod housekeeping;
mod memory;
mod traps;

use barewire_conformance::chips::tigon::Tigon;

barewire_conformance::suite! {
    copper: Tigon::copper(),
    fibre_on_a_big_endian_host: Tigon::fibre().on_a_big_endian_host(),
}
