//! Link negotiation, loopback and pause frames.

use bitflags::bitflags;

use super::events::Event;
use super::statistics::{mac, word};
use super::{Medium, Tigon2, sram};
use crate::ethernet::{pause_frame, pause_quanta, pause_time};
use crate::time::{earliest, expire};
use crate::{Abilities, Context, Link, Speed, Time};

bitflags! {
    /// The bits of a request word and of a state word.
    #[derive(Clone, Copy, Default)]
    struct Request: u32 {
        const LOOPBACK = 0x4000;
        const TEN = 0x1_0000;
        const HUNDRED = 0x2_0000;
        const GIGABIT = 0x4_0000;
        const FULL_DUPLEX = 0x8_0000;
        const HALF_DUPLEX = 0x10_0000;
        const SEND_PAUSE = 0x20_0000;
        const OBEY_PAUSE = 0x80_0000;
        const NEGOTIATE_PAUSE = 0x1000_0000;
        const NEGOTIATE = 0x2000_0000;
        const ENABLE = 0x4000_0000;
        const UP = 0x8000_0000;
    }
}

const SPEEDS: [(Request, Speed); 3] = [
    (Request::GIGABIT, Speed::Mbps1000),
    (Request::HUNDRED, Speed::Mbps100),
    (Request::TEN, Speed::Mbps10),
];

impl Request {
    fn modes(self, medium: Medium) -> Abilities {
        let possible = |speed| match medium {
            _ if self.contains(Self::LOOPBACK) => true,
            Medium::Fibre => speed == Speed::Mbps1000,
            Medium::Copper => speed != Speed::Mbps1000 || self.contains(Self::NEGOTIATE),
        };
        let mut modes = Abilities::empty();
        for (bit, speed) in SPEEDS.into_iter().filter(|&(_, speed)| possible(speed)) {
            for (duplex, full) in [(Self::FULL_DUPLEX, true), (Self::HALF_DUPLEX, false)] {
                if self.contains(Self::ENABLE | bit | duplex) {
                    modes |= Abilities::forced(speed, full) - Abilities::FORCED;
                }
            }
        }
        modes
    }

    /// What it offers besides its modes, by IEEE 802.3 annex 28B.
    fn manner(self) -> Abilities {
        let (sends, obeys) = (self.contains(Self::SEND_PAUSE), self.contains(Self::OBEY_PAUSE));
        let mut manner = Abilities::empty();
        manner.set(Abilities::FORCED, !self.contains(Self::NEGOTIATE));
        manner.set(Abilities::PAUSE, obeys);
        manner.set(Abilities::ASYMMETRIC_PAUSE, sends != obeys);
        manner
    }
}

#[derive(Default)]
pub(super) struct Negotiation {
    pub(super) offered: Option<Abilities>,
    pub(super) up: Option<Link>,
    pub(super) loops_back: bool,
    /// For gigabit, and for 10 and 100 Mb/s.
    requests: [Request; 2],
    ends: Option<Time>,
    /// While the partner is being held back: when to tell it again.
    pause_renewal: Option<Time>,
}

impl Negotiation {
    pub(super) fn next_event(&self) -> Option<Time> {
        earliest([self.ends, self.pause_renewal])
    }
}

impl Tigon2 {
    fn request_at(&self, offset: usize) -> Request {
        Request::from_bits_truncate(self.sram[offset])
    }

    /// Only the gigabit word is read at the start. Linux, which sends no command, relies on its
    /// 10 and 100 Mb/s bits.
    pub(super) fn start_link(&mut self, now: Time) {
        (self.sram[sram::GIGABIT_STATE], self.sram[sram::FAST_STATE]) = (0, 0);
        self.negotiate(now, [self.request_at(sram::GIGABIT_REQUEST); 2]);
    }

    pub(super) fn request_link(&mut self, now: Time, code: u32) {
        let [gigabit, fast] =
            [sram::GIGABIT_REQUEST, sram::FAST_REQUEST].map(|at| self.request_at(at));
        match code {
            0 => self.negotiate(now, [gigabit, fast]),
            1 => self.negotiate(now, [gigabit, Request::empty()]),
            2 => self.negotiate(now, [Request::empty(), fast]),
            _ => {}
        }
    }

