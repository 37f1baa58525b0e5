//! Long TCP writes.
//!
//! The peer chooses the segment size, so a write may pass the chip's limits. It is then split
//! into chunks that do not: each has its own copy of the headers, and its payload stays where the
//! stack wrote it.
//!
//! The last segment is a chunk of its own if it is short or has FIN set, where the token has room
//! for that: QEMU's card does not pad the segments that it cuts, and loses their FIN.

use super::lane::{Need, Route};
use super::{Outgoing, Piece, TxQueue, TxRing, Work};
use crate::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use crate::memory::ARENA_ALIGN;
use crate::packet::{
    IPV4_HEADER_LEN, IPV4_ID, IPV4_TOTAL_LEN, Packet, TCP_CHECKSUM, TCP_FLAGS, TCP_HEADER_LEN,
    set_word, tcp_header_len, word,
};
use crate::{Counter, Transport};

/// smoltcp takes no MSS below 48, and timestamps cost 12 of those.
const MIN_MSS: usize = 36;
const TCP: usize = HEADER_LEN + IPV4_HEADER_LEN;
/// Ethernet, IPv4 and TCP, without options.
const PLAIN_HEADERS: usize = TCP + TCP_HEADER_LEN;
/// A payload this short is copied behind its headers: chips mistrust tiny pieces, and the frame
/// may need padding.
const SHORT_PAYLOAD: usize = 16;
/// Room for the longest headers and a short payload.
const HEADER_SLOT: usize = 112;

const TCP_SEQUENCE: usize = 4;
const FIN: u8 = 0x01;
const FIN_AND_PSH: u8 = 0x09;
const CWR: u8 = 0x80;

/// The longest write that the ring and the arena can always take, whatever its segment size.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// 0 if there is no large send.
    pub(super) max_frame: usize,
    pub(super) need: Need,
}

impl Plan {
    pub(super) const NONE: Self = Self { max_frame: 0, need: Need::NONE };
}

impl<T: TxRing> TxQueue<T> {
    /// A token reserves for the worst case, so that may take half the ring and a third of the
    /// arena: the chip then has work while the next write is made. There is no large send if
    /// that leaves fewer than two segments.
    pub(super) fn plan_large_sends(&mut self, mss: usize) {
        self.large_send = Plan { max_frame: 0, need: Need::frame(self.max_frame) };
        // A chip that needs headroom has no offloads, and this drops their code.
        if T::HEADROOM != 0 {
            return;
        }
        let Some(limits) = self.offloads.large_send else { return };
        let lane = self.lane(Route::Normal);
        let least_chunk = (usize::from(limits.segments) * MIN_MSS).min(limits.mss.into()).max(1);
        let chunks = lane.ring.capacity() / 4 + 1;
        let header_bytes = chunks * HEADER_SLOT + ARENA_ALIGN;
        let frame = (lane.arena.size() / 3).saturating_sub(header_bytes).min(limits.bytes.into());
        let payload = frame.saturating_sub(PLAIN_HEADERS).min(chunks * least_chunk);

        // Whole segments, or every write would end in a short one.
        let payload = payload - payload % mss.max(1);
        if payload > mss {
            let max_frame = PLAIN_HEADERS + payload;
            let pieces = (payload - 1) / least_chunk * 2 + 1;
            self.large_send =
                Plan { max_frame, need: Need { bytes: max_frame + header_bytes, pieces } };
        }
    }

