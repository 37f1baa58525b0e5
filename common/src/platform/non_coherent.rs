//! DMA on machines whose cards do not see the CPU's cache.

use core::ops::Range;
use core::ptr::NonNull;

use super::cache::{Cache, Upkeep};
use super::{Direction, Dma, MapError, Mapping, barrier};

/// Memory behind a [`Cache`], with one uncached range for the descriptors. The card sees all of it
/// at a fixed offset from the CPU's addresses.
///
/// Give the driver its two regions apart, with its storage's `place`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NonCoherent<C> {
    cache: C,
    uncached: Range<usize>,
    offset: u64,
}

impl<C: Cache> NonCoherent<C> {
    /// The byte at the CPU's address `cpu` is at `bus` for the card, and so on in step. The CPU's
    /// addresses in `uncached` bypass `cache`.
    ///
    /// # Safety
    /// That holds for all memory that the driver is given, and the [barriers](barrier) are enough
    /// on this machine.
    pub const unsafe fn new(cache: C, uncached: Range<usize>, cpu: usize, bus: u64) -> Self {
        Self { cache, uncached, offset: bus.wrapping_sub(cpu as u64) }
    }

    #[inline]
    fn is_cached(&self, memory: NonNull<[u8]>) -> bool {
        let start = memory.addr().get();
        start < self.uncached.start || start + memory.len() > self.uncached.end
    }
}

// SAFETY: the constructor's caller vouches for the addresses. Whatever is not wholly uncached is
// reported as cached, and gets its upkeep.
unsafe impl<C: Cache> Dma for NonCoherent<C> {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        // Exposed, because the card writes to this memory without any pointer of ours.
        let pointer = memory.cast::<u8>().as_ptr().expose_provenance();
        let bus_address = (pointer as u64).wrapping_add(self.offset);
        Ok(match self.is_cached(memory) {
            true => Mapping::cached(bus_address, self.cache.granule()),
            false => Mapping::coherent(bus_address),
        })
    }

    #[inline]
    fn write_barrier(&self) {
        barrier::write();
    }

    #[inline]
    fn read_barrier(&self) {
        barrier::read();
    }

    #[inline]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        let upkeep = match direction {
            Direction::ToDevice => Upkeep::Clean,
            Direction::FromDevice => Upkeep::Flush,
        };
        if self.is_cached(memory) {
            // SAFETY: the memory is mapped, and neither of these loses a write.
            unsafe { self.cache.range(memory, upkeep) };
        }
    }

    #[inline]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        // The CPU may have fetched lines ahead of need while the card was writing.
        if direction == Direction::FromDevice && self.is_cached(memory) {
            // SAFETY: the caller says that these lines hold nothing but the card's bytes.
            unsafe { self.cache.range(memory, Upkeep::Invalidate) };
        }
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use core::cell::RefCell;
    use std::vec::Vec;

    use super::*;

    /// Each line that got upkeep, and `None` for each wait.
    type Log = RefCell<Vec<Option<(usize, Upkeep)>>>;

    #[derive(Clone)]
    struct Recorder<'a>(&'a Log);

    // SAFETY: no card uses it.
    unsafe impl Cache for Recorder<'_> {
        fn step(&self) -> usize {
            0x20
        }

        fn granule(&self) -> usize {
            0x80
        }

        unsafe fn line(&self, address: usize, upkeep: Upkeep) {
            self.0.borrow_mut().push(Some((address, upkeep)));
        }

        fn complete(&self) {
            self.0.borrow_mut().push(None);
        }
    }

    fn dma(log: &Log) -> NonCoherent<Recorder<'_>> {
        // SAFETY: no driver is given it.
        unsafe { NonCoherent::new(Recorder(log), 0x1000..0x2000, 0x1000, 0) }
    }

    fn memory(start: usize, len: usize) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(NonNull::without_provenance(start.try_into().unwrap()), len)
    }

    #[test]
    fn only_what_is_wholly_uncached_is_coherent() {
        let log = Log::default();
        // SAFETY: this platform does not touch what it maps.
        let map = |start, len| unsafe { dma(&log).map(memory(start, len)) }.unwrap();
        assert_eq!(map(0x1000, 0x1000), Mapping::coherent(0));
        assert_eq!(map(0x1001, 0x1000), Mapping::cached(1, 0x80));
        assert_eq!(map(0x0fff, 2), Mapping::cached(u64::MAX, 0x80));
        assert_eq!(map(0x2000, 1), Mapping::cached(0x1000, 0x80));
    }

    #[test]
    fn a_caches_granule_is_its_step_unless_it_says_otherwise() {
        #[derive(Clone)]
        struct Plain;

        // SAFETY: no card uses it.
        unsafe impl Cache for Plain {
            fn step(&self) -> usize {
                0x20
            }

            unsafe fn line(&self, _: usize, _: Upkeep) {}

            fn complete(&self) {}
        }
        assert_eq!(Plain.granule(), 0x20);
    }

    #[test]
    fn upkeep_covers_every_line_touched_between_two_waits() {
        let log = Log::default();
        let expect = |lines: &[usize], upkeep| {
            let lines = lines.iter().map(|&line| Some((line, upkeep)));
            assert_eq!(
                log.take(),
                [None].into_iter().chain(lines).chain([None]).collect::<Vec<_>>()
            );
        };
        // SAFETY: the recorder touches no memory.
        unsafe {
            dma(&log).sync_for_device(memory(0x201f, 2), Direction::ToDevice);
            expect(&[0x2000, 0x2020], Upkeep::Clean);
            dma(&log).sync_for_device(memory(0x2000, 0x40), Direction::FromDevice);
            expect(&[0x2000, 0x2020], Upkeep::Flush);
            dma(&log).sync_for_cpu(memory(0x2000, 0x41), Direction::FromDevice);
            expect(&[0x2000, 0x2020, 0x2040], Upkeep::Invalidate);

            dma(&log).sync_for_cpu(memory(0x2001, 0), Direction::FromDevice);
            dma(&log).sync_for_cpu(memory(0x2000, 64), Direction::ToDevice);
            dma(&log).sync_for_device(memory(0x1000, 64), Direction::ToDevice);
        }
        assert_eq!(log.take(), []);
    }
}
