//! A full-duplex wire: line rate, delay and loss.

use std::collections::VecDeque;
use std::time::Duration;

use crate::ethernet::{FCS, MIN_FRAME};
use crate::{Port, Speed, Time};

const PREAMBLE: usize = 8;
const GAP: usize = 12;

/// A frame on the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// From the destination address to the end of the padding.
    pub bytes: Vec<u8>,
    /// Whether its FCS is right.
    pub intact: bool,
    /// When its preamble began to leave.
    pub started: Time,
    /// When its last bit arrived.
    pub arrived: Time,
}

impl Frame {
    /// A good frame, padded with zeros to 60 bytes as any sender would.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut frame = Self::unpadded(bytes);
        frame.bytes.resize(frame.bytes.len().max(MIN_FRAME), 0);
        frame
    }

    /// A frame of exactly these bytes: a runt, if they are fewer than 60.
    pub fn unpadded(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), intact: true, started: Time::ZERO, arrived: Time::ZERO }
    }

    /// The same frame with a wrong FCS.
    #[must_use]
    pub fn damaged(self) -> Self {
        Self { intact: false, ..self }
    }
}

/// A wire's properties, the same in both directions.
///
/// By default it runs at the speed that its ends negotiate, with no delay and no loss. Every
/// frame also takes the time of its preamble, its FCS and the gap after it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wire {
    line_rate: Option<u64>,
    delay: Duration,
    loss: f64,
    seed: u64,
}

impl Wire {
    /// A perfect wire.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs at this rate whatever was negotiated.
    ///
    /// # Panics
    /// If the rate is zero.
    #[must_use]
    pub fn line_rate(self, bits_per_second: u64) -> Self {
        assert!(bits_per_second > 0, "a wire's line rate must be above zero");
        Self { line_rate: Some(bits_per_second), ..self }
    }

    /// Delays every frame, one way.
    #[must_use]
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Loses each frame with this probability. The same seed loses the same frames.
    ///
    /// # Panics
    /// If the probability is not between 0 and 1.
    #[must_use]
    pub fn loss(self, probability: f64, seed: u64) -> Self {
        assert!(
            (0.0..=1.0).contains(&probability),
            "a loss of {probability} is not between 0 and 1"
        );
        Self { loss: probability, seed, ..self }
    }

    fn time_of(&self, bytes: usize, speed: Speed) -> Duration {
        let rate = self.line_rate.unwrap_or(speed.bits_per_second());
        Duration::from_nanos((bytes as u64 * 8_000_000_000).div_ceil(rate))
    }
}

/// One direction of a wire.
pub(crate) struct Lane {
    wire: Wire,
    chance: fastrand::Rng,
    in_flight: VecDeque<Frame>,
    pub(crate) free_at: Time,
    pub(crate) lost: u64,
}

impl Lane {
    /// Lanes of different `number` lose different frames.
    pub(crate) fn new(wire: Wire, number: u64) -> Self {
        let chance = fastrand::Rng::with_seed(wire.seed ^ number.rotate_right(8));
        Self { wire, chance, in_flight: VecDeque::new(), free_at: Time::ZERO, lost: 0 }
    }

    pub(crate) fn carry(&mut self, now: Time, mut frame: Frame, speed: Speed) -> Time {
        let length = frame.bytes.len();
        frame.started = now.max(self.free_at);
        frame.arrived =
            frame.started + self.wire.time_of(PREAMBLE + length + FCS, speed) + self.wire.delay;
        self.free_at = frame.started + self.occupancy(length, speed);
        if self.chance.f64() < self.wire.loss {
            self.lost += 1;
        } else {
            self.in_flight.push_back(frame);
        }
        self.free_at
    }

    pub(crate) fn next_arrival(&self) -> Option<Time> {
        self.in_flight.front().map(|frame| frame.arrived)
    }

    pub(crate) fn take_arrived(&mut self, now: Time) -> Option<Frame> {
        (self.next_arrival()? <= now).then(|| self.in_flight.pop_front())?
    }
}

impl Port for Lane {
    fn send(&mut self, now: Time, frame: &[u8], intact: bool, speed: Speed) -> Time {
        self.carry(now, Frame { intact, ..Frame::unpadded(frame) }, speed)
    }

    fn occupancy(&self, length: usize, speed: Speed) -> Duration {
        self.wire.time_of(PREAMBLE + length + FCS + GAP, speed)
    }
}
