//! DMA memory stays inside its bounds, whatever index or length a chip reports.

use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;

use barewire_common::Error;
use barewire_common::internal::{Block, Grant, Part, Pool, Stream, Table};
use barewire_common::memory::{Region, Reserved};
use barewire_common::platform::{Dma, MapError, Mapping, Mmio, Registers};

/// Puts memory at its offset into a page above `base`, and counts what is mapped.
#[derive(Clone, Default)]
struct Bus {
    base: u64,
    mapped: Rc<Cell<usize>>,
}

// SAFETY: no card ever sees this memory.
unsafe impl Dma for Bus {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        self.mapped.set(self.mapped.get() + 1);
        Ok(Mapping::coherent(self.base + memory.addr().get() as u64 % 4096))
    }

    unsafe fn unmap(&self, _: NonNull<[u8]>) {
        self.mapped.set(self.mapped.get() - 1);
    }

    fn write_barrier(&self) {}

    fn read_barrier(&self) {}
}

fn bus_at(base: u64) -> Bus {
    Bus { base, ..Bus::default() }
}

/// Dirty regions of these lengths, each one byte into a page.
fn grant(bus: &Bus, lengths: [usize; 2]) -> Grant<Bus> {
    let region = |len: usize| {
        let bytes = vec![0xaa_u8; len + 4097].leak();
        let start = bytes.as_ptr().align_offset(4096) + 1;
        Region::from(&mut bytes[start..start + len])
    };
    Grant::new(bus.clone(), lengths.map(region))
}

const PARTS: [Part; 2] = [Part::descriptors(48, 256), Part::buffers(3, 100, 64)];
const ROOMY: [usize; 2] = [1024, 1024];

fn shapes(bus: &Bus) -> (Table<Bus, u32, 4>, Pool<Bus>) {
    (Table::new(bus.clone()), Pool::new(bus.clone()))
}

fn mapped() -> (Grant<Bus>, Table<Bus, u32, 4>, Pool<Bus>) {
    let bus = bus_at(0x1_0000);
    let (mut grant, (mut table, mut pool)) = (grant(&bus, ROOMY), shapes(&bus));
    grant.map(u64::MAX, &PARTS, &mut [table.block(), pool.block()]).unwrap();
    (grant, table, pool)
}

/// The error of mapping, after checking that the memory comes back.
fn failure(bus: &Bus, lengths: [usize; 2], reach: u64, parts: &[Part; 2]) -> Error {
    let (mut grant, (mut table, mut pool)) = (grant(bus, lengths), shapes(bus));
    let blocks = &mut [table.block(), pool.block()];
    let error = grant.map(reach, parts, blocks).unwrap_err();
    assert_eq!(grant.release(blocks).unwrap().map(|region| region.as_raw().len()), lengths);
    assert_eq!(bus.mapped.get(), 0);
    error
}

#[test]
fn parts_are_aligned_on_the_bus_and_zeroed() {
    let (_grant, table, mut pool) = mapped();
    assert_eq!((table.bus_address(), pool.buffer_size()), (0x1_0100, 128));
    assert_eq!([0, 1, 2].map(|index| pool.bus_address(index)), [0x1_0040, 0x1_00c0, 0x1_0140]);
    assert_eq!(table.entry(2).unwrap().load_all(), [0; 4]);
    assert_eq!(pool.bytes(2, 128), [0; 128]);
}

#[test]
fn a_table_has_no_entry_past_its_block() {
    let (_grant, table, _) = mapped();
    table.entry(1).unwrap().store::<3>(7);
    assert_eq!([1, 2].map(|index| table.entry(index).unwrap().load_all()), [[0, 0, 0, 7], [0; 4]]);
    // A part is padded to its alignment, and the padding is its own.
    assert!(table.entry(15).is_some());
    assert!([16, 17, usize::MAX / 16 + 1, usize::MAX].iter().all(|&it| table.entry(it).is_none()));
}

#[test]
fn a_pool_lends_no_more_than_one_buffer() {
    let (_grant, _, mut pool) = mapped();
    pool.bytes(1, usize::MAX).fill(1);
    let sum = |bytes: &mut [u8]| bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>();
    assert_eq!([0, 1, 2].map(|index| sum(pool.bytes(index, 129))), [0, 128, 0]);
    for index in [3, usize::MAX / 128 + 1, usize::MAX] {
        pool.take_from_device(index, usize::MAX);
        pool.give_to_device(index, usize::MAX);
        assert!(pool.bytes(index, 1).is_empty());
    }
}

#[test]
fn a_pool_finds_only_the_start_of_a_buffer() {
    let (_grant, _, pool) = mapped();
    let found: Vec<_> = (0..0x2_0000).filter_map(|at| Some((at, pool.find(at)?))).collect();
    assert_eq!(found, [0, 1, 2].map(|index| (pool.bus_address(index), index)));
    assert_eq!(pool.find(u64::MAX), None);
    assert_eq!(pool.find(pool.bus_address(0) + (1 << 32)), None);
}

