//! Memory that a driver may keep for ever.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::sync::atomic::AtomicBool;

/// Sole ownership of a range of memory that outlives everything.
///
/// Dropping or forgetting a region frees nothing, so a chip can never be left writing to memory
/// that has another use. The stack will not do:
///
/// ```compile_fail,E0597
/// let mut on_the_stack = [0u8; 4096];
/// let region = barewire_common::memory::Region::from(&mut on_the_stack[..]);
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Region {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: a region is the only handle to its bytes, like a `&'static mut [u8]`.
unsafe impl Send for Region {}

impl Region {
    /// The `len` bytes at `start`, from a kernel's DMA allocator, say.
    ///
    /// # Safety
    /// The bytes are one allocation, valid for reads and writes from any thread. Nothing else uses
    /// or frees them while this value, or anything made from it, is in use, nor after a driver has
    /// been dropped with them or refused to give them back. They need not be initialised.
    pub const unsafe fn from_raw_parts(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len }
    }

    /// The range, to give back to its allocator.
    pub const fn as_raw(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.start, self.len)
    }

    /// The first `len` bytes, or all if there are fewer, and the rest.
    pub fn split_at(self, len: usize) -> (Self, Self) {
        let len = len.min(self.len);
        // SAFETY: `len` is within the region.
        let middle = unsafe { self.start.add(len) };
        (Self { start: self.start, len }, Self { start: middle, len: self.len - len })
    }
}

impl From<&'static mut [u8]> for Region {
    fn from(bytes: &'static mut [u8]) -> Self {
        Self { len: bytes.len(), start: NonNull::from(bytes).cast() }
    }
}

/// As many static bytes as a `T` has, to be taken once as a [`Region`].
///
/// It is all zeros, so it lies in `.bss` or in whatever section the static names. No `T` is ever
/// made.
///
/// ```
/// # use barewire_common::memory::Reserved;
/// static DESCRIPTORS: Reserved<[u8; 4096]> = Reserved::new();
/// assert_eq!(DESCRIPTORS.take()?.as_raw().len(), 4096);
/// assert!(DESCRIPTORS.take().is_err());
/// # Ok::<(), barewire_common::Error>(())
/// ```
#[repr(C, align(256))]
pub struct Reserved<T> {
    bytes: UnsafeCell<MaybeUninit<T>>,
    #[cfg_attr(not(target_has_atomic = "8"), allow(dead_code, reason = "nothing can swap it"))]
    taken: AtomicBool,
}

// SAFETY: the bytes are reached only through the one region that `take` hands out, and never
// hold a `T`.
unsafe impl<T> Sync for Reserved<T> {}

impl<T> Reserved<T> {
    /// The bytes, not yet taken.
    pub const fn new() -> Self {
        Self { bytes: UnsafeCell::new(MaybeUninit::zeroed()), taken: AtomicBool::new(false) }
    }

    /// Takes the bytes.
    ///
    /// # Errors
    /// [`Error::StorageTaken`](crate::Error::StorageTaken) the second time.
    #[cfg(target_has_atomic = "8")]
    pub fn take(&'static self) -> Result<Region, crate::Error> {
        if self.taken.swap(true, core::sync::atomic::Ordering::Relaxed) {
            return Err(crate::Error::StorageTaken);
        }
        Ok(self.region())
    }

    /// Takes the bytes through an exclusive borrow. This serves cores without atomic swaps, and
    /// sections that start-up code does not zero.
    pub fn take_exclusive(&'static mut self) -> Region {
        self.region()
    }

    fn region(&'static self) -> Region {
        Region { start: NonNull::from(&self.bytes).cast(), len: size_of::<T>() }
    }
}

impl<T> Default for Reserved<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> core::fmt::Debug for Reserved<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Reserved({} bytes)", size_of::<T>())
    }
}

#[cfg(feature = "defmt")]
impl<T> defmt::Format for Reserved<T> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Reserved({} bytes)", size_of::<T>());
    }
}
