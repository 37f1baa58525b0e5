//! Long TCP writes.
//!
//! The peer chooses the segment size, so a write may pass the chip's limits. It is then split
//! into chunks that do not: each has its own copy of the headers, and its payload stays where the
//! stack wrote it.

use super::queue::{Need, Route};
use super::{LargeSendLimits, Outgoing, Piece, TxQueue, TxRing, Work};
use crate::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use crate::memory::ARENA_ALIGN;
use crate::packet::{
    IPV4_HEADER_LEN, IPV4_ID, IPV4_TOTAL_LEN, Packet, TCP_CHECKSUM, TCP_FLAGS, TCP_HEADER_LEN,
    set_word, tcp_header_len, word,
};
use crate::{Counter, Transport};

/// smoltcp takes no MSS below 48, and timestamps cost 12 of those.
const MIN_MSS: usize = 36;
/// Ethernet, IPv4 and TCP, without options.
const PLAIN_HEADERS: usize = HEADER_LEN + IPV4_HEADER_LEN + TCP_HEADER_LEN;
/// A payload this short is copied behind its headers: chips mistrust tiny pieces, and the frame
/// may need padding.
const SHORT_PAYLOAD: usize = 16;
/// Room for the longest headers and a short payload.
const HEADER_SLOT: usize = 112;

const TCP_SEQUENCE: usize = 4;
const FIN_AND_PSH: u8 = 0x09;
const CWR: u8 = 0x80;

/// The longest write that the ring and the arena can always take, whatever its segment size.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    limits: LargeSendLimits,
    pub(crate) max_frame: usize,
    pub(super) need: Need,
}

impl Plan {
    /// A token reserves for the worst case, so that may take half the ring and a third of the
    /// arena: the chip then has work while the next write is made. `None` if that leaves fewer
    /// than two segments.
    pub(super) fn new(
        limits: LargeSendLimits,
        ring: usize,
        arena: usize,
        mss: usize,
    ) -> Option<Self> {
        let least_chunk = (usize::from(limits.segments) * MIN_MSS).min(limits.mss.into());
        let chunks = ring / 4 + 1;
        let header_bytes = chunks * HEADER_SLOT + ARENA_ALIGN;
        let payload = (chunks * least_chunk)
            .min((arena / 3).checked_sub(header_bytes + PLAIN_HEADERS)?)
            .min(usize::from(limits.bytes).checked_sub(PLAIN_HEADERS)?);

        // Whole segments, or every write would end in a short one.
        let segments = payload.checked_div(mss).filter(|&segments| segments >= 2)?;
        let max_frame = PLAIN_HEADERS + segments * mss;
        let chunks = (segments * mss - 1).checked_div(least_chunk)? + 1;
        let need = Need { bytes: max_frame + header_bytes, pieces: 2 * chunks - 1 };
        Some(Self { limits, max_frame, need })
    }
}

/// How one write, at the head of the normal arena, is to be cut.
pub(super) struct Cut {
    packet: Packet,
    headers: usize,
    mss: usize,
    /// The payload of each chunk but the last: whole segments.
    chunk: usize,
    chunks: usize,
}

impl Cut {
    pub(super) const fn pieces(&self) -> usize {
        2 * self.chunks - 1
    }

    /// Makes `frame`, which starts with the write's headers, the chunk of `len` bytes from
    /// `offset` on.
    fn rewrite(&self, frame: &mut [u8], offset: usize, len: usize) {
        let Packet { network, transport, end, .. } = self.packet;
        let segments_before = offset.checked_div(self.mss).unwrap_or(0);
        let id = word(frame, network + IPV4_ID).wrapping_add(segments_before as u16);
        set_word(frame, network + IPV4_ID, id);
        set_word(frame, network + IPV4_TOTAL_LEN, (self.headers - network + len) as u16);
        self.packet.fill_ipv4_checksum(frame);
        let seed = self.packet.pseudo_header(frame, self.headers - transport + len);
        set_word(frame, transport + TCP_CHECKSUM, seed.fold());

        if let Some(tcp) =
            frame.get_mut(transport..).and_then(<[u8]>::first_chunk_mut::<TCP_HEADER_LEN>)
        {
            if let Some(sequence) = tcp[TCP_SEQUENCE..].first_chunk_mut() {
                *sequence = u32::from_be_bytes(*sequence).wrapping_add(offset as u32).to_be_bytes();
            }
            if self.headers + offset + len < end {
                tcp[TCP_FLAGS] &= !FIN_AND_PSH;
            }
            if offset > 0 {
                tcp[TCP_FLAGS] &= !CWR;
            }
        }
    }
}

