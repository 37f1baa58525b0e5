//! Sending the frames that a stack writes, with its TCP checksums left to us.

use super::lane::Route;
use super::{Priority, Transmitter, TxQueue, TxRing, Work, checksums};
use crate::ethernet::HEADER_LEN;
use crate::packet::Packet;
use crate::{Counter, Driver, Transport, Vlan};

/// smoltcp leaves the unused word of an ICMP error as it finds it. That word ends by here,
/// and so does a short frame's padding.
const CLEARED_BYTES: usize = 64;

impl<T: TxRing> TxQueue<T> {
    /// The most that a stack can ask of a token that does not come with a received frame.
    #[cfg(feature = "smoltcp")]
    pub(crate) fn largest_need(&self) -> super::Need {
        #[cfg(feature = "large-send")]
        return self.large_send.need;
        #[cfg(not(feature = "large-send"))]
        super::Need::frame(self.max_frame)
    }

    /// The ring for a frame that is in the normal arena and may take `pieces` slots.
    pub(super) fn route(&mut self, len: usize, pieces: usize) -> Route {
        let [normal, urgent] = &mut self.lanes;
        if !self.rule.picks(normal.frame(len), self.vlan) {
            return Route::Normal;
        }
        urgent.reclaim(&mut self.counters);
        if urgent.has_pieces(pieces) { Route::Urgent } else { Route::Normal }
    }

    /// Returns the ring that took the frame, unless it was refused.
    #[inline(never)]
    fn send_for_stack(&mut self, len: usize, segment_size: Option<u16>) -> Option<Route> {
        let frame = self.lanes[Route::Normal as usize].frame(len);
        let (frame, offloads) = checksums::behind_tag(frame, &self.offloads);
        let parsed = Packet::parse(frame);
        let mut work = Work::None;
        if let Ok(Some(packet)) = &parsed
            && packet.whole == Some(Transport::Tcp)
        {
            self.windows.clamp(frame.get_mut(packet.transport..packet.end)?);
            #[cfg(feature = "large-send")]
            if let Some(mss) = segment_size {
                return self.send_large(packet, len, mss);
            }
            work = checksums::fill_transport(frame, packet, offloads);
        }
        let None = segment_size else { return None };
        let route = self.route(len, 1);
        self.send_one([Route::Normal, route], len, self.vlan, work);
        Some(route)
    }
}

impl<D: Driver> Transmitter<'_, D> {
    /// Lends the stack the room that was reserved. If `len` is more, it gets what there is.
    pub(crate) fn lend(&mut self, len: usize) -> &mut [u8] {
        let lane = self.queue.lane(Route::Normal);
        lane.frame(CLEARED_BYTES).fill(0);
        lane.frame(len)
    }

    /// Sends what was lent. With `segment_size`, it is a long TCP write, of `large_limit` bytes
    /// at most.
    pub(crate) fn send_lent(&mut self, len: usize, segment_size: Option<u16>, large_limit: usize) {
        let limit = if segment_size.is_some() { large_limit } else { self.queue.max_frame };
        if (HEADER_LEN..=limit).contains(&len)
            && let Some(route) = self.queue.send_for_stack(len, segment_size)
        {
            return self.queue.announce(route, self.batched);
        }
        self.queue.counters.add(Counter::TxRefused, 1);
    }
}

impl Priority {
    /// Whether the rule picks `frame`, which is to leave with the tag `vlan`.
    fn picks(self, frame: &[u8], vlan: Option<Vlan>) -> bool {
        match self {
            Self::Never => false,
            Self::VlanAtLeast(floor) => vlan.is_some_and(|tag| tag.priority() >= floor),
            Self::DscpAtLeast(floor) => dscp(frame).is_some_and(|dscp| dscp >= floor),
            Self::When(rule) => rule(frame),
        }
    }
}

fn dscp(frame: &[u8]) -> Option<u8> {
    let word = u32::from_be_bytes(*frame.get(HEADER_LEN - 2..)?.first_chunk()?);
    // IPv6 has its traffic class four bits before IPv4's.
    let shift = match word >> 16 {
        0x0800 => 2,
        0x86dd => 6,
        _ => return None,
    };
    Some((word >> shift) as u8 & 0x3f)
}
