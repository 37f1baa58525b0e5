//! The whole driver of the older RTL8139.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, keep, keep_interface, program};

type Nic = rtl8139cp::older::Nic<Usual>;

fn driver() {
    keep!(Nic::new);
    keep_interface::<Nic>();
}

program!(driver);
