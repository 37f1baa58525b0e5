//! TCP echo.

use smoltcp::socket::tcp::Socket;

/// Bytes moved at a time: a socket lends only one of its buffers at once.
const STEP: usize = 4096;

/// Sends back what has come, then closes if the client has. Returns whether anything moved.
pub(super) fn serve(socket: &mut Socket<'_>) -> bool {
    let moved = socket.can_recv() && socket.can_send();
    if moved {
        let mut bytes = [0; STEP];
        while socket.can_recv() && socket.can_send() {
            let room = (socket.send_capacity() - socket.send_queue()).min(STEP);
            let len = socket.recv_slice(&mut bytes[..room]).unwrap_or(0);
            // The room and the state were checked above.
            let _ = socket.send_slice(&bytes[..len]);
        }
    }
    if !socket.may_recv() {
        socket.close();
    }
    moved
}
