//! Descriptors: fields that the CPU and the chip both use.

use core::marker::PhantomData;

use super::Block;
use crate::platform::{Dma, Field};

/// `u16` or `u32`: the width of a descriptor's fields.
pub trait Word: sealed::Access {}

mod sealed {
    use crate::platform::{Dma, Field};

    pub trait Access: Copy {
        fn load(dma: &impl Dma, field: &Field<Self>) -> Self;
        /// # Safety
        /// As for [`Dma::store32`].
        unsafe fn store(self, dma: &impl Dma, field: &Field<Self>);
    }
}

macro_rules! word {
    ($type:ty, $load:ident, $store:ident) => {
        impl Word for $type {}

        impl sealed::Access for $type {
            fn load(dma: &impl Dma, field: &Field<Self>) -> Self {
                dma.$load(field)
            }

            unsafe fn store(self, dma: &impl Dma, field: &Field<Self>) {
                // SAFETY: the caller's promise is passed on.
                unsafe { dma.$store(field, self) }
            }
        }
    };
}

word!(u16, load16, store16);
word!(u32, load32, store32);

/// An array of descriptors, each of `FIELDS` words. Every access goes through the platform.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Table<M, W, const FIELDS: usize> {
    block: Block<M>,
    word: PhantomData<W>,
}

impl<M: Dma, W: Word, const FIELDS: usize> Table<M, W, FIELDS> {
    /// The bytes of one descriptor.
    pub const ENTRY_BYTES: usize = size_of::<[W; FIELDS]>();

    /// A table that is empty until its [`block`](Self::block) is mapped.
    pub const fn new(dma: M) -> Self {
        Self { block: Block::empty(dma), word: PhantomData }
    }

    /// The descriptor at `index`, if the table is that long.
    pub fn entry(&self, index: usize) -> Option<Entry<'_, M, W, FIELDS>> {
        (index < self.block.len / Self::ENTRY_BYTES).then(|| Entry {
            dma: &self.block.dma,
            // SAFETY: the entry is inside the block, which is initialised and 4-aligned. Its
            // fields are volatile cells, so the chip may change them under this reference.
            fields: unsafe { self.block.start.cast().add(index).as_ref() },
        })
    }

    /// Where the card finds the first descriptor.
    pub const fn bus_address(&self) -> u64 {
        self.block.bus_address
    }

    /// The platform, for its barriers.
    pub const fn dma(&self) -> &M {
        &self.block.dma
    }

    /// The block, for a [`Grant`](super::grant::Grant) to map or release.
    pub const fn block(&mut self) -> &mut Block<M> {
        &mut self.block
    }
}

/// One descriptor. Values are as they lie in memory: byte order is the driver's to convert.
pub struct Entry<'a, M, W: Word, const FIELDS: usize> {
    dma: &'a M,
    fields: &'a [Field<W>; FIELDS],
}

impl<M: Dma, W: Word, const FIELDS: usize> Entry<'_, M, W, FIELDS> {
    /// Loads field number `FIELD`.
    pub fn load<const FIELD: usize>(&self) -> W {
        const { assert!(FIELD < FIELDS) };
        W::load(self.dma, &self.fields[FIELD])
    }

    /// Loads every field, in order.
    pub fn load_all(&self) -> [W; FIELDS] {
        core::array::from_fn(|field| W::load(self.dma, &self.fields[field]))
    }

    /// Stores field number `FIELD`.
    pub fn store<const FIELD: usize>(&self, value: W) {
        const { assert!(FIELD < FIELDS) };
        // SAFETY: the entry is inside its table's block, which is mapped.
        unsafe { value.store(self.dma, &self.fields[FIELD]) }
    }
}
