//! An interrupt handler beside the main loop, and the pacing of that loop.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::interrupt::{Mode, Pacer, Signal};
use barewire_common::{Counter, Instant};
use barewire_models::Time;
use smoltcp::iface::{Interface, SocketSet, SocketStorage};
use smoltcp::socket::udp;
use smoltcp::wire::IpCidr;

use crate::frames::{VLAN, inbound, outbound, tagged};
use crate::nic::Handler;
use crate::packets::{End, Ip};
use crate::rig::A_WHILE;
use crate::{Bench, Chip, Rig, Size};

/// Less than any period of housekeeping, which would find a frame without an interrupt.
pub(super) const PROMPTLY: Duration = Duration::from_millis(3);

/// Delivers frame `n` just before access `n`, for each of `numbers`. Gives the last one's time.
pub(super) fn deliver_before_accesses(bench: &Bench, numbers: Range<usize>) -> Rc<Cell<Time>> {
    let arrived = Rc::new(Cell::new(Time::ZERO));
    let (machine, last_arrival, mut n) = (bench.untyped(), arrived.clone(), 0);
    bench.before_each_access(move |_| {
        if numbers.contains(&n) {
            machine.deliver(inbound(n, 60));
            last_arrival.set(machine.now());
        }
        n += 1;
    });
    arrived
}

/// How the card's interrupt reaches the CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wiring {
    Level,
    Edge,
    Cut,
    StuckHigh,
}

/// A main loop that takes raw frames, and the CPU that it sleeps on.
pub(super) struct Loop {
    pub(super) rig: Rig,
    handler: Rc<dyn Handler>,
    pub(super) signal: &'static Signal,
    pacer: Pacer,
    wiring: Wiring,
    pub(super) received: Vec<Vec<u8>>,
    taken_at: Time,
    sleeps: usize,
}

impl Loop {
    pub(super) fn new(mut rig: Rig, mode: Mode, wiring: Wiring) -> Self {
        let signal = Box::leak(Box::new(Signal::new()));
        let (handler, pacer) = (rig.nic.interrupt_handle(signal), Pacer::new(mode, signal));
        Self {
            rig,
            handler,
            signal,
            pacer,
            wiring,
            received: Vec::new(),
            taken_at: Time::ZERO,
            sleeps: 0,
        }
    }

    pub(super) fn round(&mut self, due: Time) {
        let Self { rig: Rig { nic, bench }, handler, signal, wiring, sleeps, .. } = self;
        nic.service(bench.instant());
        for frame in std::iter::from_fn(|| nic.take()).take(8) {
            self.received.push(frame.bytes);
            self.taken_at = bench.now();
        }
        bench.advance(Duration::from_micros(1));
        bench.take_counts();
        let due = Instant::from_micros(due.as_nanos().div_ceil(1000));
        nic.wait(&mut self.pacer, bench.instant(), due, &mut |deadline| {
            *sleeps += 1;
            let span = Duration::from_micros(
                deadline.micros() + 1 - bench.instant().micros().min(deadline.micros()),
            );
            bench.advance_until(span, || {
                match wiring {
                    Wiring::Level if bench.interrupt() => assert!(handler.on_level()),
                    Wiring::Edge if bench.take_counts().interrupt_edges > 0 => handler.on_edge(),
                    // The main loop gets no turn until the handler masks the line.
                    Wiring::StuckHigh if !signal.is_stuck() => {
                        assert!((0..1000).any(|_| !handler.on_level() && signal.nobody_claimed()));
                        return true;
                    }
                    _ => {}
                }
                signal.has_fired()
            });
            bench.instant()
        });
    }

    pub(super) fn run_for(&mut self, span: Duration) {
        let end = self.rig.now() + span;
        while self.rig.now() < end {
            self.round(end);
        }
    }

    /// Has a frame arrive in the middle of a sleep, and returns how long it took to be taken.
    pub(super) fn time_a_frame(&mut self, n: usize) -> Duration {
        let (start, never) = (self.rig.now(), self.rig.now() + A_WHILE);
        self.rig.send(inbound(n, 1514));
        while self.received.is_empty() && self.rig.now() < never {
            self.round(never);
        }
        assert_eq!(std::mem::take(&mut self.received), [inbound(n, 1514)]);
        self.taken_at - start
    }

