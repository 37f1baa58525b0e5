//! Pause frames, obeyed and sent.

use super::Realtek;
use super::access::{OBEY_PAUSE, SEND_PAUSE};
use super::map::Register;
use super::revision::Era;
use crate::ethernet::{pause_frame, pause_quanta, pause_time};
use crate::time::expire;
use crate::{Context, Time};

impl Realtek {
    /// The later parts follow the negotiation alone.
    fn switched_on(&self, switch: u32) -> bool {
        self.traits.era > Era::CPlus || self.registers.any(Register::MediaStatus, switch)
    }

    /// Returns true if `frame` was a pause frame that the MAC took for itself.
    pub(super) fn obey_pause(&mut self, now: Time, frame: &[u8]) -> bool {
        let link = self.phy.link().filter(|link| link.obeys_pause && self.switched_on(OBEY_PAUSE));
        let Some((link, quanta)) = link.zip(pause_quanta(frame)) else { return false };
        self.transmitter.paused_until = now + pause_time(quanta, link.speed);
        true
    }

    /// Stops the partner when the FIFO is half full, and lets it go on at an eighth.
    pub(super) fn run_flow_control(&mut self, cx: &mut Context<'_>) {
        let Some(link) =
            self.phy.link().filter(|link| link.sends_pause && self.switched_on(SEND_PAUSE))
        else {
            self.receiver.pause_renewal = None;
            return;
        };
        let (held, pausing) = (self.receiver.bytes_held, self.receiver.pause_renewal.is_some());
        let backed_up = self.receiver.starved || !self.can_store_frames();
        let quanta = if pausing && held <= self.fifo_bytes / 8 {
            0
        } else if expire(&mut self.receiver.pause_renewal, cx.now)
            || (!pausing && backed_up && held >= self.fifo_bytes / 2)
        {
            u16::MAX
        } else {
            return;
        };
        cx.port.send(cx.now, &pause_frame(self.station_address(), quanta), true, link.speed);
        self.receiver.pause_renewal =
            (quanta > 0).then(|| cx.now + pause_time(quanta / 2, link.speed));
    }
}
