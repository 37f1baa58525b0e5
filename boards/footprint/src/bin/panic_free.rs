//! Every driver with its raw interface too. It links only if none of this can reach a panic.
#![cfg_attr(target_os = "none", no_std, no_main)]

use core::hint::black_box;

use barewire_common::interrupt::{Handle, Pacer};
use barewire_common::{Driver, Instant, Priority, SendError, Vlan};
use barewire_footprint::{Usual, Wiring, keep, keep_interface, program};
use smoltcp::phy::Device;
use sonic::{Be16, Le32, Nic};

fn drivers() {
    type Older = rtl8139cp::older::Nic<Usual>;
    type Plus = rtl8139cp::Nic<Usual>;
    type Gigabit = rtl8169::Nic<Usual>;
    type Tigon = tigon2::Nic<Usual<tigon2::Mmio>>;
    type Narrow = Nic<Usual<sonic::Mmio>, Wiring<Be16>>;
    type Wide = Nic<Usual<sonic::Mmio>, Wiring<Le32>>;

    keep!(Older::new, Plus::new, Gigabit::new, Tigon::tuned, Narrow::tuned, Wide::tuned);
    keep!(Plus::tally, Gigabit::tally, Wide::tally, Tigon::refresh_statistics);
    keep!(tigon2::Firmware::parse);
    keep_all::<Older>();
    keep_all::<Plus>();
    keep_all::<Gigabit>();
    keep_all::<Tigon>();
    keep_all::<Narrow>();
    keep_all::<Wide>();
}

fn keep_all<D: Driver + Device>() {
    keep_interface::<D>();
    keep!(D::advice, D::inspection, Handle::<D>::on_edge);
    keep!(receive::<D>, send::<D>, sleep::<D>);
}

fn receive<D: Driver>(nic: &mut D, all_vlans: bool) {
    let mut receiver = nic.receiver();
    receiver.set_all_vlans(all_vlans);
    if let Some(mut frame) = receiver.receive() {
        black_box((frame.vlan(), frame.checksums()));
        frame.consume(|frame| black_box(frame).len());
    }
}

fn send<D: Driver>(
    nic: &mut D,
    len: usize,
    vlan: Option<Vlan>,
    rule: Option<Priority>,
) -> Result<bool, SendError> {
    let mut transmitter = nic.transmitter();
    let room = match rule {
        Some(rule) => {
            transmitter.set_priority_rule(rule)?;
            transmitter.reserve_priority(len)?
        }
        None => transmitter.reserve(len)?,
    };
    room.with_vlan(vlan).with_checksums().send(|frame| black_box(frame).len());
    Ok(transmitter.is_idle())
}

fn sleep<D: Driver>(nic: &mut D, pacer: &mut Pacer, now: Instant, due: Instant) {
    pacer.wait(nic, now, due, black_box);
}

program!(drivers);
