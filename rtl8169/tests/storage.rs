//! The size that the docs give.

#[test]
fn the_default_storage_takes_662_kib() {
    assert_eq!(size_of::<rtl8169::Storage>().div_ceil(1024), 662);
}
