//! What reaches the wire, once the chip has done what it was asked to.

use std::num::NonZero;

use barewire_common::{Counter, Driver};
use barewire_fuzz::reference::{self, IP, Packet};
use barewire_fuzz::{Input, frames, settings};
use etherparse::{IpNumber, Ipv4Header, TcpHeader};
use smoltcp::phy::{Device, PacketMeta, TxToken};
use smoltcp::time::Instant;

use crate::{Bench, tci};

const MIN_FRAME: usize = 60;
/// smoltcp's least, with timestamps.
const MIN_MSS: usize = 36;
const WINDOW: usize = 14;

/// What a frame's descriptor asks of the chip.
#[derive(Debug)]
enum Request {
    Nothing,
    Checksum { ipv4: bool, protocol: IpNumber },
    Cut(usize),
}

impl Request {
    fn decode(second_generation: bool, status: u32, options: u32) -> Self {
        let (cut, mss, ipv4, tcp, udp) = match second_generation {
            true => (status >> 26, options >> 18, options >> 29, options >> 30, options >> 31),
            false => (status >> 27, status >> 16, status >> 18, status >> 16, status >> 17),
        };
        match [cut, ipv4, tcp, udp].map(|bit| bit & 1 != 0) {
            [true, ..] => Self::Cut(mss as usize & 0x7ff),
            [_, ipv4, true, _] => Self::Checksum { ipv4, protocol: IpNumber::TCP },
            [_, ipv4, _, true] => Self::Checksum { ipv4, protocol: IpNumber::UDP },
            _ => Self::Nothing,
        }
    }

    /// The chip adds the segment up, with the seed that is in its checksum field.
    fn carry_out(self, mut frame: Vec<u8>) -> Vec<Vec<u8>> {
        assert!(frame.len() >= MIN_FRAME, "a frame is not padded");
        let packet = Packet::parse(&frame).filter(|packet| packet.is_plain);
        match (self, packet) {
            (Self::Nothing, _) => {}
            (Self::Checksum { ipv4, protocol }, Some(packet)) => {
                assert!(packet.is_whole(protocol) && packet.is_ipv4() == ipv4, "it is not that");
                let sum = reference::checksum(&frame[packet.segment.start..]);
                let sum = if sum == 0 && protocol == IpNumber::UDP { 0xffff } else { sum };
                reference::set_word(&mut frame, packet.checksum_field().unwrap(), sum);
            }
            (Self::Cut(mss), Some(packet)) => {
                assert_eq!(packet.segment.end, frame.len(), "the IP length is not the frame's");
                return cut(&frame, mss);
            }
            (request, None) => panic!("{request:?} is asked of a frame that is not plain IP"),
        }
        vec![frame]
    }
}

/// The segments of a plain TCP write over IPv4.
fn cut(write: &[u8], mss: usize) -> Vec<Vec<u8>> {
    let (ip, rest) = Ipv4Header::from_slice(&write[IP..]).unwrap();
    let (tcp, payload) = TcpHeader::from_slice(&rest[..ip.payload_len().unwrap().into()]).unwrap();
    let last = payload.len().div_ceil(mss) - 1;
    let segment = |(n, data): (usize, &[u8])| {
        let (mut ip, mut tcp) = (ip.clone(), tcp.clone());
        ip.identification = ip.identification.wrapping_add(n as u16);
        ip.set_payload_len(tcp.header_len() + data.len()).unwrap();
        tcp.sequence_number = tcp.sequence_number.wrapping_add((n * mss) as u32);
        (tcp.fin, tcp.psh, tcp.cwr) =
            (tcp.fin && n == last, tcp.psh && n == last, tcp.cwr && n == 0);
        let mut frame = [&write[..IP], &ip.to_bytes(), &tcp.to_bytes(), data].concat();
        reference::seal(&mut frame);
        frame
    };
    payload.chunks(mss).enumerate().map(segment).collect()
}

/// The frame from where it looks like an untagged one.
fn behind_tag(frame: &mut [u8]) -> &mut [u8] {
    let start = if reference::tag(frame).is_some() { 4 } else { 0 };
    &mut frame[start..]
}

fn padded(mut frame: Vec<u8>) -> Vec<u8> {
    frame.resize(frame.len().max(MIN_FRAME), 0);
    frame
}

/// The driver may make a stack's TCP window smaller, so this takes it from what was sent.
fn adopt_window(due: &mut [u8], packet: &Packet, sent: &[u8]) {
    let at = packet.segment.start + WINDOW;
    assert!(reference::word(sent, at) <= reference::word(due, at), "the window has grown");
    reference::set_word(due, at, reference::word(sent, at));
}

