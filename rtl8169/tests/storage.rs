//! The sizes that the docs give.

#[test]
fn small_storage_takes_under_16_kib() {
    assert!(size_of::<rtl8169::SmallStorage>() < 16 * 1024);
}

#[test]
fn the_largest_mtu_is_some_revisions() {
    let largest = rtl8169::Revision::ALL.iter().map(|revision| revision.max_mtu()).max();
    assert_eq!(largest, Some(rtl8169::MAX_MTU));
}

#[test]
fn the_window_that_users_map_keeps_its_size() {
    assert_eq!(rtl8169::Mmio::BYTES, 256);
}

#[test]
fn jumbo_storage_takes_3409_kib() {
    assert_eq!((size_of::<rtl8169::JumboStorage>() + 512) / 1024, 3409);
}
