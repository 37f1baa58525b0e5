//! The sizes that the docs give.

use rtl8139cp::{Storage, older};

#[test]
fn the_default_storage_takes_195_kib() {
    assert_eq!(size_of::<Storage>().div_ceil(1024), 195);
}

#[test]
fn the_older_chips_ring_of_32_kib_has_as_much_behind_it() {
    static STORAGE: older::Storage = older::Storage::new();
    let [ring, _] = STORAGE.take().unwrap().into_regions();
    assert_eq!(ring.as_raw().len() / 1024, 64);
}
