//! The whole SONIC driver. `SONIC_MODE` chooses its width and byte order when it is compiled.
#![cfg_attr(target_os = "none", no_std, no_main)]

use barewire_footprint::{Usual, Wiring, keep, keep_interface, program};
use sonic::{Be16, Be32, Layout, Le16, Le32, Mmio};

type Nic<L> = sonic::Nic<Usual<Mmio>, Wiring<L>>;

fn driver<L: Layout>() {
    keep!(Nic::<L>::tuned, Nic::<L>::tally, Nic::<L>::set_loopback_point);
    keep!(Nic::<L>::start_timer, Nic::<L>::stop_timer, Nic::<L>::timer_expired);
    keep_interface::<Nic<L>>();
}

const DRIVER: fn() = match option_env!("SONIC_MODE") {
    None => driver::<Le32>,
    Some(mode) => match mode.as_bytes() {
        b"le16" => driver::<Le16>,
        b"be16" => driver::<Be16>,
        b"le32" => driver::<Le32>,
        b"be32" => driver::<Be32>,
        _ => panic!("SONIC_MODE is le16, be16, le32 or be32"),
    },
};

program!(DRIVER);
