//! How wide a bus access is.

/// The width of a bus access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Width {
    /// 8 bits.
    Byte = 1,
    /// 16 bits.
    Word = 2,
    /// 32 bits.
    Dword = 4,
}

impl Width {
    /// The width of `bytes` bytes, if there is one.
    pub fn from_bytes(bytes: usize) -> Option<Self> {
        [Self::Byte, Self::Word, Self::Dword].into_iter().find(|width| width.bytes() == bytes)
    }

    /// Its length in bytes.
    pub const fn bytes(self) -> usize {
        self as usize
    }

    /// What a read returns when nothing answers.
    pub(crate) const fn all_ones(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes())
    }

    pub(crate) fn load(self, bytes: &[u8], offset: usize) -> u32 {
        let field = &bytes[offset..offset + self.bytes()];
        field.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
    }

    pub(crate) fn store(self, bytes: &mut [u8], offset: usize, value: u32) {
        bytes[offset..offset + self.bytes()].copy_from_slice(&value.to_le_bytes()[..self.bytes()]);
    }
}