    #[track_caller]
    fn arm(&mut self) {
        self.rig.service();
        assert!(self.rig.nic.arm_interrupts());
    }
}

pub(super) fn a_handler_claims_only_its_own_cards_interrupt(chip: &Chip) {
    let mut cpu = Loop::new(chip.rig(), Mode::Irq, Wiring::Level);
    cpu.arm();
    assert!(!cpu.handler.on_level() && !cpu.signal.has_fired());
    cpu.rig.send(inbound(0, 60));
    assert!(cpu.rig.advance_until(A_WHILE, || cpu.rig.interrupt()));
    assert!(cpu.handler.on_level() && cpu.signal.has_fired() && !cpu.rig.interrupt());
    cpu.rig.deliver(inbound(1, 60));
    assert!(!cpu.rig.interrupt() && !cpu.handler.on_level());
    assert!(cpu.rig.nic.disarm_interrupts());
    assert_eq!(cpu.rig.received().len(), 2);
    let counts = cpu.signal.counts();
    assert_eq!([counts.claimed, counts.shared, counts.unarmed], [1, 1, 1]);
}

pub(super) fn a_handle_that_outlives_its_driver_touches_no_register(chip: &Chip) {
    let mut cpu = Loop::new(chip.setup().size(Size::Smallest).rig(), Mode::Irq, Wiring::Level);
    cpu.arm();
    let Loop { rig: Rig { nic, bench }, handler, signal, .. } = cpu;
    drop(nic);
    let poke = || {
        assert!(!handler.on_level());
        handler.on_edge();
    };
    assert_eq!(bench.trace(poke), []);

    // Not even when its signal has gone on to another driver.
    let mut heir = bench.start().unwrap();
    heir.interrupt_handle(signal);
    heir.service(bench.instant());
    let _ = heir.arm_interrupts();
    assert_eq!(bench.trace(poke), []);
    assert_eq!(signal.counts().unarmed, 4);
}

pub(super) fn an_interrupt_at_any_step_of_a_restart_is_silenced_or_never_comes(chip: &Chip) {
    let mut cpu = Loop::new(chip.setup().size(Size::Smallest).rig(), Mode::Irq, Wiring::Level);
    for step in (0..12).chain([20, 50, 200]) {
        cpu.arm();
        let handler = cpu.handler.clone();
        let fired = cpu.rig.at_access(step, move |machine| {
            machine.send(inbound(step, 60));
            machine.advance(Duration::from_micros(500));
            handler.on_level();
            assert!(!machine.interrupt(), "a storm at step {step}");
        });
        cpu.rig.nic.restart().unwrap();
        cpu.rig.clear_hook();
        assert!(!cpu.rig.interrupt() && (fired.get() || step > 12));
        cpu.rig.await_link();
        cpu.rig.received();
    }
    assert!(cpu.signal.counts().unarmed > 0);
    assert!(cpu.time_a_frame(0) < PROMPTLY);
}

pub(super) fn a_frame_between_every_two_accesses_is_taken_without_a_timer(chip: &Chip) {
    for (wiring, mode) in
        [(Wiring::Level, Mode::Irq), (Wiring::Edge, Mode::Irq), (Wiring::Edge, Mode::Adaptive)]
    {
        let mut cpu = Loop::new(chip.setup().coherent().rig(), mode, wiring);
        // Each burst starts one access later, and has a frame before each of its accesses.
        for (first, burst) in (0..32).flat_map(|first| [(first, 1), (first, 3)]) {
            // One that has met a frame at its deadline sleeps briefly, which would hide a fault.
            cpu.rig.nic.disarm_interrupts();
            cpu.pacer = Pacer::new(mode, cpu.signal);
            let arrived = deliver_before_accesses(&cpu.rig, first..first + burst);
            let limit = cpu.rig.now() + 4 * A_WHILE;
            while cpu.received.len() < burst && cpu.rig.now() < limit {
                cpu.round(limit);
            }
            cpu.rig.clear_hook();
            assert!(cpu.taken_at - arrived.get() < PROMPTLY, "{wiring:?} from access {first}");
            let sent: Vec<_> = (first..first + burst).map(|n| inbound(n, 60)).collect();
            assert_eq!(std::mem::take(&mut cpu.received), sent);
        }
    }
}

