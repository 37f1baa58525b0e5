//! Joins consecutive TCP segments of one connection, so that smoltcp handles them as one.
//!
//! Copying a full segment costs about a third of what smoltcp spends on it, and of a run of bare
//! acknowledgements only the last matters. Segments are joined only while smoltcp has nothing to
//! say to them: after a loss it sees each one, and answers each at once.

use core::mem::take;
use core::ops::Range;

use smoltcp::phy::DeviceCapabilities;
use smoltcp::wire::{ETHERNET_HEADER_LEN, TcpSeqNumber};

/// The size of buffer that is enough.
pub(super) const MOST_BYTES: usize = 32 * 1024;

/// Ethernet, IPv4 and TCP, without options.
const HEADERS: usize = 54;
/// A longer segment costs more to copy than to handle.
const LONGEST_PAYLOAD: usize = 2048;

const TYPE_AND_VERSION: Range<usize> = 12..15;
const TOTAL_LEN: usize = 16;
const FRAGMENT: usize = 20;
const DONT_FRAGMENT: u16 = 0x4000;
const PROTOCOL: usize = 23;
const TCP: u8 = 6;
const ADDRESSES: usize = 26;
const PORTS: usize = 34;
const SEQUENCE: usize = 38;
const ACKNOWLEDGED: usize = 42;
const FLAGS: usize = 46;
/// A header of five words, and ACK.
const PLAIN_FLAGS: u16 = 0x5010;
const PSH: u16 = 0x08;
/// The acknowledgement, the flags and the window.
const LATEST_NEWS: Range<usize> = ACKNOWLEDGED..50;

/// A segment that has only data and an acknowledgement to offer.
struct Segment<'f> {
    headers: &'f [u8; HEADERS],
    payload: &'f [u8],
}

impl<'f> Segment<'f> {
    #[inline(always)]
    fn parse(frame: &'f [u8]) -> Option<Self> {
        let headers: &[u8; HEADERS] = frame.first_chunk()?;
        let word = |at| u16::from_be_bytes(field(headers, at));
        let is_plain = headers[TYPE_AND_VERSION] == [0x08, 0x00, 0x45]
            && word(FRAGMENT) & !DONT_FRAGMENT == 0
            && headers[PROTOCOL] == TCP
            && word(FLAGS) & !PSH == PLAIN_FLAGS;
        let payload = frame.get(HEADERS..ETHERNET_HEADER_LEN + usize::from(word(TOTAL_LEN)))?;
        is_plain.then_some(Self { headers, payload })
    }

    #[inline(always)]
    fn connection(&self) -> (u64, u32) {
        let (addresses, ports) = (field(self.headers, ADDRESSES), field(self.headers, PORTS));
        (u64::from_ne_bytes(addresses), u32::from_ne_bytes(ports))
    }

    #[inline(always)]
    fn number(&self, at: usize) -> TcpSeqNumber {
        TcpSeqNumber(i32::from_be_bytes(field(self.headers, at)))
    }
}

#[inline(always)]
fn field<const LEN: usize>(headers: &[u8; HEADERS], at: usize) -> [u8; LEN] {
    *headers[at..].first_chunk().expect("the field is within the headers")
}

/// Where the connection that last sent stands.
struct Trail {
    connection: (u64, u32),
    next: TcpSeqNumber,
    acknowledged: TcpSeqNumber,
    /// Data up to `next` drew no answer, so none before it is missing.
    is_in_order: bool,
}

impl Trail {
    #[inline(always)]
    fn leads_to(&self, segment: &Segment<'_>) -> bool {
        self.connection == segment.connection() && self.next == segment.number(SEQUENCE)
    }
}

pub(super) struct Merger<'a> {
    buffer: &'a mut [u8],
    /// The bytes of the joined frame, or 0.
    held: usize,
    /// The payloads that are worth copying: full ones, as a shorter one ends a burst.
    full: Range<usize>,
    trail: Option<Trail>,
}

