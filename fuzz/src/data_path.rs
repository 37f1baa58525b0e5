//! Moving frames, through a driver or its batch, with the checks on what is lent.

use std::hint::black_box;
use std::num::NonZero;

use barewire_common::ethernet::HEADER_LEN;
use barewire_common::{Driver, Halves, Instant, Limits};
use smoltcp::phy::{Device, PacketMeta, RxToken, TxToken};

use crate::{Area, Bound, Chip, Input, Machine, frames, settings};

/// Raw frames never wait, and one call looks at one ring's worth at most.
const RAW: Bound = Bound { accesses: 10_000, delay_ms: 0 };

pub(crate) struct DataPath<'a, C> {
    pub(crate) machine: &'a Machine<C>,
    pub(crate) limits: Limits,
}

impl<C: Chip> DataPath<'_, C> {
    pub(crate) fn raw<D: Driver>(&self, halves: Halves<'_, D>, input: &mut Input) {
        let (mut receiver, mut transmitter) = halves;
        self.machine.allow(RAW);
        let mut send = |input: &mut Input| {
            let (frame, how) = (frames::any(input), input.byte());
            let room = match how & 3 {
                3 => transmitter.reserve_priority(frame.len()),
                _ => transmitter.reserve(frame.len()),
            };
            let Ok(mut room) = room else { return };
            if how & 4 != 0 {
                room = room.with_checksums();
            }
            if how & 8 != 0 {
                room = room.with_vlan(settings::vlan(input));
            }
            if how < 0xf0 {
                room.send(|buffer| self.fill(buffer, &frame, true));
            }
        };
        let how = input.byte();
        if how & 1 == 0 {
            return send(input);
        }
        self.maybe_receive(how, input);
        let Some(mut frame) = receiver.receive() else { return };
        black_box((frame.vlan(), (how & 2 != 0).then(|| frame.checksums())));
        if how < 0xf0 {
            frame.consume(|bytes| {
                self.read(bytes, || {
                    if how & 12 == 12 {
                        send(input);
                    }
                });
                bytes.fill(how);
            });
        }
    }

    /// Uses tokens as smoltcp does, and as it does not.
    pub(crate) fn stack(&self, device: &mut impl Device, now: Instant, input: &mut Input) {
        self.machine.allow(C::BOUND);
        let how = input.byte();
        if how & 1 == 0 {
            if let Some(room) = device.transmit(now.into()).filter(|_| how < 0xf0) {
                self.spend(room, self.limits.large_send.unwrap_or(0), input);
            }
            return;
        }
        self.maybe_receive(how, input);
        if let Some((frame, room)) = device.receive(now.into()).filter(|_| how < 0xf0) {
            let reply = || {
                if how & 2 != 0 {
                    self.spend(room, 0, input);
                }
            };
            frame.consume(|bytes| self.read(bytes, reply));
        }
    }

    /// Or most looks would find nothing.
    fn maybe_receive(&self, how: u8, input: &mut Input) {
        if how & 0x10 == 0 {
            self.machine.world().receive(input);
        }
    }

    fn spend(&self, mut room: impl TxToken, large_send: usize, input: &mut Input) {
        let (frame, mss) = match input.below(8) {
            kind if kind == 7 || kind >= 4 && large_send != 0 => frames::long_write(input),
            _ => (frames::any(input), 0),
        };
        let mut meta = PacketMeta::default();
        meta.segmentation_offload_size = NonZero::new(mss);
        room.set_meta(meta);
        let promised = frame.len() <= self.limits.max_frame().max(large_send);
        room.consume(frame.len(), |buffer| self.fill(buffer, &frame, promised));
    }

    fn fill(&self, buffer: &mut [u8], frame: &[u8], promised: bool) {
        assert!(!promised || buffer.len() == frame.len(), "less is lent than was promised");
        let lent = &raw const *buffer;
        self.machine.lend(lent, Area::Buffers, || buffer.copy_from_slice(&frame[..buffer.len()]));
    }

    fn read(&self, frame: &[u8], meanwhile: impl FnOnce()) {
        let lens = HEADER_LEN..=self.limits.max_frame();
        assert!(lens.contains(&frame.len()), "a frame of {} bytes is lent", frame.len());
        self.machine.lend(frame, C::RECEIVES_INTO, || {
            let copy = frame.to_vec();
            meanwhile();
            assert!(black_box(frame) == copy, "sending has changed a frame that is lent");
        });
    }
}
