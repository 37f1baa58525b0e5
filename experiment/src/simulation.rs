//! Running one scenario in virtual time.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use barewire_models::host::{HostPciPlatform, Options};
use barewire_models::{Harness, Time, tigon2::Tigon2 as Card};
use tigon2::{Checksums, Instant, SendError, State};
use tigon2::{Diagnosis, Driver, Firmware, Nic, Statistic, Statistics};

use crate::scenario::{STEP, Scenario};
use crate::traffic::{Datagram, RECEIVER, SENDER};

const LINK_UP: Duration = Duration::from_millis(200);
/// Long enough for every queue to fill, and for each card to write its statistics after that.
const WARM_UP: Duration = Duration::from_millis(150);
pub(crate) const WINDOW: Duration = Duration::from_millis(500);
const DRAIN: Duration = Duration::from_millis(100);

/// What happened during half a second of steady traffic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The datagrams that the sender's driver took.
    pub sent: usize,
    /// Those of them that never arrived whole, even afterwards.
    pub lost: usize,
    /// The datagrams that arrived whole.
    pub delivered: usize,
    /// What the sender's driver makes of its card's statistics.
    pub sender: Diagnosis,
    /// What the receiver's does.
    pub receiver: Diagnosis,
    statistics: [Statistics; 2],
}

impl Outcome {
    /// The payload that was sent, in Mb/s.
    pub fn sent_rate(&self) -> f64 {
        Datagram::megabits_per_second(self.sent, WINDOW)
    }

    /// The payload that was delivered, in Mb/s.
    pub fn delivered_rate(&self) -> f64 {
        Datagram::megabits_per_second(self.delivered, WINDOW)
    }

    /// The share of the datagrams that was lost, from 0 to 100.
    pub fn loss_percent(&self) -> f64 {
        100.0 * self.lost as f64 / self.sent.max(1) as f64
    }

    /// The share of the arriving frames that the receiving card dropped, from 0 to 100. One lost
    /// fragment costs a whole datagram.
    pub fn frame_loss_percent(&self) -> f64 {
        let dropped = self.receiver.lost;
        100.0 * dropped as f64 / (dropped + self.rise(Statistic::HCInUcastPkts)).max(1) as f64
    }

    /// How far one of the receiving card's counters rose.
    pub fn rise(&self, statistic: Statistic) -> u64 {
        self.statistics[1].since(&self.statistics[0], statistic)
    }
}

/// The driver comes first, so that it stops the card before the machine goes.
struct Host {
    nic: Nic<HostPciPlatform>,
    machine: Harness<Card>,
}

impl Host {
    fn start(machine: Harness<Card>, scenario: &Scenario) -> Result<Self> {
        // SAFETY: the driver's memory is never freed, and it lends none that the card owns.
        let platform = unsafe { machine.platform_with_pci() };
        let Scenario { buffers, config, tuning, .. } = *scenario;
        let firmware = Firmware::parse(Firmware::PLACEHOLDER)?;
        let nic = Nic::tuned(platform, buffers.allocate(), config, firmware, tuning)
            .map_err(|error| anyhow!("the driver did not start: {error}"))?;
        Ok(Self { nic, machine })
    }

    fn service(&mut self) -> Result<()> {
        self.nic.service(Instant::from_micros(self.machine.now().as_micros()));
        ensure!(self.nic.state() == State::Running, "a driver is {:?}", self.nic.state());
        Ok(())
    }
}

struct Pair {
    scenario: Scenario,
    sender: Host,
    receiver: Host,
    datagram: Datagram,
    /// When the load began, while there is one.
    sending_since: Option<Time>,
    frames_sent: usize,
    receiver_due: Time,
    /// The datagram that is arriving, and how many of its frames have.
    arriving: (usize, usize),
    /// The numbers of those that arrived whole.
    delivered: Vec<usize>,
}