impl Bench<'_> {
    /// Every frame that waits to be sent. Each must be meant to get the tag `due_tag`.
    fn wire(&mut self, due_tag: Option<u16>) -> Vec<Vec<u8>> {
        let (mut wire, mut frame) = (Vec::new(), Vec::new());
        self.machine.with_chip(|chip, memory| {
            while let Some(piece) = chip.take_sent(memory, 0) {
                let start = frame.len();
                frame.resize(start + piece.size(), 0);
                memory.read_into(piece.buffer, &mut frame[start..]);
                let tag = (piece.options & 1 << 17 != 0).then_some(piece.options as u16);
                assert_eq!(tag.map(u16::swap_bytes), due_tag);
                if piece.ends_frame() {
                    let request =
                        Request::decode(self.second_generation, piece.status, piece.options);
                    wire.extend(request.carry_out(std::mem::take(&mut frame)));
                }
            }
        });
        assert!(frame.is_empty(), "a frame has no end");
        wire
    }

    pub fn send_raw(&mut self, input: &mut Input) {
        let (mut frame, vlan) = (unsealed(input), settings::vlan(input));
        if let Ok(room) = self.nic.transmitter().reserve(frame.len()) {
            room.with_vlan(vlan).with_checksums().send(|buffer| buffer.copy_from_slice(&frame));
        }
        let own_tag = if reference::tag(&frame).is_some() && vlan.is_none() { 4 } else { 0 };
        let fits = (IP..=IP + self.config.mtu + own_tag).contains(&frame.len());
        let inner = behind_tag(&mut frame);
        if let Some(packet) = Packet::parse(inner) {
            packet.seal_header(inner);
            if matches!(packet.protocol, IpNumber::TCP | IpNumber::UDP) {
                packet.seal_transport(inner);
            }
        }
        assert_eq!(self.wire(tci(vlan)), Vec::from_iter(fits.then(|| padded(frame))));
    }

    fn hand_over(&mut self, frame: &[u8], mss: u16) -> Vec<Vec<u8>> {
        let refused = self.nic.counters()[Counter::TxRefused];
        let mut room = self.nic.transmit(Instant::ZERO).expect("an idle driver has no room");
        let mut meta = PacketMeta::default();
        meta.segmentation_offload_size = NonZero::new(mss);
        room.set_meta(meta);
        room.consume(frame.len(), |buffer| buffer.copy_from_slice(&frame[..buffer.len()]));
        let wire = self.wire(tci(self.config.vlan));
        assert_eq!(self.nic.counters()[Counter::TxRefused] - refused, u64::from(wire.is_empty()));
        wire
    }

    /// A stack leaves only its TCP checksums to the driver.
    pub fn send_for_stack(&mut self, input: &mut Input) {
        let mut frame = unsealed(input);
        let wire = self.hand_over(&frame, 0);
        if !(IP..=IP + self.config.mtu).contains(&frame.len()) {
            return assert!(wire.is_empty(), "a frame of {} bytes is sent", frame.len());
        }
        let (len, inner) = (frame.len(), behind_tag(&mut frame));
        if let Some(packet) = Packet::parse(inner).filter(|it| it.is_whole(IpNumber::TCP)) {
            adopt_window(inner, &packet, &wire[0][len - inner.len()..]);
            packet.seal_transport(inner);
        }
        assert_eq!(wire, [padded(frame)]);
    }

    pub fn send_large(&mut self, input: &mut Input) {
        let (mut write, mss) = frames::long_write(input);
        let (mss, limits) = (usize::from(mss.max(1)), self.nic.limits());
        let wire = self.hand_over(&write, mss as u16);
        let packet = Packet::parse(&write).filter(|it| {
            let plain = it.is_ipv4() && it.is_plain && it.is_whole(IpNumber::TCP);
            plain && it.segment.end == write.len() && write.len() <= limits.large_send.unwrap_or(0)
        });
        let Some(packet) = packet else { return assert!(wire.is_empty(), "it cannot be cut") };
        let payload = TcpHeader::from_slice(&write[packet.segment.clone()]).unwrap().1.len();
        let headers = write.len() - payload;
        let fits = mss >= MIN_MSS && headers + mss <= limits.max_frame();
        if !fits || payload == 0 || write.len() <= MIN_FRAME {
            return assert!(wire.is_empty(), "{payload} bytes are sent in segments of {mss}");
        }
        adopt_window(&mut write, &packet, wire.first().expect("a sound write is refused"));
        let due = cut(&write, mss);
        assert_eq!(wire.len(), due.len());
        for (sent, due) in wire.iter().zip(due) {
            assert_eq!(reference::verdict(sent), barewire_common::Checksums::Good);
            assert!(sent.iter().skip(due.len()).all(|&byte| byte == 0), "padding is stale");
            // Cutting it again clears the reserved bits, as that has done for the other.
            assert_eq!(cut(sent, usize::MAX), [due]);
        }
    }
}

/// A frame whose checksum fields hold junk.
fn unsealed(input: &mut Input) -> Vec<u8> {
    let mut frame = frames::any(input);
    let inner = behind_tag(&mut frame);
    if let Some(packet) = Packet::parse(inner) {
        let fields = [packet.is_ipv4().then_some(IP + 10), packet.checksum_field()];
        for field in fields.into_iter().flatten().filter(|field| field + 2 <= packet.segment.end) {
            reference::set_word(inner, field, 0x5a5a);
        }
    }
    frame
}
