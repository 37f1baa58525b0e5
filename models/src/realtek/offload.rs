//! Transmit offloads: checksums and large send, in both generations of descriptor.

use super::revision::Era;
use super::ring::Descriptor;
use super::{Assumptions, Errata, Realtek};
use crate::packet::{self, IPV4_HEADER, Packet, TCP, TCP_HEADER, UDP, get16, put16, sum};
use crate::{Context, Rule};

const TINY_FRAME: usize = 42;
const TCP_CHECKSUM: usize = 16;
const TCP_FLAGS: usize = 13;
const FIN_AND_PUSH: u8 = 0x09;
const WINDOW_REDUCED: u8 = 0x80;

/// What a descriptor asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Request {
    ipv4: bool,
    ipv6: bool,
    tcp: bool,
    udp: bool,
    /// Where the TCP or UDP header is, or 0 to let the chip find it.
    transport_at: usize,
    mss: Option<usize>,
    /// The TCI as it goes on the wire.
    pub(super) tag: Option<[u8; 2]>,
}

impl Request {
    pub(super) fn decode(era: Era, descriptor: &Descriptor) -> Self {
        let (w0, w1) = (descriptor.flags, descriptor.options);
        let bit = |word: u32, n: u32| word >> n & 1 != 0;
        let field = |word: u32, low: u32, bits: u32| (word >> low & ((1 << bits) - 1)) as usize;
        let plain =
            Self { tag: bit(w1, 17).then_some((w1 as u16).to_le_bytes()), ..Self::default() };
        if era < Era::C && bit(w0, 27) {
            Self { ipv4: true, mss: Some(field(w0, 16, 11)), ..plain }
        } else if era < Era::C {
            Self { ipv4: bit(w0, 18), udp: bit(w0, 17), tcp: bit(w0, 16), ..plain }
        } else {
            let sums = Self { ipv4: bit(w1, 29), udp: bit(w1, 31), tcp: bit(w1, 30), ..plain };
            if field(w0, 25, 3) == 0 {
                return Self { ipv6: bit(w1, 28), transport_at: field(w1, 18, 10), ..sums };
            }
            Self {
                ipv4: field(w0, 26, 2) != 0,
                ipv6: bit(w0, 25),
                transport_at: field(w0, 18, 7),
                mss: Some(field(w1, 18, 11)),
                ..sums
            }
        }
    }
}

/// A large send that is being cut into segments.
pub(super) struct LargeSend {
    packet: Packet,
    tcp_at: usize,
    data_at: usize,
    mss: usize,
    /// The pseudo-header sum without a length.
    seed: u16,
    segments_cut: usize,
}

impl LargeSend {
    /// Builds the next segment of `whole`. Returns true if it is the last.
    pub(super) fn cut(&mut self, whole: &[u8], segment: &mut Vec<u8>) -> bool {
        let (headers, data) = whole.split_at(self.data_at);
        let from = self.segments_cut * self.mss;
        let to = data.len().min(from + self.mss);
        let is_last = to == data.len();
        segment.clear();
        segment.extend_from_slice(headers);
        segment.extend_from_slice(&data[from..to]);

        let (ip, end) = (self.packet, segment.len());
        if ip.v6 {
            put16(segment, ip.start + 4, (end - ip.payload) as u16);
        } else {
            put16(segment, ip.start + 2, (end - ip.start) as u16);
            put16(
                segment,
                ip.start + 4,
                get16(whole, ip.start + 4).wrapping_add(self.segments_cut as u16),
            );
            ip.fill_header_checksum(segment, ip.payload - ip.start);
        }
        let tcp = &mut segment[self.tcp_at..];
        let sequence =
            u32::from_be_bytes([tcp[4], tcp[5], tcp[6], tcp[7]]).wrapping_add(from as u32);
        tcp[4..8].copy_from_slice(&sequence.to_be_bytes());
        if !is_last {
            tcp[TCP_FLAGS] &= !FIN_AND_PUSH;
        }
        if from > 0 {
            tcp[TCP_FLAGS] &= !WINDOW_REDUCED;
        }
        put16(tcp, TCP_CHECKSUM, self.seed);
        put16(tcp, TCP_CHECKSUM, !sum(tcp, tcp.len() as u64));
        self.segments_cut += 1;
        is_last
    }
}

fn refuse<T>(cx: &mut Context<'_>, request: Request, why: &str) -> Option<T> {
    cx.violate(Rule::BadOffload, format_args!("{why}: {request:?}"));
    None
}

