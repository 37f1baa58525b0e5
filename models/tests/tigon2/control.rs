//! Commands, events, interrupts, coalescing, the link and the statistics.

use std::time::Duration;

use crate::script::*;

#[test]
fn the_command_ring_can_fill_and_overflow() {
    let script = Script::up(Setup::default());
    script.command(0x02, 0);
    script.command(0x0a, 7);
    assert_eq!((script.events(), script.io.read32(0x62c)), (vec![0x0700_1002], 2));
    script.card(|card| card.faults.commands_stuck = true);
    script.publish(&[0x0400_0000; 63]);
    script.settle();
    script.assert_no_violations();
    script.publish(&[0x0400_0000]);
    script.assert_broke(Rule::RingOverflow, "command");
}

#[test]
fn a_multicast_command_comes_with_its_address() {
    let script = Script::up(Setup::default());
    script.command(0x12, 0);
    script.assert_broke(Rule::BrokenChain, "without its address");
}

#[test]
fn events_are_lost_when_their_ring_is_full() {
    let script = Script::up(Setup::default());
    script.card(|card| card.faults.events.extend(0..260));
    script.settle();
    assert_eq!((script.events(), script.counter(95)), ((0..255).collect(), 5));
}

#[test]
fn a_suppressed_interrupt_is_not_replayed() {
    let mut script = Script::up(Setup::default());
    script.post(STANDARD, 8, 1518);
    for (register, value, raised) in [(0x504, 1, false), (0x504, 2, true), (0x664, 9, false)] {
        script.io.write32(register, value);
        assert_eq!((script.hear(&frame(60)).len(), script.interrupt()), (1, raised));
        script.io.write32(register, 0);
        script.settle();
        assert!(!script.interrupt());
    }
    script.io.write32(0x40, 0x60);
    script.hear(&frame(60));
    assert_eq!((script.interrupt(), script.io.read32(0x40) & 1), (false, 1));
}

#[test]
fn an_index_waits_for_its_batch_or_a_free_running_tick() {
    let mut script = Script::up(Setup::with(&[(0x640, 3)]));
    script.post(STANDARD, 16, 1518);
    assert_eq!([(); 4].map(|()| script.hear(&frame(60)).len()), [0, 0, 3, 0]);
    assert_ne!(script.index(RETURN_PRODUCER + 4), 0, "an index is written 8 bytes wide");

    script.io.write32(0x630, 998);
    let mut phases = Vec::new();
    for lead in [130, 470, 810] {
        script.settle();
        script.returned();
        script.pass(lead);
        script.send(frame(60));
        let before = script.index(RETURN_PRODUCER);
        script.advance_until(Duration::from_millis(2), || script.index(RETURN_PRODUCER) != before);
        phases.push(script.io.read32(0x54) % 1000);
    }
    assert_eq!(phases, [1; 3]);
}

#[test]
fn with_that_ring_flag_only_the_send_timer_interrupts() {
    let setup = Setup { send_flags: 0x60, ..Setup::with(&[(0x63c, 100), (0x634, 2000)]) };
    let mut script = Script::up(setup);
    script.pass(2010 - u64::from(script.io.read32(0x54)) % 2000);
    script.queue(&[(&frame(60), END, 0), (&frame(60), END | 0x800, 0)]);
    script.pass(100);
    assert_eq!((script.index(SEND_CONSUMER), script.interrupt()), (2, false));
    script.pass(2000);
    assert!(script.interrupt());
}

