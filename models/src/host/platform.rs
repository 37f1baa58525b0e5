//! The four parts of a driver's platform, on a modelled machine.

use std::cell::{RefCell, RefMut};
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::platform::{
    DelayNs, Direction, Dma, MapError, Mapping, PciConfig, RW, Registers,
};

use super::memory::addresses;
use super::{Access, World};
use crate::{Rule, Width};

/// A platform without configuration space.
pub type HostPlatform = (HostRegisters, HostDma, HostDelay);
/// A platform with configuration space.
pub type HostPciPlatform = (HostRegisters, HostDma, HostDelay, HostPci);

/// One machine of a world.
#[derive(Clone)]
pub(super) struct Seat {
    pub(super) world: Rc<RefCell<World>>,
    pub(super) index: usize,
}

impl Seat {
    /// Runs the hook, counts the access and lets its time pass.
    fn begin(&self, access: Access) -> RefMut<'_, World> {
        let mut world = self.world.borrow_mut();
        if !world.in_hook
            && let Some(mut hook) = world.hooks[self.index].take()
        {
            world.in_hook = true;
            drop(world);
            hook(access);
            world = self.world.borrow_mut();
            world.in_hook = false;
            world.hooks[self.index].get_or_insert(hook);
        }
        world.machines[self.index].counts.count(access);
        let costs = world.options.costs;
        world.advance(match access {
            Access::RegisterRead(_) | Access::Config => costs.register_read,
            Access::RegisterWrite(..) => costs.register_write,
            Access::DescriptorLoad | Access::DescriptorStore => costs.descriptor,
            Access::Delay(span) => span,
            _ => Duration::ZERO,
        });
        world
    }
}

/// The window of one of the card's BARs.
#[derive(Clone)]
pub struct HostRegisters {
    pub(super) seat: Seat,
    pub(super) bar: usize,
    pub(super) size: usize,
}

impl HostRegisters {
    fn read(&self, offset: usize, width: Width) -> u32 {
        let mut world = self.seat.begin(Access::RegisterRead(offset));
        world.with_card(self.seat.index, |card, cx| card.read(cx, self.bar, offset, width))
    }

    fn write(&self, offset: usize, width: Width, value: u32) {
        let mut world = self.seat.begin(Access::RegisterWrite(offset, value));
        let machine = &mut world.machines[self.seat.index];
        machine.counts.doorbells += u64::from(machine.card.is_doorbell(offset, value));
        world.with_card(self.seat.index, |card, cx| card.write(cx, self.bar, offset, width, value));
    }
}

impl Registers for HostRegisters {
    fn size(&self) -> usize {
        self.size
    }

    fn read8(&self, offset: usize) -> u8 {
        self.read(offset, Width::Byte) as u8
    }

    fn read16(&self, offset: usize) -> u16 {
        self.read(offset, Width::Word) as u16
    }

    fn read32(&self, offset: usize) -> u32 {
        self.read(offset, Width::Dword)
    }

    fn write8(&self, offset: usize, value: u8) {
        self.write(offset, Width::Byte, value.into());
    }

    fn write16(&self, offset: usize, value: u16) {
        self.write(offset, Width::Word, value.into());
    }

    fn write32(&self, offset: usize, value: u32) {
        self.write(offset, Width::Dword, value);
    }
}

/// Grants memory to the card, at bus addresses unlike its pointers.
#[derive(Clone)]
pub struct HostDma(pub(super) Seat);

impl HostDma {
    /// The bus address of a field whose stores go through the store buffer.
    fn buffered<T: Copy>(&self, world: &mut World, field: &RW<T>) -> Option<u64> {
        let start = std::ptr::from_ref(field).addr();
        world.options.buffers_stores.then(|| {
            world.machines[self.0.index].memory.bus_address(start..start + size_of::<T>())
        })?
    }