pub(super) fn an_adaptive_loop_sleeps_when_idle_and_polls_under_load(chip: &Chip) {
    let mut cpu = Loop::new(chip.setup().coherent().rig(), Mode::Adaptive, Wiring::Level);
    cpu.run_for(Duration::from_secs(1));
    assert!((10..=30).contains(&cpu.sleeps), "{} sleeps in an idle second", cpu.sleeps);

    let before = cpu.signal.counts().claimed;
    (0..640).for_each(|n| cpu.rig.send(inbound(n, 60)));
    cpu.run_for(cpu.rig.wire_time(60) * 640 + PROMPTLY);
    assert_eq!(std::mem::take(&mut cpu.received).len(), 640);
    let after = cpu.signal.counts().claimed;
    assert!(after - before <= 2, "{} interrupts", after - before);
    assert!(cpu.time_a_frame(0) < PROMPTLY && cpu.signal.counts().claimed > after);
}

pub(super) fn an_adaptive_loop_polls_under_a_flood_that_it_drops(chip: &Chip) {
    let mut cpu = Loop::new(chip.setup().coherent().rig(), Mode::Adaptive, Wiring::Level);
    cpu.run_for(PROMPTLY);
    let before = cpu.signal.counts().claimed;
    (0..640).for_each(|n| cpu.rig.send(tagged(&inbound(n, 200), VLAN)));
    cpu.run_for(cpu.rig.wire_time(204) * 640 + PROMPTLY);
    assert_eq!(cpu.rig.losses(), [(Counter::RxForeignVlan, 640)]);
    assert!(cpu.signal.counts().claimed - before <= 2, "{:?}", cpu.signal.counts());
}

pub(super) fn a_loop_sleeps_once_its_card_has_stopped(chip: &Chip) {
    let mut cpu = Loop::new(chip.rig(), Mode::Irq, Wiring::Level);
    cpu.arm();
    cpu.rig.deliver(inbound(0, 60));
    assert!(cpu.rig.advance_until(A_WHILE, || cpu.rig.interrupt()) && cpu.handler.on_level());
    cpu.rig.nic.stop().unwrap();
    cpu.arm();
    assert!(!cpu.signal.has_fired());

    let (mut iface, mut storage) = (cpu.rig.nic.interface(Instant::ZERO), [SocketStorage::EMPTY]);
    let mut sockets = a_datagram_to_send(&mut iface, &mut storage);
    let due = cpu.rig.nic.poll_within_budget(cpu.rig.bench.instant(), &mut iface, &mut sockets);
    assert_eq!(due, Instant::NEVER);
}

pub(super) fn twice_the_load_that_saturates_delivers_as_much(chip: &Chip) {
    const FRAMES: u32 = 1200;
    let [peak, overloaded] = [2, 1].map(|apart| {
        let mut cpu = Loop::new(chip.setup().coherent().rig(), Mode::Adaptive, Wiring::Level);
        // Frames of this length leave the loop's own accesses a small share of its time.
        let len = if chip.claims.speed.mbps() > 100 { 1000 } else { 100 };
        let (gap, start) = (cpu.rig.wire_time(len) * apart, cpu.rig.now());
        let (work, end) = (cpu.rig.wire_time(len) * 2, start + gap * (2 * FRAMES / apart));
        let (mut next, mut taken) = (start, 0);
        while cpu.rig.now() < end {
            cpu.round(next);
            let busy_until = cpu.rig.now() + work * cpu.received.len() as u32;
            taken += std::mem::take(&mut cpu.received).len();
            while next <= busy_until {
                cpu.rig.advance_to(next.max(cpu.rig.now()));
                cpu.rig.send(inbound(0, len));
                next = next + gap;
            }
            cpu.rig.advance_to(busy_until.max(cpu.rig.now()));
        }
        taken
    });
    let least = FRAMES as usize * 8 / 10;
    assert!(peak > least && overloaded * 100 >= peak * 90, "{overloaded} against {peak}");
}

pub(super) fn a_sender_that_waits_for_room_is_woken(chip: &Chip) {
    let mut cpu = Loop::new(chip.setup().coherent().rig(), Mode::Irq, Wiring::Level);
    let (start, mut sent) = (cpu.rig.now(), 0);
    while sent < 1000 {
        sent += (0..).take_while(|n| cpu.rig.nic.send(&outbound(sent + n, 1514)).is_ok()).count();
        cpu.round(Time::from_nanos(u64::MAX / 2));
    }
    assert_eq!(cpu.rig.sent().len(), sent);
    assert!(cpu.rig.now() - start < cpu.rig.wire_time(1514) * sent as u32 * 102 / 100 + PROMPTLY);
}

