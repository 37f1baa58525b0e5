//! The sizes that the docs give.

use rtl8139cp::{JumboStorage, SmallStorage, Storage, older};

#[test]
fn the_default_storage_takes_195_kib_and_the_jumbo_one_363() {
    assert_eq!(size_of::<Storage>().div_ceil(1024), 195);
    assert_eq!(size_of::<JumboStorage>().div_ceil(1024), 363);
}

#[test]
fn the_older_chips_ring_of_32_kib_has_as_much_behind_it() {
    static STORAGE: older::Storage = older::Storage::new();
    let [ring, _] = STORAGE.take().unwrap().into_regions();
    assert_eq!(ring.as_raw().len() / 1024, 64);
}

#[test]
fn small_storage_takes_under_16_kib() {
    assert!(size_of::<SmallStorage>().max(size_of::<older::SmallStorage>()) < 16 * 1024);
}

#[test]
fn an_allocator_is_asked_for_the_descriptors_and_then_the_buffers() {
    let memory = SmallStorage::allocate(|len| vec![0; len].leak().into());
    let lengths = memory.into_regions().map(|region| region.as_raw().len());
    assert_eq!(lengths, [SmallStorage::DESCRIPTOR_BYTES, SmallStorage::BUFFER_BYTES]);
}

#[test]
fn the_window_that_users_map_keeps_its_size() {
    assert_eq!(rtl8139cp::Mmio::BYTES, 256);
}
