//! The `rtl8139cp` driver against QEMU's `rtl8139`.

mod addresses;
mod control;
mod memory;
mod older;
mod traffic;

use std::ops::Deref;

use anyhow::Result;
use barewire_common::memory::Region;
use barewire_common::{Config, Driver};
use rtl8139cp::{Coherent, Memory, Storage};

use super::machine::{Backend, Machine, Sleep, Window};
use super::pc::{Bank, LOW_RAM, Slot};
use crate::frames::{Mac, plain};

const FACTORY: Mac = [0x52, 0x54, 0x00, 0xa1, 0xb2, 0xc3];

type Platform = (Window, Coherent, Sleep, Slot);
type Nic = rtl8139cp::Nic<Platform>;

/// The card in its machine.
struct Card {
    slot: Slot,
    registers: Window,
}

impl Deref for Card {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.slot.0
    }
}

impl Card {
    fn new(backend: Backend) -> Result<Self> {
        let mac = FACTORY.map(|octet| format!("{octet:02x}")).join(":");
        let slot = Slot::start(&format!("rtl8139,mac={mac}"), backend)?;
        Ok(Self { registers: slot.assign(1, 256), slot })
    }

    /// A card, and a driver with the default storage.
    fn driven(config: Config) -> Result<(Self, Nic)> {
        let card = Self::new(Backend::Test)?;
        let nic = Nic::new(card.platform(LOW_RAM), card.default_memory(LOW_RAM), config);
        Ok((card, nic.map_err(|failure| failure.error)?))
    }

    fn platform(&self, (offset, bus_address): Bank) -> Platform {
        (self.registers.clone(), self.dma(offset, bus_address), Sleep, self.slot.clone())
    }

    fn default_memory(&self, bank: Bank) -> Memory {
        self.memory::<64, { 96 * 1024 }, 1536, 0>(bank)
    }

    fn memory<const RING: usize, const ARENA: usize, const BUFFER: usize, const URGENT: usize>(
        &self,
        (offset, _): Bank,
    ) -> Memory {
        let [descriptors, buffers]: [Region; 2] = [
            Storage::<RING, RING, ARENA, BUFFER, URGENT>::DESCRIPTOR_BYTES,
            Storage::<RING, RING, ARENA, BUFFER, URGENT>::BUFFER_BYTES,
        ]
        .map(|len| self.allocate(offset, len));
        Storage::<RING, RING, ARENA, BUFFER, URGENT>::place(descriptors, buffers)
    }

    /// Whether a frame for `destination` gets to the driver.
    fn passes(&self, nic: &mut impl Driver, destination: Mac) -> bool {
        let frame = plain(destination, 0, 100);
        self.deliver(&frame);
        let received = received(nic);
        assert!(received.is_empty() || received == [frame]);
        !received.is_empty()
    }

    #[track_caller]
    fn assert_traffic_flows(&self, nic: &mut impl Driver) {
        let own = nic.mac_address().0;
        assert!(self.passes(nic, own), "nothing is received");
        let frame = plain(FACTORY, 1, 1514);
        send(nic, &frame);
        assert_eq!(self.sent(), [frame]);
    }
}

fn send(nic: &mut impl Driver, frame: &[u8]) {
    nic.transmitter().reserve(frame.len()).unwrap().send(|room| room.copy_from_slice(frame));
}

/// Every frame that is waiting.
fn received(nic: &mut impl Driver) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| Some(nic.receiver().receive()?.consume(|frame| frame.to_vec()))).collect()
}
