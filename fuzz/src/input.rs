//! The fuzzer's bytes, as choices.

use arbitrary::{Arbitrary, Unstructured};

/// Any bytes are a whole input: past their end all is zero, and zero is always the tame choice.
pub struct Input<'a>(Unstructured<'a>);

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn byte(&mut self) -> u8 {
        self.any()
    }

    /// `limit` is 256 at most.
    pub fn below(&mut self, limit: usize) -> usize {
        usize::from(self.byte()) % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// For choices that would end most runs early.
    pub fn rarely(&mut self) -> bool {
        self.byte() >= 0xe0
    }

    pub fn maybe<T>(&mut self, choose: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rarely().then(|| choose(self))
    }

    /// Any 32 bits, but often none, one or all.
    pub fn bits(&mut self) -> u32 {
        match self.byte() {
            0..0x80 => 0,
            bit @ 0x80..0xc0 => 1 << (bit % 32),
            0xc0..0xd0 => self.byte().into(),
            0xd0..0xe0 => self.any::<u16>().into(),
            0xe0..0xf8 => self.any(),
            0xf8.. => u32::MAX,
        }
    }

    /// Fewer than `limit` bytes, as they are.
    pub fn bytes(&mut self, limit: usize) -> &'a [u8] {
        let len = self.below(limit).min(self.0.len());
        self.0.bytes(len).unwrap_or_default()
    }
}
