//! The endless source: the character pattern of RFC 864.

use smoltcp::socket::tcp::Socket;

const PRINTABLE: usize = 95;
const COLUMNS: usize = 72;
const LINE: usize = COLUMNS + 2;
const PERIOD: usize = PRINTABLE * LINE;

/// Line `n` has 72 printable ASCII characters from the `n`th on, in a ring, then CR LF.
static PATTERN: [u8; PERIOD] = {
    let mut pattern = [0; PERIOD];
    let mut index = 0;
    while index < PERIOD {
        pattern[index] = match index % LINE {
            column @ ..COLUMNS => b' ' + ((index / LINE + column) % PRINTABLE) as u8,
            COLUMNS => b'\r',
            _ => b'\n',
        };
        index += 1;
    }
    pattern
};

pub(super) const fn whole_periods(len: usize) -> usize {
    len - len % PERIOD
}

/// The send buffer holds whole periods and is only ever given whole periods, so each byte of it
/// always has the same value, and is written once.
#[derive(Default)]
pub(super) struct Source {
    is_written: bool,
    /// What the send buffer held after the last refill.
    queued: usize,
}

impl Source {
    /// Tops the send buffer up to about `limit` bytes, if there is one. Returns whether the client
    /// has taken anything since the last call.
    pub(super) fn refill(&mut self, socket: &mut Socket<'_>, limit: Option<usize>) -> bool {
        let queued = socket.send_queue();
        // Two periods, so that one can be under way while the other is acknowledged.
        let mut wanted = limit.map_or(0, |limit| limit.max(2 * PERIOD)).saturating_sub(queued);
        let mut offer = |free: &mut [u8]| {
            // The first offer is of the whole buffer.
            if !core::mem::replace(&mut self.is_written, true) {
                free.as_chunks_mut().0.fill(PATTERN);
            }
            let len = whole_periods(free.len().min(wanted));
            wanted -= len;
            (len, len > 0)
        };
        while socket.send(&mut offer) == Ok(true) {}
        queued < core::mem::replace(&mut self.queued, socket.send_queue())
    }
}
