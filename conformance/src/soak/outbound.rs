//! The frames that the driver is given, and what becomes of each.

use barewire_common::SendError;
use etherparse::TcpHeader;

use super::check::{broken, ensure};
use super::episode::{DATA_PATH, Lab};
use super::inbound::{HEADERS, Losses};
use crate::dice::{pick, scattered};
use crate::frames::{VLAN, noise, outbound, padded, tagged, untagged};
use crate::meddling::lies::Topic;
use crate::meddling::trail::{EXCUSED, FETCHED, UNLINKED, number_of, write_number};
use crate::packets::{End, Ip, PORT, checksum_field, is_fit, segment, tcp_of};
use crate::{How, Path, Spend};

enum Expected {
    Frame(Vec<u8>),
    /// A large send, whose segments start at sequence number 0.
    Segments {
        payload: Vec<u8>,
        mss: usize,
    },
}

struct Entry {
    expected: Expected,
    urgent: bool,
    /// The first of its frames that may still come, and how many have.
    next: usize,
    arrived: usize,
}

impl Entry {
    fn frames(&self) -> usize {
        match &self.expected {
            Expected::Frame(_) => 1,
            Expected::Segments { payload, mss } => payload.len().div_ceil(*mss),
        }
    }

    /// Which of its frames this is.
    fn find(&self, frame: &[u8], lab: &Lab) -> Option<usize> {
        let (payload, mss) = match &self.expected {
            Expected::Frame(bytes) => return (bytes == frame).then_some(0),
            Expected::Segments { payload, mss } => (payload, *mss),
        };
        let (frame, vlan) = untagged(frame);
        let (header, bytes) = is_fit(&frame).then(|| tcp_of(&frame))??;
        let start = header.sequence_number as usize;
        let is_true = payload.chunks(mss).nth(start / mss) == Some(bytes);
        (is_true && start.is_multiple_of(mss) && vlan == lab.plan.config.vlan)
            .then_some(start / mss)
    }
}

#[derive(Default)]
pub(super) struct Outbound {
    /// The number of this round's first frame.
    first: usize,
    entries: Vec<Entry>,
    /// For the normal and the urgent ring, the number of the last frame on the wire.
    latest: [usize; 2],
    /// The frames that the driver has taken in this round, with each segment.
    pub(super) accepted: u64,
    /// Those that reached the wire as they were, and in order.
    pub(super) sound: u64,
}

impl Outbound {
    /// The frames before this one have reached the wire, or never will.
    pub(super) fn left(&self) -> usize {
        self.latest[0].max(self.first)
    }
}

impl Lab {
    /// Writes the next number into a frame that is about to be offered to the driver.
    fn number(&mut self, frame: &mut [u8]) {
        let number = self.outbound.first + self.outbound.entries.len();
        write_number(frame, number);
        self.meddling.get().trail.outbound.resize(number + 1, 0);
    }

    fn fill(&mut self, buffer: &mut [u8], frame: &[u8], expected: Expected, urgent: bool) {
        let (lent, asked) = (buffer.len(), frame.len());
        ensure!(lent == asked, Memory, "{lent} bytes were lent for a frame of {asked}");
        self.check_loan(buffer, Topic::Send);
        buffer.copy_from_slice(frame);
        let entry = Entry { expected, urgent, next: 0, arrived: 0 };
        self.outbound.accepted += entry.frames() as u64;
        self.outbound.entries.push(entry);
    }

    /// Sends a raw frame of the usual mix. Returns whether there was room.
    pub(super) fn send_any(&mut self, path: &mut dyn Path) -> bool {
        let len = self.draw_len(14);
        let how = match self.rng.u8(..32) {
            0..3 => How::Summed,
            3 | 4 if self.has_priority_ring => How::Urgent,
            5 => How::Tagged(pick(&mut self.rng, &[None, Some(VLAN)])),
            _ => How::Plain,
        };
        self.send(path, len, how)
    }

