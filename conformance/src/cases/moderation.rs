//! One setting spaces the interrupts of a load, and delays no lone frame.

use std::time::Duration;

use barewire_common::Config;
use barewire_common::internal::fit_moderation;
use barewire_common::interrupt::Mode;

use super::handler::{Loop, Wiring};
use crate::Chip;
use crate::frames::{inbound, outbound};
use crate::rig::A_WHILE;

/// Long enough for any driver to notice that a load has ended.
const A_LULL: Duration = Duration::from_micros(2003);
/// Interrupts that come before a driver has noticed a load, after it, and for other reasons.
const EXTRA: u32 = 8;

/// A loop with this setting, and the spacing that its ring allows.
fn moderated(chip: &Chip, mode: Mode, micros: u16) -> (Loop, Duration) {
    let mut config = Config::new().with_moderation_us(micros);
    let mut cpu = Loop::new(chip.setup().coherent().config(config).rig(), mode, Wiring::Level);
    fit_moderation(&mut config, cpu.rig.nic.limits().rx_short_frames, chip.claims.speed);
    cpu.run_for(A_LULL);
    let longest = chip.claims.exceptions.longest_moderation_us.unwrap_or(u16::MAX);
    (cpu, Duration::from_micros(config.moderation_us.min(longest).into()))
}

/// The interrupts that `load` raises, and the time that it takes.
fn measure(cpu: &mut Loop, load: impl FnOnce(&mut Loop)) -> (u32, Duration) {
    let (before, start) = (cpu.signal.counts().claimed, cpu.rig.now());
    load(cpu);
    (cpu.signal.counts().claimed - before, cpu.rig.now() - start)
}

/// Frames come back to back, and are slow enough for the loop to sleep between two of them.
fn stream_len(chip: &Chip) -> usize {
    (chip.claims.speed.mbps() as usize * 3).clamp(60, 1000)
}

fn receive_a_stream(cpu: &mut Loop, count: usize, len: usize) {
    let frames: Vec<_> = (0..count).map(|n| inbound(n, len)).collect();
    frames.iter().for_each(|frame| cpu.rig.send(frame.clone()));
    // A round ends in a sleep, which must not outlast the stream by much.
    cpu.run_for(cpu.rig.wire_time(len) * (count as u32 + 16));
    assert!(std::mem::take(&mut cpu.received) == frames && cpu.rig.losses().is_empty());
}

pub(super) fn a_lone_frame_is_taken_as_soon_as_without_moderation(chip: &Chip) {
    for mode in [Mode::Irq, Mode::Adaptive, Mode::Poll] {
        let [off, on] = [0, Config::new().moderation_us].map(|micros| {
            let (mut cpu, _) = moderated(chip, mode, micros);
            let times = (0..8).map(|n| {
                if n % 2 == 1 {
                    receive_a_stream(&mut cpu, 40, stream_len(chip));
                }
                cpu.run_for(A_LULL);
                cpu.time_a_frame(n)
            });
            times.max().unwrap()
        });
        // A round of the loop takes a microsecond, and may have just begun.
        assert!(on <= off + Duration::from_micros(2), "{mode:?}: {on:?}, and {off:?} without");
    }
}

pub(super) fn a_streams_interrupts_are_spaced_by_the_setting(chip: &Chip) {
    const FRAMES: u32 = 600;
    let len = stream_len(chip);
    let frame_us = (len + 24) * 8 / chip.claims.speed.mbps() as usize;
    for frames_apart in [0, 4, 8] {
        let (mut cpu, spacing) = moderated(chip, Mode::Irq, (frames_apart * frame_us) as u16);
        let (count, taken) = measure(&mut cpu, |cpu| receive_a_stream(cpu, FRAMES as usize, len));
        let expected = match spacing {
            Duration::ZERO => FRAMES,
            _ => taken.div_duration_f64(spacing) as u32,
        };
        let allowed = expected * 2 / 3..=expected + EXTRA;
        assert!(allowed.contains(&count), "{count} interrupts in {taken:?}, {spacing:?} apart");
    }
}

pub(super) fn a_waiting_senders_interrupts_are_spaced_by_the_setting(chip: &Chip) {
    // A card that reports every frame lets a sender sleep only between long ones. One that reports
    // batches interrupts often only for short ones.
    let mbps = chip.claims.speed.mbps() as usize;
    let loads = [(1000 + 12 * mbps, 60 + mbps / 7), (500 + 2 * mbps, stream_len(chip))];
    let spared = loads.map(|(frames, len)| moderation_spares_a_sender(chip, frames, len));
    assert!(spared.contains(&true) || chip.claims.exceptions.register_slots.is_some());
}

/// Checks the spacing, and returns whether interrupts come closer together without it.
fn moderation_spares_a_sender(chip: &Chip, frames: usize, len: usize) -> bool {
    let [(off, unhindered, _), (on, taken, spacing)] = [0, u16::MAX].map(|micros| {
        let (mut cpu, spacing) = moderated(chip, Mode::Irq, micros);
        let (count, taken) = measure(&mut cpu, |cpu| {
            let mut sent = 0;
            loop {
                let fits = |&n: &usize| cpu.rig.nic.send(&outbound(n, len)).is_ok();
                sent += (sent..frames).take_while(fits).count();
                if sent == frames {
                    break;
                }
                cpu.round(cpu.rig.now() + A_WHILE);
            }
        });
        assert!(cpu.rig.sent().into_iter().eq((0..frames).map(|n| outbound(n, len))));
        (count, taken, spacing)
    });
    // A few slots would run dry, so those are not moderated.
    if chip.claims.exceptions.register_slots.is_some() {
        assert_eq!((on, taken), (off, unhindered));
        return false;
    }
    let allowed = taken.div_duration_f64(spacing) as u32 + EXTRA;
    assert!(on <= allowed, "{on} and {off} in {taken:?}, {spacing:?} apart");
    assert!(taken < unhindered * 102 / 100 + 2 * spacing, "{taken:?}, and {unhindered:?} without");
    off > allowed
}
