//! Firmware without a network stack. It asks who has the gateway's address once a second, prints
//! the answers, and answers those who ask for its own.
#![no_std]
#![no_main]

mod arp;

use core::convert::Infallible;
use core::net::Ipv4Addr;
use core::time::Duration;

use machine::{Clock, PciDevice, println};
use rtl8139cp::{Coherent, Config, Driver, Error, Mmio, Nic, PCI_IDS, SmallStorage};
use rtl8139cp::{Instant, SendError};

use arp::{Arp, Station};

/// The addresses of QEMU's user network.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 15);
const GATEWAY: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 2);

/// Four descriptors each way.
static STORAGE: SmallStorage = SmallStorage::new();

machine::entry!(main);

fn main() -> Result<Infallible, Error> {
    let mut pci = PciDevice::find(PCI_IDS).expect("there is no RTL8139");
    // SAFETY: the BAR is mapped uncached and is this driver's alone, and a static's address is
    // also its bus address.
    let platform = unsafe { (Mmio::new(pci.memory_bar()), Coherent::identity(), Clock, pci) };
    let mut nic = Nic::new(platform, STORAGE.take()?, Config::new())?;
    let us = Station { mac: nic.mac_address(), ip: ADDRESS };
    while nic.link()?.is_none() {}
    println!("ready {ADDRESS}");

    let mut next_question = Instant::ZERO;
    loop {
        let now = Clock::now();
        // The watchdog, the link and the errata. Under smoltcp, the adapter calls this.
        nic.service(now);

        if now >= next_question && send(&mut nic, Arp::request(us, GATEWAY)).is_ok() {
            next_question = now + Duration::from_secs(1);
        }
        match nic.receiver().receive().and_then(|frame| frame.consume(|bytes| Arp::read(bytes))) {
            Some(Arp { target, .. }) if target.ip != ADDRESS => {}
            Some(Arp { is_reply: true, sender, .. }) => {
                println!("{} is at {}", sender.ip, sender.mac)
            }
            // If the ring is full, the sender will ask again.
            Some(Arp { sender, .. }) => _ = send(&mut nic, Arp::reply(us, sender)),
            None => {}
        }
    }
}

/// Writes the frame straight into the card's memory. The driver pads it to Ethernet's 60 bytes.
fn send(nic: &mut impl Driver, arp: Arp) -> Result<(), SendError> {
    nic.transmitter().reserve(arp::FRAME_LEN)?.send(|bytes| arp.write(bytes));
    Ok(())
}
