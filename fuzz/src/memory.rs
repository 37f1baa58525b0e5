//! DMA memory. Each region is an allocation of its exact size, so that ASan sees an overrun.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use barewire_common::memory::Region;
use barewire_common::platform::{MapError, Mapping};

use crate::Input;

const ALIGN: usize = 128;
/// Between the two regions on the bus.
const GAP: u64 = 4096;
/// Regions lie a little below one of these: the limits of the chips' reach, and of the bus.
const LANDMARKS: [u64; 8] = [1 << 20, 1 << 20, 1 << 23, 0, 1 << 24, 1 << 32, 1 << 40, u64::MAX];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Descriptors,
    Buffers,
}

/// Bytes on the heap, of which only pointers are kept.
struct Allocation(NonNull<u8>, Layout);

impl Allocation {
    fn new(len: usize) -> Self {
        let layout = Layout::from_size_align(len.max(1), ALIGN).unwrap();
        // SAFETY: the size is not zero.
        Self(NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).unwrap(), layout)
    }

    fn len(&self) -> usize {
        self.1.size()
    }

    fn offset_of(&self, start: *const u8, len: usize) -> Option<usize> {
        let offset = start.addr().checked_sub(self.0.addr().get())?;
        (offset + len <= self.len()).then_some(offset)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}

struct Placed {
    bytes: Allocation,
    bus_address: u64,
    mapping: Result<Mapping, MapError>,
    mapped: bool,
}

impl Placed {
    fn on_bus(&self, address: u64, len: usize) -> Option<usize> {
        let offset = usize::try_from(address.checked_sub(self.bus_address)?).ok()?;
        (self.mapped && offset.checked_add(len)? <= self.bytes.len()).then_some(offset)
    }
}

/// A machine's memory, as the platform and the chip see it.
#[derive(Default)]
pub struct Memory {
    /// In the order of [`Area`].
    regions: Vec<Placed>,
    /// The descriptors with only the driver's stores.
    told: Vec<u8>,
    /// What a driver borrows for good, and the chip never sees.
    private: Vec<Allocation>,
}

impl Memory {
    /// # Safety
    /// The regions are not used once `self` is gone.
    pub(crate) unsafe fn allocate(&mut self, lens: [usize; 2], input: &mut Input) -> [Region; 2] {
        let span = (lens[0] + lens[1]) as u64 + 3 * GAP;
        let below = u64::from(input.any::<u16>()) * 4;
        let mut next = input.pick(&LANDMARKS).min(u64::MAX - span).saturating_sub(below);
        self.told = vec![0; lens[0]];
        lens.map(|mut len| {
            let mut bus_address = next;
            next = (next + len as u64).next_multiple_of(GAP);
            let mut mapping = Ok(Mapping::coherent(bus_address));
            match input.maybe(|input| input.below(4)) {
                None => {}
                Some(0) => mapping = Ok(Mapping::cached(bus_address, input.byte().into())),
                Some(1) => mapping = Err(MapError::Exhausted),
                Some(2) => len = len.saturating_sub(input.any::<u16>().into()),
                Some(_) => {
                    bus_address += u64::from(input.byte());
                    mapping = Ok(Mapping::coherent(bus_address));
                    next += GAP / 2;
                }
            }
            let bytes = Allocation::new(len);
            // SAFETY: the bytes are new, and the caller answers for how long they are used.
            let region = unsafe { Region::from_raw_parts(bytes.0, bytes.len()) };
            self.regions.push(Placed { bytes, bus_address, mapping, mapped: false });
            region
        })
    }

