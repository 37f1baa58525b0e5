//! The sizes that the docs give.

#[test]
fn the_window_that_users_map_and_their_staging_keep_their_sizes() {
    assert_eq!((sonic::Mmio::BYTES, sonic::STAGING_BYTES), (256, 3072));
}