pub(super) fn a_lost_interrupt_is_counted_and_the_timer_takes_over(chip: &Chip) {
    let mut cpu = Loop::new(chip.rig(), Mode::Irq, Wiring::Cut);
    cpu.run_for(PROMPTLY);
    assert!(cpu.time_a_frame(0) < Duration::from_millis(101));
    // The frame's, and perhaps that of the timer which moderates.
    assert!((1..=2).contains(&cpu.signal.counts().lost));
    assert!((1..20).all(|n| cpu.time_a_frame(n) < PROMPTLY));

    cpu.wiring = Wiring::Level;
    cpu.run_for(A_WHILE);
    cpu.sleeps = 0;
    cpu.run_for(Duration::from_secs(1));
    assert!(cpu.sleeps <= 30 && cpu.time_a_frame(0) < PROMPTLY);
}

pub(super) fn a_line_stuck_high_is_masked_and_tried_again(chip: &Chip) {
    let mut cpu = Loop::new(chip.rig(), Mode::Irq, Wiring::StuckHigh);
    cpu.run_for(PROMPTLY);
    assert!((0..20).all(|n| cpu.time_a_frame(n) < PROMPTLY));
    let counts = cpu.signal.counts();
    assert_eq!([counts.spurious, counts.stuck, counts.lost], [100, 1, 0]);

    cpu.wiring = Wiring::Level;
    cpu.run_for(A_WHILE);
    assert!(!cpu.signal.is_stuck());
    let before = cpu.signal.counts().claimed;
    assert!(cpu.time_a_frame(0) < PROMPTLY && cpu.signal.counts().claimed > before);
}

pub(super) fn a_flapping_link_raises_no_storm(chip: &Chip) {
    let mut cpu = Loop::new(chip.rig(), Mode::Irq, Wiring::Level);
    for flap in 0..100 {
        cpu.rig.set_plugged(flap % 2 == 1);
        cpu.run_for(Duration::from_millis(1 + flap));
    }
    assert!(cpu.signal.counts().claimed <= 110 && cpu.sleeps <= 300, "{} sleeps", cpu.sleeps);
    cpu.rig.await_link();
    assert!(cpu.time_a_frame(0) < PROMPTLY);
}

pub(super) fn a_budgeted_poll_sends_and_returns_under_an_endless_flood(chip: &Chip) {
    let mut rig = chip.setup().coherent().rig();
    let (mut iface, mut storage) = (rig.nic.interface(rig.bench.instant()), [SocketStorage::EMPTY]);
    let mut sockets = a_datagram_to_send(&mut iface, &mut storage);

    let machine = rig.untyped();
    rig.before_each_access(move |_| machine.deliver(inbound(0, 60)));
    let now = rig.instant();
    assert_eq!(rig.nic.poll_within_budget(now, &mut iface, &mut sockets), now);
    rig.clear_hook();
    assert_eq!(rig.count(Counter::RxFrames), 32);
    assert!(rig.sent()[0].windows(10).any(|bytes| bytes == b"still here"));
    rig.received();
    assert_eq!(
        rig.nic.poll_within_budget(rig.bench.instant(), &mut iface, &mut sockets),
        Instant::NEVER
    );
}

fn a_datagram_to_send<'a>(
    iface: &mut Interface,
    storage: &'a mut [SocketStorage<'a>],
) -> SocketSet<'a> {
    iface.update_ip_addrs(|addresses| {
        addresses.extend([IpCidr::new(End::Ours.address(Ip::V4), 24)])
    });
    let buffer = || {
        udp::PacketBuffer::new(&mut vec![udp::PacketMetadata::EMPTY].leak()[..], vec![0; 64].leak())
    };
    let mut socket = udp::Socket::new(buffer(), buffer());
    socket.bind(7).unwrap();
    socket.send_slice(b"still here", (Ipv4Addr::BROADCAST, 7)).unwrap();
    let mut sockets = SocketSet::new(storage);
    sockets.add(socket);
    sockets
}