#[test]
fn the_link_follows_the_cable_and_the_requests() {
    let card = Tigon2::builder().medium(Medium::Copper).build();
    let script = Script::up_on(Harness::new(card), Setup::default());
    assert_eq!(script.io.read32(0x668), 0xf0ac_0000);
    script.set_partner(Some(Abilities::FAST));
    script.wait_for_link();
    script.settle();
    assert_eq!(script.events(), [0x0600_2000, 0x0600_3000]);
    assert_eq!([0x668, 0x66c].map(|at| script.io.read32(at)), [0x70ac_0000, 0xf00a_0000]);

    script.set_partner(Some(Abilities::GIGABIT));
    script.io.write32(0x648, 0x408c_8000);
    script.command(0x0b, 1);
    assert_eq!(script.wait_for_link(), None, "copper must negotiate gigabit");
    script.io.write32(0x64c, 0x4089_8000);
    script.command(0x0b, 2);
    assert_eq!(script.wait_for_link().map(|link| link.speed), Some(Speed::Mbps10));
}

#[test]
fn fibre_has_only_gigabit() {
    let script = Script::up(Setup::with(&[(0x648, 0x408c_8000)]));
    assert!(script.link().is_some_and(|link| link.obeys_pause && !link.sends_pause));
    script.set_partner(Some(Abilities::FAST));
    assert_eq!(script.wait_for_link(), None);
}

#[test]
fn loopback_needs_no_cable() {
    let mut script = Script::cold(Options::new().partner(None).attach(Tigon2::new()));
    script.boot(&Setup::with(&[(0x648, 0x400c_4000)]));
    script.wait_for_link();
    script.post(STANDARD, 1, 1518);
    assert!(script.transmit(&[(&frame(99), END, 0)]).is_empty());
    assert_eq!(script.events(), [RUNNING, GIGABIT_UP]);
    assert_eq!(script.returned()[0].bytes, frame(99));
}

#[test]
fn statistics_come_by_the_timer_alone() {
    let mut script = Script::up(Setup::with(&[(0x65c, 7)]));
    script.post(STANDARD, 5, 1518);
    script.hear(&frame(100));
    script.transmit(&[(&frame(200), END, 0), (&frame(200), END | 0x20, 0)]);
    script.command(0x04, 0);
    assert_eq!((script.events(), script.index(4 * 13)), (vec![], 0));

    script.io.write32(0x638, 10_000);
    script.pass(10_000);
    let block = script.get(0, 256);
    assert_eq!(script.events(), [0x0400_0000]);
    assert_eq!((&block[12..15], &block[25..27]), (&[7, 6, 9018][..], &[0x5254, 0x0012_3456][..]));
    assert_eq!((&block[36..40], &block[44..48]), (&[0, 104, 0, 1][..], &[0, 408, 0, 1][..]));
    assert_eq!(block[102..107], [0, 4, 0, 0, 4]);

    script.command(0x0f, 0);
    assert_eq!([37, 13, 68].map(|word| script.counter(word)), [0, 6, 1]);
    script.command(0x11, 0);
    assert_eq!(script.counter(37), 104);
}

#[test]
fn injected_faults_show() {
    let mut script = Script::up(Setup::default());
    script.post(STANDARD, 4, 1518);
    script.card(|card| card.faults.return_words.push_back((7, 99)));
    assert_eq!(script.hear(&frame(60))[0].words[7], 99);
    script.card(|card| {
        card.faults.event_producers.push_back(300);
        card.faults.return_producers.push_back(3000);
        card.faults.send_consumers.push_back(600);
    });
    script.settle();
    assert_eq!(
        [EVENT_PRODUCER, RETURN_PRODUCER, SEND_CONSUMER].map(|at| script.index(at)),
        [300, 3000, 600]
    );

    script.card(|card| (card.faults.transmitter_hung, card.faults.will_not_stop) = (true, true));
    assert!(script.transmit(&[(&frame(60), END, 0)]).is_empty());
    script.reset();
    assert_eq!(script.io.read32(0x140), 0);
    script.card(|card| (card.faults.halt_cpu, card.faults.firmware_never_starts) = (true, true));
    assert_ne!(script.io.read32(0x140) >> 16, 0);
    script.boot(&Setup::default());
    assert_eq!(script.events(), []);
}
