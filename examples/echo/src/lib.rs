//! TCP echo on smoltcp's sockets. Nothing here knows of a network card.
#![no_std]

use smoltcp::iface::{SocketSet, SocketStorage};
use smoltcp::socket::{AnySocket, tcp};

const PORT: u16 = 7;
const CLIENTS: usize = 4;
const BUFFER_BYTES: usize = 32 * 1024;

/// The memory of one server.
pub struct Memory<'a> {
    slots: [SocketStorage<'a>; CLIENTS],
    buffers: [[[u8; BUFFER_BYTES]; 2]; CLIENTS],
}

impl<'a> Memory<'a> {
    pub const EMPTY: Self = Self { slots: [SocketStorage::EMPTY; _], buffers: [[[0; _]; _]; _] };

    /// A socket for each client.
    pub fn sockets(&'a mut self) -> SocketSet<'a> {
        let mut sockets = SocketSet::new(&mut self.slots[..]);
        for [rx, tx] in &mut self.buffers {
            let [rx, tx] = [rx, tx].map(|buffer| tcp::SocketBuffer::new(&mut buffer[..]));
            sockets.add(tcp::Socket::new(rx, tx));
        }
        sockets
    }
}

/// Queues what each socket has received for sending.
pub fn serve(sockets: &mut SocketSet) {
    for socket in sockets.iter_mut().filter_map(|(_, socket)| tcp::Socket::downcast_mut(socket)) {
        if !socket.is_open() {
            socket.listen(PORT).expect("a closed socket can listen");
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
}
