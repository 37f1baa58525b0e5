//! A mutant of each genre, and each way in which one is switched or cannot be.

#![no_std]

const LOW: u8 = 1 << 0;
const HIGH: u8 = 1 << 4;
const BOTH: u8 = LOW | HIGH;
/// An array's length cannot change at run time.
const SLOTS: usize = 2 + 1;
const SPARE: usize = 2 + 3;
const BORROWED: &u8 = &{ 3 * 4 };

#[derive(Debug, Default, PartialEq)]
pub struct Pair {
    pub first: u8,
    pub second: u8,
}

pub const fn masked(bits: u8) -> u8 {
    bits & BOTH
}

pub fn slots() -> [u8; SLOTS] {
    [7; SLOTS]
}

pub fn spare() -> ([u8; SPARE], &'static u8) {
    ([0; SPARE], BORROWED)
}

/// Either `||` regroups the chain.
pub fn all(a: bool, b: bool, c: bool) -> bool {
    a && b && !c
}

pub fn pair(first: Option<u8>) -> Pair {
    if let Some(first) = first
        && first < 10
    {
        return Pair { first, ..Pair::default() };
    }
    Pair::default()
}

pub fn name(number: u8) -> &'static str {
    match number {
        0 => "none",
        1 => "one",
        _ if number.is_power_of_two() => "round",
        _ => "many",
    }
}

pub fn count_to(end: u64) -> u64 {
    let mut count = 0;
    while count != end {
        count += 1;
    }
    count
}

#[cfg(target_arch = "m68k")]
pub fn elsewhere() -> bool {
    true
}
