//! The transmitter: doorbells, gathering a frame, sending it and writing back.

use super::map::{self, Register, cplus, event, poll};
use super::offload::{LargeSend, Request};
use super::revision::Era;
use super::ring::{Descriptor, FIRST, LAST, Queue};
use super::{Assumptions, Errata, Mishap, Realtek};
use crate::ethernet::{self, FCS, HEADER, MIN_FRAME, TAG, TAG_TYPE, TYPE_AT};
use crate::{Content, Context, Report, Rule, Speed, Time};

const LENGTH: u32 = 0xffff;
/// With room for a tag, and without the FCS.
pub(super) const STANDARD_FRAME: usize = HEADER + TAG + 1500;
/// More than any large send.
const LONGEST_GATHER: usize = 0x1_0000 + HEADER + TAG;

#[derive(Default)]
pub(super) struct Transmitter {
    due: Option<Time>,
    job: Option<Job>,
    /// The chip has already found this ring empty behind the frame that is leaving.
    found_empty: Option<Queue>,
    served_priority_last: bool,
    pub(super) hung: bool,
    pub(super) mangles_next: bool,
    pub(super) paused_until: Time,
    pub(super) pieces: Vec<Descriptor>,
    gathered: Vec<u8>,
    segment: Vec<u8>,
}

/// The frame between its fetch and its write-back.
struct Job {
    queue: Queue,
    request: Request,
    large_send: Option<LargeSend>,
    all_sent: bool,
    error: Option<Mishap>,
}

impl Transmitter {
    pub(super) fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

impl Realtek {
    pub(super) fn ring_doorbell(&mut self, cx: &mut Context<'_>, value: u32) {
        if value & poll::SOFTWARE_INTERRUPT != 0 {
            self.raise(event::SOFTWARE);
        }
        for (queue, bit) in [Queue::Priority, Queue::Normal].into_iter().zip(poll::RINGS) {
            if value & bit == 0 || !self.enabled(queue) || self.check_ring(cx, queue).is_none() {
                continue;
            }
            self.transmitter.hung |=
                self.config.saves_link_power() && self.meets(Errata::ASPM_HANG);
            if !(self.transmitter.found_empty == Some(queue) && self.meets(Errata::LOST_DOORBELL)) {
                self.registers[Register::Poll] |= bit;
                self.transmitter.due.get_or_insert(cx.now + self.timing.doorbell);
            }
        }
    }

    pub(super) fn loops_back(&self) -> bool {
        match (self.registers[Register::TransmitConfig] & map::LOOPBACK) >> 17 {
            3 => true,
            1 => self.traits.era > Era::CPlus,
            _ => false,
        }
    }

    pub(super) fn transmit_deadline(&self) -> Option<Time> {
        let transmitter = &self.transmitter;
        let due = transmitter.due?;
        if transmitter.hung || self.faults.transmitter_hung || !self.can_master() {
            return None;
        }
        if transmitter.job.as_ref().is_some_and(|job| job.all_sent) {
            return Some(due);
        }
        (!self.waits_for_link()).then_some(due.max(transmitter.paused_until))
    }

    pub(super) fn waits_for_link(&self) -> bool {
        self.assumes(Assumptions::HOLDS_FRAMES_WITHOUT_LINK)
            && self.phy.link().is_none()
            && !self.loops_back()
    }

    pub(super) fn run_transmitter(&mut self, cx: &mut Context<'_>) {
        while self.transmit_deadline().is_some_and(|due| due <= cx.now) {
            // Fetching overlaps with sending, so only the wire takes time between frames.
            let stepped = match self.transmitter.job.take() {
                None => self.start_frame(cx),
                Some(job) if job.all_sent => self.write_back(cx, &job),
                Some(mut job) => {
                    self.transmitter.due = Some(self.send_next(cx, &mut job));
                    self.transmitter.job = Some(job);
                    Some(())
                }
            };
            if stepped.is_none() {
                self.halt();
            }
        }
    }

    fn next_queue(&self) -> Option<Queue> {
        let yields =
            self.transmitter.served_priority_last && !self.assumes(Assumptions::PRIORITY_FIRST);
        let order = if yields {
            [Queue::Normal, Queue::Priority]
        } else {
            [Queue::Priority, Queue::Normal]
        };
        order.into_iter().find(|&queue| {
            self.registers.any(Register::Poll, poll::RINGS[queue as usize]) && self.enabled(queue)
        })
    }

