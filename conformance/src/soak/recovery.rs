//! After a fault: does traffic resume with the full rings, and what did it take?

use std::time::Duration;

use barewire_common::MacAddress;

use super::check::{broken, ensure};
use super::episode::Episode;
use super::inbound::Sort;
use super::score::Recovery;
use super::trouble::Trouble;
use crate::frames::OURS;
use crate::meddling::trail::{RACED, SPILLED};
use crate::{Fault, How};

/// How long to wait before each probe: not at all, for housekeeping, and for the watchdog, which
/// may need the frame of a probe to start it.
const PATIENCE_MS: [u64; 4] = [0, 1200, 5000, 5000];
/// Longer than any pause between two steps of a card that has work.
const QUIET: Duration = Duration::from_millis(4);
/// More than a forgotten batch waits for its doorbell.
const SENDING_PATIENCE: Duration = Duration::from_millis(400);
const LINK_PATIENCE: Duration = Duration::from_millis(200);
const AFTERMATH: Duration = Duration::from_secs(1);
/// More frames than any ring holds.
const ENDLESS: usize = 4096;

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(otherwise)
}

impl Episode {
    pub(super) fn recover(&mut self) -> Recovery {
        let (round, exceptions) = (&self.lab.round, self.lab.bench.claims.exceptions);
        // A chip that will not stop ignores writes to its settings, and does not say so.
        let lied = self.lab.meddling.get().liar.all_told() != 0 || round.has(Trouble::WillNotStop);
        let troubled = lied || round.is_grave();
        // These chips wait for housekeeping once their FIFO has overflowed.
        let minds_overflow = exceptions.restarts_after_overflow || exceptions.byte_ring;
        // Events that were lost meanwhile make a driver negotiate again.
        let held_up = round.held_up.is_some_and(|at| self.lab.bench.now() - at < AFTERMATH);
        // After an abort, these chips send nothing until housekeeping.
        let aborts = exceptions.register_slots.is_some() && round.has(Trouble::Mishaps);
        let needs_time = troubled || aborts;
        let may_stall = needs_time
            || held_up
            || minds_overflow && self.lab.any_arrival(SPILLED)
            || self.lab.any_arrival(RACED)
            || exceptions.byte_ring && round.has(Trouble::Giants);
        let mut complaint = "it was not running";
        // What a fault has left behind must not pass for the next round's trouble.
        let waits = needs_time.into()..if may_stall { PATIENCE_MS.len() } else { 1 };
        for wait in &PATIENCE_MS[waits] {
            self.idle(Duration::from_millis(*wait));
            if !self.is_running() || self.lab.round.born_deceived {
                break;
            }
            match self.probe() {
                Ok(()) => return Recovery::ByItself,
                Err(why) => complaint = why,
            }
        }
        // A chip that tells the truth must never leave a driver running and useless.
        let silent = self.is_running() && !self.lab.round.born_deceived;
        let refused = self.lab.round.has(Trouble::Mishaps) && !silent;
        let allowed = if silent { lied } else { troubled || refused };
        ensure!(allowed, Recovery, "traffic did not resume: {complaint}");
        self.step(|it| {
            if it.lab.round.born_deceived {
                it.take_apart();
            }
            let is_new = it.nic.is_none();
            let started = if is_new { it.construct().is_ok() } else { it.restart() };
            ensure!(started, Recovery, "a sound card does not start again");
            if is_new && lied {
                // Some chips know only the address that the last driver gave them.
                it.control("setting the address", |nic| nic.set_mac_address(MacAddress(OURS)));
            }
        });
        if let Err(why) = self.probe() {
            broken!(Recovery, "not even after a restart: {why}");
        }
        if silent { Recovery::Unprompted } else { Recovery::Prompted }
    }

    fn progress(&self) -> [u64; 3] {
        let lab = &self.lab;
        let waiting = lab.bench.frames_waiting() as u64;
        [lab.meddling.get().trail.frame_transfers, lab.outbound.sound, waiting]
    }

    /// Lets time pass, with housekeeping, until the card and the wire are still.
    fn wait_for_quiet(&mut self, mut meanwhile: impl FnMut(&mut Self)) {
        let quiet = QUIET + self.lab.wire_time(16_000);
        for _ in 0..ENDLESS {
            let before = self.progress();
            self.step(|it| it.lab.bench.advance(quiet));
            self.service();
            meanwhile(self);
            if self.progress() == before {
                return;
            }
        }
        broken!(Bounded, "the card never comes to rest");
    }

