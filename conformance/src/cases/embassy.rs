//! The embassy adapter, with counting wakers and no executor.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use barewire_common::interrupt::{Mode, Pacer, Signal};
use barewire_common::{Config, Counter};
use barewire_models::Time;
use embassy_net_driver::Checksum;
use etherparse::{TcpHeader, TcpOptionElement};

use super::handler::{PROMPTLY, Wiring, deliver_before_accesses};
use crate::embassy::{ALARM, CLOCK};
use crate::frames::{VLAN, inbound, outbound, tagged, untagged};
use crate::nic::Handler;
use crate::packets::{End, Ip, PORT, checksum_field, corrupted, judge, segment, tcp_of};
use crate::rig::A_WHILE;
use crate::{Bench, Chip, Fault, Parts, Rig, Size};

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

struct Task(Arc<Wakes>, Waker);

impl Task {
    fn new() -> Self {
        let wakes = Arc::<Wakes>::default();
        Self(wakes.clone(), wakes.into())
    }

    /// Since the last call.
    fn was_woken(&self) -> bool {
        self.0.0.swap(0, Ordering::Relaxed) != 0
    }
}

/// Which of the stack's wakers.
const FRAME: usize = 0;
const ROOM: usize = 1;
const LINK: usize = 2;

/// A CPU that polls the runner when it is woken, and otherwise sleeps.
struct Cpu<'a> {
    parts: Parts<'a>,
    bench: &'a Bench,
    handler: Rc<dyn Handler>,
    signal: &'static Signal,
    wiring: Wiring,
    runner: Task,
    waiters: [Task; 3],
    turns: usize,
}

fn run(Rig { mut nic, bench }: Rig, mode: Mode, wiring: Wiring, case: impl Fn(&mut Cpu<'_>)) {
    let signal = Box::leak(Box::new(Signal::new()));
    let handler = nic.interrupt_handle(signal);
    CLOCK.set(Some(bench.untyped()));
    nic.under_embassy(
        Pacer::new(mode, signal),
        &mut |Parts { stack, runner, counters, set_running }| {
            let parts = Parts { stack, runner, counters, set_running };
            let (runner, waiters) = (Task::new(), std::array::from_fn(|_| Task::new()));
            let (bench, handler) = (&bench, handler.clone());
            let mut cpu = Cpu { parts, bench, handler, signal, wiring, runner, waiters, turns: 0 };
            cpu.runner.1.wake_by_ref();
            cpu.idle(PROMPTLY);
            case(&mut cpu);
        },
    );
    CLOCK.set(None);
}

impl Cpu<'_> {
    /// Sleeps until `end` at most, and polls the runner if that has been woken.
    fn step(&mut self, end: Time) {
        let Self { bench, handler, signal, wiring, .. } = self;
        let alarm = ALARM.get().unwrap_or(end);
        let span = alarm.min(end).max(bench.now()) - bench.now();
        let mut woken = false;
        bench.advance_until(span, || {
            match wiring {
                Wiring::Level if bench.interrupt() => assert!(handler.on_level()),
                Wiring::Edge if bench.take_counts().interrupt_edges > 0 => handler.on_edge(),
                Wiring::StuckHigh if !signal.is_stuck() => {
                    assert!((0..1000).any(|_| !handler.on_level() && signal.nobody_claimed()));
                }
                _ => {}
            }
            woken |= self.runner.was_woken();
            woken
        });
        if woken || ALARM.get().is_some_and(|alarm| alarm <= bench.now()) {
            ALARM.set(None);
            self.turns += 1;
            let context = &mut Context::from_waker(&self.runner.1);
            assert!(self.parts.runner.as_mut().poll(context).is_pending());
            bench.advance(Duration::from_micros(1));
        }
    }

    fn idle(&mut self, span: Duration) {
        let end = self.bench.now() + span;
        while self.bench.now() < end {
            self.step(end);
        }
    }

    /// How long one of the stack's wakers takes to fire.
    #[track_caller]
    fn wait(&mut self, waiter: usize) -> Duration {
        let start = self.bench.now();
        let end = start + 8 * A_WHILE;
        while !self.waiters[waiter].was_woken() {
            assert!(self.bench.now() < end, "waker {waiter} never fired");
            self.step(end);
        }
        self.bench.now() - start
    }

    fn take(&mut self) -> Option<Vec<u8>> {
        Some(self.parts.stack.take(&self.waiters[FRAME].1, None)?.0)
    }

    /// Takes `count` frames, and looks again only when it has been woken.
    #[track_caller]
    fn receive(&mut self, count: usize) -> Vec<Vec<u8>> {
        let mut frames = Vec::new();
        loop {
            frames.extend(std::iter::from_fn(|| self.take()));
            if frames.len() >= count {
                return frames;
            }
            self.wait(FRAME);
        }
    }

    #[track_caller]
    fn time_a_frame(&mut self, n: usize) -> Duration {
        let start = self.bench.now();
        self.bench.send(inbound(n, 1514));
        assert_eq!(self.receive(1), [inbound(n, 1514)]);
        self.bench.now() - start
    }

    fn send(&mut self, frame: &[u8]) -> bool {
        self.parts.stack.send(&self.waiters[ROOM].1, frame).is_some()
    }

    fn fill_transmit_ring(&mut self) -> usize {
        (0..1 << 16).take_while(|&n| self.send(&outbound(n, 1514))).count()
    }

    fn sent(&mut self) -> Vec<Vec<u8>> {
        self.idle(PROMPTLY);
        self.bench.settle();
        self.bench.take_frames().into_iter().map(|frame| frame.bytes).collect()
    }

    fn link_is_up(&mut self) -> bool {
        self.parts.stack.link_is_up(&self.waiters[LINK].1)
    }

    fn count(&self, counter: Counter) -> u64 {
        (self.parts.counters)()[counter]
    }
}

