//! States that a chip could be left in for good, and how each ends.

use std::time::Duration;

use barewire_common::Counter;
use barewire_common::platform::Registers;
use barewire_conformance::chips::named;
use barewire_conformance::chips::tigon::{self, Tigon};
use barewire_conformance::frames::{PEERS, inbound, outbound};
use barewire_conformance::{Fault, Platform, Rig, Size};
use barewire_models::host::{Access, Options};
use barewire_models::realtek::Realtek;
use barewire_models::{Width, pause_frame};
use rtl8169::Nic;
use tigon2::Coalescing;

const HOUSEKEEPING: Duration = Duration::from_millis(300);

#[test]
fn a_receive_ring_whose_report_was_lost_is_restarted() {
    const DESCRIPTORS: u64 = 1 << 20;
    for card in ["rtl8139cp", "rtl8169s", "rtl8168h", "sonic-big-32"] {
        let options = Options::new().bus_base(DESCRIPTORS);
        let mut rig = named(card).setup().options(options).coherent().rig();
        let before = rig.read_memory(DESCRIPTORS, rig.mapped()[0].len());
        rig.deliver(inbound(0, 60));
        rig.write_memory(DESCRIPTORS, &before);
        assert!(!rig.hears(&inbound(1, 60)), "{card}");
        rig.idle(HOUSEKEEPING);
        let counts = [Counter::RxBadDescriptor, Counter::Restarts].map(|it| rig.count(it));
        assert_eq!(counts, [1, 1], "{card}");
        rig.assert_traffic_flows(3);
    }
}

/// The ring lists each buffer twice, so RRP can be a lap out with every frame still arriving.
#[test]
fn a_sonic_that_could_fetch_a_buffer_twice_is_restarted() {
    const RING_START: usize = 0x15 * 4 + 2;
    const RING_END: usize = 0x16 * 4 + 2;
    const READ_POINTER: usize = 0x17 * 4 + 2;
    let mut rig = named("sonic-big-32").rig();
    let registers = rig.registers();
    let [start, end, next] = [RING_START, RING_END, READ_POINTER].map(|it| registers.read16(it));
    registers.write16(READ_POINTER, next + (end - start) / 2);
    assert_eq!(rig.take_violations().len(), 1, "no driver may write it now");
    rig.idle(HOUSEKEEPING);
    assert_eq!([Counter::RxBadDescriptor, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
    rig.assert_traffic_flows(3);
}

#[test]
fn an_overflow_is_acknowledged_although_the_ring_never_looked_full() {
    const STATUS: usize = 0x3e;
    const NO_DESCRIPTOR: u32 = 1 << 4;
    let mut rig = named("rtl8139cp").setup().size(Size::Short).rig();
    let frames = rig.rx_frames() - 2;
    (0..frames).for_each(|n| rig.deliver(inbound(n, 60)));
    rig.card(|card: &mut Realtek| card.preset(STATUS, Width::Word, NO_DESCRIPTOR));
    assert_eq!(rig.received().len(), frames);
    assert!(rig.hears(&inbound(0, 60)));
}

#[test]
fn an_abort_at_any_access_of_housekeeping_keeps_no_sleeper_waiting() {
    const EXCESS_COLLISIONS: Fault = Fault::Mishap(3);
    for access in 0.. {
        let mut rig = named("rtl8139d").setup().coherent().rig();
        rig.advance(HOUSEKEEPING);
        // The second frame fails once the first has left.
        (0..2).for_each(|n| _ = rig.nic.send(&outbound(n, 1514)).unwrap());
        rig.advance(rig.wire_time(1514) / 2);
        rig.inject(EXCESS_COLLISIONS);
        let fired = rig.at_access(access, |machine| machine.settle());
        rig.service();
        if !fired.get() {
            return assert!(access > 3);
        }
        if !rig.nic.arm_interrupts() {
            rig.service();
        }
        assert_eq!(rig.count(Counter::Restarts), 1, "at access {access}");
    }
}

#[test]
fn a_dropped_card_keeps_its_memory_mapped_only_while_its_receiver_is_on() {
    for (card, listens, keeps) in
        [("rtl8168b", true, true), ("rtl8168b", false, false), ("rtl8168h", true, false)]
    {
        let mut rig = named(card).rig();
        rig.driver::<Nic<Platform>>().wake_on_lan().unwrap();
        if !listens {
            rig.nic.restart().unwrap();
            rig.nic.stop().unwrap();
        }
        let Rig { nic, bench } = rig;
        drop(nic);
        assert_eq!(!bench.mapped().is_empty(), keeps, "{card}");
    }
}

/// The firmware counts a batch only when a frame is done, so only a timer frees part of one.
#[test]
fn no_coalescing_stops_a_timer_of_the_tigon() {
    const TIMERS: [usize; 2] = [0x630, 0x634];
    let Rig { mut nic, bench } = Tigon::fibre().chip().rig();
    let driver = nic.as_any().downcast_mut::<tigon::Driver>().unwrap();
    driver.set_coalescing(Some(Coalescing::new(8, 900)), Some(Coalescing::new(8, 900))).unwrap();
    let at_once = Some(Coalescing::new(1, 0));
    let trace = bench.trace(|| driver.set_coalescing(at_once, at_once).unwrap());
    assert!(TIMERS.iter().all(|&it| trace.contains(&Access::RegisterWrite(it, 5))), "{trace:x?}");
}

#[test]
fn a_paused_tigon_without_statistics_is_not_taken_for_stuck() {
    let mut rig = Tigon::fibre().tuned(|it| it.with_statistics_ms(0)).chip().rig();
    for _ in 0..300 {
        rig.deliver(pause_frame(PEERS, u16::MAX));
        while rig.nic.send(&outbound(0, 1514)).is_ok() {}
        rig.idle(Duration::from_millis(20));
    }
    assert!(rig.take_frames().is_empty());
    assert_eq!(rig.count(Counter::Restarts), 0);

    rig.inject(Fault::HungTransmitter);
    rig.idle(Duration::from_secs(9));
    assert_eq!([Counter::TxTimeouts, Counter::Restarts].map(|it| rig.count(it)), [1, 1]);
}
