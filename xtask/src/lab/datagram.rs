//! UDP and ping through the host's own stack, which does the fragmenting and reassembling.

use std::io::{self, Read};
use std::net::SocketAddr;

use socket2::{Domain, Protocol, Socket, Type};

use super::PATIENCE;

/// The longest payload that the server is sure to return over IPv4.
pub const LARGEST_PAYLOAD: usize = 8192;

/// A socket that hears only `server`.
pub fn socket_to(server: SocketAddr, kind: Type, protocol: Protocol) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(server), kind, Some(protocol))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.connect(&server.into())?;
    Ok(socket)
}

/// The next datagram.
pub fn next_datagram(mut socket: &Socket) -> io::Result<Vec<u8>> {
    let mut datagram = vec![0; 2 * LARGEST_PAYLOAD];
    let len = socket.read(&mut datagram)?;
    datagram.truncate(len);
    Ok(datagram)
}