pub(super) fn an_idle_task_sleeps_and_a_frame_wakes_only_its_waiter(chip: &Chip) {
    run(chip.rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        assert!(cpu.take().is_none() && cpu.link_is_up());
        cpu.turns = 0;
        cpu.idle(Duration::from_secs(1));
        assert!((9..=30).contains(&cpu.turns), "{} turns in an idle second", cpu.turns);
        assert!(!cpu.waiters.iter().any(Task::was_woken));
        assert!((0..20).all(|n| cpu.time_a_frame(n) < PROMPTLY));
        assert!(!cpu.waiters.iter().any(Task::was_woken) && cpu.signal.counts().claimed > 0);

        // A frame that nobody takes does not keep the task awake either.
        cpu.bench.send(inbound(0, 60));
        cpu.wait(FRAME);
        cpu.turns = 0;
        cpu.idle(Duration::from_secs(1));
        assert!(cpu.turns <= 30, "{} turns", cpu.turns);
        assert_eq!(cpu.receive(1), [inbound(0, 60)]);
        assert!(cpu.time_a_frame(1) < PROMPTLY);
    });
}

pub(super) fn no_wake_up_is_lost_with_a_frame_between_any_two_accesses(chip: &Chip) {
    for (wiring, mode) in
        [(Wiring::Level, Mode::Irq), (Wiring::Edge, Mode::Irq), (Wiring::Level, Mode::Adaptive)]
    {
        run(chip.setup().coherent().rig(), mode, wiring, |cpu| {
            for (first, burst) in (0..40).flat_map(|first| [(first, 1), (first, 3)]) {
                let arrived = deliver_before_accesses(cpu.bench, first..first + burst);
                let received = cpu.receive(burst);
                cpu.bench.clear_hook();
                assert!(cpu.bench.now() - arrived.get() < PROMPTLY, "{wiring:?} from {first}");
                assert!(received.into_iter().eq((first..first + burst).map(|n| inbound(n, 60))));
            }
        });
    }
}

