//! Where the driver's memory may lie, how little will do, and getting it back.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use barewire_common::platform::PciId;
use barewire_common::{Config, Counter, Driver, Error};
use rtl8139cp::Storage;
use smoltcp::iface::{self, Interface, SocketSet, SocketStorage};
use smoltcp::socket::tcp::{Socket, SocketBuffer, State};
use smoltcp::time::Instant;
use smoltcp::wire::IpCidr;
use xtask::PrivateNetwork;
use xtask::lab::{PATIENCE, connect, echo, noise};

use super::{Card, FACTORY, Nic};
use crate::frames::plain;
use crate::qtest::machine::Backend;
use crate::qtest::pc::{HIGH_RAM, LOW_RAM, Slot};

#[test]
fn memory_above_4_gib_is_refused_unless_asked_for() -> Result<()> {
    let card = Card::new(Backend::Test)?;
    let refusal = Nic::new(card.platform(HIGH_RAM), card.default_memory(HIGH_RAM), Config::new());
    let refusal = refusal.unwrap_err();
    assert!(matches!(refusal.error, Error::OutOfReach { limit: 0xffff_ffff, .. }), "{refusal}");
    assert!(!card.slot.is_bus_master());

    let wide = Config::new().with_wide_addresses(true);
    let mut nic = Nic::new(card.platform(HIGH_RAM), refusal.memory.unwrap(), wide).unwrap();
    card.assert_traffic_flows(&mut nic);
    assert_eq!(nic.tally()?.rx_ok, 1);
    Ok(())
}

#[test]
fn another_card_is_refused_by_its_id() -> Result<()> {
    let slot = Slot::start("e1000", Backend::Test)?;
    let card = Card { registers: slot.assign(0, 256), slot };
    let refusal = Nic::new(card.platform(LOW_RAM), card.default_memory(LOW_RAM), Config::new());
    assert_eq!(refusal.unwrap_err().error, Error::WrongCard(PciId::new(0x8086, 0x100e)));
    Ok(())
}

#[test]
fn released_memory_is_left_alone_and_serves_another_driver() -> Result<()> {
    let (card, mut nic) = Card::driven(Config::new())?;
    card.assert_traffic_flows(&mut nic);
    let regions = nic.release()?.into_regions();
    // SAFETY: the regions are ours, and are read while QEMU is idle.
    let contents = || regions.each_ref().map(|region| unsafe { region.as_raw().as_ref() }.to_vec());
    let before = contents();
    // Whoever has the card next may turn bus mastering back on before resetting it.
    barewire_common::internal::Function::new(card.slot.clone()).enable_dma();
    card.deliver(&plain(FACTORY, 9, 1000));
    assert!(contents() == before, "the card wrote to released memory");

    let [descriptors, buffers] = regions;
    let memory = <Storage>::place(descriptors, buffers);
    let mut nic = Nic::new(card.platform(LOW_RAM), memory, Config::new()).unwrap();
    card.assert_traffic_flows(&mut nic);
    drop(nic);
    assert!(!card.slot.is_bus_master());
    Ok(())
}

#[test]
fn under_16_kib_of_storage_echoes_tcp_to_the_hosts_stack() -> Result<()> {
    assert!(size_of::<Storage<4, 4, 6144>>() < 16 * 1024);
    PrivateNetwork::run(|network| {
        let card = Card::new(Backend::Tap(PrivateNetwork::TAP))?;
        let memory = card.memory::<4, 6144, 1536, 0>(LOW_RAM);
        let mut nic = Nic::new(card.platform(LOW_RAM), memory, Config::new()).unwrap();
        network.wait_for_carrier()?;

        let data = noise(0, 200_000);
        let server = (PrivateNetwork::GUEST.address(), 7).into();
        let client = thread::spawn(move || echo(&connect(server)?, &data));
        serve_echo(&mut nic, || client.is_finished())?;
        client.join().unwrap()?;
        assert_eq!(nic.counters()[Counter::TxRefused], 0);
        Ok(())
    })
}

/// Serves one client, with socket buffers far larger than the rings.
fn serve_echo(nic: &mut Nic, is_done: impl Fn() -> bool) -> Result<()> {
    let started = std::time::Instant::now();
    let now = || Instant::from_micros(started.elapsed().as_micros() as i64);
    let mut interface = Interface::new(iface::Config::new(nic.mac_address().into()), nic, now());
    let own = IpCidr::new(PrivateNetwork::GUEST.address().into(), PrivateNetwork::GUEST.prefix());
    interface.update_ip_addrs(|addresses| addresses.extend([own]));

    let (mut inward, mut outward) = (vec![0; 256 * 1024], vec![0; 256 * 1024]);
    let mut storage = [SocketStorage::EMPTY];
    let mut sockets = SocketSet::new(&mut storage[..]);
    let mut socket =
        Socket::new(SocketBuffer::new(&mut inward[..]), SocketBuffer::new(&mut outward[..]));
    socket.listen(7).unwrap();
    let handle = sockets.add(socket);

    while !is_done() {
        ensure!(started.elapsed() < 2 * PATIENCE, "the echo stalled: {:?}", nic.counters());
        interface.poll(now(), nic, &mut sockets);
        let socket = sockets.get_mut::<Socket>(handle);
        match socket.recv(|bytes| (bytes.len(), bytes.to_vec())) {
            Ok(bytes) => assert_eq!(socket.send_slice(&bytes), Ok(bytes.len())),
            Err(_) if socket.state() == State::CloseWait => socket.close(),
            Err(_) => {}
        }
        thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}
