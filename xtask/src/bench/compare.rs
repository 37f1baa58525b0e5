//! One card's rounds, from the builds to its report.

use std::time::Duration;

use anyhow::{Context, Result};

use super::ceiling::{self, Native};
use super::conditions::conditions;
use super::cost::Meter;
use super::footprint::Footprint;
use super::measure::megabits;
use super::report::{Report, Side};
use super::traffic::Traffic;
use super::turn::{Booted, Turn, turns};
use super::{Measure, Options, probe, system};
use crate::{Hardware, PrivateNetwork};

/// All that is to be measured on one card.
pub(super) struct Comparison<'a> {
    options: &'a Options,
    timed: Vec<Turn>,
    counted: Vec<Turn>,
    report: Report,
}

impl<'a> Comparison<'a> {
    /// Builds and fetches everything, which cannot be done inside a private network. A card for
    /// which that fails is left with nothing to measure.
    pub(super) fn prepare(options: &'a Options, hardware: &Hardware) -> Self {
        let turns = |is_counted| turns(options, hardware, is_counted);
        let report = Report::new(hardware, options.rounds, options.seconds);
        let mut this = Self { options, timed: turns(false), counted: turns(true), report };
        if let Err(error) = this.build() {
            this.report.fail("the set-up", &error);
            (this.timed, this.counted) = Default::default();
        }
        this
    }

    fn build(&mut self) -> Result<()> {
        let (mut has_linux, hardware) = (false, &self.report.hardware);
        hardware.board.qemu.path()?;
        for turn in self.timed.iter().chain(&self.counted) {
            turn.build()?;
            has_linux |= turn.side == Side::Linux;
        }
        self.report.conditions = conditions(hardware, has_linux)?;
        if self.options.wants(Measure::CodeSize, hardware) {
            self.report.footprint = Some(Footprint::of(hardware.chip())?);
        }
        Ok(())
    }

    pub(super) fn boots_guests(&self) -> bool {
        !(self.timed.is_empty() && self.counted.is_empty())
    }

    /// What fails is noted in the report, and the rest goes on.
    pub(super) fn run(mut self) -> Report {
        if self.boots_guests() {
            let outcome = PrivateNetwork::run(|network| {
                self.time_rounds(network);
                // Last, since this thread then keeps to one core.
                system::stay_on_one_core()?;
                self.count(network);
                Ok(())
            });
            outcome.unwrap_or_else(|error| self.report.fail("the host", &error));
        }
        self.report
    }

    fn time_rounds(&mut self, network: &PrivateNetwork) {
        if self.timed.is_empty() {
            return;
        }
        for round in 1..=self.options.rounds {
            for turn in &self.timed {
                turn.run(network, &mut self.report, |measure, booted, report| {
                    let value = time(measure, booted, network, report.seconds)?;
                    report.record(measure, turn.side, round, value);
                    Ok(())
                });
            }
            if let Err(error) = self.time_ceilings(network, round) {
                self.report.fail("the ceilings", &error);
            }
            // A drift in the host's speed then favours nobody.
            self.timed.reverse();
        }
    }

    fn time_ceilings(&mut self, network: &PrivateNetwork, round: u32) -> Result<()> {
        let native = Native::attach(network, self.report.hardware.mtu)?;
        let ours = self.timed.iter().filter(|turn| turn.side == Side::Ours);
        for &measure in ours.flat_map(|turn| &turn.measures) {
            if ceiling::exists_for(measure) {
                self.report.record(measure, Side::Ceiling, round, native.take(measure)?);
            }
        }
        Ok(())
    }

    /// Counts do not drift with the host's speed, so one boot does for all rounds.
    fn count(&mut self, network: &PrivateNetwork) {
        for turn in &self.counted {
            turn.run(network, &mut self.report, |measure, booted, report| {
                let mut meter = Meter::attach(&mut booted.machine, &report.hardware)?;
                let counts = meter.take(measure, network, &report.hardware, report.rounds)?;
                report.record_counts(measure, turn.side, counts);
                Ok(())
            });
        }
    }
}

/// One figure, in the measure's unit.
fn time(
    measure: Measure,
    Booted { machine, server }: &mut Booted,
    network: &PrivateNetwork,
    length: Duration,
) -> Result<f64> {
    let address = PrivateNetwork::GUEST.address();
    Ok(match measure {
        Measure::TcpReceive => megabits(Traffic::to_sink()?.rate(length)?),
        Measure::TcpSend => megabits(Traffic::from_source()?.rate(length)?),
        Measure::Frames => Traffic::Frames(network).rate(length)? * 1e-3,
        Measure::RoundTrip => probe::round_trip_seconds(address, length)? * 1e6,
        Measure::Download => megabits(server.rate_to(machine)?),
        Measure::StartUp => machine.time_to_ready().context("it is not ready")?.as_secs_f64() * 1e3,
        Measure::EntryToReady => {
            probe::stats(address)?["ready_ms"].as_f64().context("it is not ready")?
        }
        _ => unreachable!("{measure:?} is not timed"),
    })
}