    fn negotiate(&mut self, now: Time, [gigabit, fast]: [Request; 2]) {
        let requests = [gigabit - Request::TEN - Request::HUNDRED, fast - Request::GIGABIT];
        let medium = self.board.medium;
        let usable = || requests.into_iter().filter(|request| !request.modes(medium).is_empty());
        let link = &mut self.firmware.link;
        link.requests = requests;
        link.loops_back = usable().any(|request| request.contains(Request::LOOPBACK));
        link.offered = usable().next().filter(|_| !link.loops_back).map(|first| {
            usable().fold(first.manner(), |offered, request| offered | request.modes(medium))
        });
        self.restart_negotiation(now);
    }

    pub(super) fn restart_negotiation(&mut self, now: Time) {
        let link = &mut self.firmware.link;
        (link.ends, link.pause_renewal) = (Some(now + self.board.timing.negotiation), None);
        self.firmware.transmitter.paused_until = Time::ZERO;
        if link.up.take().is_some() && self.runs_firmware() {
            self.sram[sram::GIGABIT_STATE] &= !Request::UP.bits();
            self.raise_event(Event::LinkDown);
        }
    }

    fn resolve_link(&self) -> Option<Link> {
        let link = &self.firmware.link;
        if link.loops_back {
            let looped = link.requests.iter().filter(|request| request.contains(Request::LOOPBACK));
            let modes: Abilities = looped.map(|request| request.modes(self.board.medium)).collect();
            modes.resolve(modes)
        } else {
            link.offered?.resolve(self.partner?)
        }
    }

    pub(super) fn run_link(&mut self, now: Time) {
        if !self.runs_firmware() || !expire(&mut self.firmware.link.ends, now) {
            return;
        }
        let Some(mut link) = self.resolve_link() else { return };
        let gigabit = link.speed == Speed::Mbps1000;
        let request = self.firmware.link.requests[usize::from(!gigabit)];
        // Pause settings that are not to be negotiated hold as they were asked for.
        let as_asked = !request.contains(Request::NEGOTIATE | Request::NEGOTIATE_PAUSE);
        let allowed =
            |bit, agreed| request.contains(bit) && link.full_duplex && (agreed || as_asked);
        (link.sends_pause, link.obeys_pause) = (
            allowed(Request::SEND_PAUSE, link.sends_pause),
            allowed(Request::OBEY_PAUSE, link.obeys_pause),
        );

        let mut state = request | Request::UP;
        SPEEDS.into_iter().for_each(|(bit, speed)| state.set(bit, speed == link.speed));
        state.set(Request::FULL_DUPLEX, link.full_duplex);
        state.set(Request::HALF_DUPLEX, !link.full_duplex);
        state.set(Request::SEND_PAUSE, link.sends_pause);
        state.set(Request::OBEY_PAUSE, link.obeys_pause);
        self.sram[if gigabit { sram::GIGABIT_STATE } else { sram::FAST_STATE }] = state.bits();
        self.firmware.link.up = Some(link);
        self.firmware.statistics.set_speed(link.speed);
        self.raise_event(if gigabit { Event::GigabitUp } else { Event::FastUp });
    }

    /// Returns true if `frame` was a pause frame, which the MAC keeps to itself.
    pub(super) fn take_pause(&mut self, now: Time, frame: &[u8]) -> bool {
        let Some(quanta) = pause_quanta(frame) else { return false };
        self.count_in_mac(word::PAUSE_FRAMES, mac::PAUSE_FRAMES);
        if let Some(link) = self.firmware.link.up.filter(|link| link.obeys_pause) {
            self.firmware.transmitter.paused_until = now + pause_time(quanta, link.speed);
        }
        true
    }

    /// Stops the partner when receive memory is three quarters full, and lets it go on at a half.
    /// No source gives the real marks.
    pub(super) fn run_flow_control(&mut self, cx: &mut Context<'_>) {
        let able = self.runs_firmware() && !self.firmware.link.loops_back;
        let firmware = &mut self.firmware;
        let Some(link) = firmware.link.up.filter(|link| able && link.sends_pause) else { return };
        let (held, size) = (firmware.receiver.bytes_held, firmware.info.receive_bytes);
        let renewal = &mut firmware.link.pause_renewal;
        let quanta = match *renewal {
            Some(_) if held <= size / 2 => 0,
            Some(due) if due <= cx.now => u16::MAX,
            None if held >= size / 4 * 3 => u16::MAX,
            _ => return,
        };
        *renewal = (quanta > 0).then(|| cx.now + pause_time(quanta / 2, link.speed));
        let frame = pause_frame(firmware.filter.station, quanta);
        firmware.transmitter.wire_free_at = cx.port.send(cx.now, &frame, true, link.speed);
    }
}