    fn load<T: Copy + Into<u32>>(&self, field: &RW<T>) -> u32 {
        let mut world = self.0.begin(Access::DescriptorLoad);
        let pending = self
            .buffered(&mut world, field)
            .and_then(|address| world.machines[self.0.index].stores.forward(address));
        pending.unwrap_or_else(|| field.read().into())
    }

    fn store<T: Copy + Into<u32>>(&self, field: &RW<T>, width: Width, value: T) {
        let mut world = self.0.begin(Access::DescriptorStore);
        if let Some(address) = self.buffered(&mut world, field) {
            let now = world.now;
            let stores = &mut world.machines[self.0.index].stores;
            stores.push(now, address, width, value.into());
            world.next_event = crate::time::earliest([stores.drains_at, world.next_event]);
        } else {
            // SAFETY: a descriptor field is plain memory.
            unsafe { field.write(value) };
            world.memory_changed(self.0.index);
        }
    }

    fn commit(&self, world: &mut World) {
        let machine = &mut world.machines[self.0.index];
        if machine.stores.drains_at.is_some() {
            machine.commit_stores(world.now);
            world.memory_changed(self.0.index);
        }
    }

    fn complain(&self, world: &mut World, call: &str, memory: NonNull<[u8]>) {
        let violations = &mut world.machines[self.0.index].violations;
        violations.record(
            Rule::NotMapped,
            world.now,
            format_args!("{call} of {:#x?}", addresses(memory)),
        );
    }

    fn sync(&self, access: Access, memory: NonNull<[u8]>) {
        let mut world = self.0.begin(access);
        let for_device = matches!(access, Access::SyncForDevice(_));
        if world.machines[self.0.index].memory.sync(addresses(memory), for_device).is_none() {
            self.complain(&mut world, "cache upkeep", memory);
        }
    }
}

// SAFETY: the card reaches exactly the mapped bytes, and only during calls to this platform or its
// harness, on this thread. Memory with a modelled cache is reported as cached.
unsafe impl Dma for HostDma {
    fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        self.0.begin(Access::Map).machines[self.0.index].memory.map(memory)
    }

    fn unmap(&self, memory: NonNull<[u8]>) {
        let mut world = self.0.begin(Access::Unmap);
        self.commit(&mut world);
        if world.machines[self.0.index].memory.unmap(memory).is_none() {
            self.complain(&mut world, "unmap", memory);
        }
    }

    fn write_barrier(&self) {
        self.commit(&mut self.0.begin(Access::WriteBarrier));
    }

    fn read_barrier(&self) {
        self.0.begin(Access::ReadBarrier);
    }

    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, _: Direction) {
        self.sync(Access::SyncForDevice(memory.len()), memory);
    }

    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, _: Direction) {
        self.sync(Access::SyncForCpu(memory.len()), memory);
    }

    fn load32(&self, field: &RW<u32>) -> u32 {
        self.load(field)
    }

    fn store32(&self, field: &RW<u32>, value: u32) {
        self.store(field, Width::Dword, value);
    }

    fn load16(&self, field: &RW<u16>) -> u16 {
        self.load(field) as u16
    }

    fn store16(&self, field: &RW<u16>, value: u16) {
        self.store(field, Width::Word, value);
    }
}

/// A delay that advances the virtual clock.
#[derive(Clone)]
pub struct HostDelay(pub(super) Seat);

impl DelayNs for HostDelay {
    fn delay_ns(&mut self, ns: u32) {
        self.0.begin(Access::Delay(Duration::from_nanos(ns.into())));
    }
}

/// The card's configuration space.
#[derive(Clone)]
pub struct HostPci(pub(super) Seat);

impl PciConfig for HostPci {
    fn read(&mut self, offset: u16) -> u32 {
        self.0.begin(Access::Config).machines[self.0.index]
            .card
            .read_config(offset.into(), Width::Dword)
    }

    fn write(&mut self, offset: u16, value: u32) {
        let mut world = self.0.begin(Access::Config);
        world.with_card(self.0.index, |card, cx| {
            card.write_config(cx, offset.into(), Width::Dword, value)
        });
    }
}
