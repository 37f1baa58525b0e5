//! Sending the frames that a stack writes, with its TCP checksums left to us.

use super::queue::{Need, Route};
use super::{Transmitter, TxQueue, TxRing, Work, checksums};
use crate::ethernet::HEADER_LEN;
use crate::packet::Packet;
use crate::{Counter, Transport};

/// smoltcp leaves the unused word of an ICMP error as it finds it. That word ends by here.
const CLEARED_BYTES: usize = 64;

impl<T: TxRing> TxQueue<T> {
    /// The most that a stack can ask of a token that does not come with a received frame.
    pub(crate) fn largest_need(&self) -> Need {
        #[cfg(feature = "large-send")]
        if let Some(plan) = self.large_send {
            return plan.need;
        }
        Need::frame(self.max_frame)
    }

    /// The ring for a frame that is in the normal arena and may take `pieces` slots.
    fn route(&mut self, len: usize, pieces: usize) -> Route {
        if !self.rule.picks(self.normal.arena.next_bytes(len), self.vlan) {
            return Route::Normal;
        }
        self.reclaim();
        if self.urgent.has_pieces(pieces) { Route::Promoted } else { Route::Normal }
    }
}

impl<T: TxRing> Transmitter<'_, T> {
    /// Lends the stack the room that was reserved. If `len` is more, it gets what there is.
    pub(crate) fn lend(&mut self, len: usize) -> &mut [u8] {
        let arena = &mut self.queue.normal.arena;
        if let Some(front) = arena.next_bytes(CLEARED_BYTES).first_chunk_mut() {
            *front = [0; CLEARED_BYTES];
        }
        arena.next_bytes(len)
    }

    /// Sends what was lent. With `segment_size`, it is a long TCP write, of `large_limit` bytes
    /// at most.
    pub(crate) fn send_lent(&mut self, len: usize, segment_size: Option<u16>, large_limit: usize) {
        let queue = &mut *self.queue;
        let limit = if segment_size.is_some() { large_limit } else { queue.max_frame };
        if !(HEADER_LEN..=limit).contains(&len) {
            return queue.counters.add(Counter::TxRefused, 1);
        }
        let frame = queue.normal.arena.next_bytes(len);
        let tcp = Packet::parse(frame).ok().flatten();
        let tcp = tcp.filter(|packet| packet.whole_transport() == Some(Transport::Tcp));
        if let Some(packet) = &tcp {
            queue.windows.clamp(frame.get_mut(packet.transport..packet.end).unwrap_or_default());
        }

        #[cfg(feature = "large-send")]
        if let Some(mss) = segment_size {
            let Some(cut) = queue.plan_cut(len, tcp, mss) else {
                return queue.counters.add(Counter::TxRefused, 1);
            };
            let route = queue.route(len, cut.pieces());
            queue.send_cut(route, &cut);
            return queue.announce(route, self.batched);
        }

        let work = tcp.map_or(Work::None, |packet| {
            checksums::fill_transport(frame, &packet, &queue.offloads)
        });
        let route = queue.route(len, 1);
        queue.send_one(route, len, queue.vlan, work);
        queue.announce(route, self.batched);
    }
}
