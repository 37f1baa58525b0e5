//! A chip's `Storage` and `Memory`, which differ only in their sizes.

/// Declares a chip's `Storage` and its `Memory`.
///
/// The types of `descriptors` and `buffers` only give the two regions their lengths. `sizes` says
/// how they are cut up. It is a constant, so a panic in it refuses those parameters at compile time.
#[doc(hidden)]
#[macro_export]
macro_rules! __storage {
    (
        $(#[$doc:meta])*
        pub struct Storage<$(const $size:ident: usize = $default:tt),+ $(,)?> {
            descriptors: $descriptors:ty,
            buffers: $buffers:ty,
        }

        pub struct Memory {
            sizes: $sizes_type:ty = $sizes:expr,
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $initial:expr,)*
        }
    ) => {
        $(#[$doc])*
        ///
        /// Sizes outside these limits do not compile.
        #[derive(Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub struct Storage<$(const $size: usize = $default),+> {
            descriptors: $crate::memory::Reserved<$descriptors>,
            buffers: $crate::memory::Reserved<$buffers>,
        }

        impl<$(const $size: usize),+> Storage<$($size),+> {
            /// The bytes of descriptors that [`place`](Self::place) needs.
            pub const DESCRIPTOR_BYTES: usize = size_of::<$descriptors>();
            /// The bytes of buffers that [`place`](Self::place) needs.
            pub const BUFFER_BYTES: usize = size_of::<$buffers>();

            const SIZES: &$sizes_type = &$sizes;

            /// All zeros, so a static of it lies in `.bss` or in the section that it names.
            pub const fn new() -> Self {
                use $crate::memory::Reserved;

                let _ = Self::SIZES;
                Self { descriptors: Reserved::new(), buffers: Reserved::new() }
            }

            /// Takes the memory, for a driver's constructor.
            ///
            /// # Errors
            /// `Error::StorageTaken` the second time.
            #[cfg(target_has_atomic = "8")]
            pub fn take(&'static self) -> Result<Memory, $crate::Error> {
                Ok(Self::place(self.descriptors.take()?, self.buffers.take()?))
            }

            /// Takes the memory through an exclusive borrow. This serves cores without atomic
            /// swaps, and sections that start-up code does not zero.
            pub fn take_exclusive(&'static mut self) -> Memory {
                Self::place(self.descriptors.take_exclusive(), self.buffers.take_exclusive())
            }

            /// Memory of these sizes from somewhere else: a kernel's DMA allocator, or two statics
            /// in different sections. Descriptors must be uncached or coherent; buffers may be
            /// cached. Neither region needs aligning.
            pub const fn place(
                descriptors: $crate::Region,
                buffers: $crate::Region,
            ) -> Memory {
                Memory::new([descriptors, buffers], Self::SIZES)
            }

            /// [`place`](Self::place), with two regions from one allocator of coherent memory,
            /// which is told how many bytes each needs.
            pub fn allocate(mut allocator: impl FnMut(usize) -> $crate::Region) -> Memory {
                Self::place(allocator(Self::DESCRIPTOR_BYTES), allocator(Self::BUFFER_BYTES))
            }
        }

        impl<$(const $size: usize),+> Default for Storage<$($size),+> {
            fn default() -> Self {
                Self::new()
            }
        }

        /// DMA memory from a [`Storage`] that no driver is using, and the sizes that go with it.
        #[derive(Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub struct Memory {
            pub(crate) regions: [$crate::Region; 2],
            pub(crate) sizes: &'static $sizes_type,
            $($(#[$field_doc])* pub(crate) $field: $field_type,)*
        }

        impl Memory {
            pub(crate) const fn new(
                regions: [$crate::Region; 2],
                sizes: &'static $sizes_type,
            ) -> Self {
                Self { regions, sizes, $($field: $initial,)* }
            }

            /// The descriptors' region and the buffers', to give back to their allocator.
            pub fn into_regions(self) -> [$crate::Region; 2] {
                self.regions
            }
        }
    };
}
