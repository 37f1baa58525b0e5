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
    pub(super) const NONE: Self = Self { max_frame: 0, need: Need { bytes: 0, pieces: 0 } };
}

impl<T: TxRing> TxQueue<T> {
    /// A token reserves for the worst case, so that may take half the ring and a third of the
    /// arena: the chip then has work while the next write is made. There is no large send if
    /// that leaves fewer than two segments.
    pub(super) fn plan_large_sends(&mut self, mss: usize) {
        self.large_send = Plan { max_frame: 0, need: Need::frame(self.max_frame) };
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
    #[inline(never)]
    pub(super) fn send_large(&mut self, packet: &Packet, len: usize, mss: u16) -> Option<Route> {
        let limits = self.offloads.large_send?;
        let segment = self.lane(Route::Normal).arena.next_bytes(len).get(TCP..)?;
        let (headers, size) = (TCP + tcp_header_len(segment), usize::from(mss));
        let closes = segment.get(TCP_FLAGS)? & FIN != 0;
        let plain =
            packet.plain && !packet.ipv6 && packet.end == len && len > headers.max(MIN_FRAME_LEN);
        if !plain || size < MIN_MSS || headers + size > self.max_frame {
            return None;
        }
        let chunk =
            if mss <= limits.mss { size * usize::from(limits.segments).max(1) } else { size };
        let (payload, mark) = (len - headers, self.mark());
        let segments = (payload - 1) / size + 1;
        let last = (segments - 1) * size;
        let alone = (closes || len - last < MIN_FRAME_LEN)
            && 2 * last.div_ceil(chunk) < self.large_send.need.pieces;
        let copies = if alone { last.div_ceil(chunk) } else { last / chunk };
        let carried_from =
            |offset: usize| chunk.min(if alone && offset < last { last } else { payload } - offset);
        let route = self.route(len, 2 * copies + 1);

        // All writing comes first: a frame is the chip's from the moment that it is pushed. The
        // first chunk comes last, since the others copy its headers.
        let slots = len.next_multiple_of(ARENA_ALIGN);
        let arena = &mut self.lane(Route::Normal).arena;
        let (write, spare) =
            arena.next_bytes(slots + copies * HEADER_SLOT).split_at_mut_checked(slots)?;
        let mut offset = carried_from(0);
        for slot in spare.as_chunks_mut::<HEADER_SLOT>().0 {
            let carried = carried_from(offset);
            let short = if carried < SHORT_PAYLOAD { carried } else { 0 };
            for (at, byte) in slot.iter_mut().enumerate() {
                let from = if at < headers { at } else { at + offset };
                *byte = write.get(from).filter(|_| at < headers + short).map_or(0, |byte| *byte);
            }
            rewrite(
                slot,
                packet,
                [offset, offset / size],
                headers + carried,
                offset + carried == payload,
            );
            offset += carried;
        }
        rewrite(write, packet, [0, 0], headers + carried_from(0), copies == 0);

        let start = arena.commit(slots + copies * HEADER_SLOT);
        let piece = |at: usize, len| Piece { bus_address: start.wrapping_add(at as u64), len };
        let mut frame =
            Outgoing { head: piece(0, 0), rest: None, vlan: self.vlan, work: Work::None, mark };
        let mut offset = 0;
        for index in 0..copies + 1 {
            let carried = carried_from(offset);
            let apart = index > 0 && carried >= SHORT_PAYLOAD;
            frame.head.len = if apart { headers } else { MIN_FRAME_LEN.max(headers + carried) };
            frame.rest = apart.then_some(piece(headers + offset, carried));
            frame.work = if carried > size {
                Work::LargeSend(mss)
            } else {
                Work::Ipv4Checksum(Transport::Tcp)
            };
            self.push(route, &frame);
            frame.head = piece(slots + index * HEADER_SLOT, 0);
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
#[inline(never)]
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
