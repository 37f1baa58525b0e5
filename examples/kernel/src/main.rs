//! A small kernel for QEMU's PC that serves TCP echo, with DMA memory from its own allocator.
#![no_std]
#![no_main]

use core::convert::Infallible;

use machine::{Clock, PHYSICAL_BASE, PciDevice, allocate_dma, println};
use rtl8139cp::{Coherent, Config, Driver, Error, Mmio, Nic, PCI_IDS, Storage};
use smoltcp::iface::{self, Interface};
use smoltcp::wire::{IpCidr, Ipv4Address};

/// The guest's address on QEMU's user network.
const ADDRESS: Ipv4Address = Ipv4Address::new(10, 0, 2, 15);

machine::entry!(main);

fn main() -> Result<Infallible, Error> {
    let mut pci = PciDevice::find(PCI_IDS).expect("there is no RTL8139");
    // SAFETY: the BAR is mapped uncached, and only this driver uses it.
    let registers = unsafe { Mmio::new(pci.memory_bar()) };
    // SAFETY: all DMA memory lies in the map of physical memory, and a PC's DMA is coherent.
    let dma = unsafe { Coherent::at_offset(PHYSICAL_BASE, 0) };
    let memory = <Storage>::allocate(allocate_dma);
    let mut nic = Nic::new((registers, dma, Clock, pci), memory, Config::new())?;
    let config = iface::Config::new(nic.mac_address().into());
    let mut iface = Interface::new(config, &mut nic, Clock::now().into());

    iface.update_ip_addrs(|list| list.extend([IpCidr::new(ADDRESS.into(), 24)]));
    let mut socket_memory = echo::Memory::EMPTY;
    let mut sockets = socket_memory.sockets();
    while nic.link()?.is_none() {}
    println!("ready {ADDRESS}");
    loop {
        echo::serve(&mut sockets);
        iface.poll(Clock::now().into(), &mut nic, &mut sockets);
    }
}
