//! The chip's structures in memory. Each field has 16 bits, in a slot as wide as the bus.

use barewire_common::internal::{Block, Entry, Table};
use barewire_common::platform::Dma;
use barewire_common::{Counter, Error};

use crate::Layout;

/// In a link: the list ends here.
pub(crate) const EOL: u16 = 1;
/// The chip joins a page register to a 16-bit pointer, with no carry.
pub(crate) const PAGE_BYTES: usize = 1 << 16;

/// A resource: an empty receive buffer.
pub(crate) mod resource {
    pub(crate) const ADDRESS_LOW: usize = 0;
    pub(crate) const ADDRESS_HIGH: usize = 1;
    pub(crate) const WORDS_LOW: usize = 2;
    pub(crate) const WORDS_HIGH: usize = 3;
    pub(crate) const FIELDS: usize = 4;
}

/// A receive descriptor.
pub(crate) mod rx {
    pub(crate) const STATUS: usize = 0;
    /// With the FCS.
    pub(crate) const BYTES: usize = 1;
    pub(crate) const ADDRESS_LOW: usize = 2;
    pub(crate) const ADDRESS_HIGH: usize = 3;
    pub(crate) const LINK: usize = 5;
    /// The chip zeroes it last.
    pub(crate) const IN_USE: usize = 6;
    pub(crate) const FIELDS: usize = 7;

    pub(crate) const RECEIVED_WELL: u16 = 1 << 0;
    pub(crate) const ALIGNMENT_ERROR: u16 = 1 << 2;
    pub(crate) const CRC_ERROR: u16 = 1 << 3;
}

/// A transmit descriptor with one fragment.
pub(crate) mod tx {
    /// Zero until the chip is done with the frame. It writes this, and only then reads the link.
    pub(crate) const STATUS: usize = 0;
    pub(crate) const CONFIG: usize = 1;
    pub(crate) const BYTES: usize = 2;
    pub(crate) const FRAGMENTS: usize = 3;
    pub(crate) const ADDRESS_LOW: usize = 4;
    pub(crate) const ADDRESS_HIGH: usize = 5;
    pub(crate) const FRAGMENT_BYTES: usize = 6;
    pub(crate) const LINK: usize = 7;
    pub(crate) const FIELDS: usize = 8;

    pub(crate) const INTERRUPT: u16 = 1 << 15;

    /// Without it, the chip has stopped on this descriptor.
    pub(crate) const SENT: u16 = 1 << 0;
    pub(crate) const UNDERRUN: u16 = 1 << 2;
    pub(crate) const TOO_MANY_COLLISIONS: u16 = 1 << 6;
    pub(crate) const NO_CARRIER: u16 = 1 << 7 | 1 << 8;
}

/// Why the chip gave a frame up.
pub(crate) const fn abort_cause(status: u16) -> Counter {
    if status & tx::UNDERRUN != 0 {
        Counter::TxUnderrun
    } else if status & tx::TOO_MANY_COLLISIONS != 0 {
        Counter::TxCollision
    } else {
        Counter::TxError
    }
}

/// The low and the high half of a bus address.
pub(crate) const fn halves(bus_address: u64) -> [u16; 2] {
    [bus_address as u16, (bus_address >> 16) as u16]
}

/// An array of descriptors in the layout `L`.
pub(crate) struct Area<M, L: Layout, const FIELDS: usize>(Table<M, L::Slot, FIELDS>);

impl<M: Dma, L: Layout, const FIELDS: usize> Area<M, L, FIELDS> {
    pub(crate) const ENTRY_BYTES: usize = FIELDS * L::SLOT_BYTES;

    pub(crate) const fn new(dma: M) -> Self {
        Self(Table::new(dma))
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> Option<Descriptor<'_, M, L, FIELDS>> {
        self.0.entry(index).map(Descriptor)
    }

    /// For the upper address register.
    pub(crate) const fn page(&self) -> u16 {
        halves(self.0.bus_address())[1]
    }

    /// Where in the page descriptor `index` is.
    #[inline]
    pub(crate) const fn pointer(&self, index: usize) -> u16 {
        (self.0.bus_address() as u16).wrapping_add(index.wrapping_mul(Self::ENTRY_BYTES) as u16)
    }

    /// Checks that the first `count` descriptors lie in `page`.
    pub(crate) const fn check_page(&self, page: u16, count: usize) -> Result<(), Error> {
        let end = self.pointer(0) as usize + count * Self::ENTRY_BYTES;
        if self.page() == page && end <= PAGE_BYTES {
            return Ok(());
        }
        Err(Error::CrossesPage { bus_address: self.0.bus_address(), page: PAGE_BYTES })
    }

    pub(crate) const fn dma(&self) -> &M {
        self.0.dma()
    }

    pub(crate) const fn block(&mut self) -> &mut Block<M> {
        self.0.block()
    }
}

/// One descriptor, whose fields are plain numbers.
pub(crate) struct Descriptor<'a, M, L: Layout, const FIELDS: usize>(Entry<'a, M, L::Slot, FIELDS>);

impl<M: Dma, L: Layout, const FIELDS: usize> Descriptor<'_, M, L, FIELDS> {
    #[inline]
    pub(crate) fn get<const FIELD: usize>(&self) -> u16 {
        L::decode(self.0.load::<FIELD>())
    }

    #[inline]
    pub(crate) fn set<const FIELD: usize>(&self, value: u16) {
        self.0.store::<FIELD>(L::encode(value));
    }
}