    /// Sends the write of `len` bytes at the head of the normal arena, and returns the ring that
    /// took it. `None` unless it is plain TCP over IPv4, in segments that suit the MTU and the plan.
    pub(super) fn send_large(&mut self, packet: &Packet, len: usize, mss: u16) -> Option<Route> {
        if T::HEADROOM != 0 {
            return None;
        }
        let (limits, max_frame) = (self.offloads.large_send?, self.max_frame);
        let arena = &mut self.lane(Route::Normal).arena;
        let mut template: [u8; HEADER_SLOT] = *arena.next_bytes(HEADER_SLOT).first_chunk()?;
        let write = arena.next_bytes(len);
        let (headers, size) = (TCP + tcp_header_len(write.get(TCP..)?), usize::from(mss));
        let plain =
            packet.plain && !packet.ipv6 && packet.end == len && len > headers.max(MIN_FRAME_LEN);
        if !plain || size < MIN_MSS || headers + size > max_frame {
            return None;
        }
        let payload = len - headers;
        let segments = (payload - 1) / size + 1;
        let last = (segments - 1) * size;

        // Behind the headers goes the last segment's payload, in case it is short.
        for at in headers..headers + SHORT_PAYLOAD {
            *template.get_mut(at)? = write.get(at + last).map_or(0, |byte| *byte);
        }

        let chunk = size * usize::from(if mss <= limits.mss { limits.segments } else { 0 }.max(1));
        let mut pieces = last / chunk * 2 + 1;
        let mut bulk = payload;
        if (template[TCP + TCP_FLAGS] & FIN != 0 || len - last < MIN_FRAME_LEN)
            && pieces < self.large_send.need.pieces
        {
            (bulk, pieces) = (last, pieces + 2);
        }
        let (route, mark) = (self.route(len, pieces), self.mark());

        let (mut offset, mut write_address) = (0, 0);
        // Each turn sends at least one segment.
        while offset < payload {
            let carried = chunk.min(if offset < bulk { bulk } else { payload } - offset);
            let arena = &mut self.lane(Route::Normal).arena;
            let taken = if offset == 0 { len } else { HEADER_SLOT };
            let memory = arena.next_bytes(taken);
            if offset != 0 {
                *memory.first_chunk_mut()? = template;
            }
            rewrite(
                memory,
                packet,
                [offset, offset / size],
                headers + carried,
                offset + carried == payload,
            );

            let mut head = Piece {
                bus_address: arena.commit(taken),
                len: MIN_FRAME_LEN.max(headers + carried),
            };
            let mut rest = None;
            if offset == 0 {
                write_address = head.bus_address;
            } else if carried >= SHORT_PAYLOAD {
                head.len = headers;
                rest = Some(Piece {
                    bus_address: write_address.wrapping_add((headers + offset) as u64),
                    len: carried,
                });
            }
            let work = if carried > size {
                Work::LargeSend(mss)
            } else {
                Work::Ipv4Checksum(Transport::Tcp)
            };
            self.push(route, &Outgoing { head, rest, vlan: self.vlan, work, mark });
            offset += carried;
        }

        self.counters.add(Counter::TxLargeSends, 1);
        self.counters.add(Counter::TxFrames, segments as u64);
        self.counters.add(Counter::TxBytes, (payload + segments * headers) as u64);
        Some(route)
    }
}

/// Makes the write's headers, at the start of `frame`, those of a chunk of `len` bytes that
/// follows so many bytes and segments.
fn rewrite(
    frame: &mut [u8],
    packet: &Packet,
    [bytes, segments]: [usize; 2],
    len: usize,
    last: bool,
) {
    let Some(headers) = frame.first_chunk_mut::<PLAIN_HEADERS>() else { return };
    let id = word(headers, HEADER_LEN + IPV4_ID).wrapping_add(segments as u16);
    set_word(headers, HEADER_LEN + IPV4_ID, id);
    set_word(headers, HEADER_LEN + IPV4_TOTAL_LEN, (len - HEADER_LEN) as u16);
    if let Some(sequence) = headers[TCP + TCP_SEQUENCE..].first_chunk_mut() {
        *sequence = u32::from_be_bytes(*sequence).wrapping_add(bytes as u32).to_be_bytes();
    }
    if !last {
        headers[TCP + TCP_FLAGS] &= !FIN_AND_PSH;
    }
    if bytes > 0 {
        headers[TCP + TCP_FLAGS] &= !CWR;
    }
    let seed = packet.pseudo_header(headers, len - TCP);
    set_word(headers, TCP + TCP_CHECKSUM, seed);
    packet.fill_ipv4_checksum(headers);
}
