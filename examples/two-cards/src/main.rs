//! A kernel that serves TCP echo on an RTL8139C+ and on an RTL8168 at once.
//!
//! Only the constructors differ. [`Server`] takes any driver.
#![no_std]
#![no_main]

use core::convert::Infallible;

use barewire_common::adapter::poll_within_budget;
use barewire_common::{Coherent, Config, Driver, Error};
use machine::{Clock, PciDevice, println};
use smoltcp::iface::{self, Interface, SocketSet};
use smoltcp::wire::{IpCidr, Ipv4Address};

/// Each card has a user network of QEMU's to itself.
const ADDRESSES: [Ipv4Address; 2] =
    [Ipv4Address::new(10, 0, 3, 15), Ipv4Address::new(10, 0, 2, 15)];

static FAST_STORAGE: rtl8139cp::Storage = rtl8139cp::Storage::new();
static GIGABIT_STORAGE: rtl8169::Storage = rtl8169::Storage::new();

machine::entry!(main);

fn main() -> Result<Infallible, Error> {
    let mut pci = PciDevice::find(rtl8139cp::PCI_IDS).expect("there is no RTL8139");
    // SAFETY: the BAR is mapped uncached and is this driver's alone, and a static's address is
    // also its bus address.
    let platform =
        unsafe { (rtl8139cp::Mmio::new(pci.memory_bar()), Coherent::identity(), Clock, pci) };
    let fast = rtl8139cp::Nic::new(platform, FAST_STORAGE.take()?, Config::new())?;

    let mut pci = PciDevice::find(rtl8169::PCI_IDS).expect("there is no RTL8168");
    // SAFETY: as above.
    let platform =
        unsafe { (rtl8169::Mmio::new(pci.memory_bar()), Coherent::identity(), Clock, pci) };
    let gigabit = rtl8169::Nic::new(platform, GIGABIT_STORAGE.take()?, Config::new())?;

    let [fast_memory, gigabit_memory] = &mut [echo::Memory::EMPTY; 2];
    let mut fast = Server::new(fast, ADDRESSES[0], fast_memory.sockets())?;
    let mut gigabit = Server::new(gigabit, ADDRESSES[1], gigabit_memory.sockets())?;
    println!("ready {}", ADDRESSES[1]);
    loop {
        fast.poll();
        gigabit.poll();
    }
}

/// A card with an address and sockets of its own.
struct Server<'a, D> {
    nic: D,
    iface: Interface,
    sockets: SocketSet<'a>,
}

impl<'a, D: Driver> Server<'a, D> {
    fn new(mut nic: D, address: Ipv4Address, sockets: SocketSet<'a>) -> Result<Self, Error> {
        let config = iface::Config::new(nic.mac_address().into());
        // A batch is a smoltcp `Device` whatever the driver, so `D` needs no further bound.
        let mut iface = Interface::new(config, &mut nic.batch(), Clock::now().into());
        iface.update_ip_addrs(|list| list.extend([IpCidr::new(address.into(), 24)]));
        while nic.link()?.is_none() {}
        println!("{} at {} serves {address}", nic.chip(), nic.mac_address());
        Ok(Self { nic, iface, sockets })
    }

    /// One bounded round, so that a flood on this card cannot starve the other.
    fn poll(&mut self) {
        echo::serve(&mut self.sockets);
        poll_within_budget(&mut self.iface, Clock::now(), &mut self.nic, &mut self.sockets);
    }
}
