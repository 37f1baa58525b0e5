//! What the steps share: a card in loopback, and waits that end.

use barewire_common::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use barewire_common::interrupt::Signal;
use barewire_common::{Checksums, Error, Filter, Inspection, MacAddress, SendError, State, Vlan};

use super::card::{Card, How};
use super::report::{Finding, Grade, Outcome, finding};
use super::{Step, frames};
use crate::Settings;

/// Far longer than any chip needs, since an emulator can be held up.
pub(super) const PATIENCE_US: u64 = 2_000_000;
/// Negotiation takes seconds, and some chips negotiate with themselves in loopback.
pub(super) const LINK_PATIENCE_US: u64 = 10_000_000;
const PROBE_GAP_US: u64 = 100_000;

#[derive(Clone, Copy)]
enum Loopback {
    Off,
    On,
    /// The last step failed, and may have left the chip in any state.
    InDoubt,
    Unusable,
}

pub(super) struct Rig<'a> {
    pub(super) card: &'a mut dyn Card,
    pub(super) settings: &'a Settings,
    pub(super) signal: &'static Signal,
    pub(super) own: MacAddress,
    pub(super) inspection: Option<Inspection>,
    /// Its first `len` bytes are the frame that is to be sent, or is expected.
    pub(super) scratch: &'a mut [u8],
    loopback: Loopback,
}

/// What the driver said about a frame that came back right.
pub(super) struct Verdicts {
    pub(super) vlan: Option<Vlan>,
    pub(super) checksums: Checksums,
}

impl<'a> Rig<'a> {
    pub(super) fn new(
        card: &'a mut dyn Card,
        settings: &'a Settings,
        scratch: &'a mut [u8],
        signal: &'static Signal,
    ) -> Self {
        let own = card.mac_address();
        Self { card, settings, signal, own, inspection: None, scratch, loopback: Loopback::Off }
    }

    /// Runs `step` on a card that is known to loop back, whatever the steps before it did.
    pub(super) fn in_loopback(&mut self, step: Step) -> Outcome {
        let before = core::mem::replace(&mut self.loopback, Loopback::Unusable);
        match before {
            Loopback::Unusable => return Err(finding!(Untested, "it needs loopback")),
            Loopback::InDoubt => self.card.restart()?,
            _ if self.card.state() != State::Running => self.card.restart()?,
            _ => {}
        }
        self.card.set_mac_address(self.own)?;
        self.card.set_filter(Filter::new())?;
        self.card.set_vlan(None)?;
        if let Loopback::Off = before {
            self.card.set_loopback(true).map_err(|error| match error {
                Error::Unsupported(_) => finding!(Absent, "{error}"),
                _ => error.into(),
            })?;
        }
        self.await_loopback()?;

        let outcome = step(self);
        let (Ok(finding) | Err(finding)) = &outcome;
        self.loopback = if finding.grade == Grade::Fail { Loopback::InDoubt } else { Loopback::On };
        outcome
    }

    /// Sends probes until one comes back. Whatever was under way has then come too.
    pub(super) fn await_loopback(&mut self) -> Result<(), Finding> {
        let probe = frames::probe(self.own);
        for _ in 0..LINK_PATIENCE_US / PROBE_GAP_US {
            // A full ring shows as a probe that does not return.
            let _ = self.card.send(&probe, How::Plain, 1);
            let returned = self.until(PROBE_GAP_US, &mut |card| {
                let mut is_probe = false;
                card.receive(&mut |frame| is_probe = frame.bytes.starts_with(&probe[..HEADER_LEN]));
                is_probe
            })?;
            if returned {
                return Ok(());
            }
        }
        Err(finding!(Fail, "no frame comes back in loopback"))
    }

    /// Whether `done` said so within `limit_us`. It is an error if the card fails meanwhile.
    pub(super) fn until(
        &mut self,
        limit_us: u64,
        done: &mut dyn FnMut(&mut dyn Card) -> bool,
    ) -> Result<bool, Finding> {
        until(self.card, limit_us, done)
    }

    /// Puts a frame of `len` bytes for `destination` in the scratch.
    pub(super) fn prepare(&mut self, destination: MacAddress, len: usize, seed: usize) {
        frames::raw(&mut self.scratch[..len], destination, self.own, seed);
    }

    /// Sends the first `len` bytes of the scratch, once there is room.
    pub(super) fn send(&mut self, len: usize, how: How) -> Result<(), Finding> {
        let (frame, mut sent) = (&self.scratch[..len], Err(SendError::Full));
        until(self.card, PATIENCE_US, &mut |card| {
            sent = card.send(frame, how, 1);
            sent != Err(SendError::Full)
        })?;
        match sent {
            Err(error @ SendError::NoPriorityRing) => Err(finding!(Absent, "{error}")),
            _ => Ok(sent.map(drop)?),
        }
    }

    /// Shows our next frame to `judge`, with the scratch. Late probes are passed over, and so are
    /// the cable's frames, which some chips still take in loopback.
    pub(super) fn next(&mut self, judge: &mut Judge<'_>) -> Result<Verdicts, Finding> {
        let (own, scratch, mut result) = (self.own, &mut *self.scratch, None);
        until(self.card, PATIENCE_US, &mut |card| {
            card.receive(&mut |frame| {
                if frames::is_under_test(frame.bytes, own) {
                    let verdicts = Verdicts { vlan: frame.vlan, checksums: frame.checksums };
                    result = Some(judge(frame.bytes, scratch).map(|()| verdicts));
                }
            });
            result.is_some()
        })?;
        result.unwrap_or_else(|| Err(finding!(Fail, "it did not come back")))
    }

    /// Checks that our next frame is the first `len` bytes of the scratch.
    pub(super) fn expect(&mut self, len: usize) -> Result<Verdicts, Finding> {
        self.next(&mut |frame, scratch| compare(frame, &scratch[..len]))
    }

    /// Sends a frame of `len` bytes to the card's own address, and checks what comes back.
    pub(super) fn round_trip(&mut self, len: usize, how: How) -> Result<Verdicts, Finding> {
        self.prepare(self.own, len, len);
        self.send(len, how)?;
        self.expect(len).map_err(|finding| finding.of(format_args!("{len} bytes")))
    }
}

type Judge<'a> = dyn FnMut(&[u8], &mut [u8]) -> Result<(), Finding> + 'a;

#[inline(never)]
pub(super) fn until(
    card: &mut dyn Card,
    limit_us: u64,
    done: &mut dyn FnMut(&mut dyn Card) -> bool,
) -> Result<bool, Finding> {
    let start = card.tick();
    let mut now = start;
    while !done(card) {
        if let State::Failed(cause) = card.state() {
            return Err(cause.into());
        }
        if now.micros_since(start) >= limit_us {
            return Ok(false);
        }
        now = card.tick();
    }
    Ok(true)
}

/// Checks that `frame` is `expected`, padded with zeros.
#[inline(never)]
pub(super) fn compare(frame: &[u8], expected: &[u8]) -> Result<(), Finding> {
    if frame == expected {
        return Ok(());
    }
    let len = expected.len().max(MIN_FRAME_LEN);
    if frame.len() != len {
        return Err(finding!(Fail, "{} bytes came back, not {len}", frame.len()));
    }
    for (at, &found) in frame.iter().enumerate() {
        let wanted = expected.get(at).copied().unwrap_or(0);
        if found != wanted {
            return Err(finding!(Fail, "byte {at} is {found:#04x}, not {wanted:#04x}"));
        }
    }
    Ok(())
}