impl<T: TxRing> TxQueue<T> {
    /// `None` unless the write is plain TCP over IPv4, in segments that fit the MTU and the plan.
    pub(super) fn plan_cut(&mut self, len: usize, tcp: Option<Packet>, mss: u16) -> Option<Cut> {
        let (plan, mss) = (self.large_send?, usize::from(mss));
        let packet = tcp.filter(|packet| !packet.ipv6 && packet.is_plain() && packet.end == len)?;
        let headers =
            packet.transport + tcp_header_len(packet.segment(self.normal.arena.next_bytes(len)));
        if mss < MIN_MSS || headers + mss > self.max_frame || len < MIN_FRAME_LEN {
            return None;
        }
        let chunk = match mss <= plan.limits.mss.into() {
            true => mss * usize::from(plan.limits.segments),
            false => mss,
        };
        let chunks = (len - headers).saturating_sub(1).checked_div(chunk)? + 1;
        Some(Cut { packet, headers, mss, chunk, chunks })
    }

    pub(super) fn send_cut(&mut self, route: Route, cut: &Cut) {
        let (len, headers) = (cut.packet.end, cut.headers);
        let payload = len - headers;
        let chunk_at = |index: usize| {
            let offset = index * cut.chunk;
            (offset, cut.chunk.min(payload - offset))
        };
        let slot_at = |index: usize| len.next_multiple_of(ARENA_ALIGN) + (index - 1) * HEADER_SLOT;

        // All writing comes first: a frame is the chip's from the moment that it is pushed.
        let total = slot_at(cut.chunks);
        let memory = self.normal.arena.next_bytes(total);
        for index in 1..cut.chunks {
            let (offset, size) = chunk_at(index);
            let Some((write, slot)) = memory.split_at_mut_checked(slot_at(index)) else { break };
            let short = write.iter().skip(headers + offset).take(if size < SHORT_PAYLOAD {
                size
            } else {
                0
            });
            let source = write.iter().take(headers).chain(short).chain(core::iter::repeat(&0));
            slot.iter_mut().zip(source).take(HEADER_SLOT).for_each(|(to, from)| *to = *from);
            cut.rewrite(slot, offset, size);
        }
        cut.rewrite(memory, 0, chunk_at(0).1);

        let (start, mark) = self.commit(route, total);
        let piece = |at: usize, len| Piece { bus_address: start.wrapping_add(at as u64), len };
        for index in 0..cut.chunks {
            let (offset, size) = chunk_at(index);
            let (head, rest) = match index {
                0 => (piece(0, headers + size), None),
                _ if size < SHORT_PAYLOAD => {
                    (piece(slot_at(index), MIN_FRAME_LEN.max(headers + size)), None)
                }
                _ => (piece(slot_at(index), headers), Some(piece(headers + offset, size))),
            };
            let work = match size > cut.mss {
                true => Work::LargeSend(cut.mss as u16),
                false => Work::Ipv4Checksum(Transport::Tcp),
            };
            self.push(route, &Outgoing { head, rest, vlan: self.vlan, work, mark });
        }

        let segments = payload.saturating_sub(1).checked_div(cut.mss).unwrap_or(0) + 1;
        self.counters.add(Counter::TxLargeSends, 1);
        self.counters.add(Counter::TxFrames, segments as u64);
        self.counters.add(Counter::TxBytes, (payload + segments * headers) as u64);
    }
}
