//! The link, stopping and starting, the watchdog and interrupts.

use anyhow::Result;
use barewire_common::{
    Config, Counter, Driver, Duplex, Error, Instant, SendError, Speed, State, Vlan,
};
use xtask::lab::wait_until;

use super::{Card, FACTORY, Nic, received, send};
use crate::frames::{BROADCAST, plain, tagged};
use crate::qtest::machine::Backend;
use crate::qtest::pc::LOW_RAM;

#[test]
fn the_link_follows_the_cable() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let link = nic.link()?.unwrap();
    assert_eq!((link.speed, link.duplex), (Speed::Mbps100, Duplex::Full));
    let changes = nic.counters()[Counter::LinkChanges];
    for expected in [None, Some(link)] {
        card.set_link(expected.is_some());
        wait_until("the link to change", || Ok(nic.link()? == expected))?;
    }
    assert_eq!(nic.counters()[Counter::LinkChanges], changes + 2);
    card.assert_traffic_flows(&mut nic);
    Ok(())
}

#[test]
fn a_stopped_card_is_silent_and_restarts_with_its_settings() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    card.assert_traffic_flows(&mut nic);
    card.deliver(&plain(FACTORY, 0, 60));
    nic.stop()?;
    assert_eq!((nic.state(), card.slot.is_bus_master()), (State::Stopped, false));
    assert_eq!(nic.counters()[Counter::RxAbandoned], 1);
    assert_eq!(nic.transmitter().reserve(60).err(), Some(SendError::Stopped));
    assert_eq!(nic.tally(), Err(Error::Stopped));
    assert!(!card.passes(&mut nic, FACTORY));

    nic.set_promiscuous(true)?;
    nic.set_vlan(Some(Vlan::from_tci(7)))?;
    nic.restart()?;
    let frame = plain([2, 0, 0, 0, 0, 9], 0, 60);
    card.deliver(&tagged(&frame, 7));
    send(&mut nic, &frame);
    assert_eq!((card.sent(), received(&mut nic)), (vec![tagged(&frame, 7)], vec![frame]));
    assert_eq!((nic.state(), nic.counters()[Counter::Restarts]), (State::Running, 1));
    Ok(())
}

/// QEMU ignores the high-priority doorbell, so a frame on that ring never leaves.
#[test]
fn the_watchdog_restarts_a_card_whose_ring_is_stuck() -> Result<()> {
    let card = Card::new(Backend::Test)?;
    let memory = card.memory::<8, 8192, 1536, 2>(LOW_RAM);
    let mut nic = Nic::new(card.platform(LOW_RAM), memory, Config::new()).unwrap();
    let mut now = Instant::ZERO;
    let mut timeouts_after = |nic: &mut Nic, seconds: u64| {
        let end = now.plus_micros(seconds * 1_000_000);
        while now < end {
            now = nic.service(now);
        }
        nic.counters()[Counter::TxTimeouts]
    };
    card.assert_traffic_flows(&mut nic);
    assert_eq!(timeouts_after(&mut nic, 10), 0, "an idle card is not stuck");

    let frame = plain(BROADCAST, 0, 60);
    nic.transmitter().reserve_priority(60)?.send(|room| room.copy_from_slice(&frame));
    assert_eq!(timeouts_after(&mut nic, 3), 0, "a pause frame can hold a card this long");
    assert_eq!(timeouts_after(&mut nic, 2), 1);
    assert_eq!(timeouts_after(&mut nic, 10), 1);
    let counters = nic.counters();
    assert_eq!((counters[Counter::Restarts], counters[Counter::TxAbandoned]), (1, 1));
    card.assert_traffic_flows(&mut nic);
    Ok(())
}

#[test]
fn the_card_interrupts_only_while_armed() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    let frame = plain(FACTORY, 0, 60);
    card.assert_traffic_flows(&mut nic);
    assert!(!card.slot.is_interrupting());

    nic.service(Instant::ZERO);
    assert!(nic.arm_interrupts());
    assert!(!card.slot.is_interrupting(), "earlier traffic is no cause");
    assert!(!nic.disarm_interrupts());

    assert!(nic.arm_interrupts());
    card.deliver(&frame);
    assert!(card.slot.is_interrupting());
    assert!(nic.disarm_interrupts());
    card.deliver(&frame);
    assert!(!card.slot.is_interrupting());

    assert!(!nic.arm_interrupts(), "frames are waiting");
    nic.disarm_interrupts();
    assert_eq!(received(&mut nic).len(), 2);

    assert!(nic.arm_interrupts());
    card.set_link(false);
    wait_until("the link's interrupt", || Ok(card.slot.is_interrupting()))?;
    assert!(nic.disarm_interrupts() && !card.slot.is_interrupting());
    assert_eq!(nic.link()?, None);
    Ok(())
}
