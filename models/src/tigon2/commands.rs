//! The command ring.

use super::dma::Fetch;
use super::events::Event;
use super::indices::Producer;
use super::info::RingFlags;
use super::posted::Ring;
use super::statistics::{Statistics, word};
use super::{Tigon2, sram};
use crate::ethernet::Address;
use crate::time::expire;
use crate::{Context, Rule, Time};

const ENTRIES: u32 = 64;
const LONGEST_PARTIAL_COUNT: u32 = 0xfffb;

#[derive(Default)]
pub(super) struct CommandRing {
    producer: Producer,
    consumer: u32,
    due: Option<Time>,
}

/// Code 1 is on and 2 is off. Any other is ignored silently.
fn switch(code: u32) -> Option<bool> {
    matches!(code, 1 | 2).then_some(code == 1)
}

impl Tigon2 {
    pub(super) fn publish_commands(&mut self, cx: &mut Context<'_>, producer: u32) {
        let ring = &mut self.firmware.commands;
        if ring.producer.advance(cx, "command", ENTRIES, producer) > 0 {
            ring.due.get_or_insert(cx.now + self.board.timing.command);
        }
    }

    pub(super) fn command_deadline(&self) -> Option<Time> {
        let able = !self.faults.commands_stuck && self.firmware.dma.can_read();
        self.firmware.commands.due.filter(|_| able)
    }

    fn take_slot(&mut self) -> Option<u32> {
        let ring = &mut self.firmware.commands;
        ring.producer.outstanding = ring.producer.outstanding.checked_sub(1)?;
        let slot = self.sram[sram::COMMAND_RING + 4 * ring.consumer as usize];
        ring.consumer = (ring.consumer + 1) % ENTRIES;
        self.sram[sram::COMMAND_CONSUMER] = ring.consumer;
        Some(slot)
    }

    pub(super) fn run_command(&mut self, cx: &mut Context<'_>) -> bool {
        if !expire(&mut self.command_deadline(), cx.now) {
            return false;
        }
        if let Some(command) = self.take_slot() {
            self.execute(cx, command);
        }
        let ring = &mut self.firmware.commands;
        ring.due = (ring.producer.outstanding > 0).then(|| cx.now + self.board.timing.command);
        true
    }

    fn execute(&mut self, cx: &mut Context<'_>, command: u32) {
        let (kind, code, index) = (command >> 24, command >> 12 & 0xfff, command & 0xfff);
        let sums = self.firmware.info.receive_flags().intersects(RingFlags::SUMS);
        match (kind, switch(code)) {
            (0x01, Some(up)) => {
                self.firmware.receiver.set_host_state(up);
                self.firmware.statistics.set_host_state(up);
            }
            (0x0a, Some(on)) => {
                self.firmware.filter.promiscuous = on;
                self.describe_interface();
            }
            (0x0e, Some(on)) => self.firmware.filter.all_multicast = on,
            (0x01 | 0x0a | 0x0e, None) => {}
            (0x03, _) => self.publish_buffers(cx, Ring::Standard, index),
            (0x10, _) => self.publish_buffers(cx, Ring::Jumbo, index),
            (0x04, _) => self.describe_interface(),
            (0x05, _) => self.reset_jumbo_ring(),
            (0x06, _) if !sums && command & 0xff_ffff <= LONGEST_PARTIAL_COUNT => {
                self.firmware.receiver.partial_count = command as usize & 0xffff;
            }
            (0x08 | 0x09, _) => self.list(self.sram.address_at(sram::MULTICAST), kind == 0x08),
            (0x12 | 0x13, _) => match self.take_slot().zip(self.take_slot()) {
                Some((high, low)) => self.list(sram::address_from(high, low), kind == 0x12),
                None => cx.violate(
                    Rule::BrokenChain,
                    format_args!("command {kind:#x} was published without its address"),
                ),
            },
            (0x0b, _) => self.request_link(cx.now, code),
            (0x0c, _) => self.firmware.filter.station = self.sram.address_at(sram::STATION),
            (0x0f, _) => {
                self.firmware.statistics.clear();
                self.describe_interface();
            }
            (0x11, _) => {
                let saved = self.firmware.info.saved_statistics;
                self.queue_read(cx.now, saved, 4 * Statistics::WORDS, Fetch::Statistics);
            }
            _ => {
                self.count(word::UNKNOWN_COMMANDS);
                return self.raise_event(Event::InvalidCommand(kind));
            }
        }
        if let Some(counter) = word::of_command(kind) {
            self.count(counter);
        }
    }

    /// The event comes even if the list did not change.
    fn list(&mut self, group: Address, add: bool) {
        self.firmware.filter.list(group, add);
        self.raise_event(if add { Event::MulticastAdded } else { Event::MulticastDeleted });
    }
}
