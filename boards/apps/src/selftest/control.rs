//! Interrupts, stopping and restarting.

use barewire_common::ethernet::MIN_FRAME_LEN;
use barewire_common::interrupt::Mode;
use barewire_common::{SendError, State};

use super::card::How;
use super::report::{Finding, Outcome, finding};
use super::rig::{PATIENCE_US, Rig};

const WAKE_UPS: usize = 16;

pub(super) fn interrupts(rig: &mut Rig<'_>) -> Outcome {
    if rig.settings.mode == Mode::Poll {
        return Ok(finding!(Untested, "mode=poll uses none"));
    }
    for seed in 0..WAKE_UPS {
        rig.prepare(rig.own, MIN_FRAME_LEN, seed);
        let slept = sleep_for_a_frame(rig);
        let (has_fired, was_raised) = (rig.signal.has_fired(), rig.card.disarm_interrupts());
        slept?;
        if rig.signal.is_stuck() {
            return Err(finding!(Fail, "the line is stuck, and not by this card's status"));
        }
        match (has_fired, was_raised) {
            (true, _) => rig.expect(MIN_FRAME_LEN)?,
            (false, true) => return Err(finding!(Fail, "the card raises one; the CPU gets none")),
            (false, false) => return Err(finding!(Fail, "the card raises none for a frame")),
        };
    }
    Ok(finding!(Pass, "{WAKE_UPS} sleeps, each ended by the card"))
}

/// Leaves the card armed. The driver is not serviced meanwhile, which could take the event away.
fn sleep_for_a_frame(rig: &mut Rig<'_>) -> Result<(), Finding> {
    let mut now = rig.card.tick();
    let is_armed = rig.until(PATIENCE_US, &mut |card| {
        card.receive(&mut |_| {});
        now = card.tick();
        let is_quiet = card.is_idle() && card.arm_interrupts();
        if !is_quiet {
            card.disarm_interrupts();
        }
        is_quiet
    })?;
    if !is_armed {
        return Err(finding!(Fail, "the card is never quiet enough to sleep"));
    }
    rig.card.send(&rig.scratch[..MIN_FRAME_LEN], How::Plain, 1)?;
    let deadline = now.plus_micros(PATIENCE_US);
    while !rig.signal.has_fired() && !rig.signal.is_stuck() && now < deadline {
        now = rig.card.sleep_until(deadline);
    }
    Ok(())
}

pub(super) fn stop(rig: &mut Rig<'_>) -> Outcome {
    make_busy(rig)?;
    rig.card.stop()?;
    let refusal = rig.card.send(&rig.scratch[..MIN_FRAME_LEN], How::Plain, 1);
    if (rig.card.state(), refusal) != (State::Stopped, Err(SendError::Stopped)) {
        return Err(finding!(Fail, "it still takes frames"));
    }
    Ok(finding!(Pass, "with frames under way"))
}

/// The card has already been restarted once, after the step that stopped it.
pub(super) fn restart(rig: &mut Rig<'_>) -> Outcome {
    go_round_the_ring(rig)?;
    make_busy(rig)?;
    rig.card.restart()?;
    rig.await_loopback()?;
    go_round_the_ring(rig)?;
    Ok(finding!(Pass, "after that stop, and with frames under way"))
}

/// This shows that the chip and the driver agree on where it starts and ends.
fn go_round_the_ring(rig: &mut Rig<'_>) -> Result<(), Finding> {
    for turn in 0..=rig.card.limits().rx_frames {
        rig.round_trip(MIN_FRAME_LEN + turn % 256, How::Plain)?;
    }
    Ok(())
}

fn make_busy(rig: &mut Rig<'_>) -> Result<(), Finding> {
    let limits = rig.card.limits();
    rig.prepare(rig.own, limits.max_frame(), 0);
    let copies = (limits.rx_frames / 2).max(1);
    Ok(rig.card.send(&rig.scratch[..limits.max_frame()], How::Plain, copies).map(drop)?)
}
