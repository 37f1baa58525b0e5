//! The suite on the modelled SONIC in each width and byte order, and what only this chip has.

mod bad_input;
mod boards;
mod copying;
mod costs;
mod features;
mod housekeeping;
mod receive;
mod set_up;
mod tables;
mod transmit;

use barewire_conformance::chips::sonic::On;
use sonic::presets::{AppleLc, Jazz, NecPc98, Quadra};

barewire_conformance::suite! {
    little_16: On::<NecPc98>::new(),
    big_16: On::<AppleLc>::new(),
    little_32: On::<Jazz>::new(),
    big_32: On::<Quadra>::new(),
}
