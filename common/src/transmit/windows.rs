//! Keeping advertised TCP windows within the receive ring.
//!
//! A peer that is offered more than the ring holds overruns it with every burst, and throughput
//! collapses. smoltcp's own `max_burst_size` clamps the window field before it is scaled, which
//! does nothing for a socket buffer above 64 KiB. So we note each connection's scale and segment
//! size from its handshake, and clamp the field as it leaves. Advertising less is always safe.

use crate::Limits;
use crate::packet::{TCP_FLAGS, TCP_HEADER_LEN, set_word, tcp_header_len, word};

/// Connections that are remembered, of those whose buffer is larger than the ring. One that has
/// been silent while this many others opened is forgotten, and its window treated as unscaled.
const CONNECTIONS: usize = 16;
/// Received SYNs that are remembered until we answer.
const OFFERS: usize = 8;

const WINDOW: usize = 14;
const SYN: u8 = 0x02;
const ACK: u8 = 0x10;
const OPTION_END: u8 = 0;
const OPTION_PADDING: u8 = 1;
const OPTION_MSS: u8 = 2;
const OPTION_SCALE: u8 = 3;
const DEFAULT_MSS: u16 = 536;
const MAX_SHIFT: u8 = 14;

/// All zeros is a connection that nothing is known of.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Connection {
    /// Ours, then the peer's.
    ports: u32,
    /// How much shorter than ours the peer's segments are.
    mss_shortfall: u16,
    /// Our window scale. In an offer, the most that ours can be: scaling needs both ends.
    shift: u8,
    /// We opened it, and have yet to hear the peer's offer.
    opening: bool,
}

pub(crate) struct Windows {
    burst: u16,
    mss: u16,
    /// Kept apart, so that a SYN that nobody answers displaces no connection.
    offers: [Connection; OFFERS],
    /// The most recently used comes first.
    recent: [Connection; CONNECTIONS],
}

impl Windows {
    pub(crate) fn new() -> Self {
        let unknown = Connection::default();
        Self { burst: 0, mss: 0, offers: [unknown; OFFERS], recent: [unknown; CONNECTIONS] }
    }

    pub(crate) const fn fit(&mut self, limits: &Limits) {
        (self.burst, self.mss) = (limits.burst() as u16, limits.mss() as u16);
    }

    /// Learns from a received segment, if it is a SYN.
    pub(crate) fn observe(&mut self, segment: &[u8]) {
        if segment.get(TCP_FLAGS).is_some_and(|flags| flags & SYN != 0) {
            let (mss, shift) = syn_options(segment);
            let (ports, mss_shortfall) =
                (ports(segment).rotate_left(16), self.mss.saturating_sub(mss));
            let shift = shift.map_or(0, |_| MAX_SHIFT);
            *self.offer(ports) = Connection { ports, mss_shortfall, shift, opening: false };
        }
    }

    /// Clamps the window of a segment that is about to be summed and sent.
    #[inline(never)]
    pub(crate) fn clamp(&mut self, segment: &mut [u8]) {
        let Some(header) = segment.first_chunk::<TCP_HEADER_LEN>() else { return };
        let (ports, flags, window) = (ports(header), header[TCP_FLAGS], word(header, WINDOW));
        let syn = flags & SYN != 0;
        let known = self.recent.iter().position(|connection| connection.ports == ports);
        let at = known.unwrap_or(CONNECTIONS - 1) % CONNECTIONS;
        let mut connection = self.recent[at];
        if syn || known.is_none() {
            let shift = if syn { syn_options(segment).1.unwrap_or(0) } else { 0 };
            connection = Connection { ports, shift, opening: syn, mss_shortfall: 0 };
        }
        let offer = *self.offer(ports);
        if connection.opening && offer.ports == ports {
            connection.mss_shortfall = offer.mss_shortfall;
            connection.shift = connection.shift.min(offer.shift);
        }
        connection.opening = flags & ACK == 0;

        let mss = self.mss.saturating_sub(connection.mss_shortfall);
        let mut limit = u32::from(self.burst) * u32::from(mss);
        // A SYN's window is never scaled, and shows the whole buffer. If that fits, all later ones do.
        let fits = connection.shift == 0 && !connection.opening && u32::from(window) <= limit;
        if known.is_some() || (syn && !fits) {
            for to in (1..at + 1).rev() {
                self.recent[to] = self.recent[to - 1];
            }
            self.recent[0] = connection;
            limit >>= if syn { 0 } else { connection.shift };
        }
        set_word(segment, WINDOW, u32::from(window).min(limit.max(1)) as u16);
    }

    fn offer(&mut self, ports: u32) -> &mut Connection {
        &mut self.offers[(ports ^ ports >> 16) as usize % OFFERS]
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
            // Its value is one byte, which may be the segment's last.
            OPTION_SCALE => shift = Some((word(segment, at + 1) as u8).min(MAX_SHIFT)),
            _ => {}
        }
        at += if kind == OPTION_PADDING { 1 } else { usize::from(len.max(1)) };
    }
    (mss, shift)
}
