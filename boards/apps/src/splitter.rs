//! Large send in software, for a slow CPU whose card has none.
//!
//! smoltcp then does its work once for many segments, at the price of one more copy of each.

use core::num::NonZero;

use barewire_common::ethernet::HEADER_LEN;
use smoltcp::phy::{Device, DeviceCapabilities, PacketMeta, TxToken};
use smoltcp::time::Instant;
use smoltcp::wire::{IPV4_HEADER_LEN, Ipv4Packet, TCP_HEADER_LEN, TcpPacket};

/// smoltcp writes no IP options.
const TCP: usize = HEADER_LEN + IPV4_HEADER_LEN;
const PLAIN_HEADERS: usize = TCP + TCP_HEADER_LEN;
/// In one write. As many frames are received in a round, so acknowledgements do not pile up.
const SEGMENTS: usize = 32;
pub(crate) const BUFFER_LEN: usize = PLAIN_HEADERS + SEGMENTS * 1460;

/// One write, until the card has had room for all of it.
pub(crate) struct Held<'a> {
    buffer: &'a mut [u8],
    /// The bytes of `buffer` that are still to be sent, each piece behind a copy of the headers.
    unsent: core::ops::Range<usize>,
    headers: usize,
    segment_size: usize,
}

impl<'a> Held<'a> {
    pub(crate) const fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, unsent: 0..0, headers: 0, segment_size: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Sends as much as `device` takes.
    pub(crate) fn send(&mut self, now: Instant, device: &mut impl Device) {
        while !self.is_empty()
            && let Some(token) = device.transmit(now)
        {
            let len = self.segment_size.min(self.unsent.len());
            let (headers, rest) = self.buffer.split_at_mut(self.headers);
            let payload = &rest[self.unsent.start - self.headers..][..len];
            self.unsent.start += len;
            let is_last = self.unsent.is_empty();
            token.consume(headers.len() + len, |frame| {
                let (front, back) = frame.split_at_mut(headers.len());
                next_headers(front, headers, len, is_last);
                back.copy_from_slice(payload);
            });
        }
    }
}

/// Writes the headers of a segment of `len` bytes to `front`, and moves `template` on past it.
/// TCP's checksum is the device's to fill in.
fn next_headers(front: &mut [u8], template: &mut [u8], len: usize, is_last: bool) {
    if template.is_empty() {
        return;
    }
    let total_len = (template.len() - HEADER_LEN + len) as u16;
    let mut ip = Ipv4Packet::new_unchecked(&mut template[HEADER_LEN..]);
    if ip.total_len() != total_len {
        ip.set_total_len(total_len);
        ip.fill_checksum();
    }
    front.copy_from_slice(template);
    let mut segment = TcpPacket::new_unchecked(&mut front[TCP..]);
    if !is_last {
        segment.set_fin(false);
        segment.set_psh(false);
    }
    TcpPacket::new_unchecked(&mut template[TCP..]).set_seq_number(segment.seq_number() + len);
}

/// The sending side of a device for one round, which ends with the first long TCP write over IPv4.
///
/// An emulated card sends without limit, and the acknowledgements of several writes would overrun
/// its receive ring. Losing the last of those costs a retransmission timeout.
pub(crate) struct Splitter<'a, 'buffer, D> {
    device: D,
    held: &'a mut Held<'buffer>,
    has_split: bool,
}

impl<'a, 'buffer, D> Splitter<'a, 'buffer, D> {
    pub(crate) const fn new(device: D, held: &'a mut Held<'buffer>) -> Self {
        Self { device, held, has_split: false }
    }
}

impl<'buffer, D: Device> Device for Splitter<'_, 'buffer, D> {
    type RxToken<'t>
        = D::RxToken<'t>
    where
        Self: 't;
    type TxToken<'t>
        = Token<'t, 'buffer, D>
    where
        Self: 't;

    fn receive(&mut self, _: Instant) -> Option<(Self::RxToken<'_>, Self::TxToken<'_>)> {
        None
    }

    fn transmit(&mut self, now: Instant) -> Option<Self::TxToken<'_>> {
        let Self { device, held, has_split } = self;
        held.send(now, device);
        let has_room = held.is_empty() && !*has_split;
        has_room.then_some(Token { device, held, has_split, now, segment_size: None })
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = self.device.capabilities();
        // Whole segments, or every write would end in a short one.
        let segment_size = capabilities.max_transmission_unit - PLAIN_HEADERS;
        let segments = SEGMENTS.min((BUFFER_LEN - PLAIN_HEADERS) / segment_size);
        capabilities.segmentation.tcpv4 = NonZero::new(PLAIN_HEADERS + segments * segment_size);
        capabilities
    }
}

