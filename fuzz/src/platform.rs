//! A [`Machine`], as a driver sees it.

use std::cell::RefMut;
use std::ptr::{self, NonNull};

use barewire_common::internal::{Parts, PlatformParts};
use barewire_common::platform::{
    DelayNs, Direction, Dma, Field, MapError, Mapping, PciConfig, Platform, Registers,
};

use crate::faults::Space;
use crate::machine::World;
use crate::{Area, Chip, Machine};

/// Every part of a platform.
pub struct Port<'a, C, const COPYING: bool = false>(&'a Machine<C>);

impl<C: Chip> Machine<C> {
    /// The platform to give a driver.
    pub fn port<const COPYING: bool>(&self) -> Port<'_, C, COPYING> {
        Port(self)
    }
}

impl<C, const COPYING: bool> Clone for Port<'_, C, COPYING> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<C: Chip, const COPYING: bool> Platform for Port<'_, C, COPYING> {}

/// No tuple will do, since the input decides whether there is configuration space.
impl<C: Chip, const COPYING: bool> PlatformParts for Port<'_, C, COPYING> {
    type Registers = Self;
    type Dma = Self;
    type Delay = Self;
    type Pci = Self;

    fn into_parts(self) -> Parts<Self> {
        (self.clone(), self.clone(), self.clone(), self.0.has_pci.then_some(self))
    }
}

// These are not inlined, because a copy at each of a driver's accesses makes the build slow.
impl<C: Chip> Machine<C> {
    #[inline(never)]
    fn access(&self) -> RefMut<'_, World<C>> {
        let mut world = self.world();
        world.access();
        world
    }

    fn register(&self, offset: usize, bytes: usize) -> RefMut<'_, World<C>> {
        assert!(offset + bytes <= self.window, "register {offset:#x} is outside the window");
        assert!(offset.is_multiple_of(bytes), "register {offset:#x} is misaligned");
        self.access()
    }

    #[inline(never)]
    fn read_register(&self, offset: usize, bytes: usize) -> u32 {
        let mut world = self.register(offset, bytes);
        let value = world.chip.read(offset, bytes);
        world.faults.apply(Space::Registers, offset as u64, value)
    }

    #[inline(never)]
    fn write_register(&self, offset: usize, bytes: usize, value: u32) {
        let World { chip, memory, .. } = &mut *self.register(offset, bytes);
        chip.write(memory, offset, bytes, value);
    }

    fn field(&self, field: *const u8, bytes: usize) -> (RefMut<'_, World<C>>, u64) {
        let world = self.access();
        let address = world.memory.locate(Area::Descriptors, field, bytes);
        (world, address.expect("a field is outside the mapped descriptors"))
    }

    /// A fault here is the chip writing to the field just before the load.
    #[inline(never)]
    fn load(&self, field: *const u8, bytes: usize) -> u32 {
        let (mut world, address) = self.field(field, bytes);
        let mut word = [0; 4];
        world.memory.read_into(address, &mut word[..bytes]);
        let value = world.faults.apply(Space::Descriptors, address, u32::from_le_bytes(word));
        if value != u32::from_le_bytes(word) {
            world.memory.write(address, &value.to_le_bytes()[..bytes]);
        }
        value
    }

    #[inline(never)]
    fn store(&self, field: *const u8, bytes: &[u8]) {
        let (mut world, address) = self.field(field, bytes.len());
        let World { chip, memory, .. } = &mut *world;
        memory.write(address, bytes);
        memory.note_store(address, bytes);
        chip.stored(memory, address);
    }

    #[inline(never)]
    fn sync(&self, range: NonNull<[u8]>) {
        let memory = &self.access().memory;
        let holds = |area| memory.locate(area, range.as_ptr().cast(), range.len()).is_some();
        let mapped = holds(Area::Buffers) || holds(Area::Descriptors);
        assert!(mapped, "cache upkeep of {range:?}, which is not mapped");
    }

    fn configuration(&self, offset: u16) -> (RefMut<'_, World<C>>, usize) {
        assert!(offset < 256 && offset.is_multiple_of(4), "no configuration word at {offset:#x}");
        (self.access(), usize::from(offset / 4))
    }
}

impl<C: Chip, const COPYING: bool> Registers for Port<'_, C, COPYING> {
    fn size(&self) -> usize {
        self.0.window
    }

    fn read8(&self, offset: usize) -> u8 {
        self.0.read_register(offset, 1) as u8
    }

    fn read16(&self, offset: usize) -> u16 {
        self.0.read_register(offset, 2) as u16
    }

    fn read32(&self, offset: usize) -> u32 {
        self.0.read_register(offset, 4)
    }

    fn write8(&self, offset: usize, value: u8) {
        self.0.write_register(offset, 1, value.into());
    }

    fn write16(&self, offset: usize, value: u16) {
        self.0.write_register(offset, 2, value.into());
    }

    #[inline]
    fn write32(&self, offset: usize, value: u32) {
        if !C::IGNORED.contains(&offset) {
            self.0.write_register(offset, 4, value);
        }
    }
}

// SAFETY: the chip runs on this thread, inside these calls, and reaches the mapped bytes at their
// bus addresses.
unsafe impl<C: Chip, const COPYING: bool> Dma for Port<'_, C, COPYING> {
    const COPYING: bool = COPYING;

    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        self.0.access().memory.map(memory)
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        self.0.access().memory.unmap(memory);
    }

    fn write_barrier(&self) {
        self.0.access();
    }

    fn read_barrier(&self) {
        self.0.access();
    }

    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, _: Direction) {
        self.0.sync(memory);
    }

    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, _: Direction) {
        self.0.sync(memory);
    }

    fn load32(&self, field: &Field<u32>) -> u32 {
        u32::from_le(self.0.load(ptr::from_ref(field).cast(), 4))
    }

    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        self.0.store(ptr::from_ref(field).cast(), &value.to_ne_bytes());
    }

    fn load16(&self, field: &Field<u16>) -> u16 {
        u16::from_le(self.0.load(ptr::from_ref(field).cast(), 2) as u16)
    }

    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        self.0.store(ptr::from_ref(field).cast(), &value.to_ne_bytes());
    }
}

impl<C: Chip, const COPYING: bool> DelayNs for Port<'_, C, COPYING> {
    #[inline(never)]
    fn delay_ns(&mut self, ns: u32) {
        self.0.world().delay(ns.into());
    }
}

impl<C: Chip, const COPYING: bool> PciConfig for Port<'_, C, COPYING> {
    #[inline(never)]
    fn read(&mut self, offset: u16) -> u32 {
        let (mut world, word) = self.0.configuration(offset);
        let value = world.configuration[word];
        world.faults.apply(Space::Configuration, offset.into(), value)
    }

    /// Upper halves are taken to be read-only.
    #[inline(never)]
    fn write(&mut self, offset: u16, value: u32) {
        let (mut world, word) = self.0.configuration(offset);
        world.configuration[word] = world.configuration[word] & !0xffff | value & 0xffff;
    }
}
