//! Whether a frame costs a driver more when its rings and its traffic are ten times larger.
//!
//! The measure is calls to the platform: every register and descriptor access, barrier and cache
//! operation. It has no noise, and a scan of the ring for each frame would multiply it.

use std::cell::Cell;
use std::rc::Rc;

use barewire_models::host::Access;

use super::score::columns;
use crate::chips::variants_of;
use crate::frames::{inbound, outbound};
use crate::{Rig, Size};

/// The frames each way with short rings.
const FRAMES: usize = 2000;
const LEN: usize = 1000;

/// What frames cost with one storage.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cost {
    /// How many frames the receive ring holds.
    pub rx_frames: usize,
    /// How many frames of the measured length can be queued for sending.
    pub tx_frames: usize,
    /// The calls for a received frame.
    pub receive: f64,
    /// The calls for a sent frame.
    pub send: f64,
}

/// The costs with short rings and with long ones, on the family's last variant.
///
/// # Panics
/// If there is no such family, or a frame is lost.
pub fn measure(family: &str) -> [Cost; 2] {
    let chip = variants_of(family).last().expect("there is no such chip").chip();
    [(Size::Short, FRAMES), (Size::Long, 10 * FRAMES)]
        .map(|(size, frames)| cost(chip.setup().coherent().size(size).rig(), frames))
}

/// Each ring is kept half full, and one frame goes in for each that comes out.
fn cost(mut rig: Rig, frames: usize) -> Cost {
    let calls = Rc::new(Cell::new(0_u32));
    let count = calls.clone();
    rig.before_each_access(move |access| {
        count.set(count.get() + u32::from(!matches!(access, Access::Delay(_))));
    });
    let rx_frames = rig.rx_frames();
    rig.inject(crate::Fault::HungTransmitter);
    let tx_frames = rig.fill_transmit_ring(LEN).len();
    rig.inject(crate::Fault::Cured);
    rig.sent();

    (0..rx_frames / 2).for_each(|n| rig.deliver(inbound(n, LEN)));
    calls.set(0);
    receive_frames(&mut rig, frames);
    let receive = f64::from(calls.get()) / frames as f64;
    rig.received();

    (0..tx_frames / 2).for_each(|n| rig.send_when_room(&outbound(n, LEN)));
    calls.set(0);
    send_frames(&mut rig, frames);
    let send = f64::from(calls.get()) / frames as f64;
    assert_eq!(rig.losses(), [], "frames were lost");
    rig.clear_hook();
    Cost { rx_frames, tx_frames, receive, send }
}

// The two loops keep their names, so that a profiler can count their instructions.
#[inline(never)]
fn receive_frames(rig: &mut Rig, frames: usize) {
    let (frame, wire_time) = (inbound(0, LEN), rig.wire_time(LEN));
    for _ in 0..frames {
        rig.send(frame.clone());
        rig.advance(wire_time);
        while rig.nic.take().is_none() {
            rig.advance(wire_time);
        }
    }
}

#[inline(never)]
fn send_frames(rig: &mut Rig, frames: usize) {
    let (frame, wire_time, mut left) = (outbound(0, LEN), rig.wire_time(LEN), 0);
    for sent in 0..frames {
        rig.send_when_room(&frame);
        while left <= sent {
            rig.advance(wire_time / 4);
            left += rig.take_frames().len();
        }
    }
}

/// A table with a column for each chip.
pub fn table(costs: &[(&str, [Cost; 2])]) -> String {
    let row = |name, cell: &dyn Fn(&[Cost; 2]) -> String| {
        (name, costs.iter().map(|it| cell(&it.1)).collect())
    };
    let change = |short: f64, long: f64| format!("{:+.1}%", 100.0 * (long / short - 1.0));
    columns(&[
        ("", costs.iter().map(|it| it.0.to_string()).collect()),
        row("receive ring, frames", &|[a, b]| format!("{} -> {}", a.rx_frames, b.rx_frames)),
        row("  calls per frame", &|[a, b]| format!("{:.2} -> {:.2}", a.receive, b.receive)),
        row("  change", &|[a, b]| change(a.receive, b.receive)),
        row("send queue, frames", &|[a, b]| format!("{} -> {}", a.tx_frames, b.tx_frames)),
        row("  calls per frame", &|[a, b]| format!("{:.2} -> {:.2}", a.send, b.send)),
        row("  change", &|[a, b]| change(a.send, b.send)),
    ])
}
