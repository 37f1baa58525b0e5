//! The image's `memcpy`, `memmove` and `memset`, linked into a host program in place of libc's.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::ffi::c_void;
use std::hint::black_box;

#[path = "../src/machine/memory_functions.rs"]
mod memory_functions;

type Copier = unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void;

unsafe extern "C" {
    fn memcpy(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    fn memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    fn memset(to: *mut c_void, value: i32, len: usize) -> *mut c_void;
}

const SIZE: usize = 1400;
/// Twice round the longest loop, and every remainder.
const MAX_LEN: usize = 600;

fn original(index: usize) -> u8 {
    (index % 251) as u8
}

/// `write` gets the buffer's start, and must change `len` bytes at `to` into `wanted(offset)`.
fn check(
    (to, len): (usize, usize),
    write: impl FnOnce(*mut c_void) -> *mut c_void,
    wanted: impl Fn(usize) -> u8,
) {
    let mut bytes: [u8; SIZE] = std::array::from_fn(original);
    let start = bytes.as_mut_ptr().cast::<c_void>();
    assert_eq!(write(start), start.wrapping_add(to));
    for (index, byte) in bytes.into_iter().enumerate() {
        let is_inside = (to..to + len).contains(&index);
        let wanted = if is_inside { wanted(index - to) } else { original(index) };
        assert_eq!(byte, wanted, "byte {index}, after {len} at {to}");
    }
}

fn check_copies(copy: Copier, from: usize, to: usize) {
    for len in 0..=MAX_LEN {
        // SAFETY: both ranges are inside the buffer, and only `memmove` is given an overlap.
        let write = |at: *mut c_void| unsafe { black_box(copy)(at.add(to), at.add(from), len) };
        check((to, len), write, |offset| original(from + offset));
    }
}

#[test]
fn copies_of_every_length_are_exact() {
    check_copies(memcpy, 3, 701);
    check_copies(memcpy, 704, 8);
}

#[test]
fn moves_may_overlap_either_way() {
    for to in [1, 291, 299, 300, 301, 307, 309, 365, 790] {
        check_copies(memmove, 300, to);
    }
}

#[test]
fn fills_use_the_low_byte() {
    let set = black_box(memset as unsafe extern "C" fn(_, _, _) -> _);
    for len in 0..=MAX_LEN {
        // SAFETY: the range is inside the buffer.
        check((5, len), |at| unsafe { set(at.add(5), 0x1fe, len) }, |_| 0xfe);
    }
}
