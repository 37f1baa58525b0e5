//! The frames that the peer sends, and what becomes of each.

use barewire_common::{Checksums, Vlan};
use barewire_models::Frame;

use super::check::{broken, ensure};
use super::episode::Lab;
use crate::dice::{pick, scattered};
use crate::frames::{inbound, noise, tagged};
use crate::meddling::lies::Topic;
use crate::meddling::trail::{EXCUSED, HEARD, STORED, number_of, write_number};
use crate::packets::{End, Ip, Protocol, corrupted, packet};

/// More than the headers of any packet.
pub(super) const HEADERS: usize = 74;
const OTHER_VLAN: Vlan = Vlan::from_tci(77);

/// What a frame is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Good,
    /// A raw user gets it, and a stack does not.
    BadChecksum,
    Damaged,
    Runt,
    Oversize,
    Foreign,
}

struct Entry {
    /// Without a tag.
    bytes: Vec<u8>,
    sort: Sort,
    delivered: bool,
}

#[derive(Default)]
pub(super) struct Inbound {
    /// The number of this round's first frame.
    first: usize,
    entries: Vec<Entry>,
    /// The number after that of the last frame delivered.
    pub(super) next: usize,
    /// All that the driver has lent in this round.
    pub(super) lent: u64,
    /// Those that were as sent, and in order.
    pub(super) sound: u64,
    /// Those that were not as sent.
    false_frames: u64,
}

/// How many frames were lost: those that must be counted, and those that may be.
#[derive(Debug, Default)]
pub(super) struct Losses {
    pub(super) owed: u64,
    pub(super) at_most: u64,
}

impl Lab {
    pub(super) fn draw_packet(&mut self, from: End, len: usize) -> Vec<u8> {
        let ip = pick(&mut self.rng, &[Ip::V4, Ip::V4, Ip::V6]);
        let protocol = pick(&mut self.rng, &[Protocol::Tcp, Protocol::Udp]);
        packet(from, ip, protocol, &noise(self.rng.usize(..), len.saturating_sub(HEADERS)))
    }

    /// Has the peer send a frame of the usual mix.
    pub(super) fn offer_any(&mut self) {
        use Sort::*;
        let len = self.draw_len(60);
        match self.rng.u8(..64) {
            0..6 => {
                let frame = self.draw_packet(End::Peer, len.max(HEADERS + 20));
                match self.rng.u8(..8) {
                    0 => self.offer_bytes(corrupted(&frame), BadChecksum),
                    _ => self.offer_bytes(frame, Good),
                }
            }
            6 | 7 => self.offer_bad(),
            _ => self.offer(len, Good),
        }
    }

    pub(super) fn offer_bad(&mut self) {
        use Sort::*;
        let (sort, longest) =
            (pick(&mut self.rng, &[Damaged, Runt, Oversize, Foreign]), self.limits.max_frame());
        let len = match sort {
            Runt => self.rng.usize(14..56),
            Oversize => longest + scattered(&mut self.rng, 200),
            _ => self.draw_len(60),
        };
        self.offer(len, sort);
    }

    pub(super) fn offer(&mut self, len: usize, sort: Sort) {
        let mut frame = inbound(self.rng.usize(..), len);
        match self.rng.u8(..16) {
            0 => frame[..6].fill(0xff),
            1 => frame[..2].fill(0x33),
            _ => {}
        }
        self.offer_bytes(frame, sort);
    }

    fn offer_bytes(&mut self, mut bytes: Vec<u8>, sort: Sort) {
        write_number(&mut bytes, self.inbound.first + self.inbound.entries.len());
        let vlan = if sort == Sort::Foreign { Some(OTHER_VLAN) } else { self.plan.config.vlan };
        let frame = Frame::unpadded(vlan.map_or_else(|| bytes.clone(), |it| tagged(&bytes, it)));
        self.inbound.entries.push(Entry { bytes, sort, delivered: false });
        self.meddling.get().trail.inbound.push(0);
        self.bench.send_frame(if sort == Sort::Damaged { frame.damaged() } else { frame });
    }

    /// Judges a frame that the driver has lent. A raw user also learns its tag and a verdict.
    pub(super) fn receive(&mut self, frame: &[u8], raw: Option<(Option<Vlan>, Checksums)>) {
        let len = frame.len();
        ensure!((14..=self.limits.max_frame()).contains(&len), Memory, "{len} bytes were lent");
        self.check_loan(frame, Topic::Receive);
        let (lies, ledger) = (self.meddling.get().liar.told(Topic::Receive), &mut self.inbound);
        ledger.lent += 1;

        let number = number_of(frame);
        let entry = number.and_then(|it| ledger.entries.get_mut(it.checked_sub(ledger.first)?));
        let is_true = |entry: &&mut Entry| {
            let bad_sum = entry.sort == Sort::BadChecksum;
            let fits = raw.map_or(!bad_sum, |(vlan, checksums)| {
                vlan == self.plan.config.vlan && (checksums == Checksums::Bad) == bad_sum
            });
            entry.bytes == frame && (entry.sort == Sort::Good || bad_sum) && fits
        };
        let Some((number, entry)) = number.zip(entry.filter(is_true)) else {
            ledger.false_frames += 1;
            let adrift = lies != 0 && self.bench.claims.exceptions.loses_its_place;
            if ledger.false_frames > lies && !adrift {
                let sent = number.and_then(|it| ledger.entries.get(it.checked_sub(ledger.first)?));
                let sent = sent.map(|entry| (entry.sort, entry.bytes.len()));
                broken!(Content, "frame {number:?} of {len} bytes, {raw:?}, was sent as {sent:?}");
            }
            return;
        };
        let in_order = number >= ledger.next && !entry.delivered;
        ensure!(in_order || lies != 0, Order, "frame {number} came after {}", ledger.next - 1);
        ledger.sound += u64::from(in_order);
        (entry.delivered, ledger.next) = (true, ledger.next.max(number + 1));
    }

    /// Whether some frame of this round has `flag` in the trail.
    pub(super) fn any_arrival(&self, flag: u8) -> bool {
        self.meddling.get().trail.inbound[self.inbound.first..].iter().any(|it| it & flag != 0)
    }

    /// Ends the round's list. If the chip has `forgotten` its counts, only frames in memory are owed.
    pub(super) fn inbound_losses(&mut self, forgotten: bool, some_missed: bool) -> Losses {
        let (exceptions, trail) = (&self.bench.claims.exceptions, &self.meddling.get().trail);
        let Inbound { first, entries, next, .. } = std::mem::take(&mut self.inbound);
        self.inbound = Inbound { first: first + entries.len(), next, ..Inbound::default() };
        let blurred = exceptions.garbles_long_frames || exceptions.blurs_long_frames && some_missed;
        let mut losses = Losses::default();
        for (entry, flags) in entries.iter().zip(&trail.inbound[first..]) {
            let seen = if forgotten { STORED } else { HEARD };
            let excused =
                flags & EXCUSED != 0 || entry.sort == Sort::Oversize && (blurred || forgotten);
            losses.owed += u64::from(!entry.delivered && flags & seen != 0 && !excused);
            losses.at_most += u64::from(!entry.delivered);
        }
        losses
    }
}
