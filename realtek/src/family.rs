//! What differs between Realtek's families, and between the chips of one.

use barewire_common::internal::{Fault, Mark, Register};
use barewire_common::memory::Region;
use barewire_common::platform::{PciId, Platform};
use barewire_common::{Config, Error, Link, MacAddress, Offloads, Speed};

use crate::registers::WINDOW_SIZE;
use crate::{Bus, Rings, Sizes};

/// The `Memory` of a family's crate. [`wrap_core!`](crate::internal::wrap_core) implements this.
pub trait FamilyMemory {
    /// That type.
    type Memory;

    /// Takes it apart.
    fn regions(memory: Self::Memory) -> [Region; 2];

    /// Puts it together again, to give it back.
    fn memory(regions: [Region; 2], sizes: &'static Sizes) -> Self::Memory;
}

/// A family of chips. A value is one chip of it, as identified.
pub trait Family: FamilyMemory + Sized {
    /// The cards that the family comes on.
    const PCI_IDS: &'static [PciId];
    /// The least that the register window may be.
    const WINDOW_SIZE: usize = WINDOW_SIZE;
    /// The fastest link of any chip.
    const SPEED: Speed = Speed::Mbps100;
    /// Whether the [EEPROM](crate::internal::eeprom_address) is safe to read.
    const READS_EEPROM: bool = true;
    /// The count at which the timer interrupts.
    const TIMER_INT: Register<u32>;
    /// The habits that every chip of the family has. They cost no test.
    const SURE_HABITS: Habits;
    /// The habits that some chip has. The code for the others is left out.
    const POSSIBLE_HABITS: Habits;
    /// How its chips exchange frames with memory.
    type Rings: Rings<Self>;

    /// What this chip can do, and how it is to be set, under `config`.
    ///
    /// # Errors
    /// If the chip cannot do what `config` asks.
    fn profile(&self, config: &Config) -> Result<Profile, Error>;

    /// Whether it has the timer that moderates interrupts.
    fn has_timer(&self) -> bool {
        true
    }

    /// Whether the family's own code may turn the receiver of a stopped chip on.
    fn may_receive_while_stopped(&self) -> bool {
        false
    }

    /// Takes the chip from whatever had it, once, before its first reset.
    fn take_over<P: Platform>(&self, bus: &mut Bus<P>) {
        let _ = bus;
    }

    /// Lets DMA in progress end, ahead of a reset. The chip may be in any state. If it will not
    /// settle, the reset goes ahead anyway.
    fn drain<P: Platform>(&self, bus: &mut Bus<P>);

    /// The card's own station address. The chip has just been reset.
    fn factory_address<P: Platform>(&self, bus: &mut Bus<P>) -> MacAddress;

    /// The family's own step in starting: unlocked, after CPCR and the station address, and
    /// before the rings. It sets the timer's mark to the moderation.
    ///
    /// # Errors
    /// A timeout that names the step.
    fn configure<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault>;

    /// Wakes the PHY, and makes it negotiate or forces it, as `config` says.
    ///
    /// # Errors
    /// [`Error::Unsupported`], before any change, for a mode that it cannot do; or a timeout.
    fn start_link<P: Platform>(&self, bus: &mut Bus<P>, config: &Config) -> Result<(), Fault>;

    /// The link, if it is up.
    fn link<P: Platform>(&self, bus: &Bus<P>) -> Option<Link>;

    /// Work that is due when the link has come up or changed speed, or the chip was restarted.
    ///
    /// # Errors
    /// A timeout that names the step.
    fn link_came_up<P: Platform>(&self, bus: &mut Bus<P>, link: Link) -> Result<(), Fault> {
        let _ = (bus, link);
        Ok(())
    }

    /// Work that is due, still unlocked, when the station address has been written.
    ///
    /// # Errors
    /// A timeout that names the step.
    fn address_changed<P: Platform>(
        &self,
        bus: &mut Bus<P>,
        address: MacAddress,
    ) -> Result<(), Fault> {
        let _ = (bus, address);
        Ok(())
    }
}

/// A family whose chips have descriptors.
pub trait DescriptorFamily: Family {
    /// The transmit doorbell.
    const TPPOLL: Register<u8>;
    /// How many places higher than on the 8139C+ a receive descriptor's status bits sit.
    const RX_STATUS_SHIFT: u32;
    /// An array of as many marks as the longest transmit ring has slots.
    type Marks: AsRef<[Mark]> + AsMut<[Mark]>;

    /// An array to keep marks in.
    fn marks() -> Self::Marks;
}

bitflags::bitflags! {
    /// What the shared code does differently for some chips.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Habits: u16 {
        /// The hash's bytes run from the highest register down.
        const REVERSED_HASH = 1 << 0;
        /// Take all multicast, whatever the filter says.
        const IGNORE_HASH = 1 << 1;
        /// Have the chip strip tags even with no VLAN configured.
        const ALWAYS_STRIP = 1 << 2;
        /// A descriptor's tag may be written after its ownership bit.
        const TAG_CAN_LAG = 1 << 3;
        /// Ring the doorbell again while frames remain.
        const REPEAT_DOORBELL = 1 << 4;
        /// Restart after the receive FIFO overflows.
        const RESTART_ON_OVERFLOW = 1 << 5;
        /// The system error bit means what it says.
        const REPORTS_BUS_ERRORS = 1 << 6;
        /// Missed frames and transmit errors are counted from the tally.
        const LOSSES_IN_TALLY = 1 << 7;
        /// Write TCR and RCR before the chip is enabled, as well as after.
        const CONFIGURE_TWICE = 1 << 8;
        /// Transmit descriptors have their offload bits in word 1, IPv6's among them.
        const SECOND_GENERATION = 1 << 9;
        /// A finished transmit descriptor holds error bits.
        const REPORTS_TX_ERRORS = 1 << 10;
        /// A frame too long for a buffer shows only among the tally's receive errors.
        const DROPS_LONG_FRAMES = 1 << 11;
    }
}

impl Habits {
    /// These habits of a chip of `F`, in a form of which the compiler knows all that it can.
    pub(crate) const fn of<F: Family>(self) -> Self {
        self.intersection(F::POSSIBLE_HABITS).union(F::SURE_HABITS)
    }
}

/// One chip's abilities and register values.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The chip's name.
    pub name: &'static str,
    /// Whether DMA memory may lie above 4 GiB.
    pub wide_addresses: bool,
    /// What is left to the chip when sending.
    pub offloads: Offloads,
    /// What it needs done differently, besides the family's sure habits.
    pub habits: Habits,
    /// CPCR, without the VLAN and checksum bits.
    pub cpcr: u16,
    /// RCR, without the accept bits.
    pub rcr: u32,
    /// TCR.
    pub tcr: u32,
    /// The bits of TCR that select loopback.
    pub tcr_loopback: u32,
}