    fn take_all(&mut self) {
        let (Some(nic), lab) = (&mut self.nic, &mut self.lab) else { return };
        let taken = (0..ENDLESS).take_while(|_| lab.take(&mut **nic)).count();
        ensure!(taken < ENDLESS, Bounded, "the driver yields frames without end");
    }

    /// Takes every frame that is on its way, and gives those to send their time.
    pub(super) fn drain(&mut self) {
        // A call may end on a ring's worth of bad frames.
        self.wait_for_quiet(|it| it.step(|it| (0..3).for_each(|_| it.take_all())));
        let end = self.lab.bench.now() + SENDING_PATIENCE;
        let is_idle = |it: &mut Self| it.control("asking for idleness", |nic| nic.is_idle());
        while self.step(is_idle) == Some(false) && self.lab.bench.now() < end {
            self.idle(8 * QUIET);
            self.wait_for_quiet(|_| {});
        }
    }

    fn probe(&mut self) -> Result<(), &'static str> {
        self.drain();
        let end = self.lab.bench.now() + LINK_PATIENCE;
        while self.lab.bench.link().is_none() && self.lab.bench.now() < end {
            self.idle(8 * QUIET);
        }
        self.drain();
        let link = self.step(|it| it.control("link", |nic| nic.link()));
        require(matches!(link, Some(Ok(Some(_)))), "the driver sees no link")?;

        let (limits, byte_ring) = (self.lab.limits, self.lab.bench.claims.exceptions.byte_ring);
        // A lone frame shows a driver that is out of step with its chip, as a whole ring may not.
        // Sending comes first, since on some chips only the watchdog finds a failed transfer.
        self.probe_sender(1, limits.max_frame(), How::Plain)?;
        self.probe_receiver(1, limits.max_frame())?;
        if byte_ring || limits.mtu > 1500 {
            self.probe_receiver(limits.rx_frames, limits.max_frame())?;
        }
        self.probe_receiver(limits.rx_frames, 60)?;
        let rings = 1 + usize::from(self.lab.has_priority_ring);
        for (ring, how) in [How::Plain, How::Urgent].into_iter().enumerate().take(rings) {
            let queued = self.probe_sender(ENDLESS, 60, how)?;
            let capacity = *self.send_capacity[ring].get_or_insert(queued);
            require(queued >= capacity, "a send ring has shrunk")?;
        }
        let is_idle = self.step(|it| it.control("asking for idleness", |nic| nic.is_idle()));
        require(is_idle == Some(true), "sent frames stay in their ring")
    }

    /// All of the frames must be in memory before the first is taken, or the chip's FIFO would
    /// make up for a lost buffer.
    fn probe_receiver(&mut self, frames: usize, len: usize) -> Result<(), &'static str> {
        let before = [self.lab.inbound.lent, self.lab.inbound.sound];
        let handovers = self.lab.meddling.get().trail.handovers + frames as u64;
        (0..frames).for_each(|_| self.lab.offer(len, Sort::Good));
        self.wait_for_quiet(|_| {});
        let stored = {
            let trail = &self.lab.meddling.get().trail;
            // One report may cover several frames, and a ring of bytes may split a frame's number.
            trail.told == trail.inbound.len() || trail.handovers >= handovers
        };
        self.step(Self::take_all);
        let now = [self.lab.inbound.lent, self.lab.inbound.sound];
        require(stored, "the receive ring does not take its frames")?;
        require(now == before.map(|it| it + frames as u64), "received frames are not delivered")
    }

    /// Queues frames for a transmitter that is held still, and returns how many there was room for.
    fn probe_sender(&mut self, most: usize, len: usize, how: How) -> Result<usize, &'static str> {
        let before = self.lab.outbound.sound;
        let queued = self.step(|it| {
            let (Some(nic), lab) = (&mut it.nic, &mut it.lab) else { return 0 };
            lab.bench.inject(Fault::HungTransmitter);
            let queued = (0..most).take_while(|_| lab.send(&mut **nic, len, how)).count();
            lab.bench.inject(Fault::Cured);
            queued
        });
        self.drain();
        let sent = self.lab.outbound.sound - before;
        require(queued != 0 && sent == queued as u64, "frames are not sent").map(|()| queued)
    }
}
