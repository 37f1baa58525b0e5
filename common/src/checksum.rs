//! The Internet checksum (RFC 1071).

/// Bare-metal code for these reads a word that may be misaligned a byte at a time.
const NEEDS_ALIGNED_LOADS: bool =
    cfg!(any(target_arch = "aarch64", target_arch = "riscv32", target_arch = "riscv64"));

/// A one's-complement sum in progress.
///
/// ```
/// # use barewire_common::internal::Sum;
/// let sum = Sum::of(&[0x00, 0x01, 0xf2, 0x03]).plus(Sum::of(&[0xf4, 0xf5, 0xf6, 0xf7]));
/// assert_eq!(sum.fold(), 0xddf2);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Sum(
    /// A sum of words in the CPU's byte order, which the folded result does not depend on.
    u64,
);

impl Sum {
    /// The sum of `bytes`, fewer than 4 GiB of them. Only the last piece of a message may have
    /// an odd length.
    pub fn of(bytes: &[u8]) -> Self {
        if NEEDS_ALIGNED_LOADS {
            return Self::of_aligned(bytes);
        }
        let (words, tail) = bytes.as_chunks::<8>();
        Self::of_pieces(words, |word| u64::from_ne_bytes(*word), tail)
    }

    fn of_aligned(bytes: &[u8]) -> Self {
        // SAFETY: any eight bytes are a `u64`.
        let (head, words, tail) = unsafe { bytes.align_to::<u64>() };
        let mut rest = Self::of_pieces(words, |word| *word, tail);
        if head.len() % 2 == 1 {
            // Each of those bytes was added to the wrong half.
            rest = Self::of_word(rest.fold().swap_bytes());
        }
        Self::of_pieces(&[], |word| *word, head).plus(rest)
    }

    #[inline(always)]
    fn of_pieces<W>(words: &[W], load: impl Fn(&W) -> u64, tail: &[u8]) -> Self {
        // Eight bytes a step, and no carry flag, which emulators are slow at and which keeps a
        // loop from being vectorised. `all` wraps, but `high` says by how much.
        let (mut all, mut high) = (0u64, 0u64);
        let mut add = |word: &W| {
            let word = load(word);
            all = all.wrapping_add(word);
            high = high.wrapping_add(word >> 32);
        };
        let (runs, words) = words.as_chunks::<16>();
        for run in runs {
            run.iter().for_each(&mut add);
        }
        words.iter().for_each(&mut add);
        let mut sum = Self(all.wrapping_sub(high << 32)).plus(Self(high));

        let (pairs, odd) = tail.as_chunks::<2>();
        for pair in pairs {
            sum = sum.plus(Self(u16::from_ne_bytes(*pair).into()));
        }
        match odd {
            &[last] => sum.plus(Self(u16::from_ne_bytes([last, 0]).into())),
            _ => sum,
        }
    }

    /// The sum of one 16-bit number.
    pub const fn of_word(word: u16) -> Self {
        Self(word.to_be() as u64)
    }

    /// The sum of the two halves of a number.
    pub(crate) const fn of_words(words: u32) -> Self {
        Self(words.to_be() as u64)
    }

    /// Both sums together.
    pub const fn plus(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// The 16-bit sum, not inverted. A message with a right checksum sums to `0xffff`.
    pub const fn fold(self) -> u16 {
        let (sum, carry) = (self.0 as u32).overflowing_add((self.0 >> 32) as u32);
        let sum = sum + carry as u32;
        let (sum, carry) = (sum as u16).overflowing_add((sum >> 16) as u16);
        u16::from_be(sum + carry as u16)
    }

    /// Whether this is the sum of a message with a right checksum.
    pub const fn is_valid(self) -> bool {
        self.fold() == 0xffff
    }
}

#[cfg(test)]
mod tests {
    use etherparse::checksum::Sum16BitWords;
    use proptest::prelude::*;

    use super::*;

    fn independent(bytes: &[u8]) -> u16 {
        !u16::from_be(Sum16BitWords::new().add_slice(bytes).ones_complement())
    }

    #[test]
    fn the_longest_packet_of_all_ones_loses_no_carry() {
        let ones = [0xff; 65535];
        for len in [0, 1, 2, 7, 8, 9, 127, 128, 129, 65534, 65535] {
            assert_eq!(Sum::of(&ones[..len]).fold(), independent(&ones[..len]), "{len} bytes");
        }
    }

    #[test]
    fn a_carry_out_of_32_bits_comes_round_and_only_all_ones_is_valid() {
        let sum = Sum(0x1_ffff_ffff);
        assert_eq!((sum.fold().to_be(), sum.is_valid()), (1, false));
        assert!(Sum(0x1_ffff_fffe).is_valid());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn agrees_with_etherparse_at_any_alignment_and_even_split(
            bytes in prop::collection::vec(any::<u8>(), 8..700),
            skip in 0..8usize,
            split in any::<prop::sample::Index>(),
        ) {
            let bytes = &bytes[skip..];
            let (front, back) = bytes.split_at(split.index(bytes.len()) & !1);
            prop_assert_eq!(Sum::of(bytes).fold(), independent(bytes));
            prop_assert_eq!(Sum::of_aligned(bytes).fold(), independent(bytes));
            prop_assert_eq!(Sum::of(front).plus(Sum::of(back)).fold(), independent(bytes));
        }
    }
}
