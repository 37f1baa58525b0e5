//! The whole SONIC driver, on a 32-bit little-endian bus.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, keep, keep_interface, program};

type Nic = sonic::Sonic<Usual<sonic::NativeOrder<sonic::Mmio>>, sonic::presets::Jazz>;

fn driver() {
    keep!(Nic::tuned, Nic::release, Nic::tally, Nic::set_loopback_point);
    keep!(Nic::start_timer, Nic::stop_timer, Nic::timer_expired);
    keep_interface::<Nic>();
}

program!(driver);
