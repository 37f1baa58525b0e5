//! The least that can pass for a TCP sink or source: it copies nothing, and checks nothing.

use anyhow::{Context, Result};
use etherparse::{PacketBuilder, TcpHeader, TcpHeaderSlice, TcpOptionElement};

use super::{Native, STATION};
use crate::{PrivateNetwork, Service};

/// Where things are in a frame without IP options.
const TCP_HEADER: usize = 34;
const SEQUENCE: usize = TCP_HEADER + 4;
const CHECKSUM: usize = TCP_HEADER + 16;
/// A window of 256 KiB, which the tap's queue holds.
const WINDOW: u16 = 1 << 12;
const WINDOW_SCALE: u8 = 6;
/// The segments that are read for one acknowledgement, or written between two looks for one.
const BATCH: usize = 64;

pub(super) struct Connection<'a> {
    native: &'a Native<'a>,
    frame: Vec<u8>,
    host: [u8; 6],
    /// The header of what is sent next.
    header: TcpHeader,
    acknowledged: u32,
    host_window: u32,
    host_scale: u8,
}

impl<'a> Connection<'a> {
    pub(super) fn new(native: &'a Native<'a>) -> Self {
        let (host, header, acknowledged, host_window, host_scale) = Default::default();
        let frame = vec![0; native.full_frame()];
        Self { native, frame, host, header, acknowledged, host_window, host_scale }
    }

    /// Reads a batch of frames, and answers or sends one. Returns whether there was work.
    pub(super) fn serve(&mut self) -> Result<bool> {
        let (received, mut read) = (self.header.acknowledgment_number, 0);
        while read < BATCH
            && let Some(len) = self.native.next_frame(&mut self.frame)?
        {
            self.take(len)?;
            read += 1;
        }
        if self.header.source_port == Service::Source.port() {
            return Ok(self.send_batch()? || read > 0);
        }
        if self.header.acknowledgment_number != received {
            self.native.send(&self.build(self.header.clone(), &[])?)?;
        }
        Ok(read > 0)
    }

    fn take(&mut self, len: usize) -> Result<()> {
        let segment = self.frame.get(TCP_HEADER..len).map(TcpHeaderSlice::from_slice);
        let Some(Ok(segment)) = segment else { return Ok(()) };
        if segment.syn() {
            return self.accept(&segment.to_header());
        }
        if segment.source_port() == self.header.destination_port && segment.ack() {
            self.acknowledged = segment.acknowledgment_number();
            self.host_window = u32::from(segment.window_size()) << self.host_scale;
            let next = &mut self.header.acknowledgment_number;
            if segment.sequence_number() == *next {
                *next = next.wrapping_add((len - TCP_HEADER - segment.slice().len()) as u32);
            }
        }
        Ok(())
    }

    fn accept(&mut self, syn: &TcpHeader) -> Result<()> {
        self.host.copy_from_slice(&self.frame[6..12]);
        let scale = syn.options_iterator().find_map(|option| match option {
            Ok(TcpOptionElement::WindowScale(scale)) => Some(scale),
            _ => None,
        });
        self.host_scale = scale.context("the host does not scale its TCP windows")?;
        self.header = TcpHeader::new(syn.destination_port, syn.source_port, 0, WINDOW);
        self.header.ack = true;
        self.header.acknowledgment_number = syn.sequence_number.wrapping_add(1);

        let mut answer = TcpHeader { syn: true, sequence_number: u32::MAX, ..self.header.clone() };
        answer.set_options(&[
            TcpOptionElement::MaximumSegmentSize(self.segment_len().try_into()?),
            TcpOptionElement::WindowScale(WINDOW_SCALE),
        ])?;
        self.native.send(&self.build(answer, &[])?)
    }

    /// As far as the host's window allows. Returns whether that was any.
    fn send_batch(&mut self) -> Result<bool> {
        let len = self.segment_len();
        let in_flight = self.header.sequence_number.wrapping_sub(self.acknowledged);
        let count = BATCH.min(self.host_window.saturating_sub(in_flight) as usize / len);
        let first = TcpHeader { sequence_number: 0, ..self.header.clone() };
        let mut frame = self.build(first, &vec![0; len])?;
        let sum = u64::from(!u16::from_be_bytes([frame[CHECKSUM], frame[CHECKSUM + 1]]));
        for _ in 0..count {
            let sequence = self.header.sequence_number;
            // In the checksum's arithmetic, a carry comes round again.
            let checksum = !(((sum + u64::from(sequence)) % 0xffff) as u16);
            frame[SEQUENCE..SEQUENCE + 4].copy_from_slice(&sequence.to_be_bytes());
            frame[CHECKSUM..CHECKSUM + 2].copy_from_slice(&checksum.to_be_bytes());
            self.native.send(&frame)?;
            self.header.sequence_number = sequence.wrapping_add(len as u32);
        }
        Ok(count > 0)
    }

    fn segment_len(&self) -> usize {
        self.frame.len() - TCP_HEADER - TcpHeader::MIN_LEN
    }

    fn build(&self, header: TcpHeader, data: &[u8]) -> Result<Vec<u8>> {
        let [own, host] =
            [PrivateNetwork::GUEST, PrivateNetwork::HOST].map(|it| it.address().octets());
        let mut frame = Vec::new();
        PacketBuilder::ethernet2(STATION, self.host)
            .ipv4(own, host, 64)
            .tcp_header(header)
            .write(&mut frame, data)?;
        Ok(frame)
    }
}