pub(super) fn room_wakes_a_sender_and_a_receiver_that_could_not_reply(chip: &Chip) {
    run(chip.setup().coherent().rig(), Mode::Irq, Wiring::Level, |cpu| {
        cpu.bench.deliver(inbound(0, 60));
        cpu.idle(PROMPTLY);
        for waiter in [ROOM, FRAME] {
            let queued = cpu.fill_transmit_ring();
            assert!(waiter == ROOM || cpu.take().is_none());
            cpu.turns = 0;
            assert!(cpu.wait(waiter) < Duration::from_millis(90) && cpu.turns < 10);
            assert!(waiter == ROOM || cpu.take() == Some(inbound(0, 60)));
            assert!(cpu.send(&outbound(queued, 1514)));
            assert!(cpu.sent().into_iter().eq((0..=queued).map(|n| outbound(n, 1514))));
        }
    });
}

pub(super) fn a_link_change_wakes_its_waiter(chip: &Chip) {
    run(chip.rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        assert!(cpu.link_is_up());
        cpu.bench.set_plugged(false);
        cpu.idle(PROMPTLY);
        assert_eq!(cpu.waiters[LINK].was_woken(), chip.claims.senses_link);
        assert_eq!(cpu.link_is_up(), !chip.claims.senses_link);
        cpu.bench.set_plugged(true);
        if chip.claims.senses_link {
            cpu.wait(LINK);
        }
        assert!(cpu.link_is_up());
        cpu.idle(A_WHILE);
        assert!(cpu.time_a_frame(0) < PROMPTLY);
    });
}

pub(super) fn a_stop_a_failure_and_a_restart_wake_the_stack(chip: &Chip) {
    run(chip.setup().size(Size::Smallest).rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        for fails in [false, true] {
            assert!(cpu.link_is_up());
            match fails {
                true => cpu.bench.inject(Fault::Gone),
                false => (cpu.parts.set_running)(false).unwrap(),
            }
            cpu.wait(LINK);
            cpu.turns = 0;
            cpu.idle(A_WHILE);
            assert!(!cpu.link_is_up() && !cpu.send(&outbound(0, 60)) && cpu.turns < 60);
            match fails {
                true => cpu.bench.inject(Fault::Cured),
                false => (cpu.parts.set_running)(true).unwrap(),
            }
            cpu.wait(ROOM);
            cpu.wait(LINK);
            cpu.idle(A_WHILE);
            assert!(cpu.time_a_frame(0) < PROMPTLY);
        }
        cpu.bench.inject(Fault::HungTransmitter);
        cpu.fill_transmit_ring();
        cpu.wait(ROOM);
        assert_eq!(cpu.count(Counter::TxTimeouts), 1);
    });
}

pub(super) fn a_task_survives_a_lost_interrupt_and_a_stuck_line(chip: &Chip) {
    for (wiring, expected) in [(Wiring::Cut, [1, 0]), (Wiring::StuckHigh, [0, 1])] {
        run(chip.rig(), Mode::Irq, wiring, |cpu| {
            let first = if wiring == Wiring::Cut { Duration::from_millis(101) } else { PROMPTLY };
            assert!(cpu.time_a_frame(0) < first);
            assert_eq!([cpu.signal.counts().lost.min(1), cpu.signal.counts().stuck], expected);
            assert!((1..20).all(|n| cpu.time_a_frame(n) < PROMPTLY));

            cpu.wiring = Wiring::Level;
            cpu.idle(A_WHILE);
            let before = cpu.signal.counts().claimed;
            assert!(cpu.time_a_frame(0) < PROMPTLY && cpu.signal.counts().claimed > before);
        });
    }
}

pub(super) fn a_stack_yields_under_an_endless_flood_and_is_woken_again(chip: &Chip) {
    run(chip.setup().coherent().rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        let machine = cpu.bench.untyped();
        machine.deliver(inbound(0, 60));
        cpu.bench.before_each_access(move |_| machine.deliver(inbound(0, 60)));
        assert_eq!(std::iter::from_fn(|| cpu.take()).take(100).count(), 32);
        cpu.bench.clear_hook();
        assert!(cpu.waiters[FRAME].was_woken() && cpu.take().is_some());
    });
}

