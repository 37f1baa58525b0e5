//! The whole RTL8139C+ driver.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, keep, keep_interface, program};

type Nic = rtl8139cp::Nic<Usual>;

fn driver() {
    keep!(Nic::new, Nic::tally);
    keep_interface::<Nic>();
}

program!(driver);
