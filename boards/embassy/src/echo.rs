//! Echo (RFC 862). Nothing here knows the driver.

use barewire_runtime::{fail, print};
use embassy_executor::{Spawner, task};
use embassy_net::Stack;
use embassy_net::tcp::{self, TcpSocket};
use embassy_net::udp::{PacketMetadata, UdpSocket};
use embassy_time::Duration;
use embedded_io_async::Write;
use static_cell::ConstStaticCell;

pub(crate) const TCP_CLIENTS: usize = 8;
const PORT: u16 = 7;
/// More than the smallest receive ring holds. The adapter keeps the window within the ring.
const BUFFER_LEN: usize = 128 * 1024;
const DATAGRAMS: usize = 64;
const LONGEST_DATAGRAM: usize = 9216;
/// A client that answers no probe for a minute loses its socket.
const PROBE_PERIOD: Duration = Duration::from_secs(15);
const PATIENCE: Duration = Duration::from_secs(60);

/// For receiving and for sending.
type Buffers = [[u8; BUFFER_LEN]; 2];

pub(crate) fn spawn(spawner: Spawner, stack: Stack<'static>) {
    static BUFFERS: ConstStaticCell<[Buffers; TCP_CLIENTS + 1]> =
        ConstStaticCell::new([[[0; _]; _]; _]);

    let [datagrams, streams @ ..] = BUFFERS.take();
    spawner.spawn(udp(stack, datagrams).unwrap_or_else(|error| fail(error)));
    for buffers in streams {
        spawner.spawn(tcp(stack, buffers).unwrap_or_else(|error| fail(error)));
    }
}

#[task]
async fn udp(stack: Stack<'static>, buffers: &'static mut Buffers) {
    let [received, unsent] = buffers;
    let [senders, addressees] = &mut [[PacketMetadata::EMPTY; DATAGRAMS]; 2];
    let mut socket = UdpSocket::new(stack, senders, received, addressees, unsent);
    socket.bind(PORT).expect("the socket is new");
    let mut datagram = [0; LONGEST_DATAGRAM];
    loop {
        let Ok((len, mut peer)) = socket.recv_from(&mut datagram).await else { continue };
        // Two echo servers would answer each other for ever.
        if peer.endpoint.port != PORT {
            // The datagram may have gone to a group, which is no source address.
            peer.local_address = None;
            // What cannot be sent is lost, as any datagram may be.
            let _ = socket.send_to(&datagram[..len], peer).await;
        }
    }
}

#[task(pool_size = TCP_CLIENTS)]
async fn tcp(stack: Stack<'static>, buffers: &'static mut Buffers) {
    let [received, unsent] = buffers;
    loop {
        let mut socket = TcpSocket::new(stack, received, unsent);
        socket.set_nagle_enabled(false);
        socket.set_keep_alive(Some(PROBE_PERIOD));
        socket.set_timeout(Some(PATIENCE));
        if socket.accept(PORT).await.is_ok()
            && let Ok(bytes) = serve(&mut socket).await
        {
            let interrupts = crate::SIGNAL.counts().claimed;
            print(format_args!("echoed {bytes} bytes; interrupts so far: {interrupts}"));
        }
    }
}

/// Returns the bytes that were echoed, once the client has them all.
async fn serve(socket: &mut TcpSocket<'_>) -> Result<u64, tcp::Error> {
    let (mut chunk, mut total) = ([0; 8192], 0);
    while let len @ 1.. = socket.read(&mut chunk).await? {
        socket.write_all(&chunk[..len]).await?;
        total += len as u64;
    }
    socket.close();
    socket.flush().await?;
    Ok(total)
}
