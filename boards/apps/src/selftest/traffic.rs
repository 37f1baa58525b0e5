//! Plain frames, in loopback.

use barewire_common::SendError;
use barewire_common::ethernet::{HEADER_LEN, MIN_FRAME_LEN};

use super::card::How;
use super::frames;
use super::report::{Finding, Outcome, finding};
use super::rig::{PATIENCE_US, Rig, compare, until};

/// How long each rate is measured.
const RATE_US: u64 = 250_000;
const MOST_UNDER_WAY: usize = 64;
/// Enough to go round the high-priority ring several times.
const URGENT_FRAMES: usize = 64;

pub(super) fn every_size(rig: &mut Rig<'_>) -> Outcome {
    let longest = rig.card.limits().max_frame();
    // Longest first, so that padding lies where other bytes have been.
    for len in (HEADER_LEN..=longest).rev() {
        rig.round_trip(len, How::Plain)?;
    }
    Ok(finding!(Pass, "every size from {HEADER_LEN} to {longest} bytes"))
}

pub(super) fn priority(rig: &mut Rig<'_>) -> Outcome {
    for len in MIN_FRAME_LEN..MIN_FRAME_LEN + URGENT_FRAMES {
        rig.round_trip(len, How::Urgent)?;
    }
    Ok(finding!(Pass, "{URGENT_FRAMES} frames"))
}

pub(super) fn rate(rig: &mut Rig<'_>) -> Outcome {
    let longest = rig.card.limits().max_frame();
    let short_frames = frames_per_second(rig, MIN_FRAME_LEN)?;
    let tenths = frames_per_second(rig, longest)? * longest as u64 * 8 / 100_000;
    let (whole, tenth) = (tenths / 10, tenths % 10);
    Ok(finding!(Pass, "{short_frames} frames/s of 60 bytes, {whole}.{tenth} Mb/s of {longest}"))
}

/// At most half a receive ring is under way, so a card that works loses nothing.
fn frames_per_second(rig: &mut Rig<'_>, len: usize) -> Result<u64, Finding> {
    rig.prepare(rig.own, len, 0);
    let (own, frame) = (rig.own, &rig.scratch[..len]);
    let window = (rig.card.limits().rx_frames / 2).clamp(1, MOST_UNDER_WAY);
    let (mut sent, mut received, mut damage) = (0, 0, Ok(()));
    let start = rig.card.tick();
    loop {
        let elapsed = rig.card.tick().micros_since(start);
        let under_way = usize::saturating_sub(sent, received);
        if elapsed >= RATE_US && under_way == 0 {
            break if sent == received {
                Ok(received as u64 * 1_000_000 / elapsed)
            } else {
                Err(finding!(Fail, "{received} frames came back for {sent}"))
            };
        }
        if elapsed < RATE_US && under_way <= window / 2 {
            sent += match rig.card.send(frame, How::Plain, window - under_way) {
                Err(SendError::Full) => 0,
                copies => copies?,
            };
        }
        if sent == received {
            continue;
        }
        let came = until(rig.card, PATIENCE_US, &mut |card| {
            let before = received;
            for _ in 0..window {
                let any = card.receive(&mut |arrival| {
                    if frames::is_under_test(arrival.bytes, own) && damage.is_ok() {
                        (received, damage) = (received + 1, compare(arrival.bytes, frame));
                    }
                });
                if !any {
                    break;
                }
            }
            received != before
        })?;
        core::mem::replace(&mut damage, Ok(()))?;
        if !came {
            return Err(finding!(Fail, "{} of {sent} frames were lost", sent - received));
        }
    }
}