    pub(super) fn send(&mut self, path: &mut dyn Path, len: usize, how: How) -> bool {
        let mut frame = match how {
            How::Summed => self.draw_packet(End::Ours, len),
            _ => outbound(self.rng.usize(..), len),
        };
        self.number(&mut frame);
        let vlan = if let How::Tagged(vlan) = how { vlan } else { self.plan.config.vlan };
        let mut expected = Some(Expected::Frame(tagged(&padded(&frame), vlan)));
        // Some chips send a sum of all ones as zero, and the suite has a case for that.
        if let Some(sum) = (how == How::Summed).then(|| checksum_field(&frame)) {
            if frame[sum.clone()] == [0xff; 2] {
                return true;
            }
            frame[sum].fill(0x5a);
        }
        self.watch.begin("a raw send", DATA_PATH);
        let (calls, bench) = (self.calls.clone(), self.bench.clone());
        let outcome = calls.send(&bench, path, frame.len(), how, &mut |buffer| {
            let expected = expected.take().expect("a buffer is lent once");
            self.fill(buffer, &frame, expected, how == How::Urgent);
        });
        match outcome {
            Ok(()) => true,
            Err(SendError::Full | SendError::Stopped) => false,
            Err(error) => broken!(Recovery, "a frame of {len} bytes was refused: {error}"),
        }
    }

    /// Spends a stack's token. One that came with a received frame is not `alone`.
    pub(super) fn spend(&mut self, spend: Spend<'_>, alone: bool) {
        let large = self.limits.large_send.filter(|_| alone && self.rng.u8(..16) == 0);
        let (frame, size, expected) = if let Some(longest) = large {
            let full = self.limits.mtu - 40;
            let mss = pick(&mut self.rng, &[full, full, 536, 100]);
            let len = mss + scattered(&mut self.rng, (longest - HEADERS - mss).min(40 * mss));
            let payload = noise(self.rng.usize(..), len);
            let mut frame =
                segment(End::Ours, Ip::V4, TcpHeader::new(PORT, PORT, 0, 100), &payload);
            self.number(&mut frame);
            (frame, Some(mss as u16), Expected::Segments { payload, mss })
        } else {
            let len = self.draw_len(14);
            let mut frame = outbound(self.rng.usize(..), len);
            self.number(&mut frame);
            let expected = tagged(&padded(&frame), self.plan.config.vlan);
            (frame, None, Expected::Frame(expected))
        };
        let mut expected = Some(expected);
        spend(frame.len(), size, &mut |buffer| {
            self.fill(buffer, &frame, expected.take().expect("a buffer is lent once"), false);
        });
    }

    /// Judges the frames that have reached the peer.
    pub(super) fn watch_wire(&mut self) {
        for frame in self.bench.take_frames() {
            let (bytes, first) = (&frame.bytes, self.outbound.first);
            let found = number_of(bytes).filter(|_| frame.intact).and_then(|number| {
                let entry = self.outbound.entries.get(number.checked_sub(first)?)?;
                Some((number, entry.find(bytes, self)?))
            });
            let lied = self.lied_about(Topic::Send);
            let Some((number, part)) = found else {
                let (number, len) = (number_of(bytes), bytes.len());
                ensure!(
                    lied,
                    Content,
                    "frame {number:?} of {len} bytes left, and was never sent so"
                );
                continue;
            };
            let entry = &mut self.outbound.entries[number - first];
            let latest = &mut self.outbound.latest[usize::from(entry.urgent)];
            let in_order = number >= *latest && part >= entry.next;
            ensure!(in_order || lied, Order, "frame {number} left after {latest}");
            (*latest, entry.next) = (number.max(*latest), entry.next.max(part + 1));
            entry.arrived += usize::from(in_order);
            self.outbound.sound += u64::from(in_order);
        }
    }

    /// Ends the round's list. If the chip has `forgotten` its counts, only frames in memory are owed.
    pub(super) fn outbound_losses(&mut self, forgotten: bool) -> Losses {
        let Outbound { first, entries, latest, .. } = std::mem::take(&mut self.outbound);
        self.outbound = Outbound { first: first + entries.len(), latest, ..Outbound::default() };
        let blind = if self.bench.claims.exceptions.blind_without_link { UNLINKED } else { 0 };
        let excuses = EXCUSED | blind | if forgotten { FETCHED } else { 0 };
        let mut losses = Losses::default();
        for (entry, flags) in entries.iter().zip(&self.meddling.get().trail.outbound[first..]) {
            let lost = (entry.frames() - entry.arrived) as u64;
            losses.owed += u64::from(lost != 0 && flags & excuses == 0);
            losses.at_most += lost;
        }
        losses
    }
}
