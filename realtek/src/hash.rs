//! The 64-bit multicast hash.

use barewire_common::{Filter, MacAddress};

use crate::Habits;

/// The two multicast registers for `filter`.
pub(crate) fn registers(filter: &Filter, habits: Habits) -> [u32; 2] {
    let mut hash = filter.groups().iter().fold(0u64, |hash, group| hash | 1 << bit(group));
    if filter.takes_all_multicast() || habits.contains(Habits::IGNORE_HASH) {
        hash = u64::MAX;
    }
    if habits.contains(Habits::REVERSED_HASH) {
        hash = hash.swap_bytes();
    }
    [hash as u32, (hash >> 32) as u32]
}

/// The top six bits of Ethernet's CRC, as the chip's shift register holds it: not inverted.
fn bit(group: &MacAddress) -> u32 {
    const POLYNOMIAL: u32 = 0x04c1_1db7;
    let mut crc = u32::MAX;
    for place in 0..48 {
        let feedback = (crc >> 31) ^ u32::from(group.0[place / 8] >> (place % 8) & 1);
        crc = (crc << 1) ^ (feedback * POLYNOMIAL);
    }
    crc >> 26
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn well_known_groups_set_their_bits_in_both_orders() {
        for (group, pci, express) in [
            ([0x01, 0x00, 0x5e, 0, 0, 0x01], [0x8000_0000, 0], [0, 0x0000_0080]),
            ([0x33, 0x33, 0x00, 0, 0, 0x01], [0, 0x4000_0000], [0x0000_0040, 0]),
            ([0x01, 0x00, 0x5e, 0, 0, 0xfb], [0x0000_8000, 0], [0, 0x0080_0000]),
        ] {
            let mut filter = Filter::new();
            filter.join(MacAddress(group)).unwrap();
            assert_eq!(registers(&filter, Habits::empty()), [u32::MAX; 2]);
            filter.set_all_multicast(false);
            assert_eq!(registers(&filter, Habits::empty()), pci);
            assert_eq!(registers(&filter, Habits::REVERSED_HASH), express);
        }
    }
}
