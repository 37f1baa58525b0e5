//! Keeping advertised TCP windows within the receive ring.
//!
//! A peer that is offered more than the ring holds overruns it with every burst, and throughput
//! collapses. smoltcp's own `max_burst_size` clamps the window field before it is scaled, which
//! does nothing for a socket buffer above 64 KiB. So we note each connection's scale and segment
//! size from its handshake, and clamp the field as it leaves. Advertising less is always safe.

use crate::Limits;
use crate::packet::{TCP_FLAGS, TCP_HEADER_LEN, set_word, tcp_header_len, word};

/// Connections that are remembered. One that has been silent while this many others spoke is
/// forgotten, and its window is then treated as unscaled.
const CONNECTIONS: usize = 16;

const WINDOW: usize = 14;
const SYN: u8 = 0x02;
const OPTION_END: u8 = 0;
const OPTION_PADDING: u8 = 1;
const OPTION_MSS: u8 = 2;
const OPTION_SCALE: u8 = 3;
const DEFAULT_MSS: u16 = 536;
const MAX_SHIFT: u8 = 14;

/// All zeros is a connection that nothing is known of.
#[derive(Clone, Copy, Default)]
struct Connection {
    /// Ours, then the peer's.
    ports: u32,
    /// How much shorter than ours the peer's segments are.
    mss_shortfall: u16,
    our_shift: u8,
    /// Scaling holds only if both ends offer it.
    peer_scales: bool,
}

pub(crate) struct Windows {
    burst: u16,
    mss: u16,
    /// The most recently used comes first.
    recent: [Connection; CONNECTIONS],
}

impl Windows {
    pub(crate) fn new() -> Self {
        Self { burst: 0, mss: 0, recent: [Connection::default(); CONNECTIONS] }
    }

    pub(crate) const fn fit(&mut self, limits: &Limits) {
        (self.burst, self.mss) = (limits.burst() as u16, limits.mss() as u16);
    }

    /// Learns from a received segment, if it is a SYN.
    pub(crate) fn observe(&mut self, segment: &[u8]) {
        if segment.get(TCP_FLAGS).is_some_and(|flags| flags & SYN != 0) {
            let (mss, shift) = syn_options(segment);
            let shortfall = self.mss.saturating_sub(mss);
            let connection = self.recall(ports(segment).rotate_left(16));
            (connection.mss_shortfall, connection.peer_scales) = (shortfall, shift.is_some());
        }
    }

    /// Clamps the window of a segment that is about to be summed and sent.
    #[inline(never)]
    pub(crate) fn clamp(&mut self, segment: &mut [u8]) {
        let (burst, mss) = (self.burst, self.mss);
        let window = word(segment, WINDOW);
        // Resets have no window, and a port scan should not push real connections out.
        if window == 0 {
            return;
        }
        let connection = self.recall(ports(segment));
        let mut shift = if connection.peer_scales { connection.our_shift } else { 0 };
        if segment.get(TCP_FLAGS).is_some_and(|flags| flags & SYN != 0) {
            connection.our_shift = syn_options(segment).1.unwrap_or(0);
            // A SYN's own window is never scaled.
            shift = 0;
        }
        let limit = ((u32::from(burst) * u32::from(mss.saturating_sub(connection.mss_shortfall)))
            >> shift)
            .max(1);
        set_word(segment, WINDOW, u32::from(window).min(limit) as u16);
    }

    /// Moves a connection to the front, in place of the least recently used if it is new.
    #[inline(never)]
    fn recall(&mut self, ports: u32) -> &mut Connection {
        let at = self.recent.iter().position(|connection| connection.ports == ports);
        let at = at.unwrap_or(CONNECTIONS - 1).min(CONNECTIONS - 1);
        let found = self.recent[at];
        for to in (1..at + 1).rev() {
            self.recent[to] = self.recent[to - 1];
        }
        self.recent[0] = if found.ports == ports {
            found
        } else {
            Connection { ports, ..Connection::default() }
        };
        &mut self.recent[0]
    }
}

/// The source port in the upper half, and the destination port in the lower.
fn ports(segment: &[u8]) -> u32 {
    segment.first_chunk().map_or(0, |ports| u32::from_be_bytes(*ports))
}

/// The segment size and the window scale that a SYN offers.
fn syn_options(segment: &[u8]) -> (u16, Option<u8>) {
    let (mut mss, mut shift) = (DEFAULT_MSS, None);
    let mut at = TCP_HEADER_LEN;
    // Each turn moves on, and no header is longer than 60 bytes.
    while at < tcp_header_len(segment) {
        let ([kind, len], value) = (word(segment, at).to_be_bytes(), word(segment, at + 2));
        match kind {
            OPTION_END => break,
            OPTION_MSS if value != 0 => mss = value,
            OPTION_SCALE => shift = Some(((value >> 8) as u8).min(MAX_SHIFT)),
            _ => {}
        }
        at += if kind == OPTION_PADDING { 1 } else { usize::from(len.max(1)) };
    }
    (mss, shift)
}
