//! The transmit list: descriptor, frame, status and only then the link.

use std::time::Duration;

use super::dma::Place;
use super::map::*;
use super::{Assumptions, Mishap, Sonic};
use crate::ethernet::{FCS, fcs};
use crate::{Content, Context, Report, Rule, Speed, Time};

pub(super) const FRAGMENT_COUNT: usize = 3;
const HEAD_FIELDS: usize = 4;
const FRAGMENT_FIELDS: usize = 3;
const GAP_BYTES: usize = 12;
const SLOT_TIME: Duration = Duration::from_nanos(51_200);
const DEFERRAL_LIMIT: Duration = Duration::from_micros(3200);
/// After so many finished descriptors in a row, the list is taken to have no end.
const STALE_LIMIT: u32 = 256;

/// The field that holds the link of a descriptor with so many fragments.
pub(super) fn link_field(fragments: u16) -> usize {
    HEAD_FIELDS + FRAGMENT_FIELDS * usize::from(fragments)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loopback {
    Off,
    Mac,
    Encoder,
    Transceiver,
}

#[derive(Default)]
pub(super) struct Transmitter {
    step: Option<(Time, Step)>,
    wire_free: Time,
    collisions: u16,
    stale_run: u32,
    /// The link field that ended the list.
    pub(super) last_link: Option<Place>,
}

enum Step {
    Fetch,
    Leave { job: Job, started: Time },
    Report,
    Link,
    Stop(Place),
}

/// A descriptor and its frame, as they were read.
#[derive(PartialEq, Eq)]
struct Job {
    head: [u16; HEAD_FIELDS],
    fragments: Vec<[u16; FRAGMENT_FIELDS]>,
    /// `None` if the sizes do not add up.
    bytes: Option<Vec<u8>>,
}

impl Sonic {
    pub(super) fn loopback(&self) -> Loopback {
        [Loopback::Off, Loopback::Mac, Loopback::Encoder, Loopback::Transceiver]
            [self.registers.two_bits(RCR, rcr::LB_SHIFT)]
    }

    pub(super) fn uses_cable(&self) -> bool {
        matches!(self.loopback(), Loopback::Off | Loopback::Transceiver)
    }

    pub(super) fn start_transmitter(&mut self, now: Time) {
        self.transmitter.step = Some((now + self.tenure(link_field(1) - 1), Step::Fetch));
    }

    pub(super) fn transmit_deadline(&self) -> Option<Time> {
        self.transmitter.step.as_ref().map(|step| step.0).filter(|_| !self.faults.transmitter_hung)
    }

    pub(super) fn step_transmitter(&mut self, cx: &mut Context<'_>) -> Option<()> {
        match self.transmitter.step.take()?.1 {
            Step::Fetch => self.fetch_frame(cx),
            Step::Leave { job, started } => self.finish_sending(cx, job, started),
            Step::Report => self.report(cx),
            Step::Link => self.read_link(cx),
            Step::Stop(link) => {
                self.end_list(isr::TXDN, Some(link));
                Some(())
            }
        }
    }

    fn read_job(&mut self, cx: &mut Context<'_>, content: Content) -> Option<Job> {
        let place = self.place(UTDA, TTDA);
        let head @ [_, _, size, count] = self.read_fields(cx, place)?;
        let fragments = (0..count)
            .map(|n| self.read_fields(cx, place.field(link_field(n))))
            .collect::<Option<Vec<[u16; FRAGMENT_FIELDS]>>>()?;
        let sizes = || fragments.iter().map(|fragment| usize::from(fragment[2]));
        if size == 0 || sizes().sum::<usize>() != size.into() || sizes().any(|size| size == 0) {
            return Some(Job { head, fragments, bytes: None });
        }
        let mut bytes = Vec::with_capacity(size.into());
        for &[low, high, size] in &fragments {
            let start = bytes.len();
            bytes.resize(start + usize::from(size), 0);
            self.read_bytes(cx, join(low, high), &mut bytes[start..], content)?;
        }
        Some(Job { head, fragments, bytes: Some(bytes) })
    }

    /// The chip never looks at the status, but one that is set shows a driver's mistake.
    fn check_fresh(&mut self, cx: &mut Context<'_>, status: u16) -> Option<()> {
        if status == 0 {
            self.transmitter.stale_run = 0;
            return Some(());
        }
        let at = self.place(UTDA, TTDA).address();
        self.transmitter.stale_run += 1;
        if self.transmitter.stale_run > STALE_LIMIT {
            return self.lock_up(cx, Rule::RingTooLong, format_args!("no EOL after {at:#x}"));
        }
        let detail = format_args!("the transmit descriptor at {at:#x} has status {status:#06x}");
        cx.violate(Rule::StaleDescriptor, detail);
        Some(())
    }

    fn fetch_frame(&mut self, cx: &mut Context<'_>) -> Option<()> {
        self.registers[CTDA] &= !EOL;
        self.registers[TTDA] = self.registers[CTDA];
        let job = self.read_job(cx, Content::Frame)?;
        let [status, config, size, count] = job.head;
        self.check_fresh(cx, status)?;
        if config & !self.registers[TCR] & tcr::PINT != 0 {
            self.raise(isr::PINT);
        }
        (self.registers[TPS], self.registers[TFC]) = (size, count);
        if let Some(fragment) = job.fragments.last() {
            self.registers.0[TSA..=TFS].copy_from_slice(fragment);
        }
        (self.registers[TCR], self.transmitter.collisions) = (config & tcr::CONFIG, 0);
        if job.bytes.is_none() {
            let (at, sizes) = (self.place(UTDA, TTDA).address(), job.fragments.iter());
            let sizes: Vec<_> = sizes.take(8).map(|fragment| fragment[2]).collect();
            let detail = format_args!("{size} bytes in fragments of {sizes:?}, at {at:#x}");
            cx.violate(Rule::BrokenChain, detail);
            self.registers[TCR] |= tcr::BCM;
            self.plan_report(cx.now);
        } else {
            self.begin_sending(cx, job);
        }
        Some(())
    }

    /// The status bits, the collisions and the delay that the next injected mishap causes.
    fn meet_mishap(&mut self) -> (u16, u16, Duration) {
        let (bits, collisions, wait) = match self.faults.mishaps.pop_front() {
            None | Some(Mishap::None) => (0, 0, Duration::ZERO),
            Some(Mishap::Deferred) => (tcr::DEF, 0, SLOT_TIME),
            Some(Mishap::Collisions(count)) => (0, count.min(15), Duration::ZERO),
            Some(Mishap::LateCollision) => (tcr::OWC, 1, SLOT_TIME),
            Some(Mishap::CarrierLost) => (tcr::CRSL, 0, Duration::ZERO),
            Some(Mishap::ExcessCollisions) => (tcr::EXC, 16, Duration::ZERO),
            Some(Mishap::ExcessDeferral) if self.registers.any(TCR, tcr::EXDIS) => {
                (tcr::DEF, 0, DEFERRAL_LIMIT)
            }
            Some(Mishap::ExcessDeferral) => (tcr::EXD, 0, DEFERRAL_LIMIT),
            Some(Mishap::SizeMismatch) => (tcr::BCM, 0, Duration::ZERO),
            Some(Mishap::Underrun) => (tcr::FU, 0, Duration::ZERO),
        };
        (bits, collisions.into(), wait + SLOT_TIME * collisions.into())
    }

    fn begin_sending(&mut self, cx: &mut Context<'_>, job: Job) {
        let size = usize::from(job.head[2]);
        let mut ready = cx.now + self.prime_fifo(size);
        for _ in 1..job.fragments.len() {
            ready = ready + self.tenure(FRAGMENT_FIELDS);
        }
        let (bits, collisions, wait) = self.meet_mishap();
        let started = ready.max(self.transmitter.wire_free) + wait;
        self.registers[TCR] |= bits;
        self.transmitter.collisions = collisions;
        if bits & tcr::ABORTS != 0 {
            return self.plan_report(started);
        }
        let passage = self.feed_fifo(size);
        let own_fcs = if self.registers.any(TCR, tcr::CRCI) { FCS } else { 0 };
        let length = passage.err().unwrap_or(size.saturating_sub(own_fcs));
        let occupancy = |length| cx.port.occupancy(length, Speed::Mbps10);
        let ended = started + (occupancy(length) - (occupancy(GAP_BYTES) - occupancy(0)));
        self.transmitter.wire_free = started + occupancy(length);
        if passage.is_ok() {
            self.transmitter.step = Some((ended, Step::Leave { job, started }));
        } else {
            self.registers[TCR] |= tcr::FU;
            self.plan_report(ended);
        }
    }

    /// The wire gets a frame only once it is whole: nobody would keep one that a reset cut short.
    fn finish_sending(&mut self, cx: &mut Context<'_>, job: Job, started: Time) -> Option<()> {
        if self.read_job(cx, Content::Control)? != job {
            let at = self.place(UTDA, TTDA).address();
            let detail = format_args!("the transmit descriptor at {at:#x}, or its frame");
            cx.violate(Rule::DescriptorChanged, detail);
        }
        let bytes = job.bytes?;
        let (frame, intact) = match bytes.split_last_chunk::<FCS>() {
            _ if !self.registers.any(TCR, tcr::CRCI) => (&bytes[..], true),
            Some((frame, given)) => (frame, fcs(frame) == *given),
            None => (&[][..], false),
        };
        let (loopback, on_cable) = (self.loopback(), self.uses_cable() && self.link.is_some());
        let mut status = tcr::PTX;
        if on_cable {
            cx.port.send(started, frame, intact, Speed::Mbps10);
            if self.faults.no_heartbeat {
                self.raise(isr::HBL);
            }
        } else if loopback != Loopback::Encoder {
            status |= tcr::NCRS | tcr::CRSL;
        }
        if loopback == Loopback::Off {
            if !intact || !frame.get(6..12).is_some_and(|source| self.cam_holds(source)) {
                status |= tcr::PMB;
            }
        } else if on_cable || !self.uses_cable() {
            self.admit(cx, frame, intact, rcr::LBK);
        }
        self.registers[TCR] |= status;
        self.plan_report(cx.now);
        Some(())
    }

    fn plan_report(&mut self, ended: Time) {
        self.transmitter.step = Some((ended + self.tenure(1), Step::Report));
    }

    fn report(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let shift = if self.assumes(Assumptions::COLLISIONS_AT_BIT_12) { 12 } else { 11 };
        let status = self.transmitter.collisions << shift | self.registers[TCR] & !tcr::CONFIG;
        self.write_fields(cx, self.place(UTDA, TTDA), &[status], Report::Sent)?;
        if status & tcr::ABORTS != 0 {
            self.activity.aborted += 1;
            self.activity.underruns += u64::from(status & tcr::FU != 0);
            let done = if self.assumes(Assumptions::ABORT_RAISES_TXDN) { isr::TXDN } else { 0 };
            self.end_list(isr::TXER | done, None);
            return Some(());
        }
        self.activity.sent += 1;
        if self.registers.any(CR, cr::HTX) {
            self.end_list(isr::TXDN, None);
        } else {
            self.transmitter.step = Some((cx.now + self.tenure(1), Step::Link));
        }
        Some(())
    }

    fn read_link(&mut self, cx: &mut Context<'_>) -> Option<()> {
        let link = self.place(UTDA, TTDA).field(link_field(self.registers[TFC]));
        [self.registers[CTDA]] = self.read_fields(cx, link)?;
        if self.registers.any(CTDA, EOL) {
            self.transmitter.step = Some((cx.now + self.timing.stop_transmitter, Step::Stop(link)));
        } else {
            self.start_transmitter(cx.now);
        }
        Some(())
    }

    fn end_list(&mut self, events: u16, last_link: Option<Place>) {
        self.registers[CR] &= !cr::TXP;
        self.transmitter.last_link = last_link;
        self.raise(events);
    }
}
