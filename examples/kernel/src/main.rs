//! A small kernel for QEMU's PC that serves TCP echo. `cargo run` boots it.
//!
//! All that it does for the driver is in [`serve`]. The other files are what any kernel has.
#![no_std]
#![no_main]

mod machine;
mod memory;

use core::convert::Infallible;

use rtl8139cp::{Coherent, Config, Driver, Error, Mmio, PCI_IDS, Rtl8139};
use smoltcp::iface::{self, Interface, SocketSet, SocketStorage};
use smoltcp::socket::tcp;
use smoltcp::wire::{IpCidr, Ipv4Address};

use machine::{Clock, PciDevice};
use memory::{DmaAllocator, PHYSICAL_BASE};

/// The guest's address on QEMU's user network.
const ADDRESS: Ipv4Address = Ipv4Address::new(10, 0, 2, 15);
const ECHO_PORT: u16 = 7;
const SOCKET_BUFFER: usize = 32 * 1024;

/// The default rings.
type Sizes = rtl8139cp::Storage;

core::arch::global_asm!(include_str!("entry.s"), main = sym main, options(att_syntax));

macro_rules! println {
    ($($text:tt)*) => {{
        use core::fmt::Write;
        let _ = writeln!($crate::machine::Console, $($text)*);
    }};
}
use println;

extern "C" fn main() -> ! {
    let mut buffers = [[[0; SOCKET_BUFFER]; 2]; 4];
    let mut storage = [SocketStorage::EMPTY; 4];
    let mut sockets = SocketSet::new(&mut storage[..]);
    for [rx, tx] in &mut buffers {
        let [rx, tx] = [rx, tx].map(|buffer| tcp::SocketBuffer::new(&mut buffer[..]));
        sockets.add(tcp::Socket::new(rx, tx));
    }
    // SAFETY: this is the only one, and QEMU's PC has 128 MiB.
    let mut dma = unsafe { DmaAllocator::new() };
    let Err(error) = serve(Clock::start(), &mut dma, &mut sockets);
    panic!("{error}")
}

fn serve(
    clock: Clock,
    dma: &mut DmaAllocator,
    sockets: &mut SocketSet,
) -> Result<Infallible, Error> {
    let mut pci = PciDevice::find(PCI_IDS).expect("there is no RTL8139");
    // SAFETY: BAR 1 is mapped uncached, and only this driver uses it.
    let registers = unsafe { Mmio::new(pci.bar(1)) };
    // SAFETY: all DMA memory lies in the map of physical memory, and a PC's DMA is coherent.
    let bus = unsafe { Coherent::at_offset(PHYSICAL_BASE, 0) };
    let [rings, buffers] = [Sizes::DESCRIPTOR_BYTES, Sizes::BUFFER_BYTES].map(|n| dma.allocate(n));
    let memory = Sizes::place(rings, buffers);
    let mut nic = Rtl8139::new((registers, bus, clock, pci), memory, Config::new())?;
    let config = iface::Config::new(nic.mac_address().into());
    let mut iface = Interface::new(config, &mut nic, clock.now());

    iface.update_ip_addrs(|list| list.extend([IpCidr::new(ADDRESS.into(), 24)]));
    while nic.link()?.is_none() {}
    println!("ready {ADDRESS}");
    loop {
        for (_, socket) in sockets.iter_mut() {
            if let smoltcp::socket::Socket::Tcp(socket) = socket {
                echo(socket);
            }
        }
        iface.poll(clock.now(), &mut nic, sockets);
    }
}

fn echo(socket: &mut tcp::Socket) {
    if !socket.is_open() {
        socket.listen(ECHO_PORT).expect("a closed socket can listen");
    }
    let mut bytes = [0; 4096];
    let room = bytes.len().min(socket.send_capacity() - socket.send_queue());
    match socket.recv_slice(&mut bytes[..room]) {
        // An error means that the client has gone.
        Ok(len) => _ = socket.send_slice(&bytes[..len]),
        Err(tcp::RecvError::Finished) => socket.close(),
        Err(tcp::RecvError::InvalidState) => {}
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    println!("panic: {}", info.message());
    loop {
        // SAFETY: halting touches no memory.
        unsafe { core::arch::asm!("hlt") };
    }
}
