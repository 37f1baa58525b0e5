//! The whole RTL8169 and RTL8168 driver.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, keep, keep_interface, program};

type Nic = rtl8169::Nic<Usual>;

fn driver() {
    keep!(Nic::new, Nic::tally, Nic::wake_on_lan);
    keep_interface::<Nic>();
}

program!(driver);