impl<'a> Merger<'a> {
    pub(super) fn new(buffer: &'a mut [u8], capabilities: &DeviceCapabilities) -> Self {
        // The checksums of a joined frame are wrong, so the driver must be the one to verify them.
        let is_verified = !capabilities.checksum.ipv4.rx() && !capabilities.checksum.tcp.rx();
        let buffer = if is_verified { buffer } else { &mut [] };
        let full = capabilities.max_transmission_unit - HEADERS..LONGEST_PAYLOAD;
        Self { buffer, held: 0, full, trail: None }
    }

    /// Takes `frame` if it carries on from the last one, and returns whether it did.
    #[inline(always)]
    pub(super) fn join(&mut self, frame: &[u8]) -> bool {
        let Some(trail) = &mut self.trail else { return false };
        let Some(segment) = Segment::parse(frame).filter(|it| trail.leads_to(it)) else {
            return false;
        };
        let acknowledged = segment.number(ACKNOWLEDGED);
        let is_welcome = match segment.payload.len() {
            // The sender of a repeated acknowledgement reports a loss, and smoltcp counts those.
            0 => acknowledged > trail.acknowledged,
            len => {
                trail.is_in_order && self.full.contains(&len) && acknowledged >= trail.acknowledged
            }
        };
        let end = self.held.max(HEADERS) + segment.payload.len();
        let joined = self.buffer.get_mut(..end).filter(|_| is_welcome);
        let Some((headers, payload)) = joined.and_then(<[u8]>::split_first_chunk_mut::<HEADERS>)
        else {
            return false;
        };
        if self.held == 0 {
            *headers = *segment.headers;
        }
        headers[LATEST_NEWS].copy_from_slice(&segment.headers[LATEST_NEWS]);
        let total_len = (end - ETHERNET_HEADER_LEN) as u16;
        headers[TOTAL_LEN..][..2].copy_from_slice(&total_len.to_be_bytes());
        payload[self.held.saturating_sub(HEADERS)..].copy_from_slice(segment.payload);
        self.held = end;
        trail.next += segment.payload.len();
        trail.acknowledged = acknowledged;
        true
    }

    /// Learns from a frame that smoltcp was given by itself.
    #[inline]
    pub(super) fn follow(&mut self, frame: &[u8], was_quiet: bool) {
        let last = self.trail.take();
        let Some(segment) = Segment::parse(frame).filter(|_| was_quiet) else { return };
        let last = last.filter(|last| last.connection == segment.connection());
        let acknowledged = segment.number(ACKNOWLEDGED);
        // smoltcp drops a segment with an old acknowledgement, and says nothing.
        let newer = last.as_ref().map(|last| last.acknowledged).filter(|&it| it > acknowledged);
        let was_in_order = last.is_some_and(|last| last.is_in_order && last.leads_to(&segment));
        self.trail = Some(Trail {
            connection: segment.connection(),
            next: segment.number(SEQUENCE) + segment.payload.len(),
            acknowledged: newer.unwrap_or(acknowledged),
            is_in_order: newer.is_none() && (was_in_order || !segment.payload.is_empty()),
        });
    }

    #[inline]
    pub(super) const fn holds_a_frame(&self) -> bool {
        self.held != 0
    }

    /// Nothing is joined until it has been [taken back](Self::take_back).
    pub(super) fn lend(&mut self) -> Joined<'a> {
        Joined { buffer: take(&mut self.buffer), len: take(&mut self.held) }
    }

    pub(super) fn take_back(&mut self, joined: Joined<'a>, was_quiet: bool) {
        self.buffer = joined.buffer;
        self.trail.take_if(|_| !was_quiet);
    }
}

/// The segments that have been joined.
pub(super) struct Joined<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl Joined<'_> {
    pub(super) fn frame(&self) -> &[u8] {
        &self.buffer[..self.len]
    }
}