impl Scenario {
    /// Simulates it. The same scenario always has the same outcome.
    ///
    /// # Errors
    /// If a driver refuses the settings or fails, or a frame arrives damaged.
    ///
    /// # Panics
    /// If a driver breaks one of the chip's rules.
    pub fn run(&self) -> Result<Outcome> {
        let card = |address| Card::builder().bus(self.bus).address(address).build();
        let (sender, receiver) = Options::new().join(card(SENDER), card(RECEIVER));
        let mut pair = Pair {
            scenario: *self,
            sender: Host::start(sender, self)?,
            receiver: Host::start(receiver, self)?,
            datagram: Datagram::new(self.config.mtu),
            sending_since: None,
            frames_sent: 0,
            receiver_due: Time::ZERO,
            arriving: (0, 0),
            delivered: Vec::new(),
        };
        pair.run_for(LINK_UP)?;
        pair.sender.nic.link()?.context("the link did not come up")?;

        pair.sending_since = Some(pair.now());
        pair.run_for(WARM_UP)?;
        let (first, delivered_before, earlier) = pair.progress();
        pair.run_for(WINDOW)?;
        let (end, delivered_by_end, later) = pair.progress();
        pair.sending_since = None;
        pair.run_for(DRAIN)?;

        let arrived = pair.delivered.iter().filter(|number| (first..end).contains(number)).count();
        Ok(Outcome {
            sent: end - first,
            lost: end - first - arrived,
            delivered: delivered_by_end - delivered_before,
            sender: Diagnosis::between(&earlier[0], &later[0]),
            receiver: Diagnosis::between(&earlier[1], &later[1]),
            statistics: [earlier, later].map(|[_, receiver]| receiver),
        })
    }
}

impl Pair {
    fn now(&self) -> Time {
        self.sender.machine.now()
    }

    fn datagrams_sent(&self) -> usize {
        self.frames_sent / self.datagram.frames().len()
    }

    /// The datagrams sent and delivered so far, and both cards' last statistics.
    fn progress(&self) -> (usize, usize, [Statistics; 2]) {
        let statistics = [&self.sender, &self.receiver].map(|host| host.nic.statistics().clone());
        (self.datagrams_sent(), self.delivered.len(), statistics)
    }

    fn run_for(&mut self, span: Duration) -> Result<()> {
        let end = self.now() + span;
        while self.now() < end {
            let now = self.now();
            self.sender.service()?;
            if let Some(since) = self.sending_since {
                self.send(now - since)?;
            }
            if now >= self.receiver_due {
                self.receiver_due = now + self.scenario.receiver_period;
                self.receiver.service()?;
                self.receive()?;
            }
            self.sender.machine.advance_to(now + STEP);
        }
        Ok(())
    }

    /// Sends until the driver is full, or the offered rate has been reached.
    fn send(&mut self, elapsed: Duration) -> Result<()> {
        let (frames, offered) = (self.datagram.frames(), self.scenario.offered);
        let mut batch = self.sender.nic.batch();
        loop {
            let (number, fragment) =
                (self.frames_sent / frames.len(), self.frames_sent % frames.len());
            if offered.is_some_and(|rate| Datagram::megabits_per_second(number, elapsed) >= rate) {
                return Ok(());
            }
            match batch.transmitter().reserve(frames[fragment].len()) {
                Ok(room) => {
                    room.with_checksums().send(|to| self.datagram.write(number, fragment, to))
                }
                Err(SendError::Full) => return Ok(()),
                Err(error) => return Err(error.into()),
            }
            self.frames_sent += 1;
        }
    }

    fn receive(&mut self) -> Result<()> {
        let mut receiver = self.receiver.nic.receiver();
        while let Some(mut frame) = receiver.receive() {
            ensure!(frame.checksums() != Checksums::Bad, "a frame arrived with a wrong checksum");
            let number = frame.consume(|bytes| self.datagram.check(bytes))?;
            let before = if self.arriving.0 == number { self.arriving.1 } else { 0 };
            self.arriving = (number, before + 1);
            if before + 1 == self.datagram.frames().len() {
                self.delivered.push(number);
            }
        }
        Ok(())
    }
}
