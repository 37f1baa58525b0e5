//! The whole Tigon 2 driver, with its firmware parsers and without the firmware.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, keep, keep_interface, program};

type Nic = tigon2::Nic<Usual<tigon2::Mmio>>;

fn driver() {
    keep!(tigon2::Firmware::parse, Nic::tuned);
    keep!(Nic::refresh_statistics, Nic::set_coalescing, <Nic as tigon2::Driver>::advice);
    keep_interface::<Nic>();
}

program!(driver);