pub(super) fn a_burst_rings_twice_and_leaves_without_the_stack(chip: &Chip) {
    run(chip.rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        // Each slot in the registers has a doorbell of its own.
        let slots = chip.claims.exceptions.register_slots;
        let frames: Vec<_> = (0..slots.unwrap_or(8)).map(|n| outbound(n, 100)).collect();
        for ends_its_poll in [true, false] {
            cpu.bench.take_counts();
            for frame in &frames {
                assert!(cpu.send(frame));
            }
            assert_eq!(cpu.bench.take_counts().doorbells, 1);
            let mut left = Vec::new();
            if ends_its_poll {
                cpu.link_is_up();
                // A chip that follows a list needs none while it is still sending.
                assert!(cpu.bench.take_counts().doorbells < slots.unwrap_or(2) as u64);
                cpu.bench.settle();
                left = cpu.bench.take_frames().into_iter().map(|frame| frame.bytes).collect();
                assert!(left == frames || chip.claims.exceptions.loses_doorbells);
            }
            assert_eq!([left, cpu.sent()].concat(), frames);
        }
    });
}

pub(super) fn tokens_lend_the_memory_that_the_card_uses(chip: &Chip) {
    run(chip.rig(), Mode::Adaptive, Wiring::Level, |cpu| {
        let waker = Waker::noop();
        for n in 0..100 {
            cpu.bench.take_frame_writes();
            cpu.bench.deliver(inbound(n, 1000));
            cpu.bench.settle();
            let (frame, lent) = cpu.parts.stack.take(waker, Some(&outbound(n, 60))).unwrap();
            assert_eq!(frame, inbound(n, 1000));
            assert!(cpu.bench.take_frame_writes().iter().any(|it| it.contains(&lent)));

            cpu.bench.take_frame_reads();
            let lent = cpu.parts.stack.send(waker, &outbound(n, 1514)).unwrap();
            assert_eq!(cpu.sent(), [outbound(n, 60), outbound(n, 1514)]);
            assert!(cpu.bench.take_frame_reads().iter().any(|it| it.contains(&lent)));
        }
        assert!(cpu.send(&outbound(0, 1515)) && cpu.sent().is_empty());
        assert_eq!(cpu.count(Counter::TxRefused), 1);
    });
}

pub(super) fn checksums_vlans_and_windows_are_kept_as_under_smoltcp(chip: &Chip) {
    const PEERS_MSS: u16 = 600;
    let rig = chip.setup().size(Size::Smallest).config(Config::new().with_vlan(VLAN)).rig();
    run(rig, Mode::Adaptive, Wiring::Level, |cpu| {
        let told = cpu.parts.stack.capabilities();
        let sums = &told.checksum;
        assert!(matches!((sums.ipv4, sums.tcp), (Checksum::Tx, Checksum::None)));
        assert!(matches!(
            [sums.udp, sums.icmpv4, sums.icmpv6],
            [Checksum::Both, Checksum::Both, Checksum::Both]
        ));
        assert_eq!(told.max_transmission_unit, 1514);

        for ip in [Ip::V4, Ip::V6] {
            let mut header = TcpHeader::new(PORT, PORT, 1, u16::MAX);
            header.syn = true;
            header.set_options(&[TcpOptionElement::MaximumSegmentSize(PEERS_MSS)]).unwrap();
            let syn = segment(End::Peer, ip, header.clone(), b"hello");
            for frame in [syn.clone(), tagged(&corrupted(&syn), VLAN), tagged(&syn, VLAN)] {
                cpu.bench.send(frame);
            }
            assert_eq!(cpu.receive(1), [syn]);

            header.ack = true;
            let mut answer = segment(End::Ours, ip, header, b"world");
            let field = checksum_field(&answer);
            answer[field].fill(0);
            assert!(cpu.send(&answer));
            let (sent, vlan) = untagged(&cpu.sent()[0]);
            judge(&sent);
            let window = usize::from(tcp_of(&sent).unwrap().0.window_size);
            assert_eq!(window, told.max_burst_size.unwrap() * usize::from(PEERS_MSS));
            assert_eq!(vlan, Some(VLAN));
        }
        assert_eq!(
            [Counter::RxForeignVlan, Counter::RxBadChecksum].map(|it| cpu.count(it)),
            [2, 2]
        );
    });
}