#[test]
fn shapes_are_empty_before_mapping_and_after_release() {
    let (grant, mut table, mut pool) = mapped();
    let address = pool.bus_address(0);
    assert!(grant.release(&mut [table.block(), pool.block()]).is_some());
    for (table, mut pool) in [(table, pool), shapes(&Bus::default())] {
        assert!(table.entry(0).is_none() && pool.bytes(0, 1).is_empty());
        assert_eq!([0, address].map(|at| pool.find(at)), [None; 2]);
    }
}

#[test]
fn memory_is_not_given_back_while_a_block_points_into_it() {
    let ((grant, mut table, mut pool), (_other, _, mut foreign)) = (mapped(), mapped());
    assert!(grant.release(&mut [table.block(), foreign.block()]).is_none());
    assert_eq!((pool.bytes(0, 1).len(), foreign.bytes(0, 1).len()), (1, 1));
}

#[test]
fn a_grant_is_mapped_only_once() {
    let (mut grant, ..) = mapped();
    let mut block = Block::empty(Bus::default());
    assert_eq!(grant.map(u64::MAX, &PARTS, &mut [&mut block]), Err(Error::StorageTaken));
}

#[test]
fn memory_that_is_too_small_is_refused_with_the_size_that_would_do() {
    let bus = bus_at(0);
    let Error::MemoryTooSmall { needed, given: 300 } = failure(&bus, [1024, 300], u64::MAX, &PARTS)
    else {
        panic!("another error");
    };
    failure(&bus, [1024, needed - 1], u64::MAX, &PARTS);
    let (mut table, mut pool) = shapes(&bus);
    let mut enough = grant(&bus, [1024, needed]);
    assert_eq!(enough.map(u64::MAX, &PARTS, &mut [table.block(), pool.block()]), Ok(()));
}

#[test]
fn sizes_that_overflow_are_too_large() {
    for part in [Part::buffers(usize::MAX, 2, 8), Part::buffers(2, usize::MAX, 8)] {
        let error = failure(&bus_at(0), ROOMY, u64::MAX, &[PARTS[0], part]);
        assert!(matches!(error, Error::MemoryTooSmall { .. }), "{error}");
    }
}

#[test]
fn memory_that_ends_out_of_reach_is_refused() {
    let error = failure(&bus_at(0x1000), ROOMY, 0x1180, &PARTS);
    assert_eq!(error, Error::OutOfReach { bus_address: 0x1001, limit: 0x1180 });
}

#[test]
fn memory_that_the_bus_aligns_otherwise_is_refused() {
    assert_eq!(failure(&bus_at(2), ROOMY, u64::MAX, &PARTS), Error::Misaligned);
}

#[test]
fn a_region_splits_within_its_length() {
    for (at, lengths) in [(0, [0, 8]), (3, [3, 5]), (usize::MAX, [8, 0])] {
        let (front, back) = Region::from(vec![0; 8].leak()).split_at(at);
        assert_eq!([&front, &back].map(|region| region.as_raw().len()), lengths);
        assert_eq!(back.as_raw().addr().get() - front.as_raw().addr().get(), lengths[0]);
    }
}

#[test]
fn a_part_may_end_at_the_cards_reach_but_not_at_its_regions_end() {
    let (bus, parts) = (bus_at(0), [Part::descriptors(8, 4), Part::buffers(1, 64, 64)]);
    for (bytes, reach, fits) in [(128, 128, true), (128, 127, false), (127, 128, false)] {
        let (mut table, mut pool) = shapes(&bus);
        let blocks = &mut [table.block(), pool.block()];
        assert_eq!(grant(&bus, [16, bytes]).map(reach, &parts, blocks).is_ok(), fits);
        assert_eq!(pool.bytes(0, 64).is_empty(), bytes == 127);
    }
}

#[test]
fn a_stream_ends_with_its_block() {
    let bus = Bus::default();
    let mut stream = Stream::new(bus.clone());
    grant(&bus, ROOMY).map(u64::MAX, &[Part::descriptors(16, 4)], &mut [stream.block()]).unwrap();
    [12, 16, 20].into_iter().for_each(|offset| stream.store(offset, 7));
    assert_eq!([12, 15, 16, 20].map(|offset| stream.load(offset)), [7, 7, 0, 0]);
    assert_eq!([10, 16, 17].map(|offset| stream.bytes(offset, 9).len()), [6, 0, 0]);
}

#[test]
fn a_platform_has_the_cpus_own_loads_and_byte_order_by_default() {
    let bus = Bus::default();
    let mut table = Table::<_, u16, 1>::new(bus.clone());
    grant(&bus, ROOMY).map(u64::MAX, &PARTS, &mut [table.block()]).unwrap();
    table.entry(0).unwrap().store::<0>(0x1234);
    assert_eq!(table.entry(0).unwrap().load::<0>(), 0x1234);
    assert_eq!(bus.is_big_endian(), 1u16.to_ne_bytes() == [0, 1]);
}

#[test]
fn reserved_memory_and_a_register_window_tell_their_sizes() {
    assert_eq!(format!("{:?}", Reserved::<[u32; 3]>::new()), "Reserved(12 bytes)");
    let mut registers = [0u32; 3];
    // SAFETY: plain memory stands in for the card, and outlives the window.
    assert_eq!(unsafe { Mmio::<12>::new(registers.as_mut_ptr().cast()) }.size(), 12);
}
