//! The command ring, which lies in the card.

use barewire_common::MacAddress;
use barewire_common::internal::{Fault, Wait};
use barewire_common::platform::{Platform, Registers};

use crate::bus::{Bus, address_words};
use crate::link::Port;
use crate::registers::{COMMAND_CONSUMER, COMMAND_PRODUCER, COMMAND_RING};

const SLOTS: u32 = 64;
const ROOM: Wait = Wait::new("room in the command ring", 10, 100_000);
const TAKEN: Wait = Wait::new("the firmware to take its commands", 10, 100_000);

#[derive(Clone, Copy)]
pub(crate) enum Command {
    /// While the host is down, received frames are discarded.
    HostUp(bool),
    /// Copies the station address and the largest frame into the statistics.
    Describe,
    Promiscuous(bool),
    /// Act on the link requests: for one port, or for both.
    Negotiate(Option<Port>),
    LoadStationAddress,
    AllMulticast(bool),
    Join(MacAddress),
    Leave(MacAddress),
}

impl Command {
    /// The first word, and the address that takes two more.
    fn encode(self) -> (u32, Option<MacAddress>) {
        let switch = |on| if on { 1 } else { 2 };
        let (kind, code, address) = match self {
            Self::HostUp(on) => (0x01, switch(on), None),
            Self::Describe => (0x04, 0, None),
            Self::Promiscuous(on) => (0x0a, switch(on), None),
            Self::Negotiate(None) => (0x0b, 0, None),
            Self::Negotiate(Some(port)) => (0x0b, switch(port == Port::Gigabit), None),
            Self::LoadStationAddress => (0x0c, 0, None),
            Self::AllMulticast(on) => (0x0e, switch(on), None),
            Self::Join(group) => (0x12, 0, Some(group)),
            Self::Leave(group) => (0x13, 0, Some(group)),
        };
        (kind << 24 | code << 12, address)
    }
}

/// Our end of the ring. Start a new one whenever the firmware starts.
#[derive(Default)]
pub(crate) struct Commands {
    producer: u32,
}

impl Commands {
    /// Waits for room, and publishes all of a command at once. It runs some time later.
    pub(crate) fn send<P: Platform>(
        &mut self,
        bus: &mut Bus<P>,
        command: Command,
    ) -> Result<(), Fault> {
        let (first, address) = command.encode();
        let words = [first].into_iter().chain(address.into_iter().flat_map(address_words));
        let needed = words.clone().count() as u32;
        bus.wait_for(&ROOM, COMMAND_CONSUMER, |consumer| {
            consumer < SLOTS && (consumer + SLOTS - 1 - self.producer) % SLOTS >= needed
        })?;
        for word in words {
            bus.registers.write32(COMMAND_RING + 4 * self.producer as usize, word);
            self.producer = (self.producer + 1) % SLOTS;
        }
        bus.write(COMMAND_PRODUCER, self.producer);
        Ok(())
    }

    /// Waits until every command so far has run. The firmware moves on in the ring before it runs
    /// one, so that shows only when it takes another.
    pub(crate) fn finish<P: Platform>(&mut self, bus: &mut Bus<P>) -> Result<(), Fault> {
        self.send(bus, Command::Describe)?;
        bus.wait_for(&TAKEN, COMMAND_CONSUMER, |consumer| consumer == self.producer).map(drop)
    }
}