    fn start_frame(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let Some(queue) = self.next_queue() else {
            (self.transmitter.due, self.registers[Register::Poll]) = (None, 0);
            return Some(());
        };
        let first = self.fetch(cx, queue)?;
        if !first.is_owned() {
            self.ran_dry(queue);
            return Some(());
        }
        let request = Request::decode(self.traits.era, &first);
        self.gather(cx, queue, first, request)?;
        self.transmitter.served_priority_last = queue == Queue::Priority;
        if self.errata.contains(Errata::LOST_DOORBELL) {
            let next = self.fetch(cx, queue)?;
            // In a ring that this frame fills, the next descriptor is its own first.
            self.transmitter.found_empty =
                (!next.is_owned() || next.at == first.at).then_some(queue);
        }
        let mut frame = std::mem::take(&mut self.transmitter.gathered);
        let error = self.faults.mishaps.pop_front();
        let prepared = self.prepare(cx, &mut frame, request);
        self.transmitter.gathered = frame;
        let all_sent = prepared.is_none() || error.is_some();
        self.transmitter.job =
            Some(Job { queue, request, large_send: prepared.flatten(), all_sent, error });
        Some(())
    }

    fn ran_dry(&mut self, queue: Queue) {
        self.registers[Register::Poll] &= !poll::RINGS[queue as usize];
        if !self.faults.no_transmit_interrupts {
            self.raise(event::NO_SEND_DESCRIPTOR);
        }
    }

    fn gather(
        &mut self,
        cx: &mut Context<'_>,
        queue: Queue,
        first: Descriptor,
        request: Request,
    ) -> Option<()> {
        self.transmitter.pieces.clear();
        self.transmitter.gathered.clear();
        let mut piece = first;
        loop {
            let (length, so_far) =
                ((piece.flags & LENGTH) as usize, self.transmitter.gathered.len());
            let is_first = self.transmitter.pieces.is_empty();
            let fault = if !piece.is_owned() || (!is_first && piece.at == first.at) {
                Some((Rule::BrokenChain, "should continue a frame, but was not handed over for it"))
            } else if (piece.flags & FIRST != 0) != is_first {
                Some((Rule::BrokenChain, "has FS the wrong way"))
            } else if Request::decode(self.traits.era, &piece) != request {
                Some((Rule::BrokenChain, "asks for other offloads than its frame's first"))
            } else if length == 0 {
                Some((Rule::BadBuffer, "has no length"))
            } else if so_far + length > LONGEST_GATHER {
                Some((Rule::FrameTooLong, "takes its frame past 64 KiB"))
            } else {
                None
            };
            if let Some((rule, why)) = fault {
                cx.violate(
                    rule,
                    format_args!(
                        "transmit descriptor {:#010x} at {:#x} {why}",
                        piece.flags, piece.at
                    ),
                );
                return None;
            }
            self.check_reach(cx, piece.buffer, length)?;
            self.transmitter.gathered.resize(so_far + length, 0);
            cx.dma_read(piece.buffer, &mut self.transmitter.gathered[so_far..], Content::Frame)?;
            self.transmitter.pieces.push(piece);
            self.rings[queue as usize].step_past(&piece);
            if piece.flags & LAST != 0 {
                return Some(());
            }
            piece = self.fetch(cx, queue)?;
        }
    }

    /// Sends the frame, or its next segment. Returns when the wire is free again.
    fn send_next(&mut self, cx: &mut Context<'_>, job: &mut Job) -> Time {
        let mut frame = std::mem::take(&mut self.transmitter.segment);
        job.all_sent = match &mut job.large_send {
            Some(large_send) => large_send.cut(&self.transmitter.gathered, &mut frame),
            None => {
                std::mem::swap(&mut frame, &mut self.transmitter.gathered);
                true
            }
        };
        if let Some(tag) = job.request.tag.filter(|_| frame.len() >= TYPE_AT) {
            frame.splice(TYPE_AT..TYPE_AT, TAG_TYPE.into_iter().chain(tag));
        }
        let intact = self.finish_frame(&mut frame);
        let (free_at, arrives) = self.put_on_wire(cx, &frame, intact);
        if !arrives {
            job.error = Some(Mishap::LinkFailure);
        }
        self.tally.sent += u64::from(job.error.is_none());
        self.transmitter.segment = frame;
        free_at
    }

    /// Returns when the wire is free again, and whether the frame had anywhere to go.
    pub(super) fn put_on_wire(
        &mut self,
        cx: &mut Context<'_>,
        frame: &[u8],
        intact: bool,
    ) -> (Time, bool) {
        if let Some(link) = self.phy.link().filter(|_| !self.loops_back()) {
            return (cx.port.send(cx.now, frame, intact, link.speed), true);
        }
        let top_speed = if self.traits.gigabit { Speed::Mbps1000 } else { Speed::Mbps100 };
        let mut ends = cx.now + cx.port.occupancy(frame.len(), top_speed);
        if self.loops_back() {
            // A looped frame takes its whole room in the FIFO with its first bit, so the one before
            // it must be let out first, or a small FIFO would overflow where a real one does not.
            self.run_receiver(cx);
            self.admit(ends, frame, intact);
            if self.fifo_bytes < 2 * self.longest_frame() {
                ends = ends + 2 * self.timing.receive;
            }
        }
        (ends, self.loops_back())
    }

