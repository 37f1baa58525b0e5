//! Cached memory that frames are copied through.

use crate::ethernet::HEADER_LEN;

/// Where one frame is lent from on a platform that sets [`COPYING`](crate::platform::Dma::COPYING).
/// The chip never sees it. The default has no bytes.
#[derive(Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Staging(&'static mut [u8]);

impl Staging {
    /// Up to three bytes of `memory` are passed over, to align the frame's IP header.
    pub const fn new(memory: &'static mut [u8]) -> Self {
        Self(memory)
    }

    /// Lends the first `len` bytes of the frame, or as many as there are.
    pub fn bytes(&mut self, len: usize) -> &mut [u8] {
        let start = (self.0.as_ptr().addr() + HEADER_LEN).wrapping_neg() % align_of::<u32>();
        let frame = self.0.get_mut(start..).unwrap_or_default();
        let len = len.min(frame.len());
        &mut frame[..len]
    }

    /// Makes `frame` the one that is lent, if it fits.
    pub fn copy_in(&mut self, frame: &[u8]) {
        if let Some(copy) = self.bytes(frame.len()).get_mut(..frame.len()) {
            copy.copy_from_slice(frame);
        }
    }

    /// Gives the memory back.
    pub fn take(&mut self) -> &'static mut [u8] {
        core::mem::take(&mut self.0)
    }
}
