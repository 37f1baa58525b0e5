//! A running driver on its bench, and the steps that many cases take.

use std::ops::Deref;
use std::time::Duration;

use barewire_common::{Config, Counter, SendError, State};
use barewire_models::Time;

use crate::frames::{inbound, outbound};
use crate::{Bench, Chip, Nic, Setup};

/// Longer than any driver's period of housekeeping.
pub(crate) const A_WHILE: Duration = Duration::from_millis(1500);
/// More frames than any ring holds.
const ENDLESS: usize = 1 << 16;

/// A running driver and its card. Its other methods are those of [`Bench`].
pub struct Rig {
    /// The driver.
    pub nic: Box<dyn Nic>,
    /// The card and its machine.
    pub bench: Bench,
}

impl Chip {
    /// A running driver with the default choices.
    pub fn rig(&self) -> Rig {
        self.setup().rig()
    }

    /// A running driver with `config`.
    pub fn rig_with(&self, config: Config) -> Rig {
        self.setup().config(config).rig()
    }
}

impl Setup {
    /// Powers the card up, starts the driver and waits for the link.
    #[track_caller]
    pub fn rig(self) -> Rig {
        self.bench().rig()
    }
}

impl Bench {
    /// Starts the driver and waits for the link.
    #[track_caller]
    pub fn rig(self) -> Rig {
        let nic = self.start().expect("the driver should start");
        let mut rig = Rig { nic, bench: self };
        rig.await_link();
        rig
    }
}

impl Deref for Rig {
    type Target = Bench;

    fn deref(&self) -> &Bench {
        &self.bench
    }
}

impl Rig {
    /// The driver, for a test that knows its type.
    pub fn driver<D: 'static>(&mut self) -> &mut D {
        self.nic.as_any().downcast_mut().expect("the driver is of another type")
    }

    /// Calls `service`, and returns its deadline.
    pub fn service(&mut self) -> Time {
        let deadline = self.nic.service(self.bench.instant());
        Time::from_nanos(deadline.micros().saturating_mul(1000))
    }

    /// Lets time pass as a user who sleeps until each deadline would. Returns the wake-ups.
    pub fn idle(&mut self, span: Duration) -> usize {
        let (end, mut wake_ups) = (self.now() + span, 0);
        while self.now() < end {
            let deadline = self.service().max(self.now() + Duration::from_micros(1));
            self.advance_to(deadline.min(end));
            wake_ups += 1;
        }
        wake_ups
    }

    /// Waits for the link, and lets the driver see it.
    #[track_caller]
    pub fn await_link(&mut self) {
        self.wait_for_link().expect("the link should come up");
        self.idle(A_WHILE);
        self.nic.link().expect("the card should answer").expect("the driver should see the link");
    }

    /// One of the driver's counters.
    pub fn count(&mut self, counter: Counter) -> u64 {
        self.nic.counters()[counter]
    }

    /// Every count of lost frames that is not zero.
    pub fn losses(&mut self) -> Vec<(Counter, u64)> {
        use Counter::*;
        let counters = self.nic.counters();
        let traffic = [RxFrames, RxBytes, RxVerifiedByChip, TxFrames, TxBytes, TxLargeSends];
        let events = [LinkChanges, TxTimeouts, BusErrors, Restarts];
        let causes = Counter::ALL.iter().filter(|it| !traffic.contains(it) && !events.contains(it));
        causes.map(|&cause| (cause, counters[cause])).filter(|loss| loss.1 != 0).collect()
    }

    /// How many frames the receive ring holds.
    pub fn rx_frames(&mut self) -> usize {
        self.nic.limits().rx_frames
    }

    /// The time that a frame of `len` bytes takes on the wire, with preamble, FCS and gap.
    pub fn wire_time(&self, len: usize) -> Duration {
        let rate = self.link().expect("the link should be up").speed.bits_per_second();
        Duration::from_nanos((len as u64 + 24) * 8_000_000_000 / rate)
    }

    /// The frames that leave the card. The driver is called only if its chip loses doorbells.
    pub fn sent(&mut self) -> Vec<Vec<u8>> {
        self.settle();
        if self.claims.exceptions.loses_doorbells && self.nic.state() == State::Running {
            self.idle(Duration::from_millis(3));
            self.settle();
        }
        self.take_frames().into_iter().filter(|it| it.intact).map(|it| it.bytes).collect()
    }

    /// Takes raw frames until none is left in the ring, in the card or on the wire.
    pub fn received(&mut self) -> Vec<Vec<u8>> {
        self.gather(|rig| rig.nic.take().map(|frame| frame.bytes))
    }

    /// The same, as smoltcp would take them.
    pub fn stack_received(&mut self) -> Vec<Vec<u8>> {
        self.gather(|rig| rig.nic.stack_take(rig.bench.instant(), None).map(|frame| frame.0))
    }

    fn gather(&mut self, take: fn(&mut Self) -> Option<Vec<u8>>) -> Vec<Vec<u8>> {
        let (mut frames, mut empty_looks) = (Vec::new(), 0);
        // A call may end on a ring's worth of bad frames, with more waiting in the card.
        while empty_looks < 3 {
            self.settle();
            let before = frames.len();
            frames.extend(std::iter::from_fn(|| take(self)).take(ENDLESS));
            assert!(frames.len() < ENDLESS, "the driver yields frames without end");
            empty_looks = if frames.len() == before { empty_looks + 1 } else { 0 };
        }
        frames
    }

    /// Whether `frame` gets from the wire to a user, unchanged and alone.
    #[track_caller]
    pub fn hears(&mut self, frame: &[u8]) -> bool {
        self.deliver(frame);
        let received = self.received();
        assert!(received.is_empty() || received == [frame], "something else arrived");
        !received.is_empty()
    }

    /// Sends a raw frame, waiting for room as a user would.
    #[track_caller]
    pub fn send_when_room(&mut self, frame: &[u8]) {
        let end = self.now() + A_WHILE;
        while let Err(error) = self.nic.send(frame) {
            assert!(error == SendError::Full && self.now() < end, "no room came: {error}");
            self.advance(self.wire_time(frame.len()));
        }
    }

    /// Sends frames of `len` bytes until there is no room, and returns them.
    #[track_caller]
    pub fn fill_transmit_ring(&mut self, len: usize) -> Vec<Vec<u8>> {
        let mut queued = Vec::new();
        while queued.len() < ENDLESS {
            let frame = outbound(queued.len(), len);
            match self.nic.send(&frame) {
                Ok(_) => queued.push(frame),
                Err(SendError::Full) => return queued,
                Err(error) => panic!("{error}"),
            }
        }
        panic!("the transmit ring never fills")
    }

    /// Moves `count` frames of assorted lengths each way, one at a time, and compares them.
    #[track_caller]
    pub fn assert_traffic_flows(&mut self, count: usize) {
        for n in 0..count {
            let len = 60 + n * 331 % 1455;
            assert!(self.hears(&inbound(n, len)), "frame {n} did not arrive");
            self.nic.send(&outbound(n, len)).expect("an idle driver should have room");
            assert!(self.sent() == [outbound(n, len)], "frame {n} did not leave as it was");
        }
    }
}