    /// If the driver supplies the FCS, takes it off the frame and returns whether it is right.
    pub(super) fn take_own_fcs(&self, frame: &mut Vec<u8>) -> Option<bool> {
        self.registers.any(Register::TransmitConfig, map::OMIT_FCS).then(|| {
            let given = frame.split_off(frame.len().saturating_sub(FCS));
            given == ethernet::fcs(frame)
        })
    }

    /// Pads the frame and lets the errata at it. Returns whether its FCS will be right.
    fn finish_frame(&mut self, frame: &mut Vec<u8>) -> bool {
        if let Some(intact) = self.take_own_fcs(frame) {
            return intact;
        }
        if frame.len() < MIN_FRAME {
            let junk = self.meets(Errata::FAULTY_PADDING);
            frame.resize_with(MIN_FRAME, || if junk { self.noise.u8(1..) } else { 0 });
        }
        let dual_address = self.registers.any(Register::CPlusCommand, cplus::DUAL_ADDRESS);
        if std::mem::take(&mut self.transmitter.mangles_next)
            || (dual_address && self.meets(Errata::DAC_GARBAGE))
        {
            self.noise.fill(&mut frame[HEADER..]);
        }
        true
    }

    fn write_back(&mut self, cx: &mut Context<'_>, job: &Job) -> Option<()> {
        let status = job.error.map_or(0, |error| self.count_failure(error));
        for piece in &self.transmitter.pieces {
            if Descriptor::read(cx, piece.at)? != *piece {
                cx.violate(
                    Rule::DescriptorChanged,
                    format_args!(
                        "transmit descriptor at {:#x}, while its frame was leaving",
                        piece.at
                    ),
                );
            }
            let rest = match self.traits.era {
                Era::CPlus => {
                    piece.flags & LENGTH | if piece.flags & LAST != 0 { status } else { 0 }
                }
                _ if self.assumptions.contains(Assumptions::SCRAMBLES_SENT_DESCRIPTORS) => {
                    self.noise.u32(..LAST)
                }
                _ => piece.flags,
            };
            piece.release(cx, piece.flags & (FIRST | LAST) | rest, Report::Sent)?;
        }
        if job.error.is_some() {
            self.raise(event::SEND_ERROR);
        } else if !self.faults.no_transmit_interrupts {
            self.raise_moderated(cx.now, event::SENT);
        }
        if self.transmitter.found_empty.take().is_some() {
            self.ran_dry(job.queue);
        }
        Some(())
    }

    /// Returns the status bits of the 8139C+.
    fn count_failure(&mut self, error: Mishap) -> u32 {
        const SUMMARY: u32 = 1 << 23;
        self.tally.send_errors += 1;
        self.tally.underruns += u64::from(error == Mishap::Underrun);
        self.tally.aborted += u64::from(error == Mishap::ExcessCollisions);
        SUMMARY
            | match error {
                Mishap::Underrun => 1 << 25,
                Mishap::LateCollision => 1 << 22,
                Mishap::LinkFailure => 1 << 21,
                Mishap::ExcessCollisions => 1 << 20 | 0xf << 16,
            }
    }

    pub(super) fn jumbo_enabled(&self) -> bool {
        let mut needed =
            [Register::Config3, Register::Config4].into_iter().zip(self.traits.jumbo_enables);
        needed.all(|(register, bits)| self.registers[register] as u8 & bits == bits)
    }

    /// Checks the length of what will be one frame on the wire, before any tag is inserted.
    pub(super) fn check_length(
        &self,
        cx: &mut Context<'_>,
        length: usize,
        offloaded: bool,
    ) -> Option<()> {
        let own_fcs =
            if self.registers.any(Register::TransmitConfig, map::OMIT_FCS) { FCS } else { 0 };
        let needs_short_reads = self.traits.jumbo_enables != [0, 0] && self.traits.max_mtu < 9194;
        let (rule, why) = if length <= STANDARD_FRAME + own_fcs {
            return Some(());
        } else if length > HEADER + TAG + self.traits.max_mtu + own_fcs {
            (Rule::FrameTooLong, "is past the chip's limit")
        } else if !self.jumbo_enabled() {
            (Rule::FrameTooLong, "needs the jumbo bits in Config3 and Config4")
        } else if needs_short_reads && self.config.read_request_size() > Some(512) {
            (Rule::FrameTooLong, "needs read requests of 512 bytes at most")
        } else if offloaded && self.traits.era >= Era::B {
            (Rule::BadOffload, "is too long for the offloads of a PCI Express part")
        } else {
            return Some(());
        };
        cx.violate(rule, format_args!("a frame of {length} bytes {why}"));
        None
    }
}