impl Realtek {
    /// Fills in checksums, or plans a large send. `None` if the frame is not to leave.
    pub(super) fn prepare(
        &mut self,
        cx: &mut Context<'_>,
        frame: &mut [u8],
        request: Request,
    ) -> Option<Option<LargeSend>> {
        // The TCP and UDP bits alone do nothing.
        if !request.ipv4 && !request.ipv6 {
            return self.check_length(cx, frame.len(), false).map(|()| None);
        }
        let Some(packet) =
            Packet::find(frame).filter(|ip| (request.ipv4, request.ipv6) == (!ip.v6, ip.v6))
        else {
            return refuse(cx, request, "the frame does not hold that version of IP");
        };
        let transport_at = match request.transport_at {
            0 if !packet.v6 => packet.payload,
            // The chip follows no IPv6 extension headers, and believes the driver.
            given if given == packet.payload || (packet.v6 && given > packet.payload) => given,
            _ => return refuse(cx, request, "the TCP or UDP header is not at that offset"),
        };
        match request.mss {
            Some(mss) => {
                self.plan_large_send(cx, frame, request, packet, transport_at, mss).map(Some)
            }
            None => self.fill_checksums(cx, frame, request, packet, transport_at).map(|()| None),
        }
    }

    fn fill_checksums(
        &mut self,
        cx: &mut Context<'_>,
        frame: &mut [u8],
        request: Request,
        packet: Packet,
        transport_at: usize,
    ) -> Option<()> {
        self.check_length(cx, frame.len(), true)?;
        if !packet.v6 {
            if frame.len() <= TINY_FRAME && self.meets(Errata::TINY_CHECKSUM) {
                self.transmitter.mangles_next = true;
                return None;
            }
            let skips_options = packet.has_options() && self.meets(Errata::IP_OPTIONS_CHECKSUM);
            packet.fill_header_checksum(
                frame,
                if skips_options { IPV4_HEADER } else { packet.payload - packet.start },
            );
        }
        let protocol = match (request.tcp, request.udp) {
            (false, false) => return Some(()),
            (true, false) => TCP,
            (false, true) => UDP,
            (true, true) => return refuse(cx, request, "a frame cannot be both TCP and UDP"),
        };
        let (header, field) = packet::transport_layout(protocol)?;
        if packet.fragment || (transport_at == packet.payload && packet.protocol != protocol) {
            return refuse(cx, request, "the frame is a fragment, or of another protocol");
        }
        if packet.end > frame.len() || transport_at + header > packet.end {
            return refuse(cx, request, "the packet is cut short");
        }
        if !self.assumes(Assumptions::NEEDS_CHECKSUM_SEED) {
            put16(
                frame,
                transport_at + field,
                packet.pseudo_sum(frame, protocol, packet.end - transport_at),
            );
        }
        let checksum = !sum(&frame[transport_at..packet.end], 0);
        put16(
            frame,
            transport_at + field,
            if checksum == 0 && protocol == UDP { 0xffff } else { checksum },
        );
        Some(())
    }

    fn plan_large_send(
        &mut self,
        cx: &mut Context<'_>,
        frame: &[u8],
        request: Request,
        packet: Packet,
        tcp_at: usize,
        mss: usize,
    ) -> Option<LargeSend> {
        let tcp_header = frame.get(tcp_at + 12).map_or(0, |byte| usize::from(byte >> 4) * 4);
        let data_at = tcp_at + tcp_header;
        let is_tcp = !packet.fragment && (packet.protocol == TCP || tcp_at > packet.payload);
        if !is_tcp || tcp_header < TCP_HEADER || data_at > frame.len() {
            return refuse(cx, request, "a large send needs a whole TCP header");
        }
        if request.tcp || request.udp {
            return refuse(cx, request, "a large send takes no checksum bits");
        }
        if packet.v6 && packet.end != packet.payload {
            return refuse(cx, request, "an IPv6 large send needs a payload length of zero");
        }
        let (most_bytes, most_segments) = match self.traits.era {
            Era::CPlus => (0xffff, usize::MAX),
            Era::Pci | Era::B => (32_000, 24),
            _ => (64_000, 64),
        };
        let (bytes, data) = (frame.len() - packet.start, frame.len() - data_at);
        if mss == 0 || bytes > most_bytes || data.div_ceil(mss) > most_segments {
            cx.violate(Rule::LargeSendLimit, format_args!("{bytes} bytes at an MSS of {mss}; the limits are {most_bytes} bytes and {most_segments} segments"));
            return None;
        }
        self.check_length(cx, data_at + mss.min(data), true)?;

        let has_options = packet.has_options() || (!packet.v6 && tcp_header > TCP_HEADER);
        let short_tail =
            self.transmitter.pieces.last().is_some_and(|piece| piece.flags & 0xffff <= 6);
        self.transmitter.hung |=
            (has_options || short_tail) && self.meets(Errata::LARGE_SEND_HANGS);
        // Linux and FreeBSD seed an IPv4 large send differently, so the chip cannot be using that.
        let seeded = packet.v6 && self.assumes(Assumptions::NEEDS_CHECKSUM_SEED);
        let seed = if seeded {
            get16(frame, tcp_at + TCP_CHECKSUM)
        } else {
            packet.pseudo_sum(frame, TCP, 0)
        };
        Some(LargeSend { packet, tcp_at, data_at, mss, seed, segments_cut: 0 })
    }
}