pub(crate) struct Token<'a, 'buffer, D> {
    device: &'a mut D,
    held: &'a mut Held<'buffer>,
    has_split: &'a mut bool,
    now: Instant,
    segment_size: Option<usize>,
}

impl<D: Device> TxToken for Token<'_, '_, D> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        let Self { device, held, has_split, now, segment_size } = self;
        *has_split = segment_size.is_some();
        if segment_size.is_none()
            && let Some(token) = device.transmit(now)
        {
            return token.consume(len, fill);
        }
        let frame = &mut held.buffer[..len];
        let result = fill(frame);
        // A single frame that found no room is held as one piece without headers.
        held.headers = segment_size
            .map_or(0, |_| TCP + usize::from(TcpPacket::new_unchecked(&frame[TCP..]).header_len()));
        (held.unsent, held.segment_size) = (held.headers..len, segment_size.unwrap_or(len));
        held.send(now, device);
        result
    }

    fn set_meta(&mut self, meta: PacketMeta) {
        self.segment_size = meta.segmentation_offload_size.map(|size| size.get().into());
    }
}

#[cfg(test)]
mod tests {
    use etherparse::{NetSlice, PacketBuilder, SlicedPacket, TransportSlice};

    use super::*;

    /// A card with room for so many more frames.
    struct Card {
        room: usize,
        sent: Vec<Vec<u8>>,
    }

    impl TxToken for &mut Card {
        fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
            self.room -= 1;
            self.sent.push(vec![0; len]);
            fill(self.sent.last_mut().unwrap())
        }
    }

    impl smoltcp::phy::RxToken for Card {
        fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
            read(&[])
        }
    }

    impl Device for Card {
        type RxToken<'a> = Self;
        type TxToken<'a> = &'a mut Self;

        fn receive(&mut self, _: Instant) -> Option<(Self, &mut Self)> {
            None
        }

        fn transmit(&mut self, _: Instant) -> Option<&mut Self> {
            (self.room > 0).then_some(self)
        }

        fn capabilities(&self) -> DeviceCapabilities {
            DeviceCapabilities::default()
        }
    }

    /// What leaves a card that has room for `room` frames at first, and later for all.
    fn sent(frame: &[u8], segment_size: u16, room: usize) -> Vec<Vec<u8>> {
        let mut buffer = vec![0; BUFFER_LEN];
        let held = &mut Held::new(&mut buffer);
        let mut splitter = Splitter::new(Card { room, sent: Vec::new() }, held);
        let mut token = splitter.transmit(Instant::ZERO).unwrap();
        let mut meta = PacketMeta::default();
        meta.segmentation_offload_size = NonZero::new(segment_size);
        token.set_meta(meta);
        token.consume(frame.len(), |buffer| buffer.copy_from_slice(frame));
        assert!(splitter.transmit(Instant::ZERO).is_none(), "a later frame could overtake");
        splitter.device.room = 100;
        let goes_on = splitter.transmit(Instant::ZERO).is_some();
        assert_eq!(goes_on, segment_size == 0, "only a long write ends the round");
        splitter.device.sent
    }

    #[test]
    fn a_write_leaves_whole_and_in_order_through_a_card_that_fills_up() {
        let payload: Vec<_> = (0..3500u32).map(|index| (index % 251) as u8).collect();
        let first = u32::MAX - 1500;
        let ip = PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([192, 0, 2, 2], [192, 0, 2, 1], 64);
        let mut write = Vec::new();
        ip.tcp(19, 4000, first, 512).psh().fin().write(&mut write, &payload).unwrap();

        let frames = sent(&write, 1000, 2);
        assert_eq!(frames.len(), 4);
        for (index, (frame, piece)) in frames.iter().zip(payload.chunks(1000)).enumerate() {
            let packet = SlicedPacket::from_ethernet(frame).unwrap();
            let (Some(NetSlice::Ipv4(ip)), Some(TransportSlice::Tcp(tcp))) =
                (packet.net, packet.transport)
            else {
                panic!("frame {index} is not TCP");
            };
            let ip = ip.header().to_header();
            assert_eq!(ip.header_checksum, ip.calc_header_checksum());
            assert_eq!(tcp.sequence_number(), first.wrapping_add(1000 * index as u32));
            assert_eq!((tcp.payload(), tcp.fin(), tcp.psh()), (piece, index == 3, index == 3));
        }
    }

    #[test]
    fn a_single_frame_waits_for_room_unchanged() {
        assert_eq!(sent(&[7; 60], 0, 0), [[7; 60]]);
    }
}
