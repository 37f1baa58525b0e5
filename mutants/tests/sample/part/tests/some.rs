//! Tests with gaps.

use part::*;

#[test]
fn values() {
    assert_eq!(masked(0xf7), 0x11);
    assert_eq!(slots().len(), 3);
    assert_eq!(*spare().1, 12);
    assert!(all(true, true, false) && !all(true, false, true));
    assert_eq!([pair(Some(3)).first, pair(Some(11)).first], [3, 0]);
    assert_eq!([0, 3].map(name), ["none", "many"]);
}

#[test]
fn loops() {
    assert_eq!(count_to(2), 2);
}
