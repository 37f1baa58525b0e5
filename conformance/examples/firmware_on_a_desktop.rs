//! Testing firmware's networking on a desktop: the real driver and smoltcp, on a modelled card.
//!
//! Run it with `cargo run -p barewire-conformance --example firmware_on_a_desktop`. It needs only
//! `barewire-models` beside the firmware's own dependencies, and `etherparse` to play the peer.

use std::error::Error;
use std::time::Duration;

use barewire_models::realtek::{Realtek, Revision};
use barewire_models::{Harness, host::HostPciPlatform};
use etherparse::{
    ArpOperation, ArpPacket, EtherType, PacketBuilder, SlicedPacket, TransportSlice::Udp,
};
use rtl8169::{Config, Driver, Nic, Platform, Storage};
use smoltcp::iface::{self, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::udp::{self, PacketBuffer, PacketMetadata};
use smoltcp::time::Instant;
use smoltcp::wire::{IpCidr, Ipv4Address};

const ADDRESS: [u8; 4] = [192, 0, 2, 2];
const PORT: u16 = 7;

/// The firmware, which answers each datagram in capitals. Being generic over the platform is all
/// that it does for the test's sake.
struct Firmware<P: Platform> {
    nic: Nic<P>,
    iface: Interface,
    sockets: SocketSet<'static>,
    socket: SocketHandle,
}

impl<P: Platform> Firmware<P> {
    fn new(platform: P) -> Result<Self, Box<dyn Error>> {
        static STORAGE: Storage = Storage::new();
        let mut nic = Nic::new(platform, STORAGE.take()?, Config::new())?;
        let config = iface::Config::new(nic.mac_address().into());
        let mut iface = Interface::new(config, &mut nic, Instant::ZERO);
        let address = IpCidr::new(Ipv4Address::from(ADDRESS).into(), 24);
        iface.update_ip_addrs(|addresses| addresses.extend([address]));

        let buffer = || PacketBuffer::new(vec![PacketMetadata::EMPTY].leak(), vec![0; 1500].leak());
        let mut socket = udp::Socket::new(buffer(), buffer());
        socket.bind(PORT)?;
        let mut sockets = SocketSet::new(vec![SocketStorage::EMPTY].leak());
        let socket = sockets.add(socket);
        Ok(Self { nic, iface, sockets, socket })
    }

    fn poll(&mut self, now: Instant) {
        self.iface.poll(now, &mut self.nic, &mut self.sockets);
        let (socket, mut text) = (self.sockets.get_mut::<udp::Socket>(self.socket), [0; 1500]);
        if let Ok((len, sender)) = socket.recv_slice(&mut text) {
            text.make_ascii_uppercase();
            // Like any datagram, an answer may be lost.
            let _ = socket.send_slice(&text[..len], sender);
        }
    }
}

const PEER_MAC: [u8; 6] = [2, 0, 0, 0, 0, 1];
const PEER: [u8; 4] = [192, 0, 2, 1];

/// Sends `text` to the firmware, runs it for a virtual millisecond, and returns its answer.
fn ask(
    harness: &Harness<Realtek>,
    firmware: &mut Firmware<HostPciPlatform>,
    text: &str,
) -> Result<Option<String>, Box<dyn Error>> {
    let link = || PacketBuilder::ethernet2(PEER_MAC, Realtek::DEFAULT_ADDRESS);
    let (mut greeting, mut datagram) = (Vec::new(), Vec::new());
    let (hardware, request) = (etherparse::ArpHardwareId::ETHERNET, ArpOperation::REQUEST);
    let arp =
        ArpPacket::new(hardware, EtherType::IPV4, request, &PEER_MAC, &PEER, &[0; 6], &ADDRESS)?;
    link().arp(arp).write(&mut greeting)?;
    link().ipv4(PEER, ADDRESS, 64).udp(4000, PORT).write(&mut datagram, text.as_bytes())?;
    harness.send(greeting);
    harness.send(datagram);

    for _ in 0..100 {
        harness.advance(Duration::from_micros(10));
        firmware.poll(Instant::from_micros(i64::try_from(harness.now().as_micros())?));
    }
    for frame in harness.take_frames() {
        if let Some(Udp(answer)) = SlicedPacket::from_ethernet(&frame.bytes)?.transport {
            return Ok(Some(String::from_utf8(answer.payload().to_vec())?));
        }
    }
    Ok(None)
}

fn main() -> Result<(), Box<dyn Error>> {
    let harness = Harness::new(Realtek::new(Revision::Rtl8168H));
    // SAFETY: the driver's memory is static.
    let mut firmware = Firmware::new(unsafe { harness.platform_with_pci() })?;

    for (plugged, expected) in [(true, Some("HELLO")), (false, None), (true, Some("HELLO"))] {
        harness.set_plugged(plugged);
        harness.wait_for_link();
        let answer = ask(&harness, &mut firmware, "hello")?;
        println!("{}, link {:?}: {answer:?}", harness.now(), firmware.nic.link()?);
        assert_eq!(answer.as_deref(), expected);
    }
    Ok(())
}

#[test]
fn the_firmware_answers_again_after_the_cable_was_pulled() {
    main().unwrap();
}
