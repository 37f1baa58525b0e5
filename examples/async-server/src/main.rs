//! TCP echo on embassy-net. The processor halts until the card interrupts or a timer is due.
#![no_std]
#![no_main]

mod runtime;

use core::cell::RefCell;
use core::convert::Infallible;
use core::net::Ipv4Addr;

use critical_section::Mutex;
use embassy_futures::join::{join_array, join3};
use embassy_net::tcp::{self, TcpSocket};
use embassy_net::{Ipv4Cidr, Stack, StackResources, StaticConfigV4};
use machine::{Clock, PciDevice, interrupts, println};
use rtl8139cp::embassy::Adapter;
use rtl8139cp::interrupt::{Handle, Mode, Pacer, Signal};
use rtl8139cp::{Coherent, Config, Driver, Error, Mmio, PCI_IDS, Storage};

/// The guest's address on QEMU's user network.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 15);
const ECHO_PORT: u16 = 7;
const CLIENTS: usize = 4;

type Nic = rtl8139cp::Nic<(Mmio, Coherent, Clock, PciDevice)>;
/// Kept out of the futures, which are moved about on the stack.
type SocketBuffers = [[u8; 8192]; 2];

static STORAGE: Storage = Storage::new();
static SIGNAL: Signal = Signal::new();
static HANDLE: Mutex<RefCell<Option<Handle<Nic>>>> = Mutex::new(RefCell::new(None));

machine::entry!(main);

fn main() -> Result<Infallible, Error> {
    let mut pci = PciDevice::find(PCI_IDS).expect("there is no RTL8139");
    let line = pci.interrupt_line();
    // SAFETY: the BAR is mapped uncached and is this driver's alone, and a static's address is
    // also its bus address.
    let platform = unsafe { (Mmio::new(pci.memory_bar()), Coherent::identity(), Clock, pci) };
    let mut nic = Nic::new(platform, STORAGE.take()?, Config::new())?;
    critical_section::with(|section| HANDLE.replace(section, Some(nic.interrupt_handle(&SIGNAL))));
    interrupts::start(line, on_interrupt);

    let mut adapter = Adapter::new(nic, Pacer::new(Mode::Adaptive, &SIGNAL));
    let (device, mut card, _control) = adapter.split();
    let config = embassy_net::Config::ipv4_static(StaticConfigV4 {
        address: Ipv4Cidr::new(ADDRESS, 24),
        gateway: None,
        dns_servers: Default::default(),
    });
    let mut resources = StackResources::<CLIENTS>::new();
    // A real server seeds the stack from a source of randomness.
    let (stack, mut net) = embassy_net::new(device, config, &mut resources, Clock::now().micros());
    let mut buffers = [[[0; _]; _]; CLIENTS];
    runtime::run(join3(card.run(), net.run(), serve(stack, &mut buffers)))
}

/// Silences the card and wakes its runner, which does all the work. No other device is on its line.
fn on_interrupt() {
    critical_section::with(|section| HANDLE.borrow_ref(section).as_ref().map(Handle::on_level));
}

async fn serve(stack: Stack<'_>, buffers: &mut [SocketBuffers; CLIENTS]) {
    stack.wait_link_up().await;
    println!("ready {ADDRESS}");
    join_array(buffers.each_mut().map(|buffers| serve_clients(stack, buffers))).await;
}

async fn serve_clients(stack: Stack<'_>, [rx, tx]: &mut SocketBuffers) {
    loop {
        let mut socket = TcpSocket::new(stack, rx, tx);
        if socket.accept(ECHO_PORT).await.is_ok()
            && let Ok(bytes) = echo(&mut socket).await
        {
            println!("echoed {bytes} bytes; interrupts so far: {}", SIGNAL.counts().claimed);
        }
    }
}

async fn echo(socket: &mut TcpSocket<'_>) -> Result<usize, tcp::Error> {
    let (mut bytes, mut total) = ([0; 2048], 0);
    while let len @ 1.. = socket.read(&mut bytes).await? {
        let mut sent = 0;
        while sent < len {
            sent += socket.write(&bytes[sent..len]).await?;
        }
        total += len;
    }
    socket.close();
    socket.flush().await?;
    Ok(total)
}
