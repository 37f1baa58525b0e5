//! The bytes that storage takes, against the rings that the firmware fixes.

use tigon2::{JumboStorage, Storage};

#[test]
fn descriptors_take_their_rings_and_one_alignment_more() {
    let (information, indices, events) = (0x4c0, 3 * 64, 256 * 8);
    let rings = (512 + 1024) * 32 + 256 * 16;
    assert_eq!(<Storage>::DESCRIPTOR_BYTES, 64 + information + indices + events + rings);
}

#[test]
fn buffers_take_their_frames_an_arena_of_256_kib_and_one_cache_line_more() {
    assert_eq!(<Storage>::BUFFER_BYTES, 128 + 256 * 1536 + 256 * 1024);
    assert_eq!(JumboStorage::BUFFER_BYTES, <Storage>::BUFFER_BYTES + 64 * 9088);
}

#[test]
fn small_storage_takes_under_64_kib() {
    assert!(size_of::<tigon2::SmallStorage>() < 64 * 1024);
}

#[test]
fn the_window_that_users_map_keeps_its_size() {
    assert_eq!(tigon2::Mmio::BYTES, 4096);
}