    /// # Safety
    /// The bytes are not used once `self` is gone.
    pub(crate) unsafe fn allocate_private(&mut self, len: usize) -> &'static mut [u8] {
        let bytes = Allocation::new(len);
        let start = bytes.0;
        self.private.push(bytes);
        // SAFETY: the bytes are new and zeroed, and the caller answers for how long they are used.
        unsafe { NonNull::slice_from_raw_parts(start, len).as_mut() }
    }

    fn region(&mut self, memory: NonNull<[u8]>) -> &mut Placed {
        let is_it =
            |it: &&mut Placed| it.bytes.0 == memory.cast() && it.bytes.len() == memory.len();
        self.regions.iter_mut().find(is_it).expect("the range is not one of the regions")
    }

    pub(crate) fn map(&mut self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        let region = self.region(memory);
        assert!(!region.mapped, "a region is mapped twice");
        region.mapped = region.mapping.is_ok();
        region.mapping
    }

    pub(crate) fn unmap(&mut self, memory: NonNull<[u8]>) {
        assert!(std::mem::take(&mut self.region(memory).mapped), "the region is not mapped");
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.regions.iter().any(|region| region.mapped)
    }

    /// The bus address of a range that the CPU uses, if it is mapped and inside `area`.
    pub(crate) fn locate(&self, area: Area, start: *const u8, len: usize) -> Option<u64> {
        let region = self.regions.get(area as usize).filter(|region| region.mapped)?;
        Some(region.bus_address + region.bytes.offset_of(start, len)? as u64)
    }

    pub(crate) fn is_private(&self, start: *const u8, len: usize) -> bool {
        self.private.iter().any(|it| it.offset_of(start, len).is_some())
    }

    /// Checks a range that the driver has handed to the chip.
    #[track_caller]
    pub fn check(&self, area: Area, address: u64, len: usize) {
        let inside = self.regions.get(area as usize).and_then(|it| it.on_bus(address, len));
        assert!(
            inside.is_some(),
            "the chip is given {len} bytes at {address:#x}, outside {area:?}"
        );
    }

    pub(crate) fn note_store(&mut self, address: u64, bytes: &[u8]) {
        let offset = (address - self.regions[0].bus_address) as usize;
        self.told[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// What the driver last stored in the descriptors at `address`, which it has named to the chip.
    #[track_caller]
    pub fn told<const N: usize>(&self, address: u64) -> [u8; N] {
        self.check(Area::Descriptors, address, N);
        *self.told[(address - self.regions[0].bus_address) as usize..].first_chunk().unwrap()
    }

    fn find(&self, address: u64, len: usize) -> Option<NonNull<u8>> {
        // SAFETY: the offset is inside the allocation.
        self.regions.iter().find_map(|it| Some(unsafe { it.bytes.0.add(it.on_bus(address, len)?) }))
    }

    /// The chip reads. The fuzzer may have spoiled the address, and then this does nothing.
    pub fn read_into(&self, address: u64, bytes: &mut [u8]) {
        if let Some(from) = self.find(address, bytes.len()) {
            // SAFETY: the range is inside an allocation, and no frame is lent while a chip acts.
            unsafe { from.as_ptr().copy_to(bytes.as_mut_ptr(), bytes.len()) }
        }
    }

    /// As [`read_into`](Self::read_into).
    pub fn read<const N: usize>(&self, address: u64) -> [u8; N] {
        let mut bytes = [0; N];
        self.read_into(address, &mut bytes);
        bytes
    }

    /// The chip writes, on the same terms.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        if let Some(to) = self.find(address, bytes.len()) {
            // SAFETY: as for reading.
            unsafe { to.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) }
        }
    }

    /// The chip writes anything, anywhere.
    pub(crate) fn scribble(&mut self, input: &mut Input) {
        let Some(region) = self.regions.get(input.below(2)) else { return };
        let len = region.bytes.len();
        let offset = input.any::<u32>() as usize % len;
        let bytes = match input.rarely() {
            true => vec![input.byte(); input.any::<u16>().into()],
            false => input.bytes(32).to_vec(),
        };
        self.write(region.bus_address + offset as u64, &bytes[..bytes.len().min(len - offset)]);
    }
}
