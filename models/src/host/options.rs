//! The choices for a modelled machine.

use std::time::Duration;

use super::Hazards;
use crate::Harness;
use crate::pci::FirmwareState;
use crate::{Abilities, Card, Wire};

/// What the driver's accesses cost in virtual time. The card works on meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Costs {
    /// A register read, or any configuration access: 500 ns by default.
    pub register_read: Duration,
    /// A posted register write: 50 ns.
    pub register_write: Duration,
    /// A descriptor load or store: 2 ns, so that a polling loop gets somewhere.
    pub descriptor: Duration,
}

impl Default for Costs {
    fn default() -> Self {
        Self {
            register_read: Duration::from_nanos(500),
            register_write: Duration::from_nanos(50),
            descriptor: Duration::from_nanos(2),
        }
    }
}

/// The choices for a [`Harness`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) wire: Wire,
    pub(super) partner: Option<Abilities>,
    pub(super) partner_obeys_pause: bool,
    pub(super) bus_base: Option<u64>,
    pub(super) buffers_stores: bool,
    pub(super) hazards: Hazards,
    pub(super) seed: u64,
    pub(super) lag: Duration,
    pub(super) costs: Costs,
    pub(super) firmware: FirmwareState,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            wire: Wire::new(),
            partner: Some(Abilities::GIGABIT | Abilities::PAUSE),
            partner_obeys_pause: false,
            bus_base: None,
            buffers_stores: false,
            hazards: Hazards::empty(),
            seed: 0,
            lag: Duration::from_micros(20),
            costs: Costs::default(),
            firmware: FirmwareState::Idle,
        }
    }
}

impl Options {
    /// The defaults: a perfect wire to a gigabit partner, and coherent memory at 1 GiB, or a
    /// quarter of the way up for a card with fewer than 32 address bits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The wire.
    pub fn wire(self, wire: Wire) -> Self {
        Self { wire, ..self }
    }

    /// What the test's end of the wire offers. `None` starts with the cable out.
    pub fn partner(self, partner: Option<Abilities>) -> Self {
        Self { partner, ..self }
    }

    /// Makes the test's end hold its frames back when the card sends a pause frame.
    pub fn partner_obeys_pause(self) -> Self {
        Self { partner_obeys_pause: true, ..self }
    }

    /// The bus address from which memory is granted. It may be above 4 GiB.
    pub fn bus_base(self, bus_base: u64) -> Self {
        Self { bus_base: Some(bus_base), ..self }
    }

    /// Hides the CPU's descriptor stores from the chip until a write barrier, or for 20 µs.
    ///
    /// A doorbell without a barrier before it then finds nothing to send. An ownership bit
    /// without a barrier before it is a [`MissingBarrier`](crate::Rule::MissingBarrier).
    /// [`Hazards`] that reorder loads or stores take the place of this.
    pub fn buffered_stores(self) -> Self {
        Self { buffers_stores: true, ..self }
    }

    /// Lets the machine take these liberties. The same seed and the same calls give the same run.
    pub fn hazards(self, hazards: Hazards, seed: u64) -> Self {
        Self { hazards, seed, ..self }
    }

    /// How long [`Hazards::LATE_STORES`] and [`Hazards::STALE_LOADS`] may hide a store that no
    /// barrier follows: 20 µs by default.
    pub fn longest_lag(self, lag: Duration) -> Self {
        Self { lag, ..self }
    }

    /// What accesses cost.
    pub fn costs(self, costs: Costs) -> Self {
        Self { costs, ..self }
    }

    /// How firmware left the card, for a driver that gets configuration space. By default that is
    /// [`FirmwareState::Idle`].
    pub fn firmware(self, firmware: FirmwareState) -> Self {
        Self { firmware, ..self }
    }

    /// A machine with `card`, whose wire leads to the test.
    pub fn attach<C: Card>(self, card: C) -> Harness<C> {
        Harness::at(super::World::new(vec![Box::new(card)], self), 0)
    }

    /// Two such machines on one clock, with the wire between their cards.
    pub fn join<A: Card, B: Card>(self, first: A, second: B) -> (Harness<A>, Harness<B>) {
        let world = super::World::new(vec![Box::new(first), Box::new(second)], self);
        (Harness::at(world.clone(), 0), Harness::at(world, 1))
    }
}
